"""Run the exact search, SDP and EigCons on the same ensembles, for the paper's Tables I to III."""

import time
from collections.abc import Iterable

import numpy as np

from ensviz.experiment import Experiment, run
from ensviz.model.sizes import count_for
from ensviz.pruning import get_method
from ensviz.pruning.methods.eigcons import relaxed_objective
from ensviz.pruning.methods.optimum import sdp_relaxation
from ensviz.pruning.metrics import score
from ensviz.pruning.objective import objective_value, overlap
from ensviz.pruning.votes import Selection, Votes
from ensviz.study.papers.eigcons.data import paper_data
from ensviz.study.papers.reproduction import SolverRun

TABLE_1_MEMBERS = 25  # keeping 30% of these leaves 8
TABLE_2_MEMBERS = (50, 100, 150)  # Table III uses the same runs
TABLE_1_REPEATS, TABLE_2_REPEATS = 50, 5  # the paper's


def problems(repeats: int) -> list[tuple[int, int]]:
    """List each (members, repeat) to solve, when Table I has this many repeats."""
    large = [
        (m, repeat) for repeat in range(min(repeats, TABLE_2_REPEATS)) for m in TABLE_2_MEMBERS
    ]
    return [(TABLE_1_MEMBERS, repeat) for repeat in range(repeats)] + large


def count_repeats(runs: Iterable[SolverRun]) -> int:
    """Return how many repeats of Table I the runs hold."""
    return len({each.repeat for each in runs if each.members == TABLE_1_MEMBERS})


def solve(learner: str, members: int, repeat: int) -> list[SolverRun]:
    """Train one ensemble on the autos data set, prune it with each solver, and time them."""
    # For Table II the paper has no pruning rows. Its errors are multiples of 1/(5 x 69), so it
    # tests on a third of autos. For Table I it names no data, so we split autos into thirds.
    experiment = Experiment(
        "autos",
        learner=learner,
        members=members,
        seed=repeat,
        splits="one",
        prune_on="held-out" if members == TABLE_1_MEMBERS else "training",
        fair=False,
        methods=(),
    )
    # The methods are run here at one size only: `run` would draw their whole curves.
    (autos,) = paper_data(["autos"], learner)
    fold, size = run(experiment, autos).folds[0], count_for(0.3, members)
    kept, solved = {}, []
    for name in ("exact", "sdp", "eigcons") if members == TABLE_1_MEMBERS else ("sdp", "eigcons"):
        votes, start = fold.votes("pruning"), time.process_time()
        (kept[name],) = get_method(name).run(votes, [size], fold.seed)
        seconds = time.process_time() - start
        error = float(score(fold.votes("test"), [kept[name]])[0, 0])
        more = _against_exact(name, votes, kept[name], kept["exact"]) if "exact" in kept else ()
        solved.append(SolverRun(members, repeat, name, error, seconds, *more))
    return solved


def _against_exact(name: str, votes: Votes, kept: Selection, best: Selection) -> tuple[float, int]:
    """Return a solver's relaxed optimum, and how many members it keeps that `best` does not."""
    if name == "sdp":
        value = sdp_relaxation(votes, len(best)).bound
    elif name == "eigcons":
        value = relaxed_objective(overlap(votes), len(best))
    else:
        value = objective_value(overlap(votes), best.members)
    # The paper's problem (5) minimises v'G'v, which is 4 w'Tw / (m + 1).
    return 4 * value / (votes.n_members + 1), len(np.setdiff1d(kept.members, best.members))
