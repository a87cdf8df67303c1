"""Provide the parts of the Study and Paper pages: forms, lists, progress and results."""
