"""C4.5 against Weka's J48 and scikit-learn: `python -m benchmarks.c45 PART`.

PART is `agreement [FOLDER]`, where the folder holds the paper's four unbundled data sets, or
`speed`, `threads`, `large`, `wide` or `compile`. The first two need Debian's `weka`.
"""

import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import BaggingClassifier
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from benchmarks import weka
from benchmarks.growth import made_up
from benchmarks.timing import median_seconds, peak_megabytes, report
from ensviz import C45Classifier, load_dataset
from ensviz._utils.errors import InputError
from ensviz.experiment import Screen, View, run
from ensviz.figures.live import live_scene
from ensviz.study.papers.eigcons.data import paper_data
from ensviz.tables import Dataset
from ensviz.tables.schema import Schema
from ensviz.training import EnsembleSpec, make_splits, train_pool
from ensviz.training.c45.builder import compile_all
from ensviz.training.learners.cart import TREE_OPTIONS

C45 = EnsembleSpec(learner="c45")
# Data set -> how many times the faster rival's speed is required, and the rounds to time.
TARGETS = {"vehicle": (5, 3), "credit-g": (3, 3), "mfeat-factors": (5, 1), "letter": (3, 1)}


def agreement(folder: Path, files: Path | None) -> None:
    """One tree on a third of each set: its leaves, and its predictions for the other rows."""
    datasets, same = paper_data([], "c45", files), 0
    for data in datasets:
        train = make_splits(data.codes, 0)[0].train
        test = np.delete(np.arange(len(data.y)), train)
        parts = (
            weka.write_arff(data, rows, folder / f"{len(rows)}.arff") for rows in (train, test)
        )
        leaves, theirs = weka.j48(*parts)
        model = C45Classifier().fit(data.X.iloc[train], data.y.iloc[train])
        differ = int((model.predict(data.X.iloc[test]) != data.classes[theirs]).sum())
        same += (model.get_n_leaves(), differ) == (leaves, 0)
        print(f"{data.name:<22}{model.get_n_leaves():>5} leaves, J48 {leaves:>5}; {differ} differ")
    report(f"Sets of {len(datasets)} with J48's leaves and predictions", same, "", None, 36)


def least_seconds(work: Callable[[], object], rounds: int) -> float:
    def once() -> float:
        start = time.process_time()
        work()
        return time.process_time() - start

    return min(once() for _ in range(rounds))


def speed(folder: Path) -> None:
    """Train 100 bagged trees on a third of the rows and predict them all, in processor time."""
    for name, (times, rounds) in TARGETS.items():
        data = load_dataset(name)
        rows, every = make_splits(data.codes, 0)[0].train, np.arange(len(data.y))
        files = [
            weka.write_arff(data, each, folder / f"{len(each)}.arff") for each in (rows, every)
        ]
        (java,) = weka.bagging_seconds([(*files, rounds)], folder)
        X = Schema.fit(data.X, rows=rows).transform(data.X)
        bag = BaggingClassifier(DecisionTreeClassifier(**TREE_OPTIONS), 100, random_state=0)

        def theirs(bag=bag, X=X, data=data, rows=rows):
            return bag.fit(X[rows], data.codes[rows]).predict(X)

        def ours(data=data, rows=rows):
            return train_pool(data, rows, C45, 100, 0)

        cart, c45 = least_seconds(theirs, rounds), least_seconds(ours, rounds)
        print(f"{name}: Weka {java:.3g} s, BaggingClassifier {cart:.3g} s, ensviz {c45:.3g} s")
        report(f"{name}: against the faster", min(java, cart) / c45, "times", at_least=times)


def threads() -> None:
    for name in ("mfeat-factors", "letter"):
        data = load_dataset(name)
        rows = make_splits(data.codes, 0)[0].train
        one, two = (
            median_seconds(lambda d=data, r=rows, n=n: train_pool(d, r, C45, 100, 0, threads=n), 9)
            for n in (1, 2)
        )
        report(f"{name}: two threads against one", one / two, "times", at_least=1.7)


def first_curves(learner: str) -> tuple[float, float]:
    """Seconds to the packed screen on two threads, and peak MB."""
    threadpool_limits(1)
    data, view = made_up(200_000), View.of(members=200, splits="one", fair=False, learner=learner)
    start = time.perf_counter()
    live_scene(Screen.run(view, data, partial(run, threads=2))).pack()
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3


def large() -> None:
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as fresh:
        (ours, peak), (cart, _) = (fresh.apply(first_curves, [each]) for each in ("c45", "tree"))
    report("200,000 rows, 200 members: first curves", ours, "s")
    report("The same with CART", cart, "s")
    report("Sooner than with CART", cart / ours, "times", at_least=4)
    report("Peak memory", peak, "MB", at_most=1500)


def wide() -> None:
    """Three columns of 2,000 categories, 100 classes and 10% missing, on the main screen."""
    os.environ["ENSVIZ_C45_LIMITS"] = "1"  # as the server sets it
    rng = np.random.default_rng(0)
    cells = pd.DataFrame(rng.integers(2000, size=(20_000, 3)), columns=[*"abc"]).map("v{}".format)
    y = [f"class {each}" for each in rng.integers(100, size=len(cells))]
    X = cells.mask(rng.random(cells.shape) < 0.1).astype("category")
    data, start = Dataset("wide", X, pd.Series(y, name="y")), time.process_time()
    with peak_megabytes() as peak:
        try:
            Screen.run(View.of(learner="c45"), data)
        except InputError as error:
            print(error)
    report("Until the result or the refusal", time.process_time() - start, "s", at_most=5)
    report("Rise in memory", peak(), "MB", at_most=300)


def compile_seconds(is_quick: bool) -> float:
    """Processor time to compile C4.5 in a new process with an empty cache."""
    program = (
        f"import time, ensviz._utils.quick_compiler as q; q._IS_POSSIBLE &= {is_quick}\n"
        "from ensviz.training.c45.builder import compile_all\n"
        "start = time.process_time(); compile_all(); print(time.process_time() - start)"
    )
    with tempfile.TemporaryDirectory() as cache:
        env = {**os.environ, "NUMBA_CACHE_DIR": cache}
        return float(subprocess.check_output([sys.executable, "-c", program], env=env))


def compiling() -> None:
    ours, usual = np.min([[*map(compile_seconds, (True, False))] for _ in range(3)], axis=0)
    report("Compiling", ours, "s")
    report("The same in numba's usual way", usual, "s")
    report("Quicker by", usual / ours, "times", at_least=2)


def main(part: str = "", files: str | None = None) -> None:
    threadpool_limits(1)
    compile_all()
    if part in ("agreement", "speed"):
        weka.require()
    with tempfile.TemporaryDirectory() as folder:
        parts = {
            "agreement": lambda: agreement(Path(folder), Path(files) if files else None),
            "speed": lambda: speed(Path(folder)),
            "threads": threads,
            "large": large,
            "wide": wide,
            "compile": compiling,
        }
        parts.get(part, lambda: sys.exit(__doc__))()


if __name__ == "__main__":
    main(*sys.argv[1:])
