"""Give the large model to compress, whether it is trained here or is the user's own."""

import pickle
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from ensviz._utils.arrays import Ints
from ensviz._utils.cache import Cache
from ensviz._utils.errors import InputError
from ensviz.experiment.fold_builder import pool_for
from ensviz.experiment.own_model import AnyModelData
from ensviz.experiment.spec import Experiment
from ensviz.formats.model_files import (
    ONNX,
    PICKLE,
    ModelFile,
    dump_model,
    export_model,
    verified_file,
)
from ensviz.formats.onnx.writer import rows_for_onnx, trees_to_onnx
from ensviz.formats.sklearn.pipeline import matrix_steps, voting_estimator
from ensviz.formats.user_model import UserModel
from ensviz.formats.verification import Predictions
from ensviz.model import Ensemble
from ensviz.tables import Dataset
from ensviz.tables.schema import Schema
from ensviz.tables.schema.inputs import take_rows
from ensviz.tables.schema.own_rows import own_rows
from ensviz.training.estimators import train_estimator
from ensviz.training.spec import GRADIENT_BOOSTING


@dataclass(frozen=True, eq=False)
class Original:
    """A user's own model. A `model` in the methods is that one, or a compressed copy of it."""

    dataset: Dataset
    user_model: UserModel
    given: Any  # all the data set's rows, as `user_model` takes them
    file_ending: str  # that of the file whose bytes count

    def predict(self, model: Any, rows: Ints) -> Predictions:
        """Predict these rows, with a column for each of the data set's classes."""
        own = UserModel.of(model)
        found = own.predict(take_rows(self.given, rows))
        if own.classes is None:
            return found
        values = np.zeros((len(rows), len(self.dataset.classes)))
        values[:, pd.Index(self.dataset.classes).get_indexer(pd.Index(own.classes))] = found.values
        return Predictions(values, found.labels)

    def n_bytes(self, model: Any) -> int:
        """Return the size of a model's file."""
        return len(dump_model(model, self.file_ending, self.given))

    def file(self, model: Any, as_onnx: bool = False) -> ModelFile:
        """Write a model's file, load it back and check it. Raise InputError if that fails."""
        return export_model(model, ".onnx" if as_onnx else self.file_ending, self.given)

    def steps_bytes(self) -> int:
        """Return the size of the steps that encode the columns, which any model would need."""
        with suppress(InputError):
            return len(dump_model(self.user_model.steps, ".pkl", None))
        return 0

    def feature_names(self) -> list[str]:
        """Return a name for each of the trees' features. Those from one column may share it."""
        n_features, steps = self.user_model.ensemble.n_features, self.user_model.steps
        names = self.user_model.columns or list(self.dataset.X.columns)
        for step in steps:
            try:
                names = step.get_feature_names_out(names)
            except (AttributeError, TypeError, ValueError):  # not every step can name its outputs
                names = []
                break
        numbered = [f"feature {number + 1}" for number in range(n_features)]
        return list(map(str, names)) if len(names) == n_features else numbered


@dataclass(frozen=True, eq=False)
class TrainedOriginal(Original):
    """An estimator that was trained here. Its files get the steps that read the user's table."""

    schema: Schema  # which made `given`
    steps: list[tuple[str, Any]]

    def n_bytes(self, model: Any) -> int:
        return len(self._pickled(model))

    def file(self, model: Any, as_onnx: bool = False) -> ModelFile:
        rows, own = own_rows(self.dataset), UserModel.of(model)
        expected = own.predict(self.schema.transform(rows.tidy))
        if not as_onnx:
            return verified_file(PICKLE, self._pickled(model), rows.table, expected)
        rows = rows_for_onnx(rows)
        contents = trees_to_onnx(own.ensemble, self.schema, rows.spellings)
        return verified_file(ONNX, contents, rows.table, expected)

    def steps_bytes(self) -> int:
        return len(pickle.dumps(Pipeline(self.steps), protocol=5))

    def feature_names(self) -> list[str]:
        return [self.schema.names[source] for source in self.schema.sources]

    def _pickled(self, model: Any) -> bytes:
        return dump_model(Pipeline([*self.steps, ("model", model)]), ".pkl", None)


def original_for(
    experiment: Experiment, dataset: Dataset, rows: Ints, cache: Cache, threads: int
) -> Original:
    """Return the user's own model if `dataset` has one, or else train one on `rows`."""
    if isinstance(dataset, AnyModelData):
        return Original(dataset, dataset.user_model, dataset.given, dataset.file_ending)
    schema, spec = Schema.fit(dataset.X, rows=rows), experiment.spec
    matrix = schema.transform(dataset.X)
    if dataset.is_regression or spec.kind == GRADIENT_BOOSTING:
        y, settings = targets_of(dataset)[rows], (experiment.members, experiment.seed, threads)
        estimator = train_estimator(matrix[rows], y, spec, *settings)
    else:  # the very trees that are pruned in the other views
        pool = pool_for(replace(experiment, vote="soft"), dataset, rows, cache, threads)
        ensemble = Ensemble.of(schema, dataset.classes, pool.trees, voting="soft")
        estimator = voting_estimator(ensemble, ensemble.trees)
    steps = matrix_steps(schema, own_rows(dataset).spellings)
    return TrainedOriginal(dataset, UserModel.of(estimator), matrix, ".pkl", schema, steps)


def targets_of(dataset: Dataset) -> Any:
    """Return each row's label, or a regression's true values."""
    return dataset.y.to_numpy() if dataset.is_regression else dataset.classes[dataset.codes]
