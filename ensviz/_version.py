"""The version of ensviz, which the package's metadata is built from."""

__version__ = "0.3.0"
