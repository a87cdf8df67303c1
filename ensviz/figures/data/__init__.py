"""A data set by itself: what it is, and figures of its classes, gaps, features and rows."""
