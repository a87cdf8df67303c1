"""What a budget costs in time and memory: `python -m benchmarks.budget_cost [TABLE]`.

TABLE is a CSV file of about 20,000 rows and 14 columns, whose last column is the class. Without it,
only generated rows are used. Compiling is left out, as it happens once for each installation.
"""

import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import joblib
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.datasets import make_classification

import ensviz
from benchmarks.timing import peak_megabytes, processor_seconds, report
from ensviz.compression.api import shrink

ROWS = 20_000, 200_000


def teacher(X, y):
    return LGBMClassifier(n_estimators=250, learning_rate=0.04, verbose=-1).fit(X, y)


def compile_loops():
    X, y = make_classification(200, random_state=0)
    ensviz.compress(teacher(X, y), X, max_leaves=8)


def whole_curve(path):
    table = pd.read_csv(path, na_values="?")
    X, y = table.iloc[:, :-1].copy(), table.iloc[:, -1]
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    model = teacher(X, y)
    compile_loops()
    for name, settings, target in (
        ("400 leaves", {}, None),
        ("400 leaves, with labels", {"y": y}, None),
        ("The whole curve, from 1,600 leaves down", {"with_curve": True}, 20),
    ):
        began = time.perf_counter()
        _, seconds = processor_seconds(shrink, model, X, max_leaves=400, random_state=0, **settings)
        report(f"{name}: processor time", seconds, "s", at_most=target)
        report("  cores in use", seconds / (time.perf_counter() - began), "")


def compress_alone(path):
    """Return the processor seconds, and the peak megabytes beyond the model and its rows."""
    compile_loops()
    model, X, y = joblib.load(path)
    with peak_megabytes() as peak:
        _, seconds = processor_seconds(ensviz.compress, model, X, y, max_leaves=400, random_state=0)
    return seconds, peak()


def at_scale(rows, folder):
    X, y = make_classification(rows, 50, n_informative=20, flip_y=0.03, random_state=0)
    joblib.dump((teacher(X, y), X, y), folder / "model")
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        seconds, megabytes = pool.submit(compress_alone, folder / "model").result()
    report(f"{rows:,} rows by 50 columns, to 400 leaves", seconds, "s")
    report("  memory beyond the model", megabytes, "MB", at_most=1500)
    return seconds


def main():
    for path in sys.argv[1:]:
        whole_curve(path)
    with tempfile.TemporaryDirectory() as folder:
        few, many = (at_scale(rows, Path(folder)) for rows in ROWS)
    report("Growth in time for ten times the rows", many / few, "times", at_most=10)


if __name__ == "__main__":
    main()
