"""Train any one member of an ensemble reproducibly, from the seed and the member's index."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ensviz._utils.arrays import Floats, Ints
from ensviz._utils.errors import InputError
from ensviz._utils.progress import checkpoint
from ensviz.model.ensemble import Ensemble, Member
from ensviz.model.voting import soft_voting
from ensviz.tables.dataset import Dataset
from ensviz.tables.schema.schema import Schema
from ensviz.training.adaboost import AdaBoostState
from ensviz.training.learners import Sample
from ensviz.training.spec import EnsembleSpec


class Trainer:
    """Encode the training rows once, and fit members on them.

    Member i depends only on the rows, the spec, the seed and i. So a member need not be stored,
    because it can be trained again.
    """

    def __init__(self, dataset: Dataset, rows: Ints, spec: EnsembleSpec, seed: int) -> None:
        spec.check_prunable()
        if dataset.holds_votes:
            raise InputError("This table holds votes, so there are no members to train or save.")
        if dataset.X.shape[1] == 0:
            raise InputError("The data have no feature columns to learn from.")
        self.spec, self.classes = spec, dataset.classes
        self.schema = Schema.fit(dataset.X, spec.base.encoding, rows)
        self.all_rows = self.schema.transform(dataset.X)
        self.X = self.all_rows[rows]
        if spec.grows_trees:
            self.X = np.asfortranarray(self.X)  # a tree reads one feature at a time
        self.y = dataset.codes[rows]
        self._indicators = self.schema.indicators
        self._has_missing = bool(np.isnan(self.X).any())
        n_declared = len(dataset.y.astype("category").cat.categories)  # some may have no rows
        self._prepared = spec.base.prepare(
            self.X, self.y, self.schema.n_categories, len(self.classes), n_declared
        )
        # The rows are part of the seed, so that each split has bootstraps of its own.
        digest = hashlib.sha256(np.asarray(rows, dtype="<i8").tobytes()).digest()
        self._entropy = (int.from_bytes(digest[:8]), int(seed))

    def new_adaboost(self) -> AdaBoostState | None:
        """Return a fresh AdaBoost state, or None for any other kind of ensemble."""
        return AdaBoostState(self.y) if self.spec.is_boosted else None

    def fit(self, index: int, adaboost: AdaBoostState | None = None) -> Member:
        """Sample the rows and features for member `index`, and return the fitted member.

        For AdaBoost, `adaboost` must have seen the earlier members, and is updated with this one.
        """
        rng = np.random.default_rng(np.random.SeedSequence(self._entropy, spawn_key=(index,)))
        X, features = self.X, np.arange(self.X.shape[1])
        if self.spec.kind == "random-subspace":
            n_columns = len(self.schema.columns)
            chosen = rng.permutation(n_columns) < (n_columns + 1) // 2
            features = features[chosen[self.schema.sources]]
            X = X[:, features]
        weights = self._row_weights(rng, None if adaboost is None else adaboost.row_weights)
        indicators = self._indicators[features]
        sample = Sample(
            X,
            self.y,
            len(self.classes),
            weights,
            features,
            indicators,
            self._has_missing,
            self._prepared,
        )
        member = self.spec.base.fit(self.spec.parameters, sample, rng)
        if adaboost is not None:
            adaboost.add(self.combine([member]).votes(self.X)[:, 0])
        return member

    def ensemble(self, numbers: Sequence[int] | Ints, soft: bool = False) -> Ensemble:
        """Train the members with these indices, and return them as an `Ensemble`.

        For AdaBoost, all the members before them must be trained too.
        """
        adaboost = self.new_adaboost()
        wanted = [int(number) for number in numbers]
        needed = sorted(wanted) if adaboost is None else range(max(wanted) + 1)
        found = {}
        for done, number in enumerate(needed, 1):
            member = self.fit(number, adaboost)
            if number in wanted:
                found[number] = member
            checkpoint(done / len(needed))
        weights = None if adaboost is None else np.array(adaboost.member_weights)[wanted]
        voters = [found[number] for number in wanted]
        return replace(self.combine(voters, weights, soft), members_=np.array(wanted))

    def combine(
        self, voters: Sequence[Member], weights: Floats | None = None, soft: bool = False
    ) -> Ensemble:
        """Return an `Ensemble` of fitted members, with a hard or a soft vote."""
        voting = soft_voting(self.spec.is_boosted) if soft else "hard"
        return Ensemble.of(self.schema, self.classes, voters, weights, voting)

    def _row_weights(self, rng: np.random.Generator, boosted: Floats | None) -> Floats | None:
        """Return a member's row weights, such as bootstrap counts, or None for equal weights."""
        n_rows = len(self.y)
        if self.spec.kind in ("random-subspace", "extra-trees"):
            return None
        if boosted is None:
            return np.bincount(rng.integers(n_rows, size=n_rows), minlength=n_rows).astype(float)
        if self.spec.grows_trees:
            return boosted
        return rng.multinomial(n_rows, boosted).astype(float)
