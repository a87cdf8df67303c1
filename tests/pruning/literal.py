"""Small pools, and the definitions that several test files need, written the slow way."""

from collections import Counter
from fractions import Fraction

import numpy as np


def pool(seed, members=9, rows=40, classes=3):
    """(votes, y). Members vary in skill and rows in difficulty, so that errors overlap."""
    rng = np.random.default_rng(seed)
    y = np.arange(rows) % classes
    chance = rng.uniform(0.3, 1.0, members) * rng.random((rows, 1))
    mistakes = (y[:, None] + rng.integers(1, classes, (rows, members))) % classes
    return np.where(rng.random((rows, members)) < chance, mistakes, y[:, None]), y


def erring_on(rows, *mistakes):
    """(votes, y) with two classes, and a member for each list of rows to get wrong."""
    y = np.arange(rows) % 2
    return np.array([np.where(np.isin(range(rows), each), 1 - y, y) for each in mistakes]).T, y


def vote(votes, members):
    """The label with most votes on each row, and of those the lowest. Repeats count."""
    tallies = (Counter(row[t] for t in members) for row in votes.tolist())
    return np.array([min(tally, key=lambda label: (-tally[label], label)) for tally in tallies])


def mistakes(votes, y, members):
    return int((vote(votes, members) != y).sum())


def overlap(votes, y):
    """Equation (1) of Xu, Li and Chen, in exact fractions."""
    errs = [{i for i, label in enumerate(column) if label != y[i]} for column in votes.T]

    def entry(s, t):
        if s == t:
            return Fraction(len(errs[t]), len(y))
        both = len(errs[s] & errs[t])
        return (Fraction(both, len(errs[s])) + Fraction(both, len(errs[t]))) / 2 if both else 0

    return [[entry(s, t) for t in range(len(errs))] for s in range(len(errs))]


def objective(T, members):
    return sum(T[s][t] for s in members for t in members)


def lifted(T):
    """Equation (4) of the same paper."""
    one = np.ones((len(T), 1))
    return np.block([[one.T @ T @ one, one.T @ T], [T @ one, T]])
