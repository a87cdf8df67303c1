"""Write a pruned model as plain scikit-learn, as ONNX and as a saved model, and check each file.

Every file is loaded back and run on the user's rows, as they would pass them. It must give the
predictions that the page shows.
"""

from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from sklearn.pipeline import make_pipeline

from ensviz._utils.cache import Cache
from ensviz._utils.errors import InputError
from ensviz.experiment.fold import Fold
from ensviz.experiment.own_model import ModelData
from ensviz.formats.exportable import can_ship
from ensviz.formats.model_files import ONNX, PICKLE, ModelFile, dump_model, verified_file
from ensviz.formats.onnx.writer import rows_for_onnx, to_onnx
from ensviz.formats.saved import predictions_of, verified_dumps
from ensviz.formats.sklearn.pipeline import to_sklearn
from ensviz.formats.sklearn.trees import tree_bytes
from ensviz.formats.verification import WRITE_ROWS, Predictions, sample_rows
from ensviz.model import Ensemble
from ensviz.pruning.votes import Selection
from ensviz.tables import Dataset
from ensviz.tables.schema.own_rows import own_rows
from ensviz.tables.schema.spellings import Spellings

_overheads = Cache(max_bytes=1e6)


def sklearn_file(dataset: Dataset, model: Ensemble) -> ModelFile:
    """Return a pickle that needs only scikit-learn and pandas. Raise InputError if it is wrong."""
    spellings = None if isinstance(dataset, ModelData) else own_rows(dataset).spellings
    rows, expected = _rows_and_predictions(dataset, model)
    return verified_file(PICKLE, _pickled(dataset, model, spellings), rows, expected)


def onnx_file(dataset: Dataset, model: Ensemble) -> ModelFile:
    """Return an ONNX file, if `can_write_onnx`. Raise InputError if it is wrong."""
    rows, expected = _rows_and_predictions(dataset, model)
    if not isinstance(dataset, ModelData):
        own = rows_for_onnx(own_rows(dataset))
        rows, contents = own.table, to_onnx(model, own.spellings)
    elif (plain := _like_the_users(dataset, model)) is not None:
        contents = dump_model(plain, ".onnx", dataset.given)
    else:
        contents = to_onnx(model)
    return verified_file(ONNX, contents, rows, expected)


def saved_file(dataset: Dataset, model: Ensemble) -> ModelFile:
    """Return a saved model, for `load_model`. Raise InputError if it is wrong."""
    contents, loaded = verified_dumps(model, *_rows_and_predictions(dataset, model))
    return ModelFile(contents, [], partial(predictions_of, loaded))


def can_write_onnx(dataset: Dataset, has_equal_weights: bool) -> bool:
    """Return whether ONNX can be written. A user's Pipeline must end in an unweighted forest."""
    if not isinstance(dataset, ModelData) or not dataset.user_model.steps:
        return True
    return dataset.user_model.is_compressible and has_equal_weights


def pickle_bytes(fold: Fold, nodes: float, trees: float) -> float:
    """Return the size of the scikit-learn download that has so many trees and nodes."""
    fixed, per_tree = _overheads.fetch(fold.origin, partial(_overhead, fold))
    return fixed + per_tree * trees + tree_bytes(nodes, trees, len(fold.dataset.classes))


def _overhead(fold: Fold) -> tuple[float, float]:
    """Measure what the download holds besides `tree_bytes`: once, and for each tree.

    The first is mostly the encoding of the columns, and the second grows with their number. An
    untidy file's own spellings add a little more. They are left out, because finding them means
    reading the file again.
    """

    def beyond_the_trees(count: int) -> float:
        kept = Selection.of(range(count))
        whole = len(_pickled(fold.dataset, fold.model(kept), None))
        return whole - tree_bytes(fold.nodes(kept), count, len(fold.dataset.classes))

    if can_ship(fold.ensemble([0])):
        with suppress(InputError):  # a user's Pipeline may hold a lambda
            one, two = beyond_the_trees(1), beyond_the_trees(2)
            return 2 * one - two, two - one
    return 0, 0


def _rows_and_predictions(dataset: Dataset, model: Ensemble) -> tuple[Any, Predictions]:
    """Return a sample of rows as the user would pass them, and the page's predictions for them."""
    if isinstance(dataset, ModelData):
        rows, inputs = (sample_rows(each, WRITE_ROWS) for each in (dataset.given, dataset.encoded))
    else:
        rows, inputs = own_rows(dataset).table, own_rows(dataset).tidy
    return rows, predictions_of(model, inputs)


def _pickled(dataset: Dataset, model: Ensemble, spellings: Spellings | None) -> bytes:
    """Pickle the model. A user's own keeps its Pipeline and, with equal weights, its class."""
    if not isinstance(dataset, ModelData):
        plain = to_sklearn(model, spellings)
    elif (plain := _like_the_users(dataset, model)) is None:
        plain = make_pipeline(*dataset.user_model.steps, to_sklearn(model))
    return dump_model(plain, ".pkl", None)


def _like_the_users(own: ModelData, model: Ensemble) -> Any:
    """Return the user's own kind of model with the kept trees, or None if it cannot hold them."""
    if own.user_model.is_compressible and np.ptp(model.weights_) < 1e-12:
        return own.user_model.rebuild(model.to_tree_ensemble())
    return None
