"""An ensemble of voting classifiers, whether trained here, read from scikit-learn or loaded."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, Protocol, Self

import numpy as np

from ensviz._utils.arrays import Floats, Ints, Labels
from ensviz._utils.errors import NotApplicableError
from ensviz._utils.lazy import cached_property
from ensviz._utils.pickling import stable_name
from ensviz._utils.progress import checkpoint
from ensviz.model.prediction import Walker
from ensviz.model.probabilities import Probabilities
from ensviz.model.tree import Tree
from ensviz.model.tree_ensemble import TreeEnsemble
from ensviz.model.voting import Voting, code_type, final_shares, samme_scale, vote_shares
from ensviz.tables.schema import Schema


class Classifier(Protocol):
    """A member that is not a tree. Both methods take the schema's (rows, features) matrix."""

    def predict(self, X: Any) -> Ints:
        """Return (rows,) indices into the ensemble's classes."""

    def predict_proba(self, X: Any) -> Floats:
        """Return (rows, all the ensemble's classes) probabilities."""


Member = Tree | Classifier


@stable_name()
@dataclass(frozen=True, eq=False, repr=False)
class Ensemble:
    """A schema, members of one kind, their weights, and the rule that combines their votes.

    This is what pruning works on, and what `load_model` returns. Unlike a `TreeEnsemble`, it takes
    the user's own table, and its members need not be trees.
    """

    schema: Schema
    classes_: Labels  # sorted
    voters: tuple[Member, ...]
    members_: Ints  # the voters' numbers in the full ensemble
    weights_: Floats  # positive, and summing to 1
    voting: Voting = "hard"

    @classmethod
    def of(
        cls,
        schema: Schema,
        classes: Labels,
        voters: Sequence[Member],
        weights: Any = None,
        voting: Voting = "hard",
    ) -> Self:
        """Build a full ensemble, with equal weights or with `weights` scaled to sum to 1."""
        shares = np.ones(len(voters)) if weights is None else np.asarray(weights, dtype=float)
        numbers = np.arange(len(voters))
        return cls(schema, classes, tuple(voters), numbers, shares / shares.sum(), voting)

    @property
    def columns(self) -> dict[str, Literal["numeric", "nominal"]]:
        """The columns that the model reads, in order. Dates count as numeric."""
        return {
            each.name: "nominal" if each.kind == "nominal" else "numeric"
            for each in self.schema.columns
        }

    @property
    def trees(self) -> list[Tree]:
        """The members if they are trees, and otherwise an empty list."""
        return [each for each in self.voters if isinstance(each, Tree)]

    def take(self, members: Sequence[int] | Ints, weights: Floats | None = None) -> Self:
        """Keep `members`, by their numbers in the full ensemble, with new weights or their own."""
        numbers = np.asarray(members)
        index_of = {number: index for index, number in enumerate(self.members_.tolist())}
        indices = [index_of[number] for number in numbers.tolist()]
        if weights is None:
            weights = self.weights_[indices] / self.weights_[indices].sum()
        voters = tuple(self.voters[index] for index in indices)
        return replace(self, voters=voters, members_=numbers, weights_=weights)

    def to_tree_ensemble(self) -> TreeEnsemble:
        """Return a model that gives the same probabilities from the schema's matrix.

        Under a hard vote, each leaf gives all its probability to one class.
        """
        if not (trees := self.trees):
            raise NotApplicableError("Only trees can be refitted, or written in another format.")
        if self.voting != "soft":
            one_hot = np.eye(len(self.classes_))
            trees = [
                replace(t, value=np.where(t.is_leaf[:, None], one_hot[t.label], t.value))
                for t in trees
            ]
        model = TreeEnsemble.forest(
            trees, len(self.schema.sources), self.weights_, classes=self.classes_
        )
        if self.voting != "samme":
            return model
        weights = self.weights_ * samme_scale(len(self.classes_))
        return replace(model, link="softmax", weights=weights)

    def outputs(self, X: Any, proba: bool = False) -> Any:
        """Return each member's class codes for a table, or with `proba` its probabilities.

        The shape is (rows, members) or (rows, members, classes).
        """
        matrix = self.schema.transform(X)
        return self.probabilities(matrix).dense() if proba else self.votes(matrix)

    def votes(self, matrix: Any) -> Ints:
        """Return the (rows, members) class codes that members give the schema's matrix."""
        codes = np.empty((len(self.voters), matrix.shape[0]), code_type(len(self.classes_)))
        for row, said in zip(codes, self._member_outputs(matrix, proba=False), strict=True):
            row[:] = said
        return codes.T

    def probabilities(self, matrix: Any) -> Probabilities:
        """Return each member's probabilities for the schema's matrix."""
        if self._walker is not None:
            tables, indices = zip(*self._walker.outcomes(matrix), strict=True)
            return Probabilities(self.classes_, tables, np.stack(indices))
        each = list(self._member_outputs(matrix, proba=True))
        return Probabilities.of(np.stack(each, 1), self.classes_)

    def shares(self, matrix: Any) -> Floats:
        """Return the ensemble's (rows, classes) probabilities for the schema's matrix."""
        if self.voting == "soft":
            pairs = zip(self.weights_, self._member_outputs(matrix, proba=True), strict=True)
            totals = np.asarray(sum(weight * proba for weight, proba in pairs))
        else:
            totals = vote_shares(self.votes(matrix), self.weights_, len(self.classes_))
        return final_shares(totals, self.voting)

    def predict_proba(self, X: Any) -> Floats:
        """Return the (rows, classes) probability of each of `classes_`. X is a table or a file."""
        notes: list[str] = []
        matrix = self.schema.transform(X, notes)
        for note in notes:
            warnings.warn(note, stacklevel=2)
        return self.shares(matrix)

    def predict(self, X: Any) -> Labels:
        """Return the likeliest class of each row. Ties go to the lowest label."""
        return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])

    def __repr__(self) -> str:
        return f"<Ensemble: {len(self.voters)} members, {len(self.classes_)} classes>"

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @cached_property
    def _walker(self) -> Walker | None:
        return Walker(trees) if (trees := self.trees) else None

    def _member_outputs(self, matrix: Any, proba: bool) -> Iterator[Any]:
        """Yield each member's class codes or probabilities."""
        if self._walker is not None:
            for table, index in self._walker.outcomes(matrix):
                yield (table if proba else table.argmax(axis=1)).take(index, axis=0)
            return
        for voter in self.voters:
            checkpoint()
            assert not isinstance(voter, Tree)
            yield voter.predict_proba(matrix) if proba else voter.predict(matrix)
