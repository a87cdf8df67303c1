"""Ensemble pruning as a scikit-learn classifier."""

import warnings
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from numbers import Real
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.ensemble import BaggingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import Tags, assert_all_finite, get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from ensviz._utils.arrays import Floats, Ints, Labels
from ensviz._utils.errors import InputError, unknown
from ensviz.formats import legacy
from ensviz.formats.sklearn import members as from_sklearn
from ensviz.model import Ensemble
from ensviz.pruning import get_method, prune
from ensviz.pruning.api import Size, seed_from
from ensviz.pruning.metrics import is_clearly_worse
from ensviz.pruning.votes import Selection
from ensviz.tables.schema import Schema
from ensviz.tables.schema.inputs import as_table, dtypes_of, is_file
from ensviz.tables.schema.labelled import LabelledRows
from ensviz.training.learners.cart import TREE_OPTIONS
from ensviz.training.splits import hold_out

_NO_HOLD_OUT = "There were too few rows to hold some out, so the training rows chose the members."


class PrunedEnsembleClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Train an ensemble, or take a fitted one, and keep only the members that a method chooses.

    Parameters
    ----------
    estimator : ensemble, default=None
        A bagging, random forest, extra trees, AdaBoost or voting classifier. It is cloned and
        trained, unless it is wrapped in `FrozenEstimator`. None is 100 bagged trees.
    method : str, default="eigcons"
        An id from `ensviz.METHODS`.
    size : int, float or "auto", default=0.3
        The count or the share of members to keep.
    pruning_fraction : float, default=0.5
        The share of rows held out from training to choose the members. With 0, all rows do both.
        A frozen ensemble is pruned on all the rows.
    voting : {"hard", "soft"}, default="hard"
        Whether each member votes for one label, or gives its probabilities. With every member
        kept, "soft" gives the ensemble's own `predict_proba`.
    method_options : dict, default=None
        The method's own options.
    random_state : int, RandomState or None, default=None
        Seeds the hold-out, the method, and any part of the ensemble that has no seed of its own.

    Attributes
    ----------
    members_ : ndarray of shape (kept,)
        The kept members' numbers in the full ensemble.
    weights_ : ndarray of shape (kept,)
        Their weights in the vote, which sum to 1.
    estimators_ : list of classifiers
        Copies of the kept members.
    notes_ : tuple of str
        Where the method or the pruned model fell short, if anywhere.
    classes_ : ndarray of shape (classes,)
        The labels in `y` and those that a frozen ensemble knows, sorted.

    Examples
    --------
    >>> import ensviz
    >>> wine = ensviz.load_dataset("wine")
    >>> model = ensviz.PrunedEnsembleClassifier(size=10, random_state=0).fit(wine.X, wine.y)
    >>> len(model.members_)
    10
    """

    # What `fit` takes in `params`, for scikit-learn's metadata routing.
    __metadata_request__fit = {"sample_weight": None, "groups": None}  # noqa: RUF012

    def __init__(
        self,
        estimator: Any = None,
        method: str = "eigcons",
        size: Size = 0.3,
        *,
        pruning_fraction: float = 0.5,
        method_options: Mapping[str, Any] | None = None,
        random_state: Any = None,
        voting: Literal["hard", "soft"] = "hard",
    ) -> None:
        self.estimator = estimator
        self.method = method
        self.size = size
        self.pruning_fraction = pruning_fraction
        self.method_options = method_options
        self.random_state = random_state
        self.voting = voting

    def fit(self, X: Any, y: Any, **params: Any) -> Self:
        """Choose the members, after training them if need be.

        Parameters
        ----------
        X : table, array, sparse matrix or path
            A row for each example. A table may be from pandas, Polars or pyarrow.
        y : array-like of shape (rows,), or str
            The labels. Where X is a file, the name of their column.
        **params
            ``sample_weight``: each row's weight, in training and in choosing the members.
            ``groups``: a label for each row. A group's rows are all held out, or none is.

        Returns
        -------
        self
        """
        self._check_parameters()
        rows = LabelledRows.of(X, y, **params)
        validate_data(self, rows.X, rows.y, skip_check_array=True)
        seed = seed_from(self.random_state)

        notes: tuple[str, ...] = ()
        if isinstance(self.estimator, FrozenEstimator):
            fitted = self._ensemble()
            schema, held = self._adopt(fitted, rows), rows
        else:
            self.classes_, codes = np.unique(rows.y, return_inverse=True)
            train, spare = hold_out(codes, self.pruning_fraction, seed, rows.groups)
            if len(np.unique(codes[spare])) < 2:
                train = spare = np.arange(len(codes))
                notes = (_NO_HOLD_OUT,) if self.pruning_fraction else ()
            (fitted, schema), held = self._train(rows, train, seed), rows.take(spare)

        self._allows_nan = from_sklearn.allows_nan(fitted)
        soft = self.voting == "soft"
        full = from_sklearn.read_ensemble(fitted, schema, held.X, self.classes_, soft)
        selection = self._select(full, held.resampled(), seed)
        if not soft and self.estimator is not None and from_sklearn.averages_probabilities(fitted):
            notes += self._note_on_hard_votes(full, held)
        members = from_sklearn.read_members(fitted, self.classes_)
        # Copies, which share nothing with the original.
        self._members = deepcopy([members[number] for number in selection.members])
        self.members_, self.weights_ = selection.members, selection.weights
        self.estimators_ = [member.estimator for member in self._members]
        self.ensemble_ = self._assemble(full.schema, full.voting, bool(full.trees))
        self.notes_ = notes + selection.notes
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Predict the probability of each class.

        Parameters
        ----------
        X : table, array, sparse matrix or path

        Returns
        -------
        ndarray of shape (rows, classes)
            With hard voting, each class's share of the members' weighted vote.
        """
        check_is_fitted(self, "ensemble_")
        if not is_file(X):
            X = as_table(X)
            validate_data(self, X, reset=False, skip_check_array=True)
            self._check_finite(X, self.ensemble_.schema)
        return self.ensemble_.predict_proba(X)

    def predict(self, X: Any) -> Labels:
        """Predict the likeliest class. Ties go to the lowest label.

        Parameters
        ----------
        X : table, array, sparse matrix or path

        Returns
        -------
        ndarray of shape (rows,)
        """
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        ensemble = self._ensemble()
        if isinstance(ensemble, BaseEstimator):
            tags.input_tags.allow_nan = from_sklearn.allows_nan(ensemble)
            tags.input_tags.sparse = get_tags(ensemble).input_tags.sparse
        return tags

    def __getstate__(self) -> dict[str, Any]:
        """Pickle only plain data and the kept members, so that the pickle is small and lasts.

        Of a frozen ensemble, only the settings are stored, and not the members that were pruned.
        """
        state = dict(super().__getstate__())
        if "ensemble_" in state:
            state["ensemble_"] = {
                "version": 2,
                "schema": self.ensemble_.schema.to_json(),
                "voting": self.ensemble_.voting,
                "as_trees": bool(self.ensemble_.trees),
                "allows_nan": state.pop("_allows_nan"),
                "members": [(each.features, each.codes) for each in state.pop("_members")],
            }
            if isinstance(self.estimator, FrozenEstimator):
                state["estimator"] = FrozenEstimator(clone(self._ensemble()))
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(legacy.estimator_state(state))
        if stored := vars(self).get("ensemble_"):
            self._allows_nan = stored["allows_nan"]
            self._members = [
                from_sklearn.SklearnMember(estimator, features, codes, len(self.classes_))
                for estimator, (features, codes) in zip(
                    self.estimators_, stored["members"], strict=True
                )
            ]
            schema = Schema.from_json(stored["schema"])
            self.ensemble_ = self._assemble(schema, stored["voting"], stored.get("as_trees", True))

    def _assemble(self, schema: Schema, voting: Any, as_trees: bool) -> Ensemble:
        kept = from_sklearn.assemble(self._members, schema, self.classes_, None, voting, as_trees)
        return replace(kept, members_=self.members_, weights_=self.weights_)

    def _ensemble(self) -> Any:
        if isinstance(self.estimator, FrozenEstimator):
            return self.estimator.estimator
        if self.estimator is None:
            return BaggingClassifier(DecisionTreeClassifier(**TREE_OPTIONS), n_estimators=100)
        return self.estimator

    def _check_parameters(self) -> None:
        from_sklearn.check_prunable(self._ensemble())
        get_method(self.method)
        if self.voting not in ("hard", "soft"):
            raise unknown("voting", self.voting, ("hard", "soft"))
        share: object = self.pruning_fraction
        if not isinstance(share, Real) or not 0 <= float(share) < 1:
            raise InputError(f"The pruning_fraction must be from 0 to below 1, not {share!r}.")
        if not isinstance(self.method_options, Mapping | None):
            raise InputError(f"The method_options must be a dict, not {self.method_options!r}.")

    def _check_finite(self, X: Any, schema: Schema) -> None:
        """Refuse missing values if the original members did, though our own trees take them."""
        if not self._allows_nan and schema.encoding != "none":
            assert_all_finite(schema.transform(X), input_name="X")

    def _train(self, rows: LabelledRows, train: Ints, seed: int) -> tuple[Any, Schema]:
        """Fit a clone of the ensemble on the `train` rows, and return it with its schema."""
        ensemble = clone(self._ensemble())
        parameters = ensemble.get_params()
        unseeded = [
            name
            for name, value in parameters.items()
            if name.split("__")[-1] == "random_state" and value is None
        ]
        seeds = np.random.SeedSequence(seed).generate_state(len(unseeded)).tolist()
        ensemble.set_params(**dict(zip(unseeded, seeds, strict=True)))
        own = rows.take(train)
        weighted = {} if own.weights is None else {"sample_weight": own.weights}
        if from_sklearn.bags_or_boosts_c45(ensemble):
            schema = Schema.fit(rows.X, "codes", train)
            return from_sklearn.fit_coded(ensemble, schema, own.X, own.y, **weighted), schema
        # Pipelines, and trees with native categories, deal with nominal columns themselves.
        takes_table = any(
            isinstance(value, Pipeline) or from_sklearn.asks_for_native_categories(value)
            for value in (ensemble, *parameters.values())
        )
        schema = Schema.plain(rows.X, "none") if takes_table else Schema.fit(rows.X, rows=train)
        X = own.X if takes_table or schema.is_plain(own.X) else schema.transform(own.X)
        return ensemble.fit(X, own.y, **weighted), schema

    def _adopt(self, ensemble: Any, rows: LabelledRows) -> Schema:
        """Check that a frozen ensemble suits the rows, set `classes_`, and return a schema."""
        X, y = rows.X, rows.y
        if not hasattr(ensemble, "estimators_"):
            raise InputError(
                "The frozen ensemble has no members: fit it first, or set it again if this "
                "classifier is a stored copy, which holds only the members that it kept."
            )
        width = getattr(ensemble, "n_features_in_", X.shape[1])
        if width != X.shape[1]:
            raise InputError(f"The ensemble was fitted on {width} columns, but X has {X.shape[1]}.")
        names = [getattr(each, "feature_names_in_", None) for each in (ensemble, self)]
        if names[0] is not None and names[1] is not None and list(names[0]) != list(names[1]):
            raise InputError("X must have the columns that the ensemble was fitted on, in order.")
        if getattr(ensemble, "n_outputs_", 1) != 1:
            raise InputError("The ensemble predicts several targets, and pruning needs just one.")
        known = from_sklearn.known_classes(ensemble)
        if set(known).isdisjoint(y):
            raise InputError("None of the labels in y is a class that the ensemble knows.")
        self.classes_ = np.union1d(known, y)
        # scikit-learn counts time in a unit of its own, so dates must reach its members untouched.
        has_times = any(dtype.kind in "mM" for dtype in dtypes_of(X))
        named = pd.DataFrame(columns=names[0]) if names[1] is None and names[0] is not None else X
        return Schema.plain(named, "none" if has_times else "indicators")

    def _note_on_hard_votes(self, full: Ensemble, rows: LabelledRows) -> tuple[str, ...]:
        matrix = full.schema.transform(rows.X)
        hard, soft = (
            each.shares(matrix).argmax(axis=1) for each in (full, replace(full, voting="soft"))
        )
        if not isinstance(self.estimator, FrozenEstimator) and (hard == soft).all():
            return ()
        return (
            "The ensemble averages its members' probabilities, and the pruned model counts their "
            f"votes. That alone changes {np.mean(hard != soft):.1%} of the predictions on the "
            'pruning rows: voting="soft" keeps the averaging.',
        )

    def _select(self, full: Ensemble, rows: LabelledRows, seed: int) -> Selection:
        """Run the pruning method, and warn if its result is clearly worse than the whole."""
        self._check_finite(rows.X, full.schema)
        matrix, truth = full.schema.transform(rows.X), np.searchsorted(self.classes_, rows.y)
        selection = prune(
            full.votes(matrix),
            truth,
            self.method,
            self.size,
            X=rows.X,
            proba=full.outputs(rows.X, proba=True) if get_method(self.method).needs_proba else None,
            member_weights=full.weights_,
            random_state=seed,
            **(self.method_options or {}),
        )
        before, after = (
            each.shares(matrix).argmax(axis=1) == truth
            for each in (full, full.take(selection.members, selection.weights))
        )
        if not is_clearly_worse(after, before):
            return selection
        note = (
            f"The pruned model is clearly worse than the whole ensemble on the pruning rows: its "
            f"accuracy is {after.mean():.1%}, against {before.mean():.1%}. Keep more members, or "
            'use method="mimic", which copies the whole ensemble\'s vote.'
        )
        warnings.warn(note, stacklevel=3)
        return replace(selection, notes=(*selection.notes, note))
