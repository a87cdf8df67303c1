"""Files and bundled names -> Dataset."""

from ensviz.tables.dataset import Dataset

__all__ = ["Dataset"]
