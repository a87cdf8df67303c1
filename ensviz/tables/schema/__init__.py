"""Turn any rows into the matrix that a model takes, by rules learnt from its training rows.

- `schema` and `columns` hold what a model remembers, and encode new rows.
- `inputs` finds the model's columns in a table, and `values` reads the cells of one column.
- `labelled` validates the arguments of `fit`.
- `own_rows` reads a data set's file as its user would, with pandas.
- `spellings` states the schema's rules for that file as look-up tables and regular expressions,
  which the scikit-learn and ONNX writers translate into their own steps.
"""

from ensviz.tables.schema.schema import Schema

__all__ = ["Schema"]
