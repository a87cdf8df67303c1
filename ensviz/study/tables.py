"""A summary in words and in tables of text, the same in the terminal, on the page and in files."""

import pandas as pd

from ensviz.ensembles import KINDS, LEARNERS
from ensviz.study.plan import FULL, SPLITS, WHOLE
from ensviz.study.results import Study
from ensviz.study.statistics import LEVEL, TESTS
from ensviz.study.summary import Summary

MARKS = {"win": "⊕", "tie": "⊙", "loss": "⊖", "": ""}
BEST_NOTE = (
    "The share kept where the mean test error is lowest, and the range of shares that come within "
    "one standard error of it. This is hindsight: the test rows pick it, so it flatters."
)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def keeping(size: int, members: int) -> str:
    return f"{size} of {members} members ({size / members:.0%})"


def describe(study: Study) -> str:
    """What has been run so far."""
    plan, trials = study.plan, [len(record.trials) for record in study.records.values()] or [0]
    fewest = "" if min(trials) == max(trials) else f"{min(trials)} to "
    depth = f" of depth {plan.depth}" if plan.depth else ""
    return (
        f"{counted(len(study.records), 'data set')}, {fewest}{counted(max(trials), 'trial')} of "
        f"{SPLITS} splits each. {KINDS[plan.ensemble]}, {plan.members} members "
        f"({LEARNERS[plan.learner].lower()}{depth}), seed {plan.seed}."
    )


def headline(summary: Summary) -> tuple[str, str]:
    """The reference against the full ensemble, then the evidence. It needs a finished trial."""
    name, errors, plan = summary.reference, summary.errors, summary.study.plan
    full = f"{errors[FULL].mean():.1%}"
    if name == FULL or name not in errors:
        return f"The full ensemble has a mean test error of {full}.", ""
    wins, _, losses = summary.tally(FULL)
    ahead, p = summary.across(name, FULL)
    evidence = (
        f"It is ahead on {ahead} of {len(errors)} data sets (Wilcoxon {p_text(p)}). Testing each "
        f"data set alone, it is significantly better on {wins} and worse on {losses}."
    )
    if len(errors) == 1:
        evidence = f"The difference is {'' if wins or losses else 'not '}significant."
    return (
        f"{plan.labels[name]} keeps {round(summary.mean_kept(name), 1):g} of {plan.members} "
        f"members: mean test error {errors[name].mean():.1%} against {full} for the full ensemble.",
        evidence,
    )


def error_table(summary: Summary) -> pd.DataFrame:
    """Like the paper's Table V. The first column names the rows."""
    cells = {
        (row["dataset"], row["method"]): error_cell(row["error"], row["sd"], row["verdict"])
        for row in summary.table.to_dict("records")
    }
    methods, means = list(summary.labels), summary.errors.mean()
    rows = [[name, *(cells.get((name, m), "") for m in methods)] for name in summary.study.records]
    rows += [
        ["Mean", *(f"{100 * means[m]:.2f}" if m in means else "" for m in methods)],
        ["Members kept", *(f"{round(summary.mean_kept(m), 1):g}" for m in methods)],
        ["Win/tie/loss", *(tally_text(summary.tally(m)) for m in methods)],
    ]
    return pd.DataFrame(rows, columns=["Data set", *summary.labels.values()])


def error_cell(error: float, sd: float, verdict: str) -> str:
    return f"{100 * error:.2f} ± {100 * sd:.2f} {MARKS[verdict]}".rstrip()


def tally_text(tally: tuple[int, ...]) -> str:
    return "/".join(map(str, tally)) if any(tally) else ""


def error_note(summary: Summary) -> str:
    """How to read `error_table`."""
    plan = summary.study.plan
    reference = plan.labels[summary.reference]
    reference = f"the {reference.lower()}" if summary.reference in WHOLE else reference
    caution = " That test ignores that splits reuse rows, so it overstates the evidence."
    return (
        f"Test error in % (mean ± standard deviation over splits), keeping at most "
        f"{keeping(summary.size, plan.members)}. ⊕ marks a win for {reference} against that "
        f"column, ⊙ a tie and ⊖ a loss, by {TESTS[summary.test]} at the {LEVEL:.0%} level."
        + (caution if summary.test == "plain" else "")
    )


def best_table(summary: Summary) -> pd.DataFrame:
    m, best = summary.study.plan.members, summary.best
    cells = {
        (row["dataset"], row["method"]): f"{row['ratio']:.0%} ({100 * row['near_from'] / m:.0f}–"
        f"{100 * row['near_to'] / m:.0f}), error {row['error']:.1%}"
        for row in best.to_dict("records")
    }
    methods = list(dict.fromkeys(best["method"]))
    rows = [[name, *(cells.get((name, m), "") for m in methods)] for name in summary.study.records]
    return pd.DataFrame(rows, columns=["Data set", *(summary.labels[m] for m in methods)])


def p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def ranking_note(summary: Summary) -> str:
    ranking = summary.ranking
    if ranking is None:
        return "Ranking needs two data sets, and a method that ran on all of them."
    n, k = ranking.n_sets, len(ranking.names)
    found = "finds a" if ranking.friedman_p < LEVEL else "finds no"
    text = (
        f"Friedman's test {found} difference across {n} data sets ({p_text(ranking.friedman_p)})."
    )
    if ranking.sets_needed > n:
        text += (
            f" With {k} to rank, no pair can be told apart on fewer than "
            f"{ranking.sets_needed} data sets."
        )
    return text
