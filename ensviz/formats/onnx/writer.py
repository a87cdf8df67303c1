"""Write trees that ensviz trained, with the encoding of their columns, as ONNX."""

from dataclasses import replace
from importlib.util import find_spec

import numpy as np

from ensviz.formats.exportable import exportable_trees
from ensviz.formats.onnx.graph import Graph
from ensviz.formats.onnx.text import parse_dates, parse_numbers
from ensviz.formats.onnx.trees import write_classifier, write_values
from ensviz.model import TreeEnsemble
from ensviz.model.ensemble import Ensemble
from ensviz.tables.cells import FLOAT32_MAX
from ensviz.tables.schema.columns import Column
from ensviz.tables.schema.own_rows import OwnRows
from ensviz.tables.schema.schema import Schema
from ensviz.tables.schema.spellings import Spellings


def has_onnx() -> bool:
    """Return whether the packages that write and run ONNX are installed."""
    return all(find_spec(package) for package in ("onnx", "onnxruntime"))


def to_onnx(ensemble: Ensemble, spellings: Spellings | None = None) -> bytes:
    """Return an ONNX model that predicts as the ensemble does. It is not verified.

    It has an input of shape (rows, 1) for each column, or one input X for an array of numbers.
    `spellings` gives the inputs their names, and says which numbers and dates come as text.
    """
    return trees_to_onnx(exportable_trees(ensemble), ensemble.schema, spellings or Spellings())


def trees_to_onnx(trees: TreeEnsemble, schema: Schema, spellings: Spellings) -> bytes:
    """Do as `to_onnx` does, for any classifier or regressor that takes the schema's matrix."""
    trees = replace(trees, dtype=np.float32)
    labels = [str(spellings.labels.get(name, name)) for name in schema.names]
    graph = Graph(labels)
    if schema.found_by == "position" and schema.takes_numbers_as_they_are:
        matrix, graph.metadata["columns"] = graph.input("X", np.float32, len(labels)), []
    else:
        pairs = zip(labels, schema.columns, strict=True)
        parts = [_features(graph, label, schema, column, spellings) for label, column in pairs]
        matrix, graph.metadata["columns"] = graph.add("Concat", *parts, axis=1), schema.names
    if trees.classes is None:
        values = write_values(graph, matrix, trees)
        return graph.serialise(graph.output("value", values, "f4", [None, 1]))
    return write_classifier(graph, matrix, trees)


def rows_for_onnx(rows: OwnRows) -> OwnRows:
    """Turn the dates and durations that ONNX cannot read into days, with a note that says so."""
    formats = rows.spellings.formats
    unreadable = [
        column
        for column in rows.columns
        if column.kind in ("date", "duration")
        and (column.name not in formats or formats[column.name].misfit or column.kind != "date")
    ]
    reason = "ONNX can read only dates that are text in digits, such as 2024-01-31 09:30"
    return rows.with_numbers(unreadable, reason)


def _features(
    graph: Graph, label: str, schema: Schema, column: Column, spellings: Spellings
) -> str:
    """Add a column's input, and return its float32 features."""
    if column.kind == "nominal":
        table = spellings.category_table(schema, column)
        index = graph.look_up(graph.input(label, object), table, -1)
        hits = graph.add("Equal", index, graph.constant(range(len(column.categories)), "i8"))
        return graph.cast(hits, np.float32)
    form = spellings.formats.get(column.name)
    if form is None:
        numbers = graph.input(label, np.float64)
    elif column.kind == "date":
        numbers = parse_dates(graph, graph.input(label, object), form, bool(column.day_first))
    else:
        numbers = parse_numbers(graph, graph.input(label, object), form)
    is_missing = graph.add("Greater", graph.add("Abs", numbers), graph.constant(FLOAT32_MAX, "f8"))
    for mark in schema.missing_numbers():
        is_mark = graph.add("Equal", numbers, graph.constant(mark, "f8"))
        is_missing = graph.add("Or", is_missing, is_mark)
    numbers = graph.add("Where", is_missing, graph.constant(np.nan, "f8"), numbers)
    if column.origin:
        numbers = graph.add("Sub", numbers, graph.constant(column.origin, "f8"))
    return graph.cast(numbers, np.float32)
