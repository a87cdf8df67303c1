"""What ensviz needs to know about one kind of tree model from another library.

To add a library's models, subclass `ModelFormat` and list the subclass in `registry`. A
`ModelFormat` converts fitted objects. The files in which they are stored are in `model_files`.
"""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ensviz._utils.arrays import Floats, Labels
from ensviz._utils.lazy import cached_property
from ensviz.model import TreeEnsemble
from ensviz.tables.schema.inputs import as_table


class ModelFormat(ABC):
    """The reader and the writer for a user's fitted estimator or booster, with no wrapper.

    In every method, X holds rows as that estimator takes them.
    """

    supported: ClassVar[tuple[str, ...]]  # the kinds of model that it accepts, for an error message

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    @classmethod
    @abstractmethod
    def accepts(cls, estimator: Any) -> bool:
        """Tell whether the estimator is of this kind, without importing an optional library."""

    @abstractmethod
    def read(self) -> TreeEnsemble:
        """Convert the estimator. Raise InputError, naming the cause, if that cannot be done."""

    @abstractmethod
    def write(self, ensemble: TreeEnsemble) -> Any:
        """Return a new estimator like the user's, but with `ensemble`'s trees and base score.

        The ensemble has the link, classes, features and category codes that `read` gave.
        """

    @abstractmethod
    def predict(self, X: Any) -> Floats:
        """Return the library's own (rows, classes) probabilities, or (rows, 1) values."""

    @property
    def feature_names(self) -> list[str] | None:
        """The names of the columns that the estimator was fitted on, if they had any."""
        names = getattr(self.estimator, "feature_names_in_", None)
        return None if names is None else list(names)

    def categories(self) -> dict[int, Labels]:
        """Map each natively categorical feature to its values, in the order of their codes.

        The ensemble may have one further code, for the values that are not listed.
        """
        return {}

    @cached_property
    def ensemble(self) -> TreeEnsemble:
        """The result of `read`, which is computed once."""
        return self.read()

    def encode(self, X: Any) -> Any:
        """Return the matrix that `ensemble` takes. An unknown category counts as missing."""
        dtype, categories = self.ensemble.dtype, self.categories()
        table = as_table(X)
        if not (categories or isinstance(table, pd.DataFrame)):
            return table.astype(dtype, copy=False)
        frame = pd.DataFrame(table)
        matrix = np.empty(frame.shape, dtype)
        for feature, (_, column) in enumerate(frame.items()):
            if feature in categories:
                codes = pd.Index(categories[feature]).get_indexer(pd.Index(column))
                matrix[:, feature] = np.where(codes < 0, np.nan, codes)
            else:
                matrix[:, feature] = column.to_numpy(dtype, na_value=np.nan)
        return matrix
