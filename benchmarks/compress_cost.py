"""What compressing costs beside training: `python -m benchmarks.compress_cost [ROWS ...]`.

For each number of rows, 300 trees are trained on 50 columns, and compressed to 10 in a new process
whose first use compiles the loops. Times are the processor's, on one thread.
"""

import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import joblib
import numpy as np
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_limits

import ensviz
from benchmarks.timing import peak_megabytes, processor_seconds, report
from ensviz.compression import refit_path
from ensviz.training import EnsembleSpec, Trainer

TEST_ROWS = 5000


def compress_alone(path):
    """Seconds, peak megabytes beyond the forest and its rows, and the small model."""
    forest, X = joblib.load(path)
    with threadpool_limits(1), peak_megabytes() as peak:
        small, seconds = processor_seconds(lambda: ensviz.compress(forest, X, random_state=0))
    return seconds, peak(), small


def at_scale(rows, folder):
    X, y = make_classification(
        rows + TEST_ROWS, 50, n_informative=20, n_classes=5, flip_y=0.03, random_state=0
    )
    X, X_test, y, y_test = X[:rows], X[rows:], y[:rows], y[rows:]
    forest, training = processor_seconds(
        lambda: RandomForestClassifier(300, random_state=0).fit(X, y)
    )
    joblib.dump((forest, X), folder / "forest")
    os.environ["NUMBA_CACHE_DIR"] = str(folder / str(rows))
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        seconds, megabytes, small = pool.submit(compress_alone, folder / "forest").result()
    report(f"{rows:,} rows: training", training, "s")
    limit = round(training, 1) if rows >= 50_000 else None
    report("  compressing, with compiling", seconds, "s", at_most=limit)
    report("  memory beyond the forest", megabytes, "MB", at_most=1000)
    first = np.mean([tree.predict_proba(X_test) for tree in forest[:10]], axis=0)
    said = [forest.predict(X_test), first.argmax(axis=1), small.predict(X_test)]
    for name, labels in zip(["all 300", "the first 10", "the compressed 10"], said, strict=True):
        report(f"  error of {name}", 100 * np.mean(labels != y_test), "%")
    return np.array([seconds, megabytes])


def grid():
    data = ensviz.load_dataset("vehicle")
    rows = np.flatnonzero(np.arange(len(data.y)) % 3)
    ensemble = Trainer(data, rows, EnsembleSpec(), 0).ensemble(range(100), soft=True)
    sizes = [1, 2, 3, 5, 7, 10, 15, 20, 30]
    for name in ("first call", "second call"):
        _, seconds = processor_seconds(lambda: refit_path(ensemble, data.X.iloc[rows], sizes=sizes))
        report(f"vehicle, nine sizes from 1 to 30, {name}", seconds, "s")


def main():
    counts = [int(word) for word in sys.argv[1:]] or [5000, 50_000]
    grid()
    with tempfile.TemporaryDirectory() as folder:
        costs = [at_scale(rows, Path(folder)) for rows in counts]
    for name, growth in zip(["time", "memory"], costs[-1] / costs[0], strict=True):
        report(f"Growth in {name}", growth, "times", at_most=counts[-1] / counts[0])


if __name__ == "__main__":
    main()
