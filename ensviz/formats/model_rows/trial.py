"""Run a user's model on some rows, to see whether it takes them and knows their categories."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import parallel_config
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, TargetEncoder

from ensviz._utils.arrays import Bools, Ints, Labels
from ensviz._utils.errors import InputError
from ensviz.formats.user_model import UserModel
from ensviz.formats.verification import one_line
from ensviz.tables.schema.inputs import as_table, take_rows
from ensviz.tables.schema.values import Values


@contextmanager
def explaining_rejection() -> Iterator[None]:
    """Turn whatever a user's model raises within the block into a one-line InputError."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # a user's own step may raise anything
        raise InputError(
            f"The model cannot predict these rows ({type(error).__name__}: {one_line(error)})."
        ) from error


@dataclass(frozen=True, eq=False)
class CategoryInput:
    """A column as it reached an encoder, or an estimator that splits on categories itself."""

    values: Values
    known: Labels  # the categories that it was fitted on
    is_unseen: Bools
    is_native: bool  # True if the estimator reads the categories itself, with no encoder

    @classmethod
    def of(cls, values: Values, known: Labels, is_native: bool) -> "CategoryInput":
        """Record a column, and find its unseen categories. In a native column, NaN is not one."""
        cells, is_missing = values.to_numpy(object), values.isna().to_numpy()
        is_known = pd.Index(cells, dtype=object).isin(known.astype(object))
        return cls(values, known, ~(is_known | (is_missing & is_native)), is_native)


class Trial(NamedTuple):
    """What happened when a model was given some rows."""

    error: InputError | None
    inputs: list[CategoryInput]  # those that the rows reached

    @property
    def faults(self) -> tuple[bool, int]:
        """Whether the rows were rejected, and how many cells were unseen. Less is better."""
        return self.error is not None, sum(int(each.is_unseen.sum()) for each in self.inputs)


class WatchedModel:
    """A copy of a model's steps, whose encoders record their input and put up with any category.

    The encoders are watched as they run, so it does not matter how deeply they are nested, nor what
    the steps before them do.
    """

    def __init__(self, user_model: UserModel) -> None:
        copies: dict[int, Any] = {}
        self._user_model, self._steps = user_model, deepcopy(user_model.steps, copies)
        self._inputs: list[CategoryInput] = []
        for each in list(copies.values()):
            if isinstance(each, OneHotEncoder | OrdinalEncoder | TargetEncoder):
                self._watch(each)

    def run(self, X: Any, checked_rows: Ints) -> Trial:
        """Send X through the steps, and `checked_rows` of the result through the estimator."""
        self._inputs = []
        user_model = self._user_model
        try:
            # Stay in this process, or what the encoders record would be lost in joblib's workers.
            with (
                explaining_rejection(),
                parallel_config("sequential"),
                warnings.catch_warnings(action="ignore"),
            ):
                for step in self._steps:
                    X = step.transform(X)
                if user_model.is_compressible:
                    for feature, known in user_model.format.categories().items():
                        column = pd.DataFrame(as_table(X)).iloc[:, feature]
                        self._inputs.append(CategoryInput.of(column, np.asarray(known), True))
                self._predict(take_rows(X, checked_rows))
        except InputError as error:
            return Trial(error, self._inputs)
        return Trial(None, self._inputs)

    def _predict(self, X: Any) -> None:
        user_model = self._user_model
        # A model that can be pruned but not compressed, such as AdaBoost, has no format.
        (user_model.format if user_model.is_compressible else user_model.estimator).predict(X)

    def _watch(self, encoder: Any) -> None:
        transform = encoder.transform

        def record_and_transform(X: Any) -> Any:
            table = as_table(X)
            frame = pd.DataFrame(table, dtype=object if isinstance(table, np.ndarray) else None)
            frame, has_unseen = frame.copy(), False
            for index, known in enumerate(encoder.categories_):
                seen = CategoryInput.of(frame.iloc[:, index].copy(), known, False)
                self._inputs.append(seen)
                if seen.is_unseen.any():
                    cells, has_unseen = seen.values.to_numpy(object, copy=True), True
                    cells[seen.is_unseen] = known[0]
                    frame.isetitem(index, cells.astype(known.dtype))
            return transform(frame if has_unseen else X)

        encoder.transform = record_and_transform
