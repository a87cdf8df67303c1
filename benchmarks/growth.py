"""Time and peak memory as rows and members grow: `python -m benchmarks.growth [limits]`.

Each case runs in a fresh process, from the data set to the packed main screen, as the page does.
`limits` runs the slow cases at the stated limits.
"""

import multiprocessing
import resource
import sys
import time

import pandas as pd
from sklearn.datasets import make_classification
from threadpoolctl import threadpool_limits

from benchmarks.timing import report
from ensviz._utils.errors import InputError
from ensviz.dashboard.server.policy import Policy, Server
from ensviz.dashboard.server.runner import ServerRunner
from ensviz.dashboard.server.scheduler import SlowParts
from ensviz.experiment import Experiment, Path, Screen, View
from ensviz.figures.live import live_scene
from ensviz.tables import Dataset, load_dataset


def made_up(rows: int) -> Dataset:
    X, y = make_classification(rows, 20, n_informative=8, n_classes=4, random_state=0)
    return Dataset("made-up", pd.DataFrame(X).rename(columns=str), pd.Series(y).astype(str))


def measure(data: str | int, members: int, splits: str) -> tuple[float, float, float, float]:
    """Seconds to the first curves, to all six splits, and after training. Then peak MB."""
    threadpool_limits(1)
    dataset = load_dataset(data) if isinstance(data, str) else made_up(data)
    view, server = View.of(members=members, splits=splits, fair=False), Server(Policy(threads=2))
    times, start = [], time.perf_counter()
    while True:
        runner = ServerRunner(server, slow := SlowParts(server.scheduler))
        result = Screen.run(view, dataset, runner)
        live_scene(result).pack()
        times.append(time.perf_counter() - start)
        if not slow.pending:
            break
        slow.run_next()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e3
    )
    start = time.perf_counter()
    for fold in result.folds:
        for method in result.methods:
            Path.find(method, fold, method.curve_sizes(members))
    return times[0], times[-1], time.perf_counter() - start, peak


def case(
    name: str, data: str | int, members: int, splits: str = "six", **most: float
) -> tuple[float, float]:
    with multiprocessing.get_context("spawn").Pool(1) as fresh:
        first, whole, pruning, peak = fresh.apply(measure, (data, members, splits))
    report(f"{name}: first curves", first, "s", most.get("first"))
    if splits == "six":
        report(f"{name}: all six splits", whole, "s", most.get("whole"))
    report(f"{name}: peak memory", peak, "MB", most.get("peak"))
    return whole, pruning


def main() -> None:
    if sys.argv[1:] == ["limits"]:
        case("vehicle, 2,000 members", "vehicle", 2000)
        case("200,000 rows, 200 members, one split", 200_000, 200, "one")
        return
    usual, tenfold = case("1,000 rows", 1000, 100), case("10,000 rows", 10_000, 100)
    report("Ten times the rows: whole job", tenfold[0] / usual[0], "times", at_most=10)
    report("Ten times the rows: pruning and scoring", tenfold[1] / usual[1], "times", at_most=10)
    case("vehicle, 1,000 members", "vehicle", 1000, first=10)
    case("letter, 100 members", "letter", 100, first=15, whole=15, peak=1000)
    dataset, start = made_up(200_000), time.perf_counter()
    try:
        Policy().check(Experiment(members=2000), dataset)
    except InputError as error:
        report("Refusing 200,000 rows with 2,000 members", time.perf_counter() - start, "s")
        print(error)


if __name__ == "__main__":
    main()
