"""Put the result of `compare_models` into words and tables of text."""

import textwrap
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ensviz.evaluation.changes import SIDES
from ensviz.evaluation.intervals import Change, direction
from ensviz.evaluation.scores import SCORES, Metric
from ensviz.experiment.viewing.summary import sentence_case
from ensviz.tables.wording import counted, in_a_sentence, quoted

Evidence = dict[str, Any]
CHANGE_HEADING = "Change (95% interval)"
_NAME_WIDTH, _NUMBER_WIDTH, _LINE_WIDTH = 30, 14, 100


class Score(NamedTuple):
    """One score of both models."""

    name: str  # as it reads inside a sentence
    metric: Metric
    change: Change


def headline_scores(evidence: Evidence) -> Iterator[Score]:
    """Yield the task's scores, and then the recall and average precision of each rare class."""
    for key, change in evidence["scores"].items():
        yield Score(SCORES[key].name, SCORES[key], change)
    for label, scores in evidence["classes"].items():
        for key in ("recall", "average_precision") if scores["average_precision"] else ():
            yield Score(f"{SCORES[key].name} of {quoted(label)}", SCORES[key], scores[key])


def verdict(evidence: Evidence) -> str:
    """Say in one sentence what the new model saves, and what it costs."""
    saving = f"The new model {_saving(evidence)}"
    if not evidence["rows"]:
        return f"{saving}, and there were no new rows on which to judge it."
    is_rehearsal = evidence["measured_on"] in ("rehearsal", "splits")
    where = "in a rehearsal" if is_rehearsal else f"on {counted(evidence['rows'], 'test row')}"
    if not evidence["scores"] or evidence["looks_trained_on"]:
        if evidence["agreement"] is None:
            closeness = f"its predictions typically differ by {number(evidence['distance'] ** 0.5)}"
        else:
            closeness = f"it agrees with the original on {evidence['agreement']:.1%} of the rows"
        needed = "labelled rows that the original never saw" if evidence["scores"] else "labels"
        return f"{saving}, and {where} {closeness}, but its accuracy needs {needed} to judge."
    main, *others = headline_scores(evidence)
    before, after = (formatted(main.change[side], main.metric) for side in ("before", "after"))
    moved = direction(main.change, main.metric)
    judgement = f"clearly {moved}" if moved else "no clear difference"
    if main.change["change_low"] is None:
        judgement = "too few rows to tell"
    sentence = f"{saving}, and {where} its {main.name} goes from {before} to {after} ({judgement})"
    worse = [each.name for each in others if direction(each.change, each.metric) == "worse"]
    if worse and moved != "worse":
        sentence += f", but it is clearly worse in {in_a_sentence(worse)}"
    return f"{sentence}."


def basis(evidence: Evidence) -> str:
    """Say which rows the agreement and the scores come from."""
    rows = counted(evidence["rows"], "row")
    hint = "" if evidence["scores"] else " Name the column of labels with --target to get scores."
    if evidence["measured_on"] == "splits":
        return (
            "The file was made from all the rows, so none is left to judge it. Its recipe was "
            f"repeated in full on each split, and those models were judged on {rows} that they "
            "never saw."
        )
    if evidence["measured_on"] == "rehearsal":
        return (
            f"Rehearsal: the same compression was repeated with {rows} of DATA held back, and that "
            f"model was judged on them. To judge the written file, give new rows with --test.{hint}"
        )
    return f"The written file was judged on {rows} of the test file that the refit never saw.{hint}"


def cost_table(evidence: Evidence) -> pd.DataFrame:
    """Return both models' sizes and times."""

    def count(value: int | None) -> str:
        return "–" if value is None else f"{value:,}"

    def milliseconds(seconds: float) -> str:
        return f"{1000 * seconds:,.{3 if seconds < 1e-4 else 2 if seconds < 0.01 else 1}f} ms"

    batch = counted(evidence["batch_rows"], "row")
    lines: list[tuple[str, str, Any]] = [
        ("Trees", "trees", count),
        ("Leaves", "leaves", count),
        ("Bytes", "bytes", count),
        ("Time to predict one row", "seconds_per_row", milliseconds),
        (f"Time to predict {batch}", "seconds_per_batch", milliseconds),
    ]
    rows = []
    for name, key, write in lines:
        before, after = (evidence[key][side] for side in SIDES)
        share = f"{number(100 * after / before, 2)}%" if before and after else ""
        rows.append([name, write(before), write(after), share])
    return pd.DataFrame(rows, columns=["", "Before", "After", "Share left"])


def score_table(evidence: Evidence) -> pd.DataFrame:
    """Return the agreement, the distance and each headline score with its interval."""
    rows = []
    if evidence["agreement"] is not None:
        rows.append(["Agreement with the original", "100.0%", f"{evidence['agreement']:.1%}", ""])
        rows.append(["Mean squared distance from it", "0.0000", f"{evidence['distance']:.4f}", ""])
    else:
        rows.append(
            ["RMS distance from the original", "0", number(evidence["distance"] ** 0.5), ""]
        )
    for name, metric, change in headline_scores(evidence):
        before, after = formatted(change["before"], metric), formatted(change["after"], metric)
        rows.append([sentence_case(name), before, after, change_text(change, metric, evidence)])
    table = pd.DataFrame(rows, columns=["", "Before", "After", CHANGE_HEADING])
    return table if evidence["scores"] else table.drop(columns=CHANGE_HEADING)


def summary_lines(evidence: Evidence) -> list[str]:
    """Return the tables and the verdict as lines for a terminal."""
    lines = _aligned(cost_table(evidence).iloc[:, :3])
    if evidence["rows"]:
        lines += [
            "",
            *textwrap.wrap(basis(evidence), _LINE_WIDTH),
            *_aligned(score_table(evidence)),
        ]
    return [*lines, "", *textwrap.wrap(verdict(evidence), _LINE_WIDTH)]


def change_text(change: Change, metric: Metric, evidence: Evidence) -> str:
    """Write a change with its interval, and call it better or worse if the interval says so."""
    low, high = change["change_low"], change["change_high"]
    scale, unit = (100, " points") if metric.percent else (1, "")
    largest = scale * max(abs(each or 0) for each in (change["change"], low, high))
    decimals = (2 if largest < 1 else 1) if metric.percent else _decimals(largest, 2)
    if low and high and low * high > 0:  # an end that leaves out zero must not read as zero
        decimals = max(decimals, _decimals(scale * min(low, high, key=abs), 1))

    def signed(value: float) -> str:
        return f"{scale * value:+z,.{decimals}f}"

    text = signed(change["change"]) + unit
    if low is None or high is None:
        return f"{text} (too few rows)"
    moved = None if evidence["looks_trained_on"] else direction(change, metric)
    return f"{text} ({signed(low)} to {signed(high)})" + (f", {moved}" if moved else "")


def formatted(value: float | None, metric: Metric) -> str:
    """Write a score as a percentage or a number, or a dash if it has no value."""
    return "–" if value is None else f"{value:.1%}" if metric.percent else number(value)


def number(value: float, digits: int = 3) -> str:
    """Write a number with at least `digits` significant digits, and no exponent."""
    return f"{value:,.{_decimals(value, digits)}f}"


def _decimals(value: float, digits: int) -> int:
    return int(np.clip(digits - 1 - np.floor(np.log10(abs(value) or 1)), 0, 12))


def _saving(evidence: Evidence) -> str:
    key = "bytes" if all(evidence["bytes"].values()) else "leaves"
    ratio = evidence[key]["before"] / evidence[key]["after"]
    if ratio < 1.05:
        return (
            "is about as large as the original" if ratio > 0.95 else "is larger than the original"
        )
    return f"is {number(ratio, 2)} times smaller"


def _aligned(table: pd.DataFrame) -> list[str]:
    rows = [list(table.columns), *table.to_numpy().tolist()]
    width = max(_NAME_WIDTH, *(len(row[0]) for row in rows))
    return [
        f"{name:<{width}}{old:>{_NUMBER_WIDTH}}{new:>{_NUMBER_WIDTH}}   {''.join(rest)}".rstrip()
        for name, old, new, *rest in rows
    ]
