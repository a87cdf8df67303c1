"""Format a `Summary` as sentences and tables of text, for the terminal, the page and files."""

from math import comb

import pandas as pd

from ensviz.pruning.metrics import METRICS
from ensviz.study.analysis.statistics import LEVEL, TESTS, sets_needed
from ensviz.study.analysis.summary import Summary
from ensviz.study.plan import BASELINES, FULL, SPLITS, Plan
from ensviz.study.results import Study
from ensviz.tables.wording import counted
from ensviz.training import KINDS, LEARNERS

MARKS = {"win": "⊕", "tie": "⊙", "loss": "⊖", "": ""}
BEST_NOTE = (
    "The share kept where the mean test score is best, and the range of shares that come within "
    "one standard error of it. This is hindsight: the test rows pick it, so it flatters."
)


def size_text(size: int, members: int) -> str:
    """Format a size, such as "30 of 100 members (30%)"."""
    return f"{size} of {members} members ({size / members:.0%})"


def metric_name(summary: Summary) -> str:
    """Return the metric's name for use inside a sentence, such as "test error"."""
    return f"test {METRICS[summary.metric].name}"


def score_text(score: float, metric: str) -> str:
    """Format a score for a sentence, such as "12.3%" or "0.123"."""
    return f"{score:.1%}" if METRICS[metric].percent else f"{score:.3f}"


def number_text(score: float, metric: str = "error") -> str:
    """Format a score for a table, without the percent sign that the table's note explains."""
    return f"{100 * score:.2f}" if METRICS[metric].percent else f"{score:.3f}"


def p_text(p: float) -> str:
    """Format a p-value, such as "p = 0.012" or "p < 0.001"."""
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def describe(study: Study) -> str:
    """Describe the data sets, trials and ensembles that a study has run so far."""
    plan = study.plan
    return f"{_extent(study)}{_ensemble(plan)}, seed {plan.settings.seed}.{_targets(plan)}"


def _extent(study: Study) -> str:
    trials = [len(record.trials) for record in study.records.values()]
    if not trials:
        return ""
    fewest = "" if min(trials) == max(trials) else f"{min(trials)} to "
    return (
        f"{counted(len(trials), 'data set')}, {fewest}{counted(max(trials), 'trial')} of "
        f"{SPLITS} splits each. "
    )


def _targets(plan: Plan) -> str:
    sets: dict[str, list[str]] = {}
    for each in (each for each in plan.data if each.target):
        sets.setdefault(each.target, []).append(each.name)
    return "".join(f" The target is {target} in {', '.join(of)}." for target, of in sets.items())


def _ensemble(plan: Plan) -> str:
    settings = plan.settings
    vote = ", soft votes" if settings.vote == "soft" else ""
    if plan.votes:
        return f"Tables of predictions, {plan.members} members{vote}"
    depth = f" of depth {settings.depth}" if settings.depth else ""
    learner = LEARNERS[settings.learner].lower()
    return f"{KINDS[settings.ensemble]}, {plan.members} members ({learner}{depth}){vote}"


def too_few_sets(n_sets: int, columns: int) -> str:
    """Return a warning if there are too few data sets for a significant result, or else "".

    `columns` counts the methods and the baselines.
    """
    needed, for_pairs = sets_needed(max(1, columns - 1)), sets_needed(max(1, comb(columns, 2)))
    sets = counted(n_sets, "data set")
    if n_sets < needed:
        return (
            f"With {sets}, no difference across data sets can be significant: testing one method "
            f"against {counted(columns - 1, 'other')}, whole ensembles included, takes at least "
            f"{needed}. The tests on each data set alone still work."
        )
    if n_sets < for_pairs:
        return (
            f"With {sets}, one method can be tested against the rest, but the ranking of all "
            f"{columns} can tell no pair apart: that takes at least {for_pairs}."
        )
    return ""


def headline(summary: Summary) -> tuple[str, str]:
    """Return a sentence that compares the reference with the full ensemble, and the evidence.

    The study must have a finished trial.
    """
    name, scores, plan = summary.reference, summary.scores, summary.study.plan
    full, what = score_text(scores[FULL].mean(), summary.metric), f"mean {metric_name(summary)}"
    if name == FULL or name not in scores:
        return f"The full ensemble has a {what} of {full}.", ""
    wins, _, losses = summary.tally(FULL)
    ahead, p = summary.compare_across_sets(name, FULL)
    evidence = (
        f"It is ahead on {ahead} of {len(scores)} data sets (Wilcoxon {p_text(p)}, before Holm's "
        f"correction). Testing each data set alone, it is significantly better on {wins} and worse "
        f"on {losses}."
    )
    if len(scores) == 1:
        evidence = f"The difference is {'' if wins or losses else 'not '}significant."
    own = score_text(scores[name].mean(), summary.metric)
    return (
        f"{plan.labels[name]} keeps {round(summary.mean_kept(name), 1):g} of {plan.members} "
        f"members: {what} {own} against {full} for the full ensemble.",
        evidence,
    )


def score_table(summary: Summary) -> pd.DataFrame:
    """Return each method's score on each data set, laid out like the EigCons paper's Table V."""
    metric, methods = summary.metric, list(summary.labels)
    cells = {
        (row["dataset"], row["method"]): score_cell(row[metric], row["sd"], row["verdict"], metric)
        for row in summary.table.to_dict("records")
    }
    rows = [[name, *(cells.get((name, m), "") for m in methods)] for name in summary.study.records]
    rows += [[name, *(row.get(m, "") for m in methods)] for name, row in totals(summary).items()]
    return pd.DataFrame(rows, columns=["Data set", *summary.labels.values()])


def totals(summary: Summary) -> dict[str, dict[str, str]]:
    """Return the rows at the foot of `score_table`, each as a dict from method to text."""
    means, ranking = summary.scores.mean(), summary.ranking
    rows = {
        "Mean": {str(m): number_text(mean, summary.metric) for m, mean in means.items()},
        "Members kept": {m: f"{round(summary.mean_kept(m), 1):g}" for m in summary.labels},
        "Win/tie/loss": {m: tally_text(summary.tally(m)) for m in summary.labels},
    }
    if ranking is not None:
        rows["Mean rank"] = {
            m: f"{r:.2f}" for m, r in zip(ranking.names, ranking.ranks, strict=True)
        }
    if tests := summary.comparisons.to_dict("records"):
        rows["Holm p"] = {
            t["method"]: f"{_p_cell(t['holm_p'])} {MARKS[t['verdict']]}" for t in tests
        }
    return rows


def score_cell(score: float, sd: float, verdict: str, metric: str = "error") -> str:
    """Format a mean, its standard deviation and a verdict, such as "12.30 ± 1.20 ⊕"."""
    return f"{number_text(score, metric)} ± {number_text(sd, metric)} {MARKS[verdict]}".rstrip()


def _p_cell(p: float) -> str:
    return p_text(p).removeprefix("p").replace("=", "").replace(" ", "")


def tally_text(tally: tuple[int, ...]) -> str:
    """Format wins, ties and losses as "3/1/0", or as "" if there are none."""
    return "/".join(map(str, tally)) if any(tally) else ""


def _reference(summary: Summary) -> str:
    label = summary.study.plan.labels[summary.reference]
    return f"the {label.lower()}" if summary.reference in BASELINES else label


def score_note(summary: Summary, tie: str = MARKS["tie"]) -> str:
    """Explain how to read `score_table`. `tie` is the mark that the table uses for a tie."""
    unit = " in %" if METRICS[summary.metric].percent else ""
    note = (
        f"Test {METRICS[summary.metric].name}{unit} (mean ± standard deviation over splits), "
        f"keeping at most {size_text(summary.size, summary.study.plan.members)}. ⊕ marks a win for "
        f"{_reference(summary)} against that column, {tie} a tie and ⊖ a loss, by "
        f"{TESTS[summary.test]} at the {LEVEL:.0%} level."
    )
    if summary.test == "plain":
        note += " That test ignores that splits reuse rows, so it overstates the evidence."
    if len(summary.comparisons):
        note += (
            " The last row makes each comparison across the data sets, by Wilcoxon's signed-rank "
            f"test with Holm's correction for {counted(len(summary.comparisons), 'test')}."
        )
    return note


def comparison_table(summary: Summary) -> pd.DataFrame:
    """Return the tests of the reference against each other method, across the data sets."""
    words = {"win": "Better", "tie": "No difference shown", "loss": "Worse"}
    rows = [
        (
            summary.labels[row["method"]],
            f"{row['ahead']} of {len(summary.scores)}",
            str(row["behind"]),
            *map(_p_cell, (row["p"], row["holm_p"])),
            f"{words[row['verdict']]} {MARKS[row['verdict']]}",
        )
        for row in summary.comparisons.to_dict("records")
    ]
    names = ["Against", "Ahead on", "Behind on", "Wilcoxon p", "Holm p", "Verdict"]
    return pd.DataFrame(rows, columns=names)


def comparison_note(summary: Summary) -> str:
    """Explain how to read `comparison_table`, or why it is empty."""
    count, n = len(summary.comparisons), len(summary.scores)
    if not count:
        return "Testing across data sets needs two of them, and a method that ran on both."
    note = (
        f"Each row tests {_reference(summary)} against one other, across the data sets. Holm's "
        f"correction counts only {'this test' if count == 1 else f'these {count} tests'}, so "
        "choose the method to test before you see the results."
    )
    return f"{note} {too_few_sets(n, count + 1)}" if n < sets_needed(count) else note


def best_table(summary: Summary) -> pd.DataFrame:
    """Return each method's best ratio on each data set, with the range of ratios near it."""
    m, best, metric = summary.study.plan.members, summary.best, summary.metric
    cells = {
        (row["dataset"], row["method"]): f"{row['ratio']:.0%} ({100 * row['near_from'] / m:.0f}–"
        f"{100 * row['near_to'] / m:.0f}), {METRICS[metric].name} {score_text(row[metric], metric)}"
        for row in best.to_dict("records")
    }
    methods = list(dict.fromkeys(best["method"]))
    rows = [[name, *(cells.get((name, m), "") for m in methods)] for name in summary.study.records]
    return pd.DataFrame(rows, columns=["Data set", *(summary.labels[m] for m in methods)])


def ranking_note(summary: Summary) -> str:
    """Report the result of Friedman's test, or say why there is no ranking."""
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
