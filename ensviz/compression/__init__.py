"""Shrink a tree ensemble by fitting a small one to its predictions. See docs/compress.md.

`api` takes a user's model and `path` an `Ensemble`. Both hand a `TreeEnsemble` to `compressor`,
which makes rows by `blending` and then uses either `refit` or `budget`.
"""

from ensviz.compression.path import refit_path

__all__ = ["refit_path"]
