"""The main job with ensviz, and the way a user would write it without.

The job: train 100 trees, prune with EigCons, OO and EPIC at every size, score each size on the
test rows, and find every pair's kappa. After training, both sides work from the same votes, and
their answers must be equal. The plain side is timed once, as it takes a minute or two.
"""

import os
import time
from functools import partial
from itertools import combinations

import numpy as np
from sklearn.ensemble import BaggingClassifier
from sklearn.metrics import cohen_kappa_score
from sklearn.tree import DecisionTreeClassifier

import ensviz
from benchmarks.timing import median_seconds, report
from ensviz.pruning.votes import Votes, predict_many
from ensviz.training import EnsembleSpec, make_splits, train_pool
from ensviz.training.learners.cart import TREE_OPTIONS

DATA = "vehicle"
MEMBERS = 100
# Algorithm 1 creeps, so with a much looser tolerance it stops at the wrong members.
TOLERANCE = 1e-8


def plain_training(X, y, train, tree=None):
    bagging = BaggingClassifier(tree, n_estimators=MEMBERS, random_state=0).fit(X[train], y[train])
    pairs = zip(bagging.estimators_, bagging.estimators_features_, strict=True)
    return np.column_stack([member.predict(X[:, features]) for member, features in pairs])


def plain_eigcons(votes, y):
    """Algorithm 1 of Xu, Li and Chen (2012) as printed, with its matrix made once for all sizes."""
    n, m = votes.shape
    wrong = (votes != y[:, None]).astype(float)
    G = wrong.T @ wrong
    T = (G / G.diagonal() + G / G.diagonal()[:, None]) / 2
    np.fill_diagonal(T, G.diagonal() / n)
    lift = np.column_stack([np.ones(m), np.eye(m)])
    lifted = lift.T @ T @ lift
    H = np.linalg.eigvalsh(lifted)[-1] * np.eye(m + 1) - lifted
    A = np.array([np.eye(m + 1)[0], np.ones(m + 1)])
    inverse = A.T @ np.linalg.inv(A @ A.T)
    PH = (np.eye(m + 1) - inverse @ A) @ H

    kept = []
    for k in range(1, m):
        n0 = inverse @ np.array([1, 2 * k - m + 1]) / np.sqrt(m + 1)
        gamma = np.sqrt(1 - n0 @ n0)
        v, previous = n0, np.inf
        while np.linalg.norm(v - previous) > TOLERANCE:
            u = PH @ v
            v, previous = gamma * u / np.linalg.norm(u) + n0, v
        kept.append(np.argsort(-v[1:])[:k])
    return [*kept, np.arange(m)]


def plain_oo(votes, y):
    signatures = np.where(votes == y[:, None], 1.0, -1.0)
    mean = signatures.mean(axis=1)
    reference = 1 - mean.sum() / (mean @ mean) * mean
    return best_first((reference @ signatures).round(9))


def plain_epic(votes, y):
    scores = np.zeros(votes.shape[1])
    for row, truth in zip(votes, y, strict=True):
        v = np.bincount(row, minlength=y.max() + 1)
        second, first = np.sort(v)[-2:]
        if_right = second if v[truth] == first else 2 * first - v[truth]
        scores += np.where(row == truth, if_right, v[truth] - v[row] - first)
    return best_first(scores)


def best_first(scores):
    order = np.argsort(-scores, kind="stable")
    return [order[:size] for size in range(1, len(order) + 1)]


def plain_errors(votes, y, paths):
    return [
        np.mean([np.bincount(row).argmax() for row in votes[:, members]] != y)
        for path in paths
        for members in path
    ]


def plain_kappas(votes):
    return [cohen_kappa_score(first, second) for first, second in combinations(votes.T, 2)]


def our_path(votes, y, method):
    return list(ensviz.prune_path(votes, y, method).values())


def our_errors(votes, y, paths):
    table = Votes.of(votes, y)
    return np.concatenate([(predict_many(table, path) != table.truth).mean(1) for path in paths])


class Race:
    """Runs each stage both ways, and keeps the (plain, ensviz) seconds."""

    def __init__(self):
        self.seconds = {}

    def stage(self, name, plain, ours):
        start = time.perf_counter()
        expected = plain()
        slow, fast = time.perf_counter() - start, median_seconds(ours)
        self.seconds[name] = np.array([slow, fast])
        compare(name, slow, fast)
        return expected, ours()


def compare(name, slow, fast, at_least=None):
    report(f"{name} ({slow:.3g} s, {fast:.3g} s)", slow / fast, "times", at_least=at_least)


def after_training(votes, y, split):
    """The race, and whether each stage gave the same answers both ways."""
    race, same = Race(), {}
    pruning, test = ((votes[rows], y[rows]) for rows in (split.prune, split.test))
    plain_paths, our_paths = [], []
    for method, plain in [("eigcons", plain_eigcons), ("oo", plain_oo), ("epic", plain_epic)]:
        expected, found = race.stage(
            method, partial(plain, *pruning), partial(our_path, *pruning, method)
        )
        same[method] = [set(each) for each in expected] == [set(each.members) for each in found]
        plain_paths.append(expected)
        our_paths.append(found)
    same["errors"] = np.allclose(
        *race.stage(
            "errors at every size",
            lambda: plain_errors(*test, plain_paths),
            lambda: our_errors(*test, our_paths),
        )
    )
    same["kappas"] = np.allclose(
        *race.stage(
            "kappas", lambda: plain_kappas(pruning[0]), lambda: ensviz.kappa_error(*pruning).kappa
        )
    )
    return race, same


def main() -> None:
    dataset = ensviz.load_dataset(DATA)
    X, y = dataset.X.to_numpy(), dataset.codes
    split = make_splits(y, seed=0)[0]
    train = partial(train_pool, dataset, split.train, EnsembleSpec(), MEMBERS, 0)
    votes = train().votes
    cores = os.cpu_count() or 1
    print(f"{DATA}, {MEMBERS} trees, one split. Times faster (plain, ensviz):")

    default = median_seconds(partial(plain_training, X, y, split.train))
    tree = DecisionTreeClassifier(**TREE_OPTIONS)
    alike = median_seconds(partial(plain_training, X, y, split.train, tree))
    alone, threaded = (median_seconds(partial(train, threads=count)) for count in (1, cores))
    compare("training, one thread", default, alone)
    compare("training, one thread, the same trees", alike, alone)
    compare(f"training, {cores} threads", default, threaded, at_least=2)

    race, same = after_training(votes, y, split)
    after = sum(race.seconds.values())
    whole = after + np.array([default, threaded])
    compare("everything after training", *after, at_least=500)
    compare("the whole job", *whole, at_least=100)
    # Algorithm 1 is most of the plain time, and how much depends on the tolerance that we chose.
    compare("the whole job, less eigcons", *(whole - race.seconds["eigcons"]))
    if not all(same.values()):
        raise SystemExit(f"The answers differ: {[name for name in same if not same[name]]}")
    print("The members kept, the errors and the kappas are the same both ways.")


if __name__ == "__main__":
    main()
