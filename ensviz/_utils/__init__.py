"""Helpers that know nothing of ensembles: errors, files, escaping, progress, caching and numba."""
