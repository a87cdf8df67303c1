"""Read a fitted scikit-learn ensemble for pruning: its members, their features and labels."""

import warnings
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    ExtraTreesClassifier,
    RandomForestClassifier,
    VotingClassifier,
)
from sklearn.frozen import FrozenEstimator
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier
from sklearn.utils import check_array, get_tags

from ensviz._utils.arrays import Floats, Ints, Labels
from ensviz._utils.errors import InputError
from ensviz._utils.pickling import stable_name
from ensviz.formats.sklearn.trees import copy_category_encoder
from ensviz.formats.verification import (
    READ_ROWS,
    Predictions,
    disagreeing_rows,
    sample_rows,
    verify_reading,
)
from ensviz.model.ensemble import Ensemble, Member
from ensviz.model.tree import Tree
from ensviz.model.voting import Voting, soft_voting
from ensviz.tables.schema.inputs import as_dense
from ensviz.tables.schema.schema import Schema
from ensviz.training.c45.classifier import C45Classifier, CodedC45

ENSEMBLES = (
    BaggingClassifier,
    RandomForestClassifier,
    ExtraTreesClassifier,
    AdaBoostClassifier,
    VotingClassifier,
)


@stable_name()
@dataclass(frozen=True, eq=False)
class SklearnMember:
    """Any fitted classifier, which predicts indices into its ensemble's classes."""

    estimator: Any
    features: Ints | None  # None hands it the table untouched, with its column names
    codes: Ints  # for each of its own `classes_`
    n_classes: int

    def predict(self, X: Any) -> Ints:
        """Return the index of each row's predicted class."""
        labels = np.ravel(self.estimator.predict(self._seen(X)))
        return np.asarray(self.codes[np.searchsorted(self.estimator.classes_, labels)])

    def predict_proba(self, X: Any) -> Floats:
        """Return probabilities. A member that has none gives 1 to its label, as in bagging."""
        if not hasattr(self.estimator, "predict_proba"):
            return np.eye(self.n_classes)[self.predict(X)]
        proba = np.zeros((X.shape[0], self.n_classes))
        proba[:, self.codes] = self.estimator.predict_proba(self._seen(X))
        return proba

    def as_tree(self) -> Tree | None:
        """Convert the member to one of our trees, or return None if it must predict for itself."""
        fitted = self.estimator
        while isinstance(fitted, FrozenEstimator):
            fitted = fitted.estimator
        # Not a subclass, which may predict in its own way.
        if type(fitted) in (C45Classifier, CodedC45) and fitted.schema_.takes_numbers_as_they_are:
            tree: Tree = fitted.tree_
            return tree.within(self.features, self.codes, self.n_classes)
        is_cart = type(fitted) in (DecisionTreeClassifier, ExtraTreeClassifier)
        if not is_cart or has_native_categories(fitted):
            return None
        return Tree.from_sklearn(fitted).within(self.features, self.codes, self.n_classes)

    def _seen(self, X: Any) -> Any:
        if self.features is None:
            return X
        table = check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False)
        return table[:, self.features]


def read_ensemble(
    fitted: Any, schema: Schema, X: Any, classes: Labels | None = None, soft: bool = False
) -> Ensemble:
    """Read a fitted ensemble that takes the matrix of `schema`, and verify that on rows of X.

    Trees become our own where they then predict as before, and otherwise members make their own
    predictions. Raise InputError if even that differs from the ensemble. The sorted `classes`
    must include those that it knows.
    """
    classes = known_classes(fitted) if classes is None else classes
    members, weights = read_members(fitted, classes), own_weights(fitted)
    rows, voting = sample_rows(X, READ_ROWS), voting_of(fitted, soft=True)
    ensemble = assemble(members, schema, classes, weights, voting)
    with warnings.catch_warnings(action="ignore"):
        own = _own_predictions(fitted, members, _input_for(fitted, ensemble.schema, rows), classes)
        ours = Predictions(ensemble.predict_proba(rows))
        if disagreeing_rows(ours, own).any():
            ensemble = assemble(members, schema, classes, weights, voting, as_trees=False)
            ours = Predictions(ensemble.predict_proba(rows))
    verify_reading(type(fitted).__name__, ours, own)
    return replace(ensemble, voting=voting_of(fitted, soft))


def _input_for(fitted: Any, schema: Schema, X: Any) -> Any:
    """Return the rows of X as the fitted ensemble itself takes them."""
    if isinstance(getattr(fitted, "estimator", None), CodedC45):
        return CodedC45.coded(as_dense(schema.transform(X)))
    return X if schema.is_plain(X) else schema.transform(X)


def _own_predictions(
    fitted: Any, members: list[SklearnMember], X: Any, classes: Labels
) -> Predictions:
    """Return the probabilities that scikit-learn gives, with a column for each of `classes`."""
    if isinstance(fitted, VotingClassifier):
        # It may give no probabilities itself, and it misaligns members fitted beforehand.
        each = [member.predict_proba(X) for member in members]
        return Predictions(np.average(each, axis=0, weights=own_weights(fitted)))
    proba = np.zeros((X.shape[0], len(classes)))
    proba[:, np.searchsorted(classes, fitted.classes_)] = fitted.predict_proba(X)
    return Predictions(proba)


def assemble(
    members: Sequence[SklearnMember],
    schema: Schema,
    classes: Labels,
    weights: Floats | None,
    voting: Voting,
    as_trees: bool = True,
) -> Ensemble:
    """Build an Ensemble of `members`, which become our own trees if `as_trees` and they all can."""
    trees = [tree for each in members if as_trees and (tree := each.as_tree()) is not None]
    voters: Sequence[Member] = members
    if len(trees) == len(members) and schema.encoding != "none":
        voters = trees
    elif schema.takes_numbers_as_they_are:
        # Members that predict for themselves need the table as it is, in double precision.
        schema = replace(schema, encoding="none")
    return Ensemble.of(schema, classes, voters, weights, voting)


def read_members(fitted: Any, classes: Labels) -> list[SklearnMember]:
    """Return a fitted ensemble's members, each with the features and classes that it knows."""
    members = fitted.estimators_
    if has_native_categories(fitted):
        members = [_with_forests_encoder(member, fitted) for member in members]
    takes_table = isinstance(fitted, VotingClassifier) or has_native_categories(fitted)
    everything = None if takes_table else np.arange(fitted.n_features_in_)
    subsets = getattr(fitted, "estimators_features_", [everything] * len(members))
    return [
        SklearnMember(
            member, features, np.searchsorted(classes, _labels(fitted, member)), len(classes)
        )
        for member, features in zip(members, subsets, strict=True)
    ]


def has_native_categories(fitted: Any) -> bool:
    """Tell whether a tree or a forest was fitted with `categorical_features`."""
    return getattr(fitted, "is_categorical_", None) is not None


def asks_for_native_categories(estimator: Any) -> bool:
    """Tell whether an unfitted tree or forest has been given `categorical_features`."""
    is_cart = isinstance(
        estimator, DecisionTreeClassifier | RandomForestClassifier | ExtraTreesClassifier
    )
    return is_cart and getattr(estimator, "categorical_features", None) is not None


def _with_forests_encoder(tree: Any, forest: Any) -> Any:
    """Return a copy of a forest's tree that takes the user's own categories.

    The forest turns them into codes once, and its trees know only those codes.
    """
    tree = copy(tree)
    copy_category_encoder(forest, tree)
    if hasattr(forest, "feature_names_in_"):
        tree.feature_names_in_ = forest.feature_names_in_
    return tree


def known_classes(fitted: Any) -> Labels:
    """Return the sorted labels of an ensemble and its members, which may know more if frozen."""
    labels = (_labels(fitted, member) for member in fitted.estimators_)
    return np.unique(np.concatenate([fitted.classes_, *labels]))


def _labels(fitted: Any, member: Any) -> Labels:
    """Return the labels that a member's own `classes_` stand for.

    AdaBoost trains its members on the labels, and the others on the labels' indices. But a frozen
    member of a voting ensemble is not trained at all, and keeps whatever labels it had.
    """
    own = np.asarray(member.classes_)
    is_voting = isinstance(fitted, VotingClassifier)
    if isinstance(fitted, AdaBoostClassifier) or (
        is_voting and not np.array_equal(own, np.arange(len(fitted.classes_)))
    ):
        return own
    return np.asarray(fitted.classes_[own.astype(np.intp)])


def check_prunable(ensemble: object) -> None:
    """Raise InputError unless this is a kind of ensemble whose members can be pruned."""
    if not isinstance(ensemble, ENSEMBLES):
        known = ", ".join(each.__name__ for each in ENSEMBLES)
        raise InputError(f"A {type(ensemble).__name__} cannot be pruned: use one of {known}.")


def bags_or_boosts_c45(ensemble: Any) -> bool:
    """Tell whether the members are C4.5 trees that each get all the columns, in order."""
    if type(getattr(ensemble, "estimator", None)) is not C45Classifier:
        return False
    share = getattr(ensemble, "max_features", 1.0)
    draws = getattr(ensemble, "bootstrap_features", False)
    return isinstance(share, float) and share == 1 and not draws


def fit_coded(ensemble: Any, schema: Schema, X: Any, y: Labels, **params: Any) -> Any:
    """Fit an ensemble of C4.5 trees so that they see nominal columns and gaps as they are."""
    categories = tuple(schema.n_categories.tolist())
    ensemble.set_params(
        estimator=CodedC45(**ensemble.estimator.get_params(), categories=categories)
    )
    return ensemble.fit(CodedC45.coded(as_dense(schema.transform(X))), y, **params)


def allows_nan(ensemble: Any) -> bool:
    """Tell whether all the members of an ensemble take missing values."""
    if isinstance(getattr(ensemble, "estimator", None), CodedC45) or bags_or_boosts_c45(ensemble):
        return True
    if isinstance(ensemble, VotingClassifier):
        members = [member for _, member in ensemble.estimators if member != "drop"]
        return all(get_tags(member).input_tags.allow_nan for member in members)
    return bool(get_tags(ensemble).input_tags.allow_nan)


def voting_of(fitted: Any, soft: bool) -> Voting:
    """Return the rule that combines an ensemble's members: its own soft vote, or a hard one."""
    return soft_voting(isinstance(fitted, AdaBoostClassifier)) if soft else "hard"


def averages_probabilities(fitted: Any) -> bool:
    """Tell whether the ensemble's own `predict` is a soft vote."""
    if isinstance(fitted, VotingClassifier):
        return bool(fitted.voting == "soft")
    boosted = isinstance(fitted, AdaBoostClassifier)
    return not boosted and hasattr(fitted.estimators_[0], "predict_proba")


def own_weights(fitted: Any) -> Floats | None:
    """Return the weight of each fitted member, or None if the ensemble gives them none."""
    if isinstance(fitted, AdaBoostClassifier):
        # Boosting may stop early, and leaves the rest of its weights at 0.
        weights = fitted.estimator_weights_[: len(fitted.estimators_)]
    elif isinstance(fitted, VotingClassifier) and fitted.weights is not None:
        pairs = zip(fitted.estimators, fitted.weights, strict=True)
        weights = [weight for (_, member), weight in pairs if member != "drop"]
    else:
        return None
    # A selection's weights must be positive.
    return np.asarray(np.maximum(weights, 1e-12), dtype=float)
