"""Give a paper's claim its verdict, and say whether a small change would give another.

A verdict is a function of a few numbers, which are our thresholds and counts of cases. It is on the
edge if it changes when any one of them moves to a nearby value.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from ensviz.study.analysis.statistics import LEVEL

# The verdicts that a claim can get, as they are shown.
YES, PARTLY, NO, OPEN = "Reproduces", "In part", "Does not reproduce", "Not settled"
ON_THE_EDGE = "On the edge"
HOW_JUDGED = (
    "Each verdict is computed from the results, by the rule that is given with it. The rules are "
    "ours and not the paper's. A verdict is on the edge if it would change "
    "with one case more or fewer, with a significance level of 1% or 10%, or with one of our "
    "margins a third larger or smaller. A claim that holds in every case is not on the edge merely "
    "because its rule allows no exception."
)


@dataclass(frozen=True)
class Claim:
    """One claim of a paper, with our verdict on it and the figures and rule behind that verdict."""

    claim: str
    verdict: str  # YES, PARTLY, NO or OPEN
    evidence: str
    rule: str  # when each verdict is given, and whose thresholds decide it
    edge: str = ""  # the small changes that would give another verdict, if there are any


class Input(NamedTuple):
    """A number that a verdict depends on."""

    value: float
    nearby: Mapping[float, str]  # for each nearby value, a clause that can follow "if"


SIGNIFICANCE = Input(
    LEVEL, {level: f"the significance level were {level:.0%}" for level in (0.01, 0.1)}
)


def margin(value: float, clause: Callable[[float], str]) -> Input:
    """Return one of our thresholds, whose nearby values are a third smaller and a third larger."""
    return Input(value, {near: clause(near) for near in (value * 2 / 3, value * 4 / 3)})


def one_case(case: str) -> Input:
    """Return a number to add to a count of supporting cases. It is 0, with 1 and -1 nearby."""
    return Input(0, {-1: f"it held for one {case} fewer", 1: f"it held for one {case} more"})


def by_share(count: int, total: int, enough: float, shift: float = 0) -> str:
    """Return the verdict on a claim that holds in `count` of `total` cases.

    `shift` is the value of `one_case`. It does not apply to a claim that holds in every case.
    """
    shifted = count if count == total else count + shift
    return YES if shifted >= enough * total else PARTLY if shifted >= total / 2 else NO


def judged(
    claim: str, evidence: str, rule: str, verdict_of: Callable[..., str], *inputs: Input
) -> Claim:
    """Return the claim with the verdict that `verdict_of` gives for the values of `inputs`."""
    values = [each.value for each in inputs]
    verdict = verdict_of(*values)
    others: dict[str, list[str]] = {}
    for place, each in enumerate(inputs):
        for near, clause in each.nearby.items():
            if (other := verdict_of(*values[:place], near, *values[place + 1 :])) != verdict:
                others.setdefault(other, []).append(clause)
    edges = (f"It would be “{other}” if {', or if '.join(ifs)}." for other, ifs in others.items())
    return Claim(claim, verdict, evidence, rule, " ".join(edges))
