"""What the formats of LightGBM and XGBoost have in common."""

import sys
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from ensviz._utils.arrays import Floats
from ensviz._utils.errors import InputError
from ensviz.formats.base import ModelFormat
from ensviz.model.links import Link

HAS_INTERACTIONS = "it has interaction constraints, which new trees would not obey"


class BoosterFormat(ModelFormat):
    """A library's raw Booster, or one of the scikit-learn estimators that wrap it."""

    library: ClassVar[str]  # its name, which in lower case is that of its module
    estimator_class: ClassVar[str]  # the name of its estimators' base class
    links: ClassVar[Mapping[str, Link]]  # the link of each supported objective
    refusals: ClassVar[Mapping[str, str]]  # why some other objectives are not supported

    @classmethod
    def accepts(cls, estimator: Any) -> bool:
        # If the user's model belongs to the library, then the library has been imported.
        module = sys.modules.get(cls.library.lower())
        return module is not None and isinstance(
            estimator, (module.Booster, getattr(module, cls.estimator_class))
        )

    @property
    def _is_booster(self) -> bool:
        return not hasattr(self.estimator, "fit")

    @property
    def _name(self) -> str:
        return f"{self.library} Booster" if self._is_booster else type(self.estimator).__name__

    def _refusal(self, reason: str) -> InputError:
        return InputError(f"The {self._name} cannot be compressed, because {reason}.")

    def _link_of(self, objective: str) -> Link:
        """Return an objective's link. Raise InputError if it has none, or suits another task."""
        if objective not in self.links:
            other = f"its objective, {objective}, is not supported"
            raise self._refusal(self.refusals.get(objective, other))
        classifies = self.links[objective] in ("logit", "softmax")
        if not self._is_booster and classifies != is_classifier(self.estimator):
            task = "classification" if classifies else "regression"
            raise self._refusal(f"its objective, {objective}, is one for {task}")
        return self.links[objective]


def frame_as_numbers(frame: pd.DataFrame, categories: Mapping[int, Any], dtype: Any) -> Floats:
    """Convert a frame to a matrix, in which a column of dtype category gives its codes.

    They are positions in the column's entry of `categories`, or else in its own categories.
    """
    matrix = np.empty(frame.shape, dtype)
    for feature, (_, column) in enumerate(frame.items()):
        if isinstance(column.dtype, pd.CategoricalDtype):
            names = categories.get(feature, column.cat.categories)
            codes = column.cat.set_categories(names).cat.codes
            matrix[:, feature] = np.where(codes < 0, np.nan, codes)
        else:
            matrix[:, feature] = column.to_numpy(dtype, na_value=np.nan)
    return matrix
