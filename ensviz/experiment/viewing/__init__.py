"""Present an experiment's result.

`view` holds the display settings, and `links` converts them to and from a URL. `screen` combines a
result with a view. `summary` turns that into text and tables, and `notes` into warnings.
"""
