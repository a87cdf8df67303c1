"""Lay out the results of a study, and write them as files."""
