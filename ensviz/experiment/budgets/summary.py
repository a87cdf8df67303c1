"""Put a `BudgetScreen` into sentences and tables."""

from collections.abc import Sequence

import pandas as pd

from ensviz.experiment.budgets.applicability import IN_TARGET_UNITS
from ensviz.experiment.budgets.screen import BudgetOutcome, BudgetScreen
from ensviz.experiment.own_model import SEEN_ROWS, AnyModelData
from ensviz.experiment.spec import trains_on
from ensviz.experiment.viewing.comparison import names_by_difference
from ensviz.experiment.viewing.summary import (
    bytes_text,
    count_text,
    least_visible,
    paired_heading,
    paired_text,
    saving_text,
    score_text,
    sentence_case,
    title_of,
    tolerance_text,
    verdict_words,
)
from ensviz.training.spec import ALL_KINDS

COMPRESSED, RETRAINED = "Compressed", "Retrained small"


def headline(screen: BudgetScreen, budget: int) -> str:
    """Compare the compressed model with the original, and say if retraining does as well."""
    metric, full, found = screen.metric, screen.full, screen.compressed(budget)
    sentence = (
        f"In {bytes_text(budget)}, {saving_text(full.n_bytes / found.n_bytes)}: {metric.name} "
        f"{score_text(metric, found.score)}, {verdict_words(metric, found.change, found.margin)} "
        f"the full {score_text(metric, full.score)}{' on 1 split' * (len(screen.trials) == 1)}."
    )
    rival = screen.retrained(budget, against_compressed=True)
    if rival is None:
        return sentence
    gain, margin = metric.gain(rival.change), rival.margin or 0
    if gain <= -least_visible(metric):
        return sentence + " Retraining is not clearly worse." * (gain >= -margin)
    return f"{sentence} Retraining does {'better' if 0 < margin < gain else 'as well'}."


def loss_text(screen: BudgetScreen) -> str:
    """Name the loss that the user can bear, as in "1 point of error" or "1% of the RMSE"."""
    metric, tolerance = screen.metric, screen.view.tolerance
    if screen.view.metric in IN_TARGET_UNITS:
        return f"{100 * tolerance:.6g}% of the {metric.name}"
    return f"{tolerance_text(metric, tolerance)} of {metric.name}"


def with_change(screen: BudgetScreen, outcome: BudgetOutcome | None) -> str:
    """Format a score with its change from the original, as in "25.1% (+0.6 ± 1.9)"."""
    if outcome is None:
        return "none is so small"
    change = paired_text(screen.metric, outcome.change, outcome.margin)
    return f"{score_text(screen.metric, outcome.score)} ({change})"


def subject(screen: BudgetScreen) -> str:
    """Name the data set and the original, for a figure's caption."""
    experiment, data = screen.view.experiment, screen.dataset
    model = ALL_KINDS[experiment.ensemble].lower() if trains_on(data) else "your model"
    by = "" if data.group_name is None else f" split by {data.group_name}"
    return f"{title_of(experiment.data, data)}{by}, {model}"


def warnings_on(screen: BudgetScreen) -> list[str]:
    """Return what a reader must know in order to trust the scores."""
    data, asked = screen.dataset, screen.view.max_bytes
    warnings = [SEEN_ROWS] if isinstance(data, AnyModelData) and data.looks_seen else []
    if asked and asked != screen.budget:
        reason = "no useful model fits in"
        if asked >= min(trial.full.n_bytes for trial in screen.trials):
            reason = "the full model needs little or no compression to fit in"
        warnings.append(
            f"This shows {bytes_text(screen.budget)}, since {reason} {bytes_text(asked)}."
        )
    return [*warnings, *dict.fromkeys(note for trial in screen.trials for note in trial.notes)]


def readable_columns(screen: BudgetScreen) -> dict[str, list[str]]:
    """Return a row of formatted text for each budget and for the original, by column heading."""
    metric, budgets, rivals = screen.metric, screen.budgets, screen.trials[0].retrained
    found = [*map(screen.compressed, budgets), screen.full]
    return {
        "Budget": [*map(bytes_text, budgets), "Full model"],
        "Real size": [bytes_text(each.n_bytes) for each in found],
        "Trees": [count_text(round(each.n_trees)) for each in found],
        "Leaves": [count_text(round(each.n_leaves)) for each in found],
        f"Test {metric.name}": [score_text(metric, each.score) for each in found],
        sentence_case(paired_heading(metric)): [
            paired_text(metric, each.change, each.margin) for each in found
        ],
        RETRAINED: [*(with_change(screen, screen.retrained(each)) for each in budgets), ""],
        "That model, on split 1": [
            *(getattr(rivals.get(each), "recipe", "") for each in budgets),
            "",
        ],
    }


def curve_table(screen: BudgetScreen) -> pd.DataFrame:
    """Return the unrounded outcome of the original, and of both kinds of model at each budget."""
    rows = [("full", None, *screen.full)] + [
        (model, budget, *outcome)
        for model, at in (("compressed", screen.compressed), ("retrained", screen.retrained))
        for budget in screen.budgets
        if (outcome := at(budget))
    ]
    columns = [
        "model",
        "max_bytes",
        "bytes",
        "trees",
        "leaves",
        screen.view.metric,
        "change",
        "margin",
    ]
    return pd.DataFrame(rows, columns=columns).astype({"max_bytes": "Int64"})


def run_names(screens: Sequence[BudgetScreen]) -> list[str]:
    """Return a name for each of several runs: its letter, its budget and what sets it apart."""
    budgets = [bytes_text(screen.budget) for screen in screens]
    return names_by_difference(budgets, [(screen.view, screen.dataset) for screen in screens])


def comparison_columns(screens: Sequence[BudgetScreen]) -> dict[str, list[str]]:
    """Return a row of formatted text for each run at its own budget, by column heading."""
    return {
        "Run": run_names(screens),
        f"Test {screens[0].metric.name}": [with_change(s, s.compressed(s.budget)) for s in screens],
        RETRAINED: [with_change(each, each.retrained(each.budget)) for each in screens],
        "Its full model": [score_text(each.metric, each.full.score) for each in screens],
        "Full size": [bytes_text(each.full.n_bytes) for each in screens],
    }


def about_final(screen: BudgetScreen) -> str:
    """Say how the final model's recipe scored, given the result of `at_full_effort`."""
    metric, found = screen.metric, screen.compressed(screen.budget)
    n_rows = len(screen.tested)
    return (
        f"The same recipe, repeated on each split and judged on {n_rows:,} rows that it never saw, "
        f"has {metric.name} {with_change(screen, found)}, "
        f"{verdict_words(metric, found.change, found.margin)} the full model's "
        f"{score_text(metric, screen.full.score)}."
    )
