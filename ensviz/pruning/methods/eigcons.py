"""Implement EigCons, which relaxes the 0/1 choice of members to a sphere, solves it and rounds.

`ensviz.pruning.objective` defines the matrix T and the objective w'Tw.
"""

from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import Generator

from ensviz._utils.arrays import Floats, Ints
from ensviz._utils.errors import unknown
from ensviz._utils.progress import checkpoint
from ensviz.model.voting import TIE
from ensviz.pruning.limits import check_effort
from ensviz.pruning.objective import overlap
from ensviz.pruning.registry import method
from ensviz.pruning.solvers.sphere import SphereProblem
from ensviz.pruning.ties import lowest, ranking
from ensviz.pruning.votes import Selection, Votes


def relaxed_scores(T: Floats, size: int) -> Floats:
    """Return the w, of shape (members,), that minimises w'Tw with sum(w) = |w|^2 = size."""
    return SphereProblem(T).solve([size]).ravel()


def relaxed_objective(T: Floats, size: int) -> float:
    """Return the minimum of w'Tw in the relaxation."""
    w = relaxed_scores(T, size)
    return float(w @ T @ w)


def power_iterates(T: Floats, size: int) -> Iterator[Floats]:
    """Yield w, of shape (members,), at each step of the paper's Algorithm 1."""
    problem = SphereProblem(T)
    return (problem.point(size, x) for x in problem.power_steps(size))


def keep_largest(w: Floats, size: int, notes: Sequence[str] = ()) -> Selection:
    """Round relaxed scores to a selection, highest score first."""
    return Selection.of(ranking(w)[:size], notes=notes)


@method(
    id="eigcons",
    label="EigCons",
    family="Optimisation",
    colour="#1F7FD0",
    marker="circle",
    idea="Looks for members that err seldom, and on different rows. It loosens the yes-or-no "
    "choice to scores on a sphere, finds the best scores exactly, and keeps the highest.",
    formula=r"\min_w\; w^\top T w \quad \text{s.t.} \quad \textstyle\sum_t w_t = k,\;"
    r" \lVert w \rVert^2 = k",
    citation="Xu, Li and Chen (2012), Ensemble Pruning via Constrained Eigen-Optimization.",
    our_choice="One eigendecomposition solves every size, in place of the paper's iteration "
    "(which is the option solver='power'). A member with no errors overlaps with nobody.",
)
def eigcons(
    votes: Votes, sizes: Sequence[int], rng: Generator, *, solver: str = "direct"
) -> list[Selection]:
    """Solve the relaxation for each size, and keep the members with the highest scores."""
    if solver not in ("direct", "power"):
        raise unknown("solver", solver, ("direct", "power"))
    problem = SphereProblem(overlap(votes))
    best = problem.solve(sizes)
    if solver == "direct":
        return [keep_largest(w, size) for size, w in zip(sizes, best, strict=True)]
    return [_by_power(problem, size, w) for size, w in zip(sizes, best, strict=True)]


def _by_power(problem: SphereProblem, size: int, best: Floats) -> Selection:
    """Select by the power method, with a note if it does not reach the optimum `best`."""
    checkpoint()
    w = problem.point(size, deque(problem.power_steps(size), maxlen=1).pop())
    if abs(w - best).max() < 1e-6:
        return keep_largest(w, size)
    note = "The power method stopped short of the optimum, which the direct solver finds."
    return keep_largest(w, size, [note])


def improve_by_swaps(T: Floats, members: Ints) -> Ints:
    """Make the best single swap until none lowers w'Tw, and return the members in order."""
    kept = np.zeros(len(T), dtype=bool)
    kept[members] = True
    twice_Tw, own = 2 * (T @ kept), T.diagonal()
    while not kept.all():
        checkpoint()
        # Exchanging s for t changes w'Tw by cost[t] - saving[s] - 2 T[s, t].
        saving = np.where(kept, twice_Tw - own, -np.inf)
        cost = np.where(kept, np.inf, twice_Tw + own)
        # T lies in [0, 1], so a member more than 2 behind the leader cannot be in the best swap.
        # Of equal swaps, the first drops the highest index and adds the lowest.
        outs = np.flatnonzero(saving >= saving.max() - 2 - TIE)[::-1]
        ins = np.flatnonzero(cost <= cost.min() + 2 + TIE)
        change = cost[ins] - saving[outs, None] - 2 * T[outs[:, None], ins]
        s, t = divmod(lowest(change), len(ins))
        if change[s, t] > -TIE:
            break
        kept[outs[s]], kept[ins[t]] = False, True
        twice_Tw += 2 * (T[ins[t]] - T[outs[s]])
    return np.flatnonzero(kept)


@method(
    id="eigcons-swap",
    label="EigCons + swaps",
    family="Beyond the papers",
    colour="#56B4E9",
    marker="hexagon",
    dash="longdash",
    idea="Starts from EigCons's members and trades one for an outsider while that lowers the "
    "objective. This wins back most of what EigCons loses by rounding its scores.",
    formula=r"S \leftarrow S - s + t \quad \text{for the } s \in S,\; t \notin S"
    r" \text{ that lower } w^\top T w \text{ most}",
    citation="Our own addition to Xu, Li and Chen (2012).",
    our_choice="It stops where no single exchange helps, which need not be the optimum.",
)
def eigcons_swap(votes: Votes, sizes: Sequence[int], rng: Generator) -> list[Selection]:
    """Run EigCons, and improve each selection by local search over single swaps."""
    check_effort("eigcons-swap", 1.1e-8 * len(sizes) * votes.n_members**2, "the number of members")
    T = overlap(votes)
    return [
        Selection.of(improve_by_swaps(T, start.members)) for start in eigcons(votes, sizes, rng)
    ]
