"""Read and write scikit-learn's forests, and its bagging of decision trees."""

from copy import copy, deepcopy
from typing import Any

import numpy as np
from sklearn import ensemble as sk
from sklearn.base import clone
from sklearn.tree import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ExtraTreeClassifier,
    ExtraTreeRegressor,
)
from sklearn.utils import check_array

from ensviz._utils.arrays import Ints, Labels
from ensviz._utils.lazy import cached_property
from ensviz.formats.sklearn.estimators import SklearnFormat, encoder_categories
from ensviz.formats.sklearn.members import has_native_categories
from ensviz.formats.sklearn.nodes import BITSET_SIZE
from ensviz.formats.sklearn.trees import (
    copy_category_encoder,
    fill_forest,
    fitted_trees,
    forget_generators,
    read_tree,
)
from ensviz.model import Tree, TreeEnsemble
from ensviz.model.tree_ensemble import LazyTrees

_BAGGING = (sk.BaggingClassifier, sk.BaggingRegressor)
_TREES = (DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeClassifier, ExtraTreeRegressor)


class ForestFormat(SklearnFormat):
    """A random forest, extra trees, or bagging of decision trees."""

    supported = ("RandomForest", "ExtraTrees", "Bagging of decision trees")
    estimator_types = (
        sk.RandomForestClassifier,
        sk.RandomForestRegressor,
        sk.ExtraTreesClassifier,
        sk.ExtraTreesRegressor,
        *_BAGGING,
    )

    def read(self) -> TreeEnsemble:
        self._check()
        return TreeEnsemble.forest(
            LazyTrees(self._read_member, len(self.estimator.estimators_)),
            self.estimator.n_features_in_,
            classes=self.classes,
            n_categories=self.n_categories(),
            monotonic=self._monotonic(),
        )

    def write(self, ensemble: TreeEnsemble) -> Any:
        forest, template = self._templates
        forest, n_features = copy(forest), self.estimator.n_features_in_
        codes = None if self.classes is None else np.arange(len(self.classes))
        fill_forest(forest, fitted_trees(ensemble.trees, template, n_features, codes), self.classes)
        if isinstance(forest, _BAGGING):
            forest.estimators_features_ = [np.arange(n_features)] * len(ensemble.trees)
        elif has_native_categories(self.estimator):
            copy_category_encoder(self._own_encoder, forest)
        return forest

    def categories(self) -> dict[int, Labels]:
        encoder = self._encoder
        if not has_native_categories(encoder):
            return {}
        return encoder_categories(encoder._categorical_encoder, encoder.is_categorical_)

    def encode(self, X: Any) -> Any:
        if not has_native_categories(self._encoder):
            return super().encode(X)
        if isinstance(self.estimator, _BAGGING):  # which hands its trees an array
            X = check_array(X, dtype=None, ensure_all_finite=False)
        return self._encoder._preprocess_X(X, reset=False)

    @property
    def _encoder(self) -> Any:
        """The estimator that turns any native categories into codes."""
        forest = self.estimator
        return forest.estimators_[0] if isinstance(forest, _BAGGING) else forest

    @cached_property
    def _own_encoder(self) -> Any:
        """A copy of the forest's encoder, so that a new model shares nothing with the user's."""
        encoder = copy(self.estimator)
        del encoder.estimators_
        return deepcopy(encoder)

    @cached_property
    def _templates(self) -> tuple[Any, Any]:
        """An empty ensemble and one fitted member, with the settings that new ones get."""
        old = self.estimator
        forest = forget_generators(clone(old)).set_params(oob_score=False, warm_start=False)
        member = deepcopy(old.estimators_[0])
        if hasattr(old, "feature_names_in_"):
            forest.feature_names_in_ = old.feature_names_in_.copy()
        if not isinstance(forest, _BAGGING):
            forest.n_outputs_ = 1
            return forest, member
        # Every tree now numbers the features as the whole ensemble does.
        forest.set_params(max_features=1.0, bootstrap_features=False)
        member.monotonic_cst = self.ensemble.monotonic
        if forest.estimator is not None:
            forget_generators(forest.estimator).monotonic_cst = member.monotonic_cst
        return forest, member

    @cached_property
    def _subsets(self) -> list[Ints]:
        """The features that each member sees."""
        forest = self.estimator
        everything = [np.arange(forest.n_features_in_)] * len(forest.estimators_)
        return list(getattr(forest, "estimators_features_", everything))

    def _read_member(self, number: int) -> Tree:
        member = self.estimator.estimators_[number]
        # A member's classes are indices into the ensemble's, and it may lack some.
        codes = np.asarray(getattr(member, "classes_", [0]), np.intp)
        n_outputs = 1 if self.classes is None else len(self.classes)
        return read_tree(member).within(self._subsets[number], codes, n_outputs)

    def _monotonic(self) -> Ints | None:
        """Return the constraints that hold in every member, whichever features each one drew."""
        directions = self.estimator.estimators_[0].monotonic_cst
        if directions is None:
            return None
        features = np.concatenate(self._subsets)
        seen = np.bincount(features, minlength=self.estimator.n_features_in_)
        total = np.bincount(features, np.tile(directions, len(self._subsets)), len(seen))
        monotonic = (np.sign(total) * (np.abs(total) == seen)).astype(np.intp)
        return monotonic if monotonic.any() else None

    def _check(self) -> None:
        self.check_estimator()
        forest = self.estimator
        if (member := type(forest.estimators_[0])) not in _TREES:
            raise self.refusal(f" of {member.__name__}")
        if getattr(forest, "n_outputs_", 1) > 1 or forest.estimators_[0].n_outputs_ > 1:
            raise self.refusal(" with several outputs")
        if isinstance(forest, _BAGGING) and self.categories() and not self._members_encode_alike():
            raise self.refusal(", whose trees each encode categorical_features in their own way,")
        if self.n_categories().max() > BITSET_SIZE:
            raise self.refusal(f" with more than {BITSET_SIZE} categories in one column")

    def _members_encode_alike(self) -> bool:
        """Tell whether all the trees in a bagging see every feature, with the same categories."""
        forest = self.estimator
        if any(list(subset) != list(range(forest.n_features_in_)) for subset in self._subsets):
            return False
        seen = {
            repr([values.tolist() for values in member._categorical_encoder.categories_])
            for member in forest.estimators_
        }
        return len(seen) == 1
