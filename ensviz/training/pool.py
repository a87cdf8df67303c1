"""Train all the members of an ensemble, and keep their predictions on every row as a `Pool`."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from math import ceil
from typing import Any, Self

import numpy as np

from ensviz._utils.arrays import Floats, Ints
from ensviz._utils.errors import InputError
from ensviz._utils.progress import checkpoint
from ensviz.model.ensemble import Ensemble, Member
from ensviz.model.probabilities import Probabilities
from ensviz.model.tree import Tree
from ensviz.tables.dataset import Dataset
from ensviz.training.adaboost import RESTART_NOTE, AdaBoostState
from ensviz.training.cost import member_seconds
from ensviz.training.learners import ProblemSize
from ensviz.training.spec import EnsembleSpec
from ensviz.training.trainer import Trainer

# A faster member spends its time in Python, where threads only contend for the GIL.
_THREADS_FROM_SECONDS = 0.002
_BATCH_SECONDS = 0.1
_BATCH_BYTES = 30_000_000  # a tree with very many branches is quick to grow, but large


@dataclass(frozen=True, eq=False)
class Pool:
    """Hold the members' predictions on all the rows of a data set.

    Pruning needs only these, so for a hard vote the fitted members themselves are not kept.
    """

    votes: Ints  # (rows, members) indices into the data set's classes
    nodes: Ints | None  # (members,) for trees
    seconds: Floats  # (members,) CPU time to predict 1,000 rows
    # These are kept for a soft vote. The trees cost little more than their leaves' probabilities.
    probabilities: Probabilities | None = None
    trees: tuple[Member, ...] = ()
    # AdaBoost's own weights, and the first member that it trained after a restart.
    weights: Floats | None = None
    first_restart: int | None = None
    # For trees, the (members, columns) number of splits on each column, and the columns' names.
    splits: Ints | None = None
    columns: tuple[str, ...] = ()

    @classmethod
    def joined(cls, parts: Sequence["Pool"]) -> Self:
        """Concatenate the members of several pools, without any AdaBoost weights."""
        nodes = [part.nodes for part in parts if part.nodes is not None]
        splits = [part.splits for part in parts if part.splits is not None]
        soft = [part.probabilities for part in parts if part.probabilities is not None]
        return cls(
            np.ascontiguousarray(np.hstack([part.votes for part in parts])),
            np.concatenate(nodes) if nodes else None,
            np.concatenate([part.seconds for part in parts]),
            Probabilities.joined(soft) if soft else None,
            tuple(tree for part in parts for tree in part.trees),
            splits=np.vstack(splits) if splits else None,
            columns=parts[0].columns,
        )

    @property
    def n_members(self) -> int:
        """Return the number of members."""
        return int(self.votes.shape[1])

    @property
    def notes(self) -> tuple[str, ...]:
        """Return a note if AdaBoost had to restart among these members."""
        restarted = self.first_restart is not None and self.first_restart < self.n_members
        return (RESTART_NOTE,) if restarted else ()

    def first(self, size: int) -> Self:
        """Return the pool that training would have given had it stopped at `size` members."""
        return replace(
            self,
            votes=self.votes[:, :size],
            nodes=None if self.nodes is None else self.nodes[:size],
            splits=None if self.splits is None else self.splits[:size],
            seconds=self.seconds[:size],
            probabilities=self.probabilities and self.probabilities.first(size),
            trees=self.trees[:size],
            weights=None if self.weights is None else self.weights[:size],
        )


def train_pool(
    dataset: Dataset,
    rows: Ints,
    spec: EnsembleSpec,
    members: int,
    seed: int,
    *,
    soft: bool = False,
    start: Pool | None = None,
    threads: int = 1,
) -> Pool:
    """Train `members` members on `rows`, and return their predictions on every row.

    With `soft`, their probabilities are kept too. `start` is a pool from an earlier call with the
    same arguments but another size, whose members are reused.
    """
    if members < 1:
        raise InputError(f"An ensemble needs at least 1 member, not {members}.")
    parts, n_trained = ([], 0) if start is None else ([start], start.n_members)
    if n_trained >= members:
        return parts[0].first(members)
    trainer = Trainer(dataset, rows, spec, seed)
    adaboost = trainer.new_adaboost()
    if adaboost is not None and start is not None:
        for earlier in start.votes[rows].T:
            adaboost.add(earlier)

    size = ProblemSize(len(rows), len(dataset.X), trainer.X.shape[1], len(dataset.classes))
    cost = member_seconds(spec, size)
    threads = 1 if adaboost or cost < _THREADS_FROM_SECONDS else threads
    # The batches are equal, and every round has one for each thread, so that none waits long.
    rounds = ceil((members - n_trained) * cost / _BATCH_SECONDS / threads)
    edges = np.linspace(n_trained, members, min(members - n_trained, rounds * threads) + 1).round()
    batches = [range(int(first), int(last)) for first, last in pairwise(edges)]
    for done in _in_rounds(partial(_train_batch, trainer, adaboost, soft), batches, threads):
        parts += done
        checkpoint((sum(part.n_members for part in parts) - n_trained) / (members - n_trained))
    pool = Pool.joined(parts)
    if adaboost is None:
        return pool
    return replace(
        pool, weights=np.array(adaboost.member_weights), first_restart=adaboost.first_restart
    )


def _train_batch(
    trainer: Trainer, adaboost: AdaBoostState | None, soft: bool, indices: range
) -> Pool:
    """Train a few members and predict with them together, which is faster for trees."""
    parts, members, held = [], [], 0
    for index in indices:
        members.append(member := trainer.fit(index, adaboost))
        held += member.value.nbytes if isinstance(member, Tree) else 0
        if held > _BATCH_BYTES or index == indices[-1]:
            parts.append(outputs_of(trainer.combine(members), trainer.all_rows, soft))
            members, held = [], 0
    return parts[0] if len(parts) == 1 else Pool.joined(parts)


def outputs_of(ensemble: Ensemble, X: Any, soft: bool) -> Pool:
    """Predict with every member of a fitted ensemble, and return the outputs as a `Pool`.

    `X` is the matrix that the ensemble's schema gives. With `soft`, probabilities are kept too.
    """
    began = time.thread_time()
    votes = ensemble.votes(X)
    # Never 0, which a coarse clock can give, since these times get divided by each other.
    seconds = max(time.thread_time() - began, 1e-7) * 1000 / X.shape[0]
    trees = tuple(ensemble.trees)
    # Divide that time among the trees in proportion to the mean length of their paths.
    path_lengths = np.array(
        [tree.rows.sum() / tree.rows[0] for tree in trees] or [1] * len(ensemble.voters)
    )
    pool = Pool(
        votes,
        np.array([tree.n_nodes for tree in trees]) if trees else None,
        seconds * path_lengths / path_lengths.sum(),
        splits=split_counts(ensemble) if trees else None,
        columns=tuple(ensemble.schema.names),
    )
    return replace(pool, probabilities=ensemble.probabilities(X), trees=trees) if soft else pool


def split_counts(ensemble: Ensemble) -> Ints:
    """Return how many splits of each tree use each of the schema's columns, as (trees, columns)."""
    sources, width = ensemble.schema.sources, len(ensemble.schema.columns)
    counts = [np.bincount(sources[t.feature[~t.is_leaf]], minlength=width) for t in ensemble.trees]
    return np.array(counts, np.int32)


def _in_rounds(
    train: Callable[[range], Pool], batches: list[range], threads: int
) -> Iterator[list[Pool]]:
    """Yield the pools of `threads` batches at a time.

    No thread runs during a yield, so the caller can pause the work there.
    """
    if threads <= 1:
        yield from ([train(batch)] for batch in batches)
        return
    with ThreadPoolExecutor(threads) as executor:
        for first in range(0, len(batches), threads):
            yield list(executor.map(train, batches[first : first + threads]))
