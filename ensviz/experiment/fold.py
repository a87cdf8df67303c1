"""Define `Fold`: one split of the rows, with the predictions of the ensemble trained on it."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ensviz._utils.arrays import Floats, Ints, Labels
from ensviz._utils.lazy import cached_property
from ensviz.experiment.own_model import ModelData
from ensviz.experiment.spec import Experiment
from ensviz.model import Ensemble
from ensviz.model.probabilities import Probabilities
from ensviz.model.voting import Voting, soft_voting
from ensviz.pruning import Method
from ensviz.pruning.metrics import score, score_shares, shares_of
from ensviz.pruning.votes import Selection, Source, Votes, predict_many
from ensviz.tables import Dataset, vote_labels
from ensviz.tables.schema import Schema
from ensviz.training import Pool, Split, Trainer


@dataclass(frozen=True, eq=False)
class Fold:
    """Hold one split into training, pruning and test rows, and each member's predictions."""

    origin: Hashable  # a cache key that identifies the rows and the members
    experiment: Experiment
    dataset: Dataset
    split: Split
    seed: int  # for the methods that draw random numbers
    predictions: Ints  # (all rows, members) class codes
    truth: Ints  # (all rows,)
    pool: Pool | None  # None for a table of predictions, where nothing was trained
    probabilities: Probabilities | None  # on all rows, where the experiment needs them

    @property
    def key(self) -> Hashable:
        """Return the cache key for this fold's scores: `origin` and the scoring settings."""
        return self.origin, self.experiment.vote, self.experiment.all_metrics

    @cached_property
    def labels(self) -> Labels:
        """Return the labels that the codes in `predictions` and `truth` stand for."""
        data = self.dataset
        return vote_labels(data) if data.holds_votes else data.classes

    @property
    def voting(self) -> Voting:
        """Return the rule that combines the members' outputs."""
        if self.experiment.vote == "hard":
            return "hard"
        if isinstance(self.dataset, ModelData):
            return self.dataset.ensemble.voting
        return soft_voting(self.pool is not None and self.experiment.spec.is_boosted)

    @property
    def whole(self) -> Selection:
        """Return the selection of every member, with the ensemble's own weights."""
        weights = None if self.pool is None else self.pool.weights
        return Selection.of(np.arange(self.predictions.shape[1]), weights)

    def votes(self, rows: str) -> Votes:
        """Return the `Votes` on the "pruning" or the "test" rows.

        They are built on each call, because the member-by-member matrices that they cache are too
        large to keep for every fold.
        """
        chosen, weights = self.rows(rows), None if self.pool is None else self.pool.weights
        votes = Votes.of(self.predictions[chosen], self.truth[chosen], None, weights)
        proba = self.probabilities and self.probabilities.take(chosen)
        return replace(votes, probabilities=proba, voting=self.voting)

    def votes_for(self, method: Method) -> Votes:
        """Return the `Votes` on the pruning rows, with any features or trees `method` needs.

        Nothing from the test rows is included.
        """
        votes, data, split = self.votes("pruning"), self.dataset, self.split
        if self.pool is None:
            return votes
        if method.needs_features:
            schema = Schema.fit(data.X, rows=split.train if len(split.train) else split.prune)
            votes = replace(
                votes, features=schema.transform(data.X.iloc[split.prune]).astype(float)
            )
        if not method.needs_trees:
            return votes
        rows = np.union1d(split.train, split.prune)
        if isinstance(data, ModelData):
            return replace(votes, source=data.source(rows))
        labels = data.classes[self.truth[rows]]
        return replace(votes, source=Source(self.ensemble(), self.inputs(rows), labels))

    def ensemble(self, numbers: Sequence[int] | Ints | None = None) -> Ensemble:
        """Return an `Ensemble` of the members with these indices, or of all the members.

        Unless the pool has kept its trees, the members are trained again.
        """
        experiment, soft = self.experiment, self.experiment.vote == "soft"
        numbers = np.arange(experiment.members) if numbers is None else numbers
        if isinstance(self.dataset, ModelData):
            whole = replace(self.dataset.ensemble, voting=self.voting)
        else:
            trainer = Trainer(self.dataset, self.split.train, experiment.spec, experiment.seed)
            if self.pool is None or not self.pool.trees:
                return trainer.ensemble(numbers, soft)
            whole = trainer.combine(self.pool.trees, self.pool.weights, soft)
        return whole.take(numbers)

    def model(self, selection: Selection) -> Ensemble:
        """Return the pruned `Ensemble` that a selection describes, ready to predict or export."""
        kept = selection.members
        return selection.refitted or self.ensemble(kept).take(kept, selection.weights)

    def shares(self, selections: Sequence[Selection], rows: Ints) -> Iterator[Floats]:
        """Yield the (rows, classes) probabilities of each of one method's selections."""
        if models := [each.refitted for each in selections if each.refitted]:
            matrix = models[0].schema.transform(self.inputs(rows))
            return (model.shares(matrix) for model in models)
        return shares_of(self._votes_on(rows), selections)

    def predictions_of(self, selections: Sequence[Selection], rows: Ints) -> Iterator[Ints]:
        """Yield the (rows,) class codes that each of one method's selections predicts."""
        if self.voting == "hard" and not selections[0].refitted:
            return iter(predict_many(self._votes_on(rows), selections))
        return (each.argmax(axis=1) for each in self.shares(selections, rows))

    def _votes_on(self, rows: Ints) -> Votes:
        """Return the votes on any rows, with a place for every label and with no true classes."""
        proba, codes = self.probabilities and self.probabilities.take(rows), self.predictions[rows]
        return Votes(codes, np.arange(len(self.labels)), probabilities=proba, voting=self.voting)

    def predict(self, selection: Selection) -> Ints:
        """Return the class code that a selection predicts for every row, with shape (rows,)."""
        return next(self.predictions_of([selection], np.arange(len(self.truth))))

    def scores(self, selections: Sequence[Selection], rows: str) -> Floats:
        """Score selections on the "pruning" or "test" rows, with shape (metrics, selections)."""
        if not selections[0].refitted:  # counting votes is much quicker than forming probabilities
            return score(self.votes(rows), selections, self.experiment.all_metrics)
        chosen = self.rows(rows)
        found = self.shares(selections, chosen)
        return np.column_stack([score_shares(each, self.truth[chosen]) for each in found])

    def nodes(self, selection: Selection) -> int:
        """Return the total number of nodes in the kept trees, or 0 for other members."""
        if selection.refitted:
            return sum(tree.n_nodes for tree in selection.refitted.trees)
        nodes = None if self.pool is None else self.pool.nodes
        return 0 if nodes is None else int(nodes[selection.members].sum())

    def errors(self, rows: str) -> Floats:
        """Return each member's error on the "pruning" or "test" rows, with shape (members,)."""
        chosen = self.rows(rows)
        return np.asarray((self.predictions[chosen] != self.truth[chosen, None]).mean(axis=0))

    def rows(self, rows: str) -> Ints:
        """Return the indices of the "pruning" or the "test" rows."""
        return self.split.prune if rows == "pruning" else self.split.test

    def inputs(self, rows: Ints) -> Any:
        """Return the features of these rows, in the form that the ensemble's schema accepts."""
        data = self.dataset
        return data.inputs(rows) if isinstance(data, ModelData) else data.X.iloc[rows]
