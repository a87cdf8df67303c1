"""Wrap C4.5 as a scikit-learn classifier."""

import warnings
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from ensviz._utils.arrays import Floats, Ints, Labels
from ensviz._utils.errors import InputError
from ensviz._utils.pickling import stable_name
from ensviz.model.prediction import predict_values
from ensviz.model.tree import Tree
from ensviz.tables.schema.inputs import as_dense, as_table, is_file
from ensviz.tables.schema.labelled import LabelledRows
from ensviz.tables.schema.schema import Schema

# Stands for a missing value inside scikit-learn's ensembles, since AdaBoost refuses NaN.
_MISSING = np.float32(-(2.0**100))


@stable_name(public=True)
class C45Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Classify with a pruned C4.5 tree (release 8), as Weka's J48 does by default.

    It takes nominal columns and missing values as they are. A nominal column has a branch for each
    category, and a missing value or an undeclared category goes down every branch.

    Parameters
    ----------
    confidence : float, default=0.25
        The confidence factor for pruning, above 0 and at most 0.5. A lower value prunes more.
    min_leaf : int, default=2
        A split needs two branches with at least this many rows.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The labels, sorted.

    Examples
    --------
    >>> import ensviz
    >>> vote = ensviz.load_dataset("vote")  # nominal columns, with missing values
    >>> tree = ensviz.C45Classifier().fit(vote.X, vote.y)
    >>> tree.get_n_leaves(), round(tree.score(vote.X, vote.y), 3)
    (6, 0.972)
    """

    def __init__(self, confidence: float = 0.25, min_leaf: int = 2) -> None:
        self.confidence = confidence
        self.min_leaf = min_leaf

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow and prune the tree.

        Parameters
        ----------
        X : table, array, sparse matrix or path
            Columns of text or of the `category` dtype are nominal.
        y : array-like of shape (rows,), or str
            The labels. Where X is a file, the name of their column.
        sample_weight : array-like of shape (rows,), optional
            How many rows each row counts for. Weights that average under 1, as boosting's do,
            are scaled to average 1.

        Returns
        -------
        self
        """
        from ensviz.training.c45.builder import Builder

        self._check_parameters()
        rows = LabelledRows.checked(X, y, sample_weight=sample_weight)
        validate_data(self, rows.X, rows.y, skip_check_array=True)
        self.classes_, codes = np.unique(rows.y, return_inverse=True)
        table = as_dense(rows.X)
        is_numeric = isinstance(table, np.ndarray) and table.dtype.kind in "biuf"
        self.schema_ = (Schema.plain if is_numeric else Schema.fit)(table, "codes")
        declared = getattr(getattr(y, "dtype", None), "categories", ())
        counts = self._categories(), len(self.classes_), len(declared)
        builder = Builder(self._matrix(table), codes, *counts, self.confidence, self.min_leaf)
        self.tree_ = builder.build(rows.weights)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Predict the probability of each class.

        Parameters
        ----------
        X : table, array, sparse matrix or path

        Returns
        -------
        ndarray of shape (rows, classes)
            The class shares of the training rows at each row's leaf, or leaves.
        """
        check_is_fitted(self, "tree_")
        if not is_file(X):
            X = as_table(X)
            validate_data(self, X, reset=False, skip_check_array=True)
        return predict_values(self.tree_, self._matrix(X))

    def predict(self, X: Any) -> Labels:
        """Predict the most probable class. Ties go to the lowest label.

        Parameters
        ----------
        X : table, array, sparse matrix or path

        Returns
        -------
        ndarray of shape (rows,)
        """
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def get_n_leaves(self) -> int:
        """Count the leaves, with those that no training row reached, as J48 does.

        Returns
        -------
        int
        """
        check_is_fitted(self, "tree_")
        return int(np.count_nonzero(self.tree_.n_children == 0))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        given = tags.input_tags
        given.allow_nan = given.sparse = given.string = given.categorical = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        """Return the state as plain data, so that a pickle names no internal class."""
        state = dict(super().__getstate__())
        if "tree_" in state:
            state["tree_"] = self.tree_.to_stored()
            state["schema_"], state["version"] = self.schema_.to_json(), 1
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__({name: value for name, value in state.items() if name != "version"})
        if "tree_" in state:
            self.tree_ = Tree.from_stored(**state["tree_"])
            self.schema_ = Schema.from_json(state["schema_"])

    def _check_parameters(self) -> None:
        confidence: object = self.confidence
        if not isinstance(confidence, Real) or not 0 < float(confidence) <= 0.5:
            raise InputError(f"The confidence must be above 0 and at most 0.5, not {confidence!r}.")
        least: object = self.min_leaf
        if isinstance(least, bool) or not isinstance(least, Integral) or int(least) < 1:
            raise InputError(f"The min_leaf must be a whole number from 1 up, not {least!r}.")

    def _categories(self) -> Ints:
        return self.schema_.n_categories

    def _matrix(self, X: Any) -> Any:
        notes: list[str] = []
        matrix = self.schema_.transform(X, notes)
        for note in notes:
            warnings.warn(note, stacklevel=3)
        return matrix


@stable_name()
class CodedC45(C45Classifier):
    """Serve as a C4.5 member of scikit-learn's ensembles, which pass only numeric arrays.

    `categories` gives each column's number of categories, or 0 for a numeric column. The input is
    the matrix that `coded` returns.
    """

    def __init__(
        self, confidence: float = 0.25, min_leaf: int = 2, categories: tuple[int, ...] = ()
    ) -> None:
        super().__init__(confidence, min_leaf)
        self.categories = categories

    @staticmethod
    def coded(matrix: Floats) -> Floats:
        """Replace NaN with a finite sentinel, in a schema's matrix in the "codes" encoding."""
        return np.where(np.isnan(matrix), _MISSING, matrix)

    def _categories(self) -> Ints:
        return np.array(self.categories)

    def _matrix(self, X: Any) -> Any:
        matrix = as_dense(super()._matrix(X))
        return np.where(matrix == _MISSING, np.float32("nan"), matrix)
