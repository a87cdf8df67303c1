"""Provide the lab: its exercises, their answers for any seed, and a notebook for the last two."""
