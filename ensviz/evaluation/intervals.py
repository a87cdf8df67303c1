"""Give the change in a score between two models on the same rows, with a paired 95% interval.

`python -m benchmarks.intervals` measures how often these intervals hold the true change.
"""

from typing import Literal, TypedDict

import numpy as np
from scipy.special import ndtri, stdtrit

from ensviz._utils.arrays import Bools, Floats
from ensviz.evaluation.scores import Estimate, Metric

_UPPER_QUANTILE = 0.975
# Fewer rows than this say too little about their own spread to give an interval.
MIN_INTERVAL_ROWS = 10


class Change(TypedDict):
    """A score before and after, and the interval for after minus before."""

    before: float
    after: float
    change: float
    change_low: float | None
    change_high: float | None


def change_in_rate(before: Bools, after: Bools) -> Change:
    """Compare the shares of rows that two masks mark, such as the rows that each model gets wrong.

    This is Bonett and Price's adjusted Wald interval, which adds one row to each kind of
    disagreement. So it keeps some width even when the models agree on every row.
    """
    n = len(before) + 2
    rose, fell = ((after & ~before).sum() + 1) / n, ((before & ~after).sum() + 1) / n
    margin = ndtri(_UPPER_QUANTILE) * np.sqrt((rose + fell - (rose - fell) ** 2) / n)
    low, high = np.clip([rose - fell - margin, rose - fell + margin], -1, 1).tolist()
    return _change(float(before.mean()), float(after.mean()), low, high)


def change_in_score(before: Estimate, after: Estimate, n_rows: int | None = None) -> Change:
    """Compare two estimates of one score, by a t interval on the rows' paired influences.

    `n_rows` is how many rows the score rests on, if that is fewer than all: for a ranking, those of
    the smaller side.
    """
    influence, change = after.influence - before.influence, after.value - before.value
    margin = margin_of(influence, len(influence) if n_rows is None else n_rows)
    if margin is None:
        return _change(before.value, after.value, None, None)
    return _change(before.value, after.value, change - margin, change + margin)


def margin_of(influence: Floats, n_rows: int) -> float | None:
    """Return half the width of a t interval from independent influences, or None for few rows."""
    squares = influence**2
    if n_rows < MIN_INTERVAL_ROWS:
        return None
    if (variance := float(squares.sum())) == 0:
        return 0.0
    # Satterthwaite's degrees of freedom widen the interval when a few rows carry the variance.
    concentration = float(((squares / variance) ** 2).sum())
    freedom = min(n_rows - 1, 2 / concentration)
    return float(stdtrit(freedom, _UPPER_QUANTILE) * (variance / (1 - 1 / n_rows)) ** 0.5)


def direction(change: Change, metric: Metric) -> Literal["better", "worse"] | None:
    """Say which way a score moved, or return None if its interval is absent or includes zero."""
    low, high = change["change_low"], change["change_high"]
    if low is None or high is None or low <= 0 <= high:
        return None
    return "better" if metric.gain(low) > 0 else "worse"


def _change(before: float, after: float, low: float | None, high: float | None) -> Change:
    return Change(
        before=before, after=after, change=after - before, change_low=low, change_high=high
    )
