"""Name several runs by what sets them apart, and list their results in one table."""

from collections.abc import Sequence

from ensviz.experiment.spec import trains_on
from ensviz.experiment.viewing.screen import Outcome, Screen
from ensviz.experiment.viewing.summary import (
    bytes_text,
    count_text,
    metric_name,
    paired_heading,
    paired_text,
    score_text,
    sentence_case,
    title_of,
)
from ensviz.experiment.viewing.view import RUN_SETTINGS, View
from ensviz.tables import Dataset
from ensviz.training import LEARNERS
from ensviz.training.spec import ALL_KINDS

_NAMED = ("data", "ensemble", "learner")


def outcome_of(screen: Screen) -> Outcome:
    """Return the outcome of a run that has just one method, on the test rows."""
    return screen.outcome(screen.methods[0].id, rows="test")


def run_letter(index: int) -> str:
    """Return the letter that stands for the run at this index, counted from 0."""
    return chr(ord("A") + index)


def run_names(screens: Sequence[Screen]) -> list[str]:
    """Return a name for each run: its letter, method and size, and the settings that differ."""
    sizes = [f"{screen.methods[0].label} at {screen.view.size:,}" for screen in screens]
    return names_by_difference(sizes, [(screen.view, screen.dataset) for screen in screens])


def names_by_difference(starts: Sequence[str], runs: Sequence[tuple[View, Dataset]]) -> list[str]:
    """Put each run's letter before its name in `starts`, and the settings that differ after it."""
    traits = [_traits(*run) for run in runs]
    differing = [name for name in traits[0] if len({each[name] for each in traits}) > 1]
    return [
        ", ".join([f"{run_letter(index)}: {start}", *filter(None, map(each.get, differing))])
        for index, (start, each) in enumerate(zip(starts, traits, strict=True))
    ]


def _traits(view: View, dataset: Dataset) -> dict[str, str]:
    """Return words for each setting that defines a run."""
    settings, written, trains = view.flat(), view.to_query(), trains_on(dataset)
    others = (name for name in RUN_SETTINGS if name not in _NAMED)
    return {
        "data": title_of(view.experiment.data, dataset),
        "ensemble": ALL_KINDS[settings["ensemble"]] if trains else "",
        "learner": LEARNERS[settings["learner"]] if trains else "",
        **{name: f"{name}={written[name]}" if name in written else "" for name in others},
    }


def comparison_columns(screens: Sequence[Screen]) -> dict[str, list[str]]:
    """Return a table of formatted text with a row for each run, by column heading."""
    metric, outcomes = screens[0].metric, [outcome_of(screen) for screen in screens]
    pairs = list(zip(screens, outcomes, strict=True))
    return {
        "Run": run_names(screens),
        "Real size": [count_text(each.kept) for each in outcomes],
        "Bytes": [bytes_text(s.bytes(each)) if s.has_trees else "" for s, each in pairs],
        sentence_case(metric_name(screens[0], "test")): [
            score_text(metric, each.score) for each in outcomes
        ],
        "Its full ensemble": [score_text(metric, s.full_score("test")) for s in screens],
        paired_heading(metric): [
            paired_text(metric, each.change, each.margin) for each in outcomes
        ],
    }
