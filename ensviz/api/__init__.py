"""The public functions that run whole experiments and studies from Python."""
