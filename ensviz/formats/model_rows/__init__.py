"""Read a file's rows as a user's own model saw its training rows.

Most models were fitted on what `pandas.read_csv` gave, so that frame is tried first. A column is
spelled another way only if the model rejects it, or never saw its categories.

- `reading` finds the model's columns and the labels in the file.
- `spellings` lists the ways in which one column can be given: as numbers, text, dates and so on.
- `trial` runs the model on one set of spellings, and records what its encoders received.
- `search` picks the spellings.
"""

from ensviz.formats.model_rows.reading import (
    column_names,
    has_column,
    labels_for,
    read_rows_for,
    with_spaces,
)
from ensviz.formats.model_rows.trial import explaining_rejection

__all__ = [
    "column_names",
    "explaining_rejection",
    "has_column",
    "labels_for",
    "read_rows_for",
    "with_spaces",
]
