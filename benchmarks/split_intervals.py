"""How often the main screen's 95% intervals hold the truth: `python -m benchmarks.split_intervals`.

Each trial draws a data set from a generated problem, and runs the experiment on it. The truth is
the mean change of those very selections on 100,000 fresh rows. The target is 90 to 99%.
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification

from ensviz.evaluation.scores import brier
from ensviz.experiment import Screen, View
from ensviz.pruning.metrics import METRICS, score, shares_of
from ensviz.pruning.votes import Votes
from ensviz.tables import Dataset

FRESH_ROWS, MEMBERS, SIZES, GROUP_ROWS = 100_000, 25, (3, 7, 15), 10
METHODS = ("eigcons", "oo", "cs-omp", "unpruned")
# Each problem has its rows, the options of its generator, and the settings of its view.
PROBLEMS = {
    "two classes, 200 rows": (200, {}, {}),
    "four classes, 900 rows": (900, {"n_classes": 4}, {}),
    "a class of 5%, balanced error": (1500, {"weights": [0.95]}, {"metric": "balanced-error"}),
    "60 groups of 10 rows": (600, {"grouped": True}, {}),
    "as you would ship it, Brier score": (600, {}, {"mode": "ship", "metric": "brier"}),
}


def generate(n_rows, seed, grouped=False, **options):
    """Return rows, classes and groups. The rows of a group are noisy copies of one row."""
    copies = GROUP_ROWS if grouped else 1
    X, y = make_classification(
        n_rows // copies, 8, n_informative=6, flip_y=0.05, random_state=seed, **options
    )
    noise = np.random.default_rng(seed).normal(scale=0.3 * grouped, size=(n_rows, 8))
    groups = np.arange(n_rows) // copies if grouped else None
    return pd.DataFrame(X.repeat(copies, axis=0) + noise).add_prefix("x"), y.repeat(copies), groups


def true_changes(screen, X, y):
    """Return the (methods, sizes) mean changes of a screen's selections on fresh rows."""
    row, votes, changes = list(METRICS).index(screen.view.metric), {}, []
    for index, fold in enumerate(screen.folds):
        if (trained := fold.split.train.tobytes()) not in votes:
            model = fold.ensemble()
            matrix = model.schema.transform(X)
            proba = model.probabilities(matrix) if fold.voting == "soft" else None
            found = Votes.of(model.votes(matrix), y)
            votes[trained] = replace(found, probabilities=proba, voting=fold.voting)
        kept = [screen.curves[name].selection(index, size) for name in METHODS for size in SIZES]
        if screen.view.metric == "brier":  # the other metrics of probabilities are slow to score
            found = shares_of(votes[trained], [*kept, fold.whole])
            scores = [brier(each, y).value for each in found]
        else:
            scores = score(votes[trained], [*kept, fold.whole])[row]
        changes.append(np.subtract(scores[:-1], scores[-1]))
    return np.mean(changes, axis=0).reshape(len(METHODS), len(SIZES))


def trial(n_rows, options, settings, seed):
    """Return how far each estimate is from the truth, as a multiple of its margin."""
    X, y, groups = generate(n_rows + FRESH_ROWS, seed, **options)
    groups = None if groups is None else groups[:n_rows]
    data = Dataset("generated", X[:n_rows], pd.Series(y[:n_rows], name="y"), groups=groups)
    view = View.of(members=MEMBERS, methods=METHODS, fair=False, seed=seed, **settings)
    screen = Screen.run(view, data)
    curves = [(screen.curves[name], np.subtract(SIZES, 1)) for name in METHODS]
    changes = [c.scores(view.metric).mean(axis=0)[at] - screen.full_score() for c, at in curves]
    truth = true_changes(screen, X[n_rows:], y[n_rows:])
    return np.abs(changes - truth) / [curve.margins[at] for curve, at in curves]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=50)
    seeds = range(parser.parse_args().trials)
    for name, problem in PROBLEMS.items():
        misses = np.array([trial(*problem, seed) for seed in seeds])
        held = (misses <= 1).mean(axis=(1, 2))
        by_method = ", ".join(f"{each:.0%}" for each in (misses <= 1).mean(axis=(0, 2)))
        error = held.std(ddof=1) / np.sqrt(len(held))
        print(f"{name:<36} {held.mean():.1%} ± {error:.1%} (by method: {by_method})", flush=True)


if __name__ == "__main__":
    main()
