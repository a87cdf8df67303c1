"""Read files, data frames and bundled data sets into a `Dataset` of features and classes.

`read_table` reads a file in two steps, so that the dashboard can change the target without parsing
the file again:

1. `parse_table` turns bytes into a `RawTable`. `readers/` detects the format and splits the cells,
   `non_data_rows` drops totals and footnotes, and `column_types` infers each column's type.
2. `make_dataset`, in `assembly`, applies the user's `ReadOptions`. `target` guesses the class
   column, `labels` encodes the classes, and `cautions` and `groups` warn of leakage and the like.

`schema/` does the matching job at prediction time: it turns new rows into a fitted model's input
matrix. To add a file format, follow the docstring of `ensviz.tables.readers`.
"""

from ensviz.tables.assembly import make_dataset
from ensviz.tables.bundled import Entry, catalogue, is_bundled, load_dataset, shared_dataset
from ensviz.tables.dataset import Dataset
from ensviz.tables.groups import likely_group
from ensviz.tables.labels import ContinuousTargetError
from ensviz.tables.options import DELIMITERS, Limits, ReadOptions
from ensviz.tables.predictions import UnnamedClassError, vote_codes, vote_labels
from ensviz.tables.raw import RawTable
from ensviz.tables.readers.workbook import SheetError
from ensviz.tables.reading import open_data, parse_table, read_cells, read_table, table_from_frame
from ensviz.tables.target import Guess, guess_target

__all__ = [
    "DELIMITERS",
    "ContinuousTargetError",
    "Dataset",
    "Entry",
    "Guess",
    "Limits",
    "RawTable",
    "ReadOptions",
    "SheetError",
    "UnnamedClassError",
    "catalogue",
    "guess_target",
    "is_bundled",
    "likely_group",
    "load_dataset",
    "make_dataset",
    "open_data",
    "parse_table",
    "read_cells",
    "read_table",
    "shared_dataset",
    "table_from_frame",
    "vote_codes",
    "vote_labels",
]
