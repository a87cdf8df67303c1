"""Read a file's rows for an ONNX model that ensviz wrote."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from ensviz.formats.model_rows.reading import unnamed_columns
from ensviz.formats.model_rows.spellings import FileColumn, category_indices, file_columns
from ensviz.formats.onnx.graph import require
from ensviz.formats.onnx.runtime import OnnxModel
from ensviz.tables import ReadOptions, read_cells
from ensviz.tables.schema.columns import LOST_BY_PANDAS


def read_onnx_rows(
    model: OnnxModel, path: str, notes: list[str], target: str | None = None, **options: Any
) -> pd.DataFrame:
    """Return a file's rows as `model.predict` takes them. `options` are those of `read_table`.

    A model whose columns have no names takes all but the `target`, in order. Whatever the user
    should know is added to `notes`.
    """
    inputs = [each for each in model.session.get_inputs() for _ in range(each.shape[1])]
    classes = model.metadata.get("classes")
    names = model.metadata.get("columns") or unnamed_columns(
        len(inputs), classes, path, target, notes, options
    )
    cells = read_cells(path, names, **options)
    notes += cells.attrs["notes"]
    columns, known = file_columns(cells, ReadOptions(**options), False), _categories(model)
    values = []
    for each, column in zip(inputs, columns.values(), strict=True):
        if each.type == "tensor(string)":
            values.append(_as_text(column, sorted(known[each.name] - {""})))
        else:
            numbers = column.as_numbers()
            values.append(numbers.values)
            notes += numbers.notes
    labels = [each.name if each.shape[1] == 1 else index for index, each in enumerate(inputs)]
    return pd.concat(values, axis="columns", keys=labels)


def _as_text(column: FileColumn, known: list[str]) -> "pd.Series[Any]":
    """Spell each cell as the category that it stands for, or else as the file has it."""
    own, indices = column.as_text().values, category_indices(column.cells, known)
    own = own.mask(own.isin(LOST_BY_PANDAS))
    return own.mask(indices >= 0, np.array([*known, None], object)[indices])


def _categories(model: OnnxModel) -> dict[str, set[str]]:
    """Find the texts that the graph looks up in each input."""
    graph = require("onnx").load_from_string(model.contents).graph
    source = {each.name: each.name for each in graph.input}
    known: dict[str, set[str]] = defaultdict(set)
    for node in graph.node:
        if origin := next((source[name] for name in node.input if name in source), None):
            source[node.output[0]] = origin
            keys = (each.strings for each in node.attribute if each.name == "keys_strings")
            known[origin].update(key.decode() for each in keys for key in each)
    return known
