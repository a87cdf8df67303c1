"""Turn a user's fitted model and some rows into the data set that a page shows."""

import os
import secrets
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from ensviz._utils.errors import InputError
from ensviz.compression.user_rows import read_rows
from ensviz.evaluation.leakage import looks_trained_on
from ensviz.evaluation.models import holds_training_rows, truth_codes
from ensviz.experiment.own_model import AnyModelData, ModelData
from ensviz.formats.model_rows import (
    column_names,
    explaining_rejection,
    labels_for,
    read_rows_for,
    with_spaces,
)
from ensviz.formats.sklearn import members as from_sklearn
from ensviz.formats.user_model import UserModel
from ensviz.tables import (
    Dataset,
    ReadOptions,
    is_bundled,
    open_data,
    read_cells,
    table_from_frame,
)
from ensviz.tables.schema import Schema
from ensviz.tables.schema.inputs import as_table, find_columns, take_rows
from ensviz.tables.wording import quoted


def read_model(model: Any, data: Any, **options: Any) -> ModelData:
    """Read a prunable model together with labelled rows to judge it on.

    `data` is a Dataset, a frame, a file or a bundled set's name. `options` are `read_table`'s.
    """
    user_model = UserModel.of(model)
    forest = user_model.estimator
    _check_prunable(user_model)
    known = _with_rows(user_model, data, options)
    given = known["given"]
    with explaining_rejection():
        encoded = user_model.transform(given)
        forest.predict(take_rows(encoded, np.arange(1)))  # it checks the columns
    encoded = as_table(encoded)
    ensemble = from_sklearn.read_ensemble(forest, Schema.plain(encoded), encoded, soft=True)
    codes = np.searchsorted(ensemble.classes_, known["y"])
    return ModelData(
        **known,
        encoded=encoded,
        ensemble=ensemble,
        weights=from_sklearn.own_weights(forest),
        averages=from_sklearn.averages_probabilities(forest),
        looks_seen=looks_trained_on(ensemble, ensemble.schema.transform(encoded), codes),
    )


def read_any_model(model: Any, data: Any, **options: Any) -> AnyModelData:
    """Do as `read_model` does, but also take a model that can only be compressed."""
    user_model = UserModel.of(model)
    if not user_model.is_compressible and isinstance(user_model.estimator, from_sklearn.ENSEMBLES):
        return read_model(model, data, **options)
    _ = user_model.ensemble  # raises InputError, with the reason, if it cannot be compressed
    try:
        _check_prunable(user_model)
    except InputError:
        known = _with_rows(user_model, data, options | {"regression": user_model.classes is None})
    else:
        return read_model(model, data, **options)
    matrix = read_rows(user_model, known["given"]).matrix
    truth = truth_codes(known["y"], user_model.classes, matrix.shape[0])
    return AnyModelData(**known, looks_seen=holds_training_rows(user_model, matrix, truth))


def _check_prunable(user_model: UserModel) -> None:
    forest = user_model.estimator
    # Pruning would ignore a calibrator, a threshold or a target transform, so they are refused.
    for each in (*user_model.output_wrappers, forest):
        from_sklearn.check_prunable(each)
    if not hasattr(forest, "estimators_"):
        raise InputError(f"The {type(forest).__name__} is not fitted: call its fit first.")
    if getattr(forest, "n_outputs_", 1) > 1:
        raise InputError("The model predicts several columns, and pruning needs just one.")


def _with_rows(user_model: UserModel, data: Any, options: dict[str, Any]) -> dict[str, Any]:
    """Read the rows, and return the fields of an `AnyModelData` other than `looks_seen`."""
    notes: list[str] = []
    dataset, given = _rows(user_model, data, options, notes)
    known = {name: getattr(dataset, name) for name in Dataset.__dataclass_fields__}
    if user_model.classes is not None:
        known["y"] = pd.Series(labels_for(dataset.y, user_model.classes), name=dataset.y.name)
    own = {"user_model": user_model, "given": given, "token": secrets.token_hex(16)}
    return known | own | {"notes": (*dataset.notes, *notes)}


def _rows(
    user_model: UserModel, data: Any, options: dict[str, Any], notes: list[str]
) -> tuple[Dataset, Any]:
    """Return the data set, and its rows with the types and spellings that the model takes."""
    is_name = isinstance(data, str | os.PathLike)
    if is_name and not is_bundled(data):
        written = ReadOptions(**options).for_parsing().keywords()
        target = options.get("target") or _target(
            user_model, read_cells(data, column_names(str(data), **written), **written)
        )
        dataset = _checked(user_model, open_data(data, **options | {"target": target}))
        name = str(dataset.y.name)
        table, _ = read_rows_for(user_model, str(data), notes, name, labelled=False, **written)
        return dataset, take_rows(table, dataset.row_numbers)
    if is_name or isinstance(data, Dataset):
        dataset = _checked(user_model, open_data(data, **options) if is_name else data)
        table = dataset.X
    else:
        frame = as_table(data).rename(columns=str)
        target = options.get("target") or _target(user_model, frame)
        dataset = _checked(user_model, table_from_frame(frame, target=target))
        table = take_rows(frame, dataset.row_numbers).drop(columns=dataset.y.name, errors="ignore")
    if not user_model.columns:
        return dataset, table.to_numpy()
    names = user_model.needed
    return dataset, find_columns(table, names, by_position=False).set_axis(names, axis="columns")


def _target(user_model: UserModel, table: pd.DataFrame) -> str | None:
    """Guess the target: the only column that the model does not read, or that holds its classes."""
    read = with_spaces(user_model.needed, table.columns)
    spare, likely = [name for name in table if name not in read], []
    classes = user_model.classes
    for name in spare:
        with suppress(InputError):
            cells = table[name].dropna()
            cells = cells[cells.astype(str).str.strip() != ""]
            if classes is not None and len(cells) and len(labels_for(cells, classes)):
                likely.append(name)
    return next((str(names[0]) for names in (spare, likely) if len(names) == 1), None)


def _checked(user_model: UserModel, dataset: Dataset) -> Dataset:
    if dataset.holds_votes:
        raise InputError("A model needs rows of features, and this table holds predictions.")
    if dataset.y.name in with_spaces(user_model.needed, [dataset.y.name]):
        raise InputError(
            f"The model reads {quoted(dataset.y.name)}, so that cannot be the target: name "
            "the column that it predicts."
        )
    return dataset
