"""A study's summary -> figures: one file a figure."""
