"""Provide the forward-selection loop, and the rules that score each candidate member.

A rule is a generator that takes a `Tally`. Each time it is resumed, the tally has gained a member,
and the rule yields every member's cost of being next, with shape (members,). The member with the
lowest cost is picked.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ensviz._utils.arrays import Bools, Floats, Ints, row_blocks
from ensviz._utils.progress import checkpoint
from ensviz.pruning.ties import lowest
from ensviz.pruning.votes import Votes

DEFAULT_P = 0.075


class Tally:
    """Keep the running vote totals of the members picked so far."""

    def __init__(self, votes: Votes) -> None:
        self.votes = votes
        self.picks: list[int] = []
        self.times = np.zeros(votes.n_members, dtype=np.intp)
        # A vote is worth 1, and lower classes start a fraction ahead, which settles tied votes.
        self._rows = np.arange(votes.n_rows)
        self.totals = np.tile(-np.arange(votes.n_classes) / votes.n_classes, (votes.n_rows, 1))
        self._best_rival = np.where(votes.truth == 0, -1 / votes.n_classes, 0.0)
        self._for_truth = self.totals[self._rows, votes.truth]

    def add(self, member: int) -> None:
        """Add one vote from `member` on every row."""
        self.picks.append(member)
        self.times[member] += 1
        labels = self.votes.codes[:, member].copy()
        total = self.totals[self._rows, labels] + 1
        self.totals[self._rows, labels] = total
        right = labels == self.votes.truth
        self._for_truth = np.where(right, total, self._for_truth)
        self._best_rival = np.where(right, self._best_rival, np.maximum(self._best_rival, total))

    @property
    def lead(self) -> Floats:
        """Return the true class's lead on each row, which is positive if the vote is right."""
        return self._for_truth - self._best_rival

    def threats(self) -> tuple[Ints, Ints]:
        """Return the rows and labels where one more vote would make a right answer wrong."""
        lead = self.lead
        rows = np.flatnonzero((lead > 0) & (lead < 1))
        behind = self._for_truth[rows, None] - self.totals[rows]
        at, labels = np.nonzero((behind > 0) & (behind < 1) & (self.votes.counts[rows] > 0))
        return rows[at], labels


Rule = Callable[[Tally], Iterator[Floats]]


@dataclass(frozen=True, eq=False)
class Step:
    """Record one step of forward selection: every member's cost, and the member picked."""

    costs: Floats  # (members,), infinite for those that may not be picked
    pick: int


def greedy_steps(votes: Votes, rule: Rule, replace: bool = False) -> Iterator[Step]:
    """Yield each step of forward selection, until no member is left or forever if `replace`."""
    tally = Tally(votes)
    rule_costs = rule(tally)
    while replace or len(tally.picks) < votes.n_members:
        checkpoint()
        costs = next(rule_costs) if replace else np.where(tally.times > 0, np.inf, next(rule_costs))
        pick = lowest(costs, tolerance=1e-13 * float(costs.min()))
        yield Step(costs, pick)
        tally.add(pick)


def margin_rule(tally: Tally, p: float = DEFAULT_P) -> Iterator[Floats]:
    """Yield each member's cost: the distance of the margins from the target `p`.

    A member's signature s_t is 1 on the rows that it gets right and -1 elsewhere. With u the sum of
    the picked signatures, the cost is the distance from (u + s_t) / m to (p, ..., p).
    """
    n, m, common = tally.votes.n_rows, tally.votes.n_members, tally.votes.common_errors
    mistakes = common.diagonal()
    s_dot_1 = n - 2 * mistakes
    # Expanding the square leaves these running products, and the rows are never read again.
    s_dot_u, u_dot_u, u_dot_1 = np.zeros(m), 0.0, 0.0
    while True:
        squared = n * (p * m) ** 2 - 2 * p * m * (u_dot_1 + s_dot_1) + (u_dot_u + 2 * s_dot_u + n)
        yield np.sqrt(np.maximum(squared, 0)) / m
        t = tally.picks[-1]
        u_dot_u += 2 * s_dot_u[t] + n
        u_dot_1 += s_dot_1[t]
        s_dot_u += n - 2 * (mistakes + mistakes[t]) + 4 * common[t]


def reduce_error_rule(tally: Tally, n_best: int = 1) -> Iterator[Floats]:
    """Yield each member's cost: the error rate of the vote with that member added.

    For the first `n_best` picks, the cost is the member's own error rate.
    """
    votes = tally.votes
    while len(tally.picks) < n_best:
        yield np.where(tally.times > 0, np.inf, votes.errors)
    while True:
        # Only the rows that one vote can turn tell the members apart.
        lead = tally.lead
        fixable = np.flatnonzero((lead < 0) & (lead > -1))
        fixed = count_predictions(votes, fixable, votes.truth[fixable])
        broken = count_predictions(votes, *tally.threats())
        yield (np.count_nonzero(lead < 0) - fixed + broken) / votes.n_rows


def complementarity_rule(tally: Tally) -> Iterator[Floats]:
    """Yield each member's cost: the fraction of rows that both it and the vote get wrong.

    Before the first pick, the vote counts as wrong on every row.
    """
    votes = tally.votes
    was_wrong: Bools = np.ones(votes.n_rows, dtype=bool)
    both_wrong = votes.wrong.sum(axis=0)
    while True:
        yield both_wrong / votes.n_rows
        is_wrong = tally.lead < 0
        for sign, turned in (1, is_wrong & ~was_wrong), (-1, was_wrong & ~is_wrong):
            rows = np.flatnonzero(turned)
            both_wrong += sign * (len(rows) - count_predictions(votes, rows, votes.truth[rows]))
        was_wrong = is_wrong


def count_predictions(votes: Votes, rows: Ints, labels: Ints) -> Ints:
    """Count the (row, label) pairs that each member predicts, with shape (members,)."""
    counts = np.zeros(votes.n_members, dtype=np.intp)
    wanted = labels.astype(votes.codes.dtype)[:, None]
    for block in row_blocks(len(rows), votes.n_members):
        counts += (votes.codes[rows[block]] == wanted[block]).sum(axis=0, dtype=np.int32)
    return counts
