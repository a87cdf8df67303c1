"""Implement `sdp` and `exact`, the slower and more accurate ways to minimise EigCons's objective.

`sdp` solves a semidefinite relaxation, and `exact` tries every subset.
"""

from collections.abc import Sequence
from math import comb

import numpy as np
from numpy.random import Generator

from ensviz._utils.arrays import Floats
from ensviz._utils.errors import NotApplicableError
from ensviz._utils.progress import stage
from ensviz.model.sizes import count_for
from ensviz.model.voting import TIE
from ensviz.pruning.limits import check_effort
from ensviz.pruning.objective import lower_bound, overlap
from ensviz.pruning.registry import method
from ensviz.pruning.solvers.sdp import Relaxation, solve_sdp
from ensviz.pruning.solvers.sphere import SphereProblem
from ensviz.pruning.solvers.subsets import best_subset
from ensviz.pruning.ties import ranking
from ensviz.pruning.votes import Selection, Votes

_GRID_FRACTIONS = (0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 0.7, 1.0)
# Scores from an iterative solver are good to about this, so closer ones are a tie.
_SDP_TIE = 1e-4
_WHOLE_CURVE_MEMBERS = 30
_MAX_SUBSETS = 100_000_000


def sdp_grid(n_members: int) -> list[int]:
    """Return the sizes at which SDP's curve is computed: 1, and fixed fractions of the pool."""
    return sorted({1, *(count_for(share, n_members) for share in _GRID_FRACTIONS)})


def sdp_relaxation(votes: Votes, size: int) -> Relaxation:
    """Solve the relaxation for one size. Its values are on the scale of `objective_value`."""
    _check_sdp_effort(votes.n_members, [size])
    T = overlap(votes)
    return _relax(T, SphereProblem(T), size)


def sdp_bound(votes: Votes, size: int) -> float:
    """Return a lower bound on the objective that is at least as tight as `lower_bound`."""
    return max(sdp_relaxation(votes, size).bound, lower_bound(votes, size))


def _relax(T: Floats, sphere: SphereProblem, size: int) -> Relaxation:
    # Starting from the size before would make a result depend on which other sizes were asked for.
    return solve_sdp(T, size, guess=sphere.solve([size])[0])


def _check_sdp_effort(m: int, sizes: Sequence[int]) -> None:
    seconds_per_size = 0.05 + 2.5 * (m / 500) ** 2.5
    lower = "the number of members" + (", or ask for fewer sizes" if len(sizes) > 1 else "")
    check_effort("sdp", seconds_per_size * sum(size < m for size in sizes), lower)


def _round(relaxation: Relaxation, size: int, votes: Votes) -> Selection:
    """Round the relaxed scores to a selection of the `size` highest."""
    # Members with the same errors can trade scores freely: give the higher to the lower index.
    _, duplicate_group = np.unique(votes.common_errors, axis=0, return_inverse=True)
    scores = np.empty(votes.n_members)
    scores[np.argsort(duplicate_group, kind="stable")] = relaxation.scores[
        np.lexsort((-relaxation.scores, duplicate_group))
    ]
    notes = [] if relaxation.converged else ["The SDP solver stopped before it converged."]
    return Selection.of(np.sort(ranking(scores, _SDP_TIE)[:size]), notes=notes)


@method(
    id="sdp",
    label="SDP",
    family="Optimisation",
    colour="#7B61D9",
    marker="pentagon",
    dash="dash",
    slow=True,
    grid=sdp_grid,
    idea="Has the same objective as EigCons, but loosens each yes-or-no choice to a unit vector. "
    "That stays closer to the real problem, and costs far more to solve.",
    formula=r"\min_{Z \succeq 0}\; \operatorname{tr}(T'Z) \quad \text{s.t.} \quad"
    r" \operatorname{diag}(Z) = \mathbf{1},\; \textstyle\sum_t Z_{0t} = 2k - m",
    citation="Zhang, Burer and Street (2006), Ensemble Pruning via Semi-definite Programming.",
    our_choice="We solve it in low-rank form, starting from EigCons's scores, and keep the k "
    "largest entries of Z's first row. The curve is drawn at one member and at 5, 10, 15, 20, "
    "30, 50, 70 and 100%.",
)
def sdp(votes: Votes, sizes: Sequence[int], rng: Generator) -> list[Selection]:
    """Solve the semidefinite relaxation for each size, and keep the highest-scoring members."""
    _check_sdp_effort(votes.n_members, sizes)
    T = overlap(votes)
    sphere = SphereProblem(T)
    selections = []
    for index, size in enumerate(sizes):
        with stage(None, index, len(sizes)):
            selections.append(_round(_relax(T, sphere, size), size, votes))
    return selections


@method(
    id="exact",
    label="Exact",
    family="Optimisation",
    colour="#3D9FB0",
    marker="star-square",
    dash="dot",
    slow=True,
    idea="Tries every set of k members and keeps the one with the lowest objective. It shows "
    "what EigCons and SDP are aiming at, but only small ensembles are within its reach.",
    formula=r"\min_{w \in \{0, 1\}^m} w^\top T w \quad \text{s.t.} \quad \textstyle\sum_t w_t = k",
    citation="The yardstick in Table I of Xu, Li and Chen (2012).",
    our_choice=f"It solves every size for up to {_WHOLE_CURVE_MEMBERS} members. With more, it "
    f"refuses once the sizes asked for come to over {_MAX_SUBSETS:,} sets.",
)
def exact(votes: Votes, sizes: Sequence[int], rng: Generator) -> list[Selection]:
    """Find the subset of each size with the lowest objective, by exhaustive search."""
    m = votes.n_members
    if m > _WHOLE_CURVE_MEMBERS and sum(comb(m, size) for size in sizes) > _MAX_SUBSETS:
        raise NotApplicableError(
            f"exact would have to try over {_MAX_SUBSETS:,} subsets of these {m} members: "
            f"lower the number of members to {_WHOLE_CURVE_MEMBERS} or fewer."
        )
    T = overlap(votes)
    return [Selection.of(best_subset(T, size, TIE)) for size in sizes]
