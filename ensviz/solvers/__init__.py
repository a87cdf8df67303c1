"""Numerics that know nothing of ensembles."""
