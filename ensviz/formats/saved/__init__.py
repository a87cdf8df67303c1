"""Save a pruned model's members and schema in one skops file that holds no code, and load it."""

import io
from functools import cache
from os import PathLike, fstat
from pathlib import Path
from typing import Any

from ensviz._utils.errors import InputError
from ensviz._utils.files import write_atomically
from ensviz.formats.saved.archive import check_size, dumps, load
from ensviz.formats.saved.probes import probe_rows
from ensviz.formats.verification import Predictions, verify_written
from ensviz.model.ensemble import Ensemble

__all__ = ["dumps", "load_model", "predictions_of", "save_model", "verified_dumps"]


def save_model(classifier: Any, path: str | PathLike[str]) -> None:
    """Save a pruned model, for `load_model` and `ensviz predict`.

    The file is loaded back and run before it is written. A file that is already there is replaced
    only once the new one is whole.

    Parameters
    ----------
    classifier : PrunedEnsembleClassifier, or a model from `load_model`
        A fitted one, whose members are decision trees.
    path : str or path
        Where to write. The usual ending is ``.skops``.

    Returns
    -------
    None

    Examples
    --------
    >>> import ensviz
    >>> iris = ensviz.load_dataset("iris")
    >>> classifier = ensviz.PrunedEnsembleClassifier(size=5).fit(iris.X, iris.y)
    >>> ensviz.save_model(classifier, "iris.skops")
    """
    model = getattr(classifier, "ensemble_", classifier)
    if not isinstance(model, Ensemble):
        raise InputError("Only a fitted PrunedEnsembleClassifier can be saved as a model.")
    write_atomically(path, verified_dumps(model)[0])


def verified_dumps(
    model: Ensemble, rows: Any = None, expected: Predictions | None = None
) -> tuple[bytes, Ensemble]:
    """Return the bytes of a saved model, and the model that was loaded back from them.

    Raise InputError unless that predicts `expected` for `rows`. A model keeps none of its training
    rows, so by default it is compared with the original on `probe_rows`.
    """
    contents = dumps(model)
    rows = probe_rows(model) if rows is None else rows
    expected = predictions_of(model, rows) if expected is None else expected
    loaded = cache(lambda: load(io.BytesIO(contents)))
    verify_written("saved model", lambda: predictions_of(loaded(), rows), expected, rounds=False)
    return contents, loaded()


def predictions_of(model: Ensemble, X: Any) -> Predictions:
    """Return an ensemble's probabilities and labels for a table, with no warnings."""
    shares = model.shares(model.schema.transform(X))
    return Predictions(shares, model.classes_[shares.argmax(axis=1)])


def load_model(path: str | PathLike[str]) -> Ensemble:
    """Open a saved model. Nothing in the file is run.

    Parameters
    ----------
    path : str or path
        A file from `save_model` or from the dashboard, of any release.

    Returns
    -------
    model
        It has `predict` and `predict_proba`, which take a table, an array, a sparse matrix or a
        file's path, and the attributes `classes_`, `members_`, `weights_` and `columns`.

    Examples
    --------
    >>> import ensviz
    >>> iris = ensviz.load_dataset("iris")
    >>> classifier = ensviz.PrunedEnsembleClassifier(size=5).fit(iris.X, iris.y)
    >>> ensviz.save_model(classifier, "iris.skops")
    >>> ensviz.load_model("iris.skops").predict(iris.X).shape
    (150,)
    """
    try:
        with Path(path).open("rb") as file:
            check_size(fstat(file.fileno()).st_size)
            return load(file)
    except OSError as error:
        raise InputError(f"Cannot read the model {str(path)!r}: {error.strerror}.") from None
