"""Check that a model predicts the same after ensviz has read it from, or written it to, a library.

We read and write other libraries' inner structures, which any of their releases may change. So a
model that we read must predict as the library does, and one that we write is loaded back and run
before it is handed over. Python, the command and the downloads all use the check here.
"""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ensviz._utils.arrays import Bools, Floats, Labels
from ensviz._utils.errors import InputError
from ensviz.tables.schema.inputs import take_rows
from ensviz.tables.wording import counted

# Libraries that sum in single precision differ by this much, relative to the predictions' size.
_TOLERANCE = 1e-4
# Rounding an input moves a row across a threshold only now and then. More than this is a fault.
_MOST_ROUNDED_SHARE = 0.05
READ_ROWS = 500  # how many rows check a model that is read
WRITE_ROWS = 10_000  # how many rows check a model that is written


class VerificationError(InputError):
    """A model that was read or written does not predict as it should."""


class Predictions(NamedTuple):
    """What a model says about some rows."""

    values: Floats  # (rows, classes) probabilities, or a regressor's (rows, 1) values
    labels: Labels | None = None  # (rows,) the predicted classes, where they are known


def sample_rows(X: Any, most: int) -> Any:
    """Return at most `most` rows of any table, spread evenly over it."""
    n_rows = X.shape[0] if hasattr(X, "shape") else len(X)
    return X if n_rows <= most else take_rows(X, np.arange(most) * n_rows // most)


def disagreeing_rows(found: Predictions, expected: Predictions) -> Bools:
    """Return, for each row, whether two models differ by more than the rounding of their sums."""
    values = expected.values
    if found.values.shape != values.shape:
        return np.ones(len(values), bool)
    scale = 1.0 if values.shape[1] > 1 else np.abs(values) + np.abs(values).mean()
    differs = ~(np.abs(found.values - values) <= _TOLERANCE * scale).all(axis=1)
    if found.labels is not None and expected.labels is not None:
        leaders = np.sort(values, axis=1)[:, -2:]
        is_tie = np.ptp(leaders, axis=1) <= 2 * _TOLERANCE
        differs |= (found.labels.astype(str) != expected.labels.astype(str)) & ~is_tie
    return np.asarray(differs)


def verify_reading(name: str, ours: Predictions, own: Predictions) -> None:
    """Raise VerificationError unless our reading of the model `name` gives its own predictions."""
    if count := int(disagreeing_rows(ours, own).sum()):
        raise VerificationError(
            f"ensviz cannot read this {name} faithfully: its reading differs from the model's own "
            f"predictions on {count:,} of {counted(len(own.values), 'row')}, perhaps because the "
            "model's library is newer than this ensviz."
        )


def verify_written(
    name: str, load_and_predict: Callable[[], Predictions], expected: Predictions, rounds: bool
) -> list[str]:
    """Load back and run something that we wrote, and return any notes for the user.

    Raise VerificationError if it fails or disagrees. `name` is what was written, such as "ONNX
    file". `rounds` says that it computes in single precision where the model does not, so that a
    few rows may differ.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            found = load_and_predict()
    except MemoryError:
        raise
    except Exception as error:  # other libraries' errors share no base class
        raise VerificationError(
            f"Nothing was written, because the {name} does not load and run: {one_line(error)}."
        ) from error
    differs = disagreeing_rows(found, expected)
    rows = f"{differs.sum():,} of {counted(len(differs), 'row')}"
    if differs.mean() > _MOST_ROUNDED_SHARE * rounds:
        raise VerificationError(
            f"Nothing was written, because the {name} gives other predictions than the model "
            f"that it was made from, on {rows}."
        )
    note = f"The {name} rounds to single precision, which changes its predictions on {rows}."
    return [note] if differs.any() else []


def one_line(error: BaseException) -> str:
    """Return the first line of another library's error, to quote within a sentence of ours."""
    lines = str(error).strip().splitlines()
    return (lines[0] if lines else type(error).__name__)[:300].rstrip(".")
