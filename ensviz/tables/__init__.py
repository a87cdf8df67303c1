"""Files and bundled names -> Dataset."""

from ensviz.tables.bundled import Entry, catalogue, load_dataset
from ensviz.tables.dataset import Dataset

__all__ = ["Dataset", "Entry", "catalogue", "load_dataset"]
