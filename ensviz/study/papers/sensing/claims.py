"""Judge the compressed-sensing paper's claims by rules that are stated beside the verdicts."""

from functools import cache
from itertools import product

import numpy as np
import pandas as pd
from scipy import stats

from ensviz._utils.arrays import Floats
from ensviz.study.analysis.statistics import LEVEL, holm, wilcoxon_p
from ensviz.study.analysis.summary import Summary
from ensviz.study.papers.reproduction import Reproduction
from ensviz.study.papers.sensing.design import RIVALS, SOLVERS, diagrams_view, ensemble_label
from ensviz.study.papers.verdicts import (
    OPEN,
    SIGNIFICANCE,
    Claim,
    by_share,
    judged,
    margin,
    one_case,
)
from ensviz.study.plan import FULL, SPLITS
from ensviz.tables.wording import counted, in_a_sentence

# These thresholds are ours. The rules' sentences and docs/compressed-sensing.md state them too.
_EXTRA_ERROR = margin(0.01, lambda extra: f"we allowed {100 * extra:.2f} points of extra error")
_SMALL_SIZE = margin(20, lambda size: f"we called up to {size:.0f} members small")
_MIN_CASES = 10  # with fewer problems, no claim is settled
OTHER_CASES = (
    f"A pair is one solver and one rival. With fewer than {_MIN_CASES} problems, no claim is "
    "settled. In any case that a rule does not name, the claim does not reproduce."
)

CAVEATS = (
    "Our copy of the paper stops before its solvers, settings, tables and references. The data "
    "sets, learners, rivals and sizes are our choices.",
    "The rivals are two greedy methods (OO and reduce-error) and three global ones (GASEN, SDP and "
    "RSE), from the two families that it describes. They may not be the five that it ran.",
    "Times are processor time for one selection. They belong to our code as much as to the "
    "methods: our FISTA and SpaRSA follow a whole path of penalties, where one would be quicker.",
    "All four solvers end near the same non-negative fit, so their accuracies are not four "
    "independent results.",
)
PAIRS_NOTE = (
    "Extra error is the solver's less the rival's, in points, with its one-sided 95% upper bound "
    "over the problems. Speed is the geometric mean of the rival's time over the solver's."
)


def pairs(summary: Summary, rivals: tuple[str, ...] = RIVALS, level: float = LEVEL) -> pd.DataFrame:
    """Compare each sparse solver with each rival, in error and in speed, one row for each pair.

    A method that did not run on every problem is left out. `level` is that of the tests.
    """
    scores, rows = summary.scores, []
    for solver, rival in product(SOLVERS, rivals):
        if solver in scores and rival in scores:
            extra = (scores[solver] - scores[rival]).to_numpy()
            gains = _log_seconds(summary, rival) - _log_seconds(summary, solver)
            rows.append((solver, rival, extra.mean(), _upper_bound(extra, level), gains))
    table = pd.DataFrame(rows, columns=["solver", "rival", "extra", "bound", "gains"])
    gains_by_pair = table.pop("gains")
    significant = holm(np.array([*map(wilcoxon_p, gains_by_pair)])) < level
    speed = np.exp([each.mean() for each in gains_by_pair])
    return table.assign(
        speed=speed,
        comparable=table["bound"] < _EXTRA_ERROR.value,
        faster=significant & (speed > 1),
        slower=significant & (speed < 1),
    )


def _upper_bound(extra: Floats, level: float) -> float:
    if len(extra) < 2:
        return np.inf
    return float(extra.mean() + stats.t.ppf(1 - level, len(extra) - 1) * stats.sem(extra))


def _log_seconds(summary: Summary, name: str) -> Floats:
    """Return the log of a method's time on each problem.

    Times are raised to a microsecond, since the full ensemble takes none and a coarse clock may
    measure none.
    """
    records = (summary.study.records[each] for each in summary.scores.index)
    seconds = [0.0 if name == FULL else each.mean_seconds(name) for each in records]
    return np.asarray(np.log(np.maximum(seconds, 1e-6)))


def claims(reproduction: Reproduction) -> list[Claim]:
    """Return the paper's claims, each with its verdict and evidence."""
    pooled = reproduction.pooled
    return [_accuracy(pooled), _everywhere(reproduction), _speed(pooled), _small(pooled), _wheel()]


def _verdict(supports: "pd.Series[bool]", summary: Summary, shift: float) -> str:
    if len(summary.scores) < _MIN_CASES or supports.empty:
        return OPEN
    return by_share(int(supports.sum()), len(supports), 1, shift)


def _on_accuracy(claim: str, evidence: str, rule: str, *summaries: Summary) -> Claim:
    """Judge a claim that every pair is comparable in accuracy, in each of `summaries`."""

    @cache
    def bounds(level: float) -> "pd.Series[float]":
        return pd.concat([pairs(each, level=level) for each in summaries])["bound"]

    def verdict(level: float, extra: float, shift: float) -> str:
        return _verdict(bounds(level) < extra, summaries[0], shift)

    return judged(claim, evidence, rule, verdict, SIGNIFICANCE, _EXTRA_ERROR, one_case("pair"))


def _accuracy(pooled: Summary) -> Claim:
    table, means = pairs(pooled), pooled.scores.mean()
    solvers, rivals = (means.filter(names) for names in (SOLVERS, RIVALS))
    evidence = (
        f"Mean error is {_span(solvers, '.1%')} for the solvers, and {_span(rivals, '.1%')} for "
        f"the rivals. {_count(table['comparable'])} are comparable or better"
        f"{_exceptions(table[~table['comparable']], pooled)}."
    )
    claim = "Its accuracy is comparable with five pruning methods', or better."
    rule = (
        "A pair is comparable if the 95% upper bound on the solver's extra error is under 1 point. "
        "The claim reproduces if every pair is, and in part if half are. The thresholds are all "
        "ours."
    )
    return _on_accuracy(claim, evidence, rule, pooled)


def _everywhere(reproduction: Reproduction) -> Claim:
    each = {name: pairs(summary)["comparable"] for name, summary in reproduction.summaries.items()}
    counts = "; ".join(f"{ensemble_label(name)}, {_count(one)}" for name, one in each.items())
    claim = "That holds for two learners, and two ways of varying the data."
    rule = (
        "It reproduces if every pair is comparable within each kind of ensemble, by the rule "
        "above, and in part if half are. The thresholds are all ours."
    )
    evidence = f"Comparable or better: {counts}."
    return _on_accuracy(claim, evidence, rule, *reproduction.summaries.values())


def _speed(pooled: Summary) -> Claim:
    table, parts = pairs(pooled), []
    for solver, rows in table.groupby("solver", sort=False):
        beaten = _listed(rows.loc[rows["faster"], "rival"], pooled)
        parts.append(f"{pooled.labels[str(solver)]} is faster than {beaten}")
    evidence = (
        f"The solver is significantly faster in {_count(table['faster'])}, and slower in "
        f"{table['slower'].sum()}. {'. '.join(parts)}."
    )
    claim = "It is significantly faster than they are."
    rule = (
        "It reproduces if the solver is significantly faster in every pair (Wilcoxon, 5% after "
        "Holm's correction), and in part if it is in half. The test and the thresholds are ours."
    )

    def verdict(level: float, shift: float) -> str:
        return _verdict(pairs(pooled, level=level)["faster"], pooled, shift)

    return judged(claim, evidence, rule, verdict, SIGNIFICANCE, one_case("pair"))


def _small(pooled: Summary) -> Claim:
    table = pairs(pooled, (FULL,))
    kept, means = table["solver"].map(pooled.mean_kept), pooled.scores.mean()
    evidence = (
        f"The solvers keep {_span(kept, '.1f')} of {pooled.study.plan.members} members, for a mean "
        f"error of {_span(means.filter(SOLVERS), '.1%')} against {means[FULL]:.1%} for them all."
    )
    claim = "The ensemble that it finds is both small and effective."
    rule = (
        "It reproduces if every solver keeps at most 20 members and is comparable with the full "
        "ensemble, by the first rule, and in part if half of them are. The thresholds are all ours."
    )

    def verdict(level: float, extra: float, size: float, shift: float) -> str:
        comparable = pairs(pooled, (FULL,), level)["bound"] < extra
        return _verdict(comparable & (kept <= size), pooled, shift)

    inputs = SIGNIFICANCE, _EXTRA_ERROR, _SMALL_SIZE, one_case("solver")
    return judged(claim, evidence, rule, verdict, *inputs)


def _wheel() -> Claim:
    view = diagrams_view()
    m = view.experiment.members
    evidence = (
        f"That is for the eye: see the two diagrams. With {m} members the standard one has "
        f"{m * (m - 1) // 2:,} pairs, and the wheel draws at most {view.spins}. Much of the gain "
        "comes from showing only the kept members, which the standard diagram can mark too."
    )
    claim = "The roulette-wheel diagram is clearer for a large ensemble."
    return Claim(claim, OPEN, evidence, "No statistic can judge clarity, so we set no threshold.")


def _span(values: "pd.Series[float]", form: str) -> str:
    return " to ".join(dict.fromkeys(format(each, form) for each in (values.min(), values.max())))


def _count(supports: "pd.Series[bool]") -> str:
    return f"{supports.sum()} of {len(supports)} pairs"


def _listed(names: "pd.Series[str]", summary: Summary) -> str:
    return in_a_sentence(summary.labels[name] for name in names.unique()) or "none"


def _exceptions(rows: pd.DataFrame, summary: Summary) -> str:
    return f", and the others are against {_listed(rows['rival'], summary)}" if len(rows) else ""


def describe_run(reproduction: Reproduction) -> str:
    """Say how many problems, kinds of ensemble and trials were run."""
    trials = reproduction.study.plan.data[0].trials
    return (
        f"{counted(len(reproduction.pooled.scores), 'two-class problem')}, "
        f"{len(reproduction.studies)} kinds of ensemble, and "
        f"{counted(trials, 'trial')} of {SPLITS} splits. We lack the paper's tables, "
        "so the design is ours, from its abstract."
    )


def method_table(summary: Summary) -> pd.DataFrame:
    """Return each method's error, rank, size and time as text, averaged over the problems."""
    ranking, means = summary.ranking, summary.scores.mean()
    ranks = dict(zip(ranking.names, ranking.ranks, strict=True)) if ranking else {}
    rows = [
        (
            summary.labels[name],
            f"{100 * means[name]:.2f}",
            f"{ranks[name]:.2f}" if ranks else "",
            f"{summary.mean_kept(name):.1f}",
            "" if name == FULL else f"{1000 * summary.timings[name]:.1f}",
        )
        for name in summary.scores.columns
    ]
    names = ["Method", "Test error (%)", "Mean rank", "Members kept", "Time to select (ms)"]
    return pd.DataFrame(rows, columns=names)


def pair_table(summary: Summary) -> pd.DataFrame:
    """Return the comparisons of `pairs` as text."""
    rows = [
        (
            summary.labels[row["solver"]],
            summary.labels[row["rival"]],
            f"{100 * row['extra']:+.2f}",
            f"{100 * row['bound']:+.2f}",
            "Yes" if row["comparable"] else "Not shown",
            f"{row['speed']:.2g}×" if row["speed"] < 10 else f"{row['speed']:.0f}×",
            "Faster" if row["faster"] else "Slower" if row["slower"] else "Neither",
        )
        for row in pairs(summary).to_dict("records")
    ]
    names = [
        "Solver",
        "Rival",
        "Extra error",
        "Upper bound",
        "Comparable",
        "Speed",
        "Significantly",
    ]
    return pd.DataFrame(rows, columns=names)
