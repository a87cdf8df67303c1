"""Compress the original of one split to each budget, and predict that split's test rows."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from ensviz._utils.arrays import Floats, Ints
from ensviz._utils.cache import Cache
from ensviz._utils.errors import InputError
from ensviz._utils.lazy import cached_property
from ensviz._utils.progress import checkpoint, stage
from ensviz.compression.compressor import Compressor, size_terms
from ensviz.compression.rows import read_labels
from ensviz.compression.user_rows import read_rows
from ensviz.evaluation.changes import predicted_codes
from ensviz.experiment.budgets.applicability import ROUND_BUDGETS
from ensviz.experiment.budgets.original import Original, original_for, targets_of
from ensviz.experiment.budgets.retraining import retrain_within
from ensviz.experiment.spec import Experiment, trains_on
from ensviz.model import TreeEnsemble
from ensviz.tables import Dataset
from ensviz.tables.schema.inputs import as_dense, take_rows
from ensviz.training import Split, make_splits
from ensviz.training.estimators import one_openmp_thread
from ensviz.training.splits import hold_out, make_halves

# The curve stops at half of the original, or at this many leaves, beyond which it is slow.
_LARGEST_SHARE, _MOST_LEAVES = 1 / 2, 1500
_MOST_WHOLE_TREES = 10  # where only whole trees can be kept, the curve reaches at least so many
_MOST_RETRAINED_FEATURES = 300


@dataclass(frozen=True, eq=False)
class Candidate:
    """One model's size, and what it says about a split's test rows."""

    n_bytes: float
    n_trees: int
    n_leaves: int
    values: Floats  # (test rows, classes) probabilities, or (test rows, 1) values
    predicted: Ints  # (test rows,) class codes, which are all 0 for a regression
    feature_uses: Ints | None = None  # (features,) the nodes that split on each, unless retrained
    recipe: str = ""  # how a retrained model was made


@dataclass(frozen=True, eq=False)
class Trial:
    """The original of one split, and its compressed and retrained models by their budgets."""

    test: Ints
    full: Candidate
    compressed: Mapping[int, Candidate]
    retrained: Mapping[int, Candidate]
    features: tuple[str, ...]
    notes: tuple[str, ...]

    def joined(self, other: "Trial") -> Self:
        """Return this trial with the budgets of another on the same split too."""
        return replace(
            self,
            compressed={**other.compressed, **self.compressed},
            retrained={**other.retrained, **self.retrained},
        )


@dataclass(frozen=True, eq=False)
class Trials:
    """Compute and cache the trials of one model on one data set.

    Of `experiment`, only the ensemble, its depth, the members, the seed and `splits` matter.
    """

    experiment: Experiment
    dataset: Dataset
    cache: Cache
    threads: int = 1

    @property
    def key(self) -> Hashable:
        """Return the key that identifies the rows and the originals."""
        experiment = self.experiment
        model = (experiment.spec, experiment.members) if trains_on(self.dataset) else None
        return "budgets", self.dataset.fingerprint, experiment.seed, model

    @cached_property
    def splits(self) -> list[Split]:
        """Return splits that together test each row once. Their `prune` rows make the models."""
        found = self.cache.fetch((self.key, "splits"), self._make_splits)
        return found[: 1 if self.experiment.splits == "one" else None]

    def original(self, rows: Ints) -> Original:
        """Return the model to compress. It is not cached, since scikit-learn hides its size."""
        with stage("Training the full model"):
            return original_for(self.experiment, self.dataset, rows, self.cache, self.threads)

    def trial(self, index: int, extra: int | None = None) -> Trial:
        """Return a split's trial at the round budgets, and at an `extra` one if it can be met."""
        split, budgets = self.splits[index], list(self.trial(0).compressed) if index else None
        found = self.cache.fetch((self.key, index), partial(self._run, split, budgets))
        if extra is None or extra in found.compressed:
            return found
        run = partial(self._run, split, [extra])
        return found.joined(self.cache.fetch((self.key, index, extra), run))

    def rehearsal(self) -> Trial:
        """Return a trial inside the first split, which tests on a third of its training rows."""

        def run() -> Trial:
            rows = self.splits[0].prune
            kept, held = self._held_out(rows, 1 / 3)
            if not len(held):
                raise InputError("There are too few rows to hold some back.")
            split = Split(rows[kept], rows[kept], rows[held])
            return self._run(split, list(self.trial(0).compressed), retrains=False)

        return self.cache.fetch((self.key, "rehearsal"), run)

    def _make_splits(self) -> list[Split]:
        strata, groups = self.dataset.as_classes.codes, self.dataset.groups
        if trains_on(self.dataset):
            return make_splits(strata, self.experiment.seed, prune_on="training", groups=groups)
        return make_halves(strata, self.experiment.seed, (1, 1), groups)[:2]

    def _held_out(self, rows: Ints, share: float) -> tuple[Ints, Ints]:
        """Split `rows` in two, and return positions in `rows`."""
        strata, groups = self.dataset.as_classes.codes, self.dataset.groups
        groups = None if groups is None else groups[rows]
        return hold_out(strata[rows], share, self.experiment.seed, groups)

    def _run(self, split: Split, budgets: Sequence[int] | None, retrains: bool = True) -> Trial:
        with one_openmp_thread():
            with stage(None, 0, 3):
                original = self.original(split.prune)
            user_model = original.user_model
            full = candidate_of(original, user_model.model, user_model.ensemble, split.test)
            with stage("Compressing", 1, 3):
                models, notes = self._compress(original, split.prune, budgets, full.n_bytes)
            compressed = {
                budget: candidate_of(original, user_model.rebuild(trees), trees, split.test)
                for budget, trees in models.items()
            }
            with stage("Retraining small models", 2, 3):
                rivals = self._retrain(original, split, full, list(models) if retrains else [])
        return Trial(split.test, full, compressed, rivals, tuple(original.feature_names()), notes)

    def _compress(
        self, original: Original, rows: Ints, budgets: Sequence[int] | None, full_bytes: float
    ) -> tuple[dict[int, TreeEnsemble], tuple[str, ...]]:
        user_model, whole = original.user_model, original.user_model.ensemble
        labels = read_labels(targets_of(self.dataset)[rows], whole.classes, len(rows))
        if labels is not None and whole.classes is None:
            labels = user_model.transform_target(labels)
        given = read_rows(user_model, take_rows(original.given, rows))
        compressor = Compressor(whole, given, self.experiment.seed, labels, thorough=False)

        def measure(trees: TreeEnsemble) -> int:
            return original.n_bytes(user_model.rebuild(trees))

        if budgets is None:
            fixed, per_leaf = size_terms(whole, measure)
            room = per_leaf * _MOST_LEAVES
            if whole.monotonic is not None:
                room = max(room, _MOST_WHOLE_TREES * full_bytes / len(whole.trees))
            largest = fixed + min(_LARGEST_SHARE * (full_bytes - fixed), room)
            budgets = [each for each in ROUND_BUDGETS if each <= largest]
        models = compressor.along_budgets([each for each in budgets if each < full_bytes], measure)
        return models, tuple(dict.fromkeys(compressor.notes))

    def _retrain(
        self, original: Original, split: Split, full: Candidate, budgets: list[int]
    ) -> dict[int, Candidate]:
        data, (_, held) = self.dataset, self._held_out(split.prune, 1 / 5)
        if not (budgets and len(held)):
            return {}
        assert full.feature_uses is not None
        used = np.sort(np.argsort(-full.feature_uses, kind="stable")[:_MOST_RETRAINED_FEATURES])
        X, X_test = (
            np.asarray(as_dense(original.user_model.matrix(given)[:, used]), np.float32)
            for given in (take_rows(original.given, rows) for rows in (split.prune, split.test))
        )
        y = (data.y.to_numpy() if data.is_regression else data.codes)[split.prune]
        fixed, n_outputs = original.steps_bytes(), full.values.shape[1]
        rooms = [budget - fixed for budget in budgets]
        found = retrain_within(rooms, X, y, X_test, n_outputs, held, self.experiment.seed)
        return {
            room + fixed: Candidate(
                n_bytes + fixed, trees, leaves, values, values.argmax(axis=1), recipe=recipe
            )
            for room, (n_bytes, trees, leaves, values, recipe) in found.items()
        }


def candidate_of(original: Original, model: Any, trees: TreeEnsemble, rows: Ints) -> Candidate:
    """Measure `model`, whose trees are `trees`, and predict the test `rows` with it."""
    checkpoint()
    found, data = original.predict(model, rows), original.dataset
    codes = np.zeros(len(rows), int) if data.is_regression else predicted_codes(found, data.classes)
    used = [tree.feature[~tree.is_leaf] for tree in trees.trees]
    uses = np.bincount(np.concatenate([np.zeros(0, int), *used]), minlength=trees.n_features)
    n_leaves = int(uses.sum()) + len(used)
    return Candidate(original.n_bytes(model), len(used), n_leaves, found.values, codes, uses)
