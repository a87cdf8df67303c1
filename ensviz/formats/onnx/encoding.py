"""Write the ONNX nodes that turn a user's rows into the matrix that their model's trees take.

Each library has its own rules for categories and missing values. They are not stated again here:
`ModelFormat.encode` is run on made-up rows, and its answers become tables in the graph.
"""

from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
from scipy import sparse
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder

from ensviz.formats.base import ModelFormat
from ensviz.formats.onnx.graph import Graph
from ensviz.formats.onnx.steps import write_steps
from ensviz.formats.user_model import UserModel
from ensviz.formats.verification import sample_rows
from ensviz.tables.schema.inputs import as_dense, as_table


def write_matrix(user_model: UserModel, X: Any) -> tuple[Graph, str]:
    """Start a graph with a model's inputs and steps. Return it, and the matrix for the trees.

    X holds rows that the model takes, and gives the types of the inputs.
    """
    form, ensemble = user_model.format, user_model.ensemble
    row = as_table(user_model.transform(sample_rows(X, 1)))
    unknown = _unknown_codes(form)
    categories = _categories_to_look_up(form, row, unknown)
    graph = Graph(user_model.needed)
    if categories:
        X = X if user_model.steps else _with_numeric_categories_as_numbers(as_table(X))
        encoder = _encoder(categories, unknown, row if user_model.steps else X[:1])
        user_model = UserModel.of(make_pipeline(*user_model.steps, encoder, user_model.estimator))
        graph = Graph(user_model.needed) if user_model.needed else graph
    if user_model.steps:
        matrix = graph.cast(write_steps(graph, user_model, X), ensemble.dtype)
    else:
        matrix = graph.input("X", ensemble.dtype, ensemble.n_features)

    def constant(values: Any) -> str:
        return graph.constant(values[0] if len(np.unique(values)) == 1 else values, ensemble.dtype)

    as_given = ~np.isin(np.arange(ensemble.n_features), list(categories))
    # LightGBM may read 0 as missing, and XGBoost a 0 in sparse rows or its parameter `missing`.
    for marker in pd.Series([0, getattr(user_model.estimator, "missing", 0)]).dropna().unique():
        if (is_missing := np.isnan(_encoded(form, row, as_given, [marker])[0]) & as_given).any():
            is_marker = graph.add("Equal", matrix, constant(np.where(is_missing, marker, np.nan)))
            matrix = graph.add("Where", is_marker, constant([np.nan]), matrix)
    if (is_code := as_given & (ensemble.n_categories > 0)).any():
        low = graph.add("Less", matrix, constant(np.where(is_code, 0, -np.inf)))
        last = np.where(is_code, ensemble.n_categories - 1, np.inf)
        is_unknown = graph.add("Or", low, graph.add("Greater", matrix, constant(last)))
        matrix = graph.add("Where", is_unknown, constant(unknown), matrix)
    return graph, matrix


def _unknown_codes(form: ModelFormat) -> Any:
    """Return each feature's code for an unknown category: a spare last code, or else NaN."""
    counts, named = form.ensemble.n_categories, form.categories()
    has_spare = [count > len(named.get(feature, ())) for feature, count in enumerate(counts)]
    return np.where(has_spare, counts - 1, np.nan)


def _categories_to_look_up(form: ModelFormat, row: Any, unknown: Any) -> dict[int, dict[int, Any]]:
    """Map each feature whose values are not already its codes to the value of each code."""
    counts, named, found = form.ensemble.n_categories, form.categories(), {}
    for feature, dtype in enumerate(pd.DataFrame(as_dense(row)).dtypes):
        is_category = isinstance(dtype, pd.CategoricalDtype)
        if not (is_category or counts[feature]):
            continue
        only_this, is_number = np.arange(len(counts)) == feature, is_numeric_dtype(dtype)
        # A model may read a column of dtype category as plain numbers, which any number shows.
        if not counts[feature] and _encoded(form, row, only_this, [0.5])[0, feature] == 0.5:
            continue
        values = [*(dtype.categories if is_category else ()), *named.get(feature, ())]
        values = [each for each in values if not (is_number and isinstance(each, str))]
        values = list(dict.fromkeys(values or range(counts[feature])))
        codes = _encoded(form, row, only_this, values)[:, feature]
        is_known = (codes >= 0) & (codes != unknown[feature])
        known = {int(codes[index]): values[index] for index in np.flatnonzero(is_known)}
        n_known = counts[feature] - (unknown[feature] >= 0)
        if not (is_number and known == {code: code for code in range(n_known)}):
            found[feature] = known
    return found


def _encoded(form: ModelFormat, row: Any, is_replaced: Any, values: list[Any]) -> Any:
    """Encode one copy of `row` for each of `values`, which replaces the features in a mask."""
    if isinstance(row, pd.DataFrame):
        rows = row.iloc[[0] * len(values)].reset_index(drop=True)
        # pandas would turn None among text into NaN, and scikit-learn tells the two apart.
        cells = pd.Series(values, dtype=object if None in values else None)
        as_category = cells.astype(pd.CategoricalDtype(pd.Index(cells.dropna())))
        for feature, dtype in enumerate(row.dtypes):
            if is_replaced[feature]:
                column: Any = as_category if isinstance(dtype, pd.CategoricalDtype) else cells
                rows.isetitem(feature, column)
        return form.encode(rows)
    array = np.repeat(as_dense(row), len(values), axis=0)
    array = array.astype(float if array.dtype.kind in "biuf" else object)
    array[:, is_replaced] = np.array(values, array.dtype)[:, None]
    return as_dense(form.encode(sparse.csr_array(array) if sparse.issparse(row) else array))


def _with_numeric_categories_as_numbers(X: Any) -> Any:
    """Convert the columns of dtype category that hold numbers, whose inputs are not to be text."""
    if not isinstance(X, pd.DataFrame):
        return X
    categorical = X.select_dtypes("category").dtypes
    return X.astype(
        {name: float for name, it in categorical.items() if it.categories.dtype.kind in "iuf"}
    )


def _encoder(categories: dict[int, dict[int, Any]], unknown: Any, row: Any) -> ColumnTransformer:
    """Fit a step that replaces these features' values by their codes, and keeps their order."""
    parts: list[tuple[str, Any, list[int]]] = []
    for key, run in groupby(range(row.shape[1]), lambda at: at if at in categories else None):
        part: Any = "passthrough"
        if key is not None:
            known = categories[key]
            # A code that no value has gets a placeholder that no cell holds.
            is_text = any(isinstance(value, str) for value in known.values())
            values = [
                known.get(code, f"\0{code}" if is_text else -1e300 * (1 + code))
                for code in range(max(known, default=0) + 1)
            ]
            part = OrdinalEncoder(
                categories=[[*values, np.nan]],
                handle_unknown="use_encoded_value",
                unknown_value=int(unknown[key]) if unknown[key] >= 0 else np.nan,
            )
        parts.append((str(len(parts)), part, list(run)))
    table = pd.DataFrame(as_dense(row))
    # With its columns' names, the step makes the graph take one input for each column.
    has_text = not all(map(is_numeric_dtype, table.dtypes))
    return ColumnTransformer(parts).fit(
        table.astype(object) if has_text else table.to_numpy(object)
    )
