"""Write the steps of a user's Pipeline as ONNX nodes.

We write the usual steps for tables ourselves, and leave any other to skl2onnx. That is because
skl2onnx always imputes in single precision, which can move a value across a threshold, and it
refuses text with missing values.
"""

import warnings
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn import preprocessing as steps
from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline

from ensviz._utils.errors import InputError
from ensviz.formats.onnx.graph import OPSETS, Graph, require
from ensviz.formats.user_model import UserModel, column_routes
from ensviz.tables.schema.inputs import as_dense


class _Column(NamedTuple):
    """One column of a tensor of doubles, or of text in which "" is a missing value."""

    tensor: str
    position: int = 0
    width: int = 1  # of the whole tensor
    # The type that scikit-learn has for it at this step, which decides how the next step rounds.
    dtype: Any = np.float64

    @property
    def is_text(self) -> bool:
        return self.dtype is object


def write_steps(graph: Graph, user_model: UserModel, X: Any) -> str:
    """Add a model's inputs and steps, and return the (rows, features) doubles that they give.

    X holds rows that the model takes, and gives the types of the inputs.
    """
    table = pd.DataFrame(as_dense(X)).infer_objects()
    dtypes = [_numpy_type(dtype) for dtype in table.dtypes]
    is_text = [dtype is object for dtype in dtypes]
    if user_model.columns and (isinstance(user_model.first, ColumnTransformer) or any(is_text)):
        by_name = dict(zip(table.columns, dtypes, strict=True))
        read = {name: _input(graph, name, by_name[name], 1)[0] for name in user_model.needed}
        columns = [read.get(name, _Column(name)) for name in user_model.columns]
    elif any(is_text) != all(is_text):
        raise InputError("For ONNX, a model of both text and numbers must be fitted on a frame.")
    else:
        dtype = object if all(is_text) else np.result_type(*dtypes)
        columns = _input(graph, "X", dtype, table.shape[1])
    for step in user_model.steps:
        columns = _write(graph, step, columns)
    return _joined(graph, columns)


def _numpy_type(dtype: Any) -> Any:
    """Return the numpy type of a column of numbers, or `object` for any other column."""
    return getattr(dtype, "numpy_dtype", dtype) if pd.api.types.is_numeric_dtype(dtype) else object


def _input(graph: Graph, name: str, dtype: Any, width: int) -> list[_Column]:
    """Add an input of text, of float32 if the user's rows are that, or else of float64."""
    if dtype == np.float32:
        tensor = graph.cast(graph.input(name, np.float32, width), np.float64)
    else:
        tensor = graph.input(name, object if dtype is object else np.float64, width)
    return _columns(tensor, width, dtype)


def _write(graph: Graph, step: Any, columns: list[_Column]) -> list[_Column]:
    """Add the nodes of one step that takes `columns`, and return the columns that it gives."""
    kind = type(step)
    if step in (None, "passthrough") or (kind is steps.FunctionTransformer and not step.func):
        return columns
    if kind is FrozenEstimator:
        return _write(graph, step.estimator, columns)
    if kind is Pipeline:
        for _, inner in step.steps:
            columns = _write(graph, inner, columns)
        return columns
    if kind is ColumnTransformer:
        return _routed(graph, step, columns)
    if kind is SimpleImputer:
        return _imputed(graph, step, columns)
    if kind in (steps.OneHotEncoder, steps.OrdinalEncoder, steps.TargetEncoder):
        return _encoded(graph, step, columns)
    if (operations := _scaling(step, _float_type(columns))) is not None:
        return _scaled(graph, operations, columns)
    return _left_to_skl2onnx(graph, step, columns)


def _columns(tensor: str, width: int, dtype: Any = np.float64) -> list[_Column]:
    return [_Column(tensor, index, width, dtype) for index in range(width)]


def _float_type(columns: list[_Column]) -> Any:
    """Return the precision in which scikit-learn computes on these columns together."""
    return np.float32 if np.result_type(*{c.dtype for c in columns}) == np.float32 else np.float64


def _joined(graph: Graph, columns: list[_Column]) -> str:
    """Return one tensor that holds these columns side by side."""
    parts = []
    for (tensor, width), run in groupby(columns, lambda column: (column.tensor, column.width)):
        indices = [column.position for column in run]
        if indices != list(range(width)):
            tensor = graph.add("Gather", tensor, graph.constant(indices, "i8"), axis=1)
        parts.append(tensor)
    return parts[0] if len(parts) == 1 else graph.add("Concat", *parts, axis=1)


def _routed(graph: Graph, step: Any, columns: list[_Column]) -> list[_Column]:
    """Write a ColumnTransformer."""
    if step.transformer_weights:
        raise InputError("A ColumnTransformer with transformer_weights cannot be written as ONNX.")
    parts = (_write(graph, part, [columns[i] for i in at]) for part, at in column_routes(step))
    return [column for part in parts for column in part]


def _scaling(step: Any, dtype: Any) -> Any:
    """Return a linear scaler's operators and operands, or None for any other step.

    They are in scikit-learn's order and precision for rows of `dtype`, so that they round alike.
    """
    kind = type(step)
    if kind is steps.StandardScaler:
        both = [("Sub", step.mean_)] * step.with_mean + [("Div", step.scale_)] * step.with_std
        return [(operator, operand.astype(dtype)) for operator, operand in both]
    if kind is steps.RobustScaler:
        centre, scale = [("Sub", step.center_)], [("Div", step.scale_)]
        return centre * step.with_centering + scale * step.with_scaling
    if kind is steps.MinMaxScaler and not step.clip:
        return [("Mul", step.scale_), ("Add", step.min_)]
    return [("Div", step.scale_)] if kind is steps.MaxAbsScaler and not step.clip else None


def _scaled(graph: Graph, operations: Any, columns: list[_Column]) -> list[_Column]:
    """Write a scaler. scikit-learn works in place, so float32 rows are rounded at each step."""
    tensor, dtype = _joined(graph, columns), _float_type(columns)
    for operator, operand in operations:
        tensor = graph.add(operator, tensor, graph.constant(operand, "f8"))
        if dtype is np.float32:
            tensor = graph.cast(graph.cast(tensor, "f4"), "f8")
    return _columns(tensor, len(columns), dtype)


def _imputed(graph: Graph, step: Any, columns: list[_Column]) -> list[_Column]:
    """Write a SimpleImputer."""
    mark, dtype, filled, gaps = step.missing_values, _float_type(columns), [], []
    for column, fill in zip(columns, step.statistics_, strict=True):
        cells = _joined(graph, [column])
        if column.is_text:
            gap = graph.cast(graph.look_up(cells, {"" if pd.isna(mark) else mark: 1}, 0), bool)
        elif pd.isna(mark):
            gap = graph.add("IsNaN", cells)
        else:
            gap = graph.add("Equal", cells, graph.constant(mark, "f8"))
        gaps.append(gap)
        if pd.isna(fill):  # the column was empty in training, and is dropped
            continue
        if column.is_text:
            value = graph.constant(str(fill), object)
        else:
            # A later encoder cannot know a word among numbers as a category, nor NaN.
            value = graph.constant(np.nan if isinstance(fill, str) else dtype(fill), "f8")
        tensor = graph.add("Where", gap, value, cells)
        filled.append(_Column(tensor, dtype=object if column.is_text else dtype))
    flagged = step.indicator_.features_ if step.add_indicator else ()
    return filled + [_Column(graph.cast(gaps[index], "f8"), dtype=dtype) for index in flagged]


def _encoded(graph: Graph, step: Any, columns: list[_Column]) -> list[_Column]:
    """Write an encoder as a table of its own outputs, so that all its options carry over."""
    outputs: dict[int, _Column] = {}
    for index, column in reversed(list(enumerate(columns))):
        known = [each for each in step.categories_[index].tolist() if not pd.isna(each)]
        answers, missing, unknown = _answers(step, index, known, column.is_text)
        cells = _joined(graph, [column])
        if column.is_text:
            indices = {"": missing} | {str(each): at for at, each in enumerate(known)}
            row = graph.look_up(cells, indices, unknown)
        else:
            hits = graph.cast(graph.add("Equal", cells, graph.constant(known, "f8")), "f8")
            offsets = graph.constant(np.arange(len(known))[:, None] - unknown, "f8")
            row = graph.add(
                "Add", graph.add("MatMul", hits, offsets), graph.constant(unknown, "f8")
            )
            row = graph.add("Where", graph.add("IsNaN", cells), graph.constant(missing, "f8"), row)
        # An output that no column changes stays with the first.
        changes = ~np.isclose(answers, answers[0], 0, 0, equal_nan=True).all(axis=0)
        own = [at for at, it in enumerate(changes) if it or (index == 0 and at not in outputs)]
        tensor = _looked_up(graph, graph.cast(row, "i8"), answers[:, own])
        outputs |= dict(
            zip(own, _columns(tensor, len(own), getattr(step, "dtype", "f8")), strict=True)
        )
    return [outputs[index] for index in sorted(outputs)]


def _answers(step: Any, index: int, known: list[Any], is_text: bool) -> tuple[Any, int, int]:
    """Return an encoder's outputs for one column, and the rows of missing and unknown values there.

    The table of outputs starts with a row for each known category. If the encoder refuses a missing
    or an unknown value, its row is past the end of the table, so that ONNX refuses it too.
    """

    def ask(cells: list[Any]) -> Any:
        table = pd.DataFrame([[each[0] for each in step.categories_]] * len(cells), dtype=object)
        table[index] = pd.Series(cells, dtype=object)
        table.columns = getattr(step, "feature_names_in_", table.columns)
        numeric = [each.dtype.kind != "O" for each in step.categories_]
        with warnings.catch_warnings(action="ignore"):
            said = step.transform(table.astype(dict.fromkeys(table.columns[numeric], float)))
        return np.asarray(as_dense(said), dtype=float)

    answers, rows = [ask(known)] if known else [], []
    gap = None if None in step.categories_[index].tolist() else np.nan
    for cell in (gap, "\0" if is_text else max(known, default=0) + 1):
        try:
            answers.append(ask([cell]))
            rows.append(sum(map(len, answers)) - 1)
        except (ValueError, TypeError):
            rows.append(len(known) + 2)
    return np.vstack(answers), rows[0], rows[1]


def _looked_up(graph: Graph, row: str, table: Any) -> str:
    """Write `table[row]`. A one-hot table is stored as the index of each row's 1."""
    if np.isin(table, (0, 1)).all() and table.size and table.sum(axis=1).max() <= 1:
        ones = graph.constant(np.where(table.any(axis=1), table.argmax(axis=1), -1), "i8")
        indices = graph.constant(range(table.shape[1]), "i8")
        return graph.cast(graph.add("Equal", graph.add("Gather", ones, row), indices), "f8")
    return graph.add("Flatten", graph.add("Gather", graph.constant(table, "f8"), row))


def _left_to_skl2onnx(graph: Graph, step: Any, columns: list[_Column]) -> list[_Column]:
    """Convert a step with skl2onnx, in single precision, and splice its nodes into the graph."""
    try:
        skl2onnx, types = require("skl2onnx"), require("skl2onnx.common.data_types")
    except InputError as error:
        name = type(step).__name__
        raise InputError(
            f"Only skl2onnx can write the {name} as ONNX, and {error} A .joblib file can hold it."
        ) from None
    is_text = any(column.is_text for column in columns)
    kind = (types.StringTensorType if is_text else types.FloatTensorType)([None, len(columns)])
    try:
        model = skl2onnx.convert_sklearn(step, initial_types=[("X", kind)], target_opset=OPSETS)
    except Exception as error:  # its converters raise every kind
        reason = str(error).split(". ")[0].split("\n")[0].rstrip(".")
        raise InputError(f"skl2onnx cannot convert the {type(step).__name__}: {reason}.") from None
    graph.opsets = {each.domain: each.version for each in model.opset_import} | graph.opsets
    tensor = _joined(graph, columns)
    prefix = f"{graph.prefix}{len(graph.nodes)}/"
    # onnx does not rename the calls within a function's branches, so functions keep their names.
    theirs = require("onnx.compose").add_prefix_graph(model.graph, prefix)
    graph.functions += [each for each in model.functions if each not in graph.functions]
    graph.add("Identity", tensor if is_text else graph.cast(tensor, "f4"), out=theirs.input[0].name)
    graph.nodes += theirs.node
    graph.constants += theirs.initializer
    width = theirs.output[0].type.tensor_type.shape.dim[1].dim_value
    return _columns(graph.cast(theirs.output[0].name, "f8"), width or len(columns))
