"""What the formats of all scikit-learn's tree ensembles share."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from ensviz._utils.arrays import Floats, Ints, Labels
from ensviz._utils.errors import InputError
from ensviz.formats.base import ModelFormat
from ensviz.formats.wrappers import not_fitted


class SklearnFormat(ModelFormat):
    """A classifier or regressor from `sklearn.ensemble`."""

    estimator_types: ClassVar[tuple[type, ...]]

    @classmethod
    def accepts(cls, estimator: Any) -> bool:
        return isinstance(estimator, cls.estimator_types)

    def predict(self, X: Any) -> Floats:
        if is_classifier(self.estimator):
            return np.asarray(self.estimator.predict_proba(X))
        return np.asarray(self.estimator.predict(X))[:, None]

    @property
    def classes(self) -> Labels | None:
        """The estimator's labels, or None for a regressor."""
        return self.estimator.classes_ if is_classifier(self.estimator) else None

    def n_categories(self) -> Ints:
        """Return how many codes each feature has, which is 0 for a number."""
        counts = np.zeros(self.estimator.n_features_in_, np.intp)
        for feature, values in self.categories().items():
            counts[feature] = len(values)
        return counts

    def check_estimator(self) -> None:
        """Raise InputError unless the estimator is fitted, and predicts as scikit-learn's does."""
        own = type(self.estimator)
        try:
            check_is_fitted(self.estimator)
        except NotFittedError:
            raise not_fitted(self.estimator) from None
        method = "predict_proba" if is_classifier(self.estimator) else "predict"
        if all(
            getattr(own, method) is not getattr(each, method, 0) for each in self.estimator_types
        ):
            raise self.refusal(", which predicts in its own way,")

    def refusal(self, detail: str) -> InputError:
        """Return the error that refuses the estimator. `detail` follows its name."""
        return InputError(f"The {type(self.estimator).__name__}{detail} cannot be compressed.")


def encoder_categories(encoder: Any, is_categorical: Any) -> dict[int, Labels]:
    """Map each categorical feature to the values that a fitted OrdinalEncoder gives a code."""
    features = np.flatnonzero(is_categorical).tolist()
    # The encoder lists NaN last, and leaves it missing. None is a category like any other.
    return {
        feature: values[:-1] if values[-1] is not None and pd.isna(values[-1]) else values
        for feature, values in zip(features, encoder.categories_, strict=True)
    }
