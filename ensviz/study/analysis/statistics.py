"""Test whether methods differ by more than chance, on one data set and across many."""

from dataclasses import dataclass
from itertools import combinations
from math import comb

import numpy as np
import scipy  # it loads scipy.stats on first use, which keeps that out of the server's start

from ensviz._utils.arrays import Floats
from ensviz._utils.errors import unknown

LEVEL = 0.05
TESTS = {"corrected": "Nadeau and Bengio's corrected t-test", "plain": "a plain paired t-test"}


def check_test(test: str) -> None:
    """Raise InputError unless `test` is the id of one of TESTS."""
    if test not in TESTS:
        raise unknown("test", test, TESTS)


def paired_p(differences: Floats, test: str = "corrected", test_to_train: float = 1 / 2) -> float:
    """Return the two-sided p-value of a paired t-test, given one difference for each split.

    Splits reuse rows, so their J differences are correlated. Nadeau and Bengio (2003) allow for
    that with t = mean / sqrt((1/J + n_test/n_train) variance). The plain test has only the 1/J. The
    default ratio is for testing on a third of the rows, with the pruning third counted as training.
    """
    mean, variance, J = differences.mean(), differences.var(ddof=1), differences.size
    if variance == 0:
        return float(mean == 0)
    overlap = test_to_train if test == "corrected" else 0.0
    t = mean / np.sqrt((1 / J + overlap) * variance)
    return float(2 * scipy.stats.t.sf(abs(t), J - 1))


def holm(p: Floats) -> Floats:
    """Adjust p-values for multiple comparisons by Holm's step-down method."""
    order = np.argsort(p, kind="stable")
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1.0)


def sets_needed(comparisons: int) -> int:
    """Return the fewest data sets on which a clean sweep is significant after Holm's correction."""
    return int(np.log2(2 * comparisons / LEVEL)) + 1


@dataclass(frozen=True, eq=False)
class Ranking:
    """The methods' mean ranks across data sets, with a test for every pair of methods.

    Friedman's test and the diagram follow Demšar (2006). Benavoli, Corani and Mangili (2016) show
    why pairs should then be tested by Wilcoxon's test, and not by their mean ranks.
    """

    names: tuple[str, ...]  # best first
    ranks: Floats  # the mean rank of each, where 1 is the best
    n_sets: int
    friedman_p: float
    pair_p: Floats  # (names, names) Wilcoxon's signed-rank test, with Holm's correction

    @property
    def critical_difference(self) -> float:
        """Return the gap in mean rank that Nemenyi's test would call significant."""
        k = len(self.names)
        q = scipy.stats.studentized_range.ppf(1 - LEVEL, k, np.inf) / np.sqrt(2)
        return float(q * np.sqrt(k * (k + 1) / (6 * self.n_sets)))

    @property
    def sets_needed(self) -> int:
        """Return the fewest data sets on which any pair of these methods could differ."""
        return sets_needed(comb(len(self.names), 2))

    def differ(self, first: int, second: int) -> bool:
        """Return whether the methods at two positions in `names` differ significantly."""
        return bool(self.friedman_p < LEVEL and self.pair_p[first, second] < LEVEL)

    def groups(self) -> list[tuple[int, int]]:
        """Return the first and last position of each maximal run of methods in which none differ.

        These are the bars of a critical-difference diagram.
        """
        found: list[tuple[int, int]] = []
        for first in range(len(self.names)):
            last = first
            while last + 1 < len(self.names) and not any(
                self.differ(each, last + 1) for each in range(first, last + 1)
            ):
                last += 1
            if last > first and (not found or last > found[-1][1]):
                found.append((first, last))
        return found


def rank(names: list[str], errors: Floats) -> Ranking:
    """Rank and test the columns of `errors`, of shape (data sets, methods). Lower is better."""
    errors = errors.round(12)  # equal means that were summed in another order still tie
    ranks = scipy.stats.rankdata(errors, axis=1)
    order = np.argsort(ranks.mean(axis=0), kind="stable")
    first, second = np.array(list(combinations(range(len(names)), 2))).T
    gaps = (errors[:, order[first]] - errors[:, order[second]]).round(12)
    pair_p = np.ones((len(names), len(names)))
    pair_p[first, second] = pair_p[second, first] = holm(np.array([*map(wilcoxon_p, gaps.T)]))
    ordered = tuple(names[each] for each in order)
    return Ranking(ordered, ranks.mean(axis=0)[order], len(errors), _friedman_p(ranks), pair_p)


def wilcoxon_p(differences: Floats) -> float:
    """Return the exact two-sided p-value of Wilcoxon's signed-rank test, with zeros dropped.

    With ties, SciPy's test is exact only by listing every pattern of signs, which is too slow for a
    page. Doubled ranks are integers, so the distribution of their sum can be built by convolution.
    """
    signed = differences[differences != 0]
    doubled = np.rint(2 * scipy.stats.rankdata(abs(signed))).astype(int)
    chances = np.zeros(doubled.sum() + 1)
    chances[0] = 1
    for step in doubled:
        chances = (chances + np.roll(chances, step)) / 2
    smaller = min(doubled[signed > 0].sum(), doubled[signed < 0].sum())
    return float(min(1.0, 2 * chances[: smaller + 1].sum()))


def _friedman_p(ranks: Floats) -> float:
    """Return Friedman's p-value, corrected for ties. Unlike SciPy's, it accepts two methods."""
    k = ranks.shape[1]
    centred = ranks - (k + 1) / 2
    if not centred.any():
        return 1.0
    statistic = (k - 1) * (centred.sum(axis=0) ** 2).sum() / (centred**2).sum()
    return float(scipy.stats.chi2.sf(statistic, k - 1))
