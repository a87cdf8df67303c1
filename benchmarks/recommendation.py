"""How often the recommended size keeps its promise: `python -m benchmarks.recommendation`.

Each bundled set is run with the main screen's defaults and a tolerance of one point. The promise is
kept if the mean test error at the recommended size is within that of the full ensemble's. The
target is 85%, with well under half of the members.
"""

import argparse

import pandas as pd

from ensviz._utils.cache import Cache
from ensviz.experiment import Screen, View
from ensviz.experiment.budgets.applicability import fitted_to
from ensviz.experiment.budgets.screen import BudgetScreen
from ensviz.experiment.budgets.trials import Trials
from ensviz.tables import catalogue, shared_dataset

MOST_CELLS = 60_000  # larger sets take minutes, and are run only with --all


def budget_case(name, seed):
    """The view of budgets. Its "members" are the bytes kept, in per cent."""
    data = shared_dataset(name)
    view = fitted_to(View.of(data=name, mode="ship", seed=seed, max_bytes=0), data)
    screen = BudgetScreen.run(view, Trials(view.experiment, data, Cache()))
    if screen.recommended is None:
        return {"method": "compress", "kept": None, "members": None}
    outcome = screen.compressed(screen.recommended)
    is_kept = -screen.metric.gain(outcome.change) <= view.tolerance
    share = 100 * outcome.n_bytes / screen.full.n_bytes
    return {"method": "compress", "kept": float(is_kept), "members": share}


def cases(name, mode, seed):
    if mode == "budgets":
        yield budget_case(name, seed)
        return
    screen = Screen.run(View.of(data=name, mode=mode, seed=seed, fair=False), recommends=True)
    for method in screen.methods:
        if (size := screen.recommended_size(method.id)) is None:
            yield {"method": method.id, "kept": None, "members": None}
        else:
            outcome = screen.outcome(method.id, size)
            is_kept = outcome.change <= screen.view.tolerance
            yield {"method": method.id, "kept": float(is_kept), "members": outcome.kept}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--modes", nargs="+", default=["paper", "ship", "budgets"])
    parser.add_argument("--seeds", nargs="+", type=int, default=[1])
    parser.add_argument("--all", action="store_true", help="Include the largest sets.")
    args = parser.parse_args()
    # The constants were chosen on every other set by name, with the seeds 0 and 2.
    halves = {name: ("tuning", "held back")[i % 2] for i, name in enumerate(sorted(catalogue()))}
    names = [name for name in halves if args.all or shared_dataset(name).X.size <= MOST_CELLS]
    halves |= {"concrete": "tuning", "airfoil": "held back"}
    for mode in args.modes:
        used = names + ["airfoil", "concrete"] * (mode == "budgets")
        found = pd.DataFrame(
            case | {"half": halves[name]}
            for name in used
            for seed in args.seeds
            for case in cases(name, mode, seed)
        )
        print(f"\n{mode}, on {len(used)} sets")
        for by in ("half", "method"):
            summary = found.groupby(by).agg(
                cases=("method", "size"),
                recommended=("kept", "count"),
                kept=("kept", "mean"),
                mean_members=("members", "mean"),
                median_members=("members", "median"),
            )
            print(summary.round(2).to_string())


if __name__ == "__main__":
    main()
