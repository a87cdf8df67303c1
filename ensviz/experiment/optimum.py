"""Compare each equally weighted selection with a lower bound on EigCons's objective."""

import pandas as pd

from ensviz.experiment.viewing.screen import Screen
from ensviz.pruning.methods.optimum import sdp_bound
from ensviz.pruning.objective import lower_bound, objective_value, overlap

# The SDP bound is much tighter, and up to this many members it is quick enough for a page.
MAX_SDP_MEMBERS = 200


def optimum_table(screen: Screen) -> pd.DataFrame:
    """Return a frame with the optimality gap of each method on the displayed split.

    Its columns are `method`, `members`, `objective`, `bound` and `gap`, which is a fraction of the
    bound. Methods that weight or refit their members are left out.
    """
    votes = screen.fold.votes("pruning")
    T = overlap(votes)
    bound_for = sdp_bound if votes.n_members <= MAX_SDP_MEMBERS else lower_bound
    selections = {
        method.label: screen.selection(method.id)
        for method in screen.methods
        if not method.needs_trees
    }
    equal = {label: each for label, each in selections.items() if each.equal_weights}
    bounds = {size: bound_for(votes, size) for size in {len(each) for each in equal.values()}}
    rows = [
        (label, len(each), objective_value(T, each.members), bounds[len(each)])
        for label, each in equal.items()
    ]
    table = pd.DataFrame(rows, columns=["method", "members", "objective", "bound"])
    gap = table["objective"] / table["bound"].where(table["bound"] > 0) - 1
    return table.assign(gap=gap.clip(lower=0))
