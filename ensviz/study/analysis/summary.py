"""Compute the means, tests and rankings that a study's tables and figures show."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from ensviz._utils.arrays import Floats, Ints
from ensviz._utils.lazy import cached_property
from ensviz._utils.progress import checkpoint
from ensviz.pruning.metrics import METRICS
from ensviz.study.analysis.statistics import (
    LEVEL,
    Ranking,
    check_test,
    holm,
    paired_p,
    rank,
    wilcoxon_p,
)
from ensviz.study.plan import FULL
from ensviz.study.results import Record, Study

VERDICTS = ("win", "tie", "loss")  # for the reference, as in the paper's Table V


@dataclass(frozen=True, eq=False)
class MeanCurve:
    """A method's mean test score at each size, on one data set."""

    sizes: Ints
    kept: Floats  # the mean number of members actually kept
    score: Floats
    band: Floats  # the standard error over trials, and 0 while there is only one


def mean_curve(record: Record, method: str, metric: str = "error") -> MeanCurve:
    """Average a method's curve over the trials and splits of `record`."""
    by_trial = record.curve(method, metric).mean(axis=1)
    n, sizes = len(by_trial), record.sizes(method)
    band = by_trial.std(axis=0, ddof=min(1, n - 1)) / np.sqrt(n)
    kept = record.kept[:, :, record.methods.index(method)].mean(axis=(0, 1))[sizes - 1]
    score = by_trial.mean(axis=0)
    # A sparse method's curve ends where asking for more members changes nothing.
    end = np.flatnonzero((kept != kept[-1]) | (score != score[-1])).max(initial=-1) + 2
    return MeanCurve(sizes[:end], kept[:end], score[:end], band[:end])


@dataclass(frozen=True, eq=False)
class Summary:
    """A study's results at one size and by one metric, each compared with one reference method."""

    study: Study
    size: int
    reference: str
    test: str
    metric: str = "error"

    @classmethod
    def of(
        cls,
        study: Study,
        size: int | None = None,
        reference: str | None = None,
        test: str = "corrected",
        metric: str | None = None,
    ) -> "Summary":
        """Summarise a study.

        The size and the metric default to the plan's. The reference defaults to the first method
        that ran.
        """
        check_test(test)
        records = study.records.values()
        ran = [name for name in study.plan.ids if any(each.has(name) for each in records)]
        wanted = (metric or "", study.plan.metric, "error")
        metric = next(each for each in wanted if each in study.metrics)
        return cls(study, size or study.plan.size, reference or [*ran, FULL][0], test, metric)

    @property
    def sign(self) -> float:
        """Return 1 if lower scores are better, and -1 if higher ones are."""
        return -METRICS[self.metric].gain(1.0)

    @cached_property
    def table(self) -> pd.DataFrame:
        """Return a row of results for each data set and method, baselines included.

        The mean score is in the column that has the metric's id as its name. The p-value and the
        verdict are those of the reference against that row's method.
        """
        rows = [
            (name, method, *self._cells(record, method))
            for name, record in self.study.records.items()
            for method in self.study.plan.labels
            if record.has(method)
        ]
        columns = ["dataset", "method", "trials", "kept", self.metric, "sd", "p", "verdict"]
        return pd.DataFrame(rows, columns=columns)

    def _cells(self, record: Record, method: str) -> tuple[int, float, float, float, float, str]:
        checkpoint()
        scores = record.scores(method, self.size, self.metric)
        p, verdict = float("nan"), ""
        if method != self.reference and record.has(self.reference):
            gaps = self.sign * (scores - record.scores(self.reference, self.size, self.metric))
            # A table of predictions is cut in halves, to prune and to test.
            p = paired_p(gaps, self.test, 1 if self.study.plan.votes else 1 / 2)
            verdict = "tie" if p >= LEVEL else "win" if gaps.mean() > 0 else "loss"
        kept = record.mean_kept(method, self.size)
        return len(scores), kept, float(scores.mean()), float(scores.std(ddof=1)), p, verdict

    @cached_property
    def labels(self) -> dict[str, str]:
        """Return the label of each baseline and method that ran on at least one data set."""
        present = set(self.table["method"])
        return {name: label for name, label in self.study.plan.labels.items() if name in present}

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Return mean scores as (data sets, methods), for the methods that ran on all of them."""
        wide = self.table.pivot(index="dataset", columns="method", values=self.metric)
        return wide[list(self.labels)].dropna(axis=1)

    def mean_kept(self, method: str) -> float:
        """Return the number of members that a method keeps, averaged over the data sets."""
        return float(self.table.loc[self.table["method"] == method, "kept"].mean())

    def tally(self, method: str) -> tuple[int, ...]:
        """Count the data sets on which the reference wins, ties and loses against `method`."""
        verdicts = self.table.loc[self.table["method"] == method, "verdict"].tolist()
        return tuple(verdicts.count(each) for each in VERDICTS)

    def compare_across_sets(self, first: str, second: str) -> tuple[int, float]:
        """Return on how many data sets `first` beats `second`, and Wilcoxon's p-value."""
        gaps = self._gaps(first, second)
        return int((gaps > 0).sum()), wilcoxon_p(gaps)

    def _gaps(self, first: str, second: str) -> Floats:
        return (self.sign * (self.scores[second] - self.scores[first])).round(12).to_numpy()

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """Test the reference against each other method across the data sets, one row for each.

        Holm's correction counts only these tests, so they can show what tests of all pairs miss.
        """
        testable = len(self.scores) > 1 and self.reference in self.scores
        rivals = [name for name in self.scores.columns if testable and name != self.reference]
        gaps = [self._gaps(self.reference, name) for name in rivals]
        p = np.array([*map(wilcoxon_p, gaps)])
        adjusted = holm(p)
        # The signed ranks say which way the test leans, where the means might say otherwise.
        leads = [
            np.sign(d) @ scipy.stats.rankdata(abs(d)) > 0
            for d in (each[each != 0] for each in gaps)
        ]
        table = {
            "method": rivals,
            "ahead": [int((each > 0).sum()) for each in gaps],
            "behind": [int((each < 0).sum()) for each in gaps],
            "p": p,
            "holm_p": adjusted,
            "verdict": np.where(adjusted >= LEVEL, "tie", np.where(leads, "win", "loss")),
        }
        return pd.DataFrame(table)

    def mean_scores(self, name: str) -> Floats:
        """Return a method's score at every size, averaged over the data sets.

        The method must have run on all of them.
        """
        sizes = np.arange(1, self.study.plan.members + 1)
        each = [
            record.mean_scores(name, sizes, self.metric) for record in self.study.records.values()
        ]
        return np.asarray(np.mean(each, axis=0))

    @cached_property
    def ranking(self) -> Ranking | None:
        """Return the ranking of the methods, or None with fewer than two data sets or methods."""
        if min(self.scores.shape) < 2:
            return None
        return rank(list(self.scores.columns), self.sign * self.scores.to_numpy())

    @cached_property
    def timed_once(self) -> bool:
        """Return whether `timings` are for one selection, and not for a whole curve.

        If only some data sets have whole curves, `timings` uses the others.
        """
        return any(record.selected_once for record in self.study.records.values())

    @cached_property
    def timings(self) -> dict[str, float]:
        """Return each method's mean time to select on one split, in seconds."""
        every = self.study.records.values()
        records = [each for each in every if self.timed_once == each.selected_once]
        return {
            method: float(np.mean([record.mean_seconds(method) for record in records]))
            for method in self.study.plan.ids
            if method in self.scores
        }

    @cached_property
    def best(self) -> pd.DataFrame:
        """Return the size at which each mean curve is best, one row for each data set and method.

        `near_from` and `near_to` are the first and last sizes within one standard error of the
        best. The test rows pick the size, so its score is slightly optimistic.
        """
        rows = []
        for name, record in self.study.records.items():
            for method in self.study.plan.methods:
                if record.has(method.id) and not method.own_size:
                    curve = mean_curve(record, method.id, self.metric)
                    scores = curve.score.round(12)
                    at = (self.sign * scores).argmin()
                    near = curve.sizes[
                        self.sign * scores <= self.sign * scores[at] + curve.band[at]
                    ]
                    size, ratio = curve.sizes[at], curve.sizes[at] / self.study.plan.members
                    cells = (size, ratio, curve.kept[at], scores[at], near[0], near[-1])
                    rows.append((name, method.id, *cells))
        columns = ["dataset", "method", "size", "ratio", "kept", self.metric]
        return pd.DataFrame(rows, columns=[*columns, "near_from", "near_to"])
