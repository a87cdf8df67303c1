"""Describe and draw a data set: its classes, missing values, features and rows."""
