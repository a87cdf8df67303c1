"""Format a `Screen` as sentences and tables, for the dashboard, the terminal and reports."""

from typing import NamedTuple

import pandas as pd

from ensviz.evaluation.scores import Metric
from ensviz.experiment import Outcome, Screen
from ensviz.experiment.result import FAIR_LABEL
from ensviz.model.voting import TIE
from ensviz.pruning.metrics import METRICS
from ensviz.tables import Dataset, catalogue
from ensviz.tables.wording import quoted

ABOUT_INTERVALS = (
    "Each change is from the full ensemble on the same test rows, ± its 95% interval. A change "
    "that is smaller than its ± may be chance."
)


def members_word(screen: Screen) -> str:
    """Return "trees" if the members are trees, and otherwise "members"."""
    return "trees" if screen.has_trees else "members"


def metric_name(screen: Screen, rows: str | None = None) -> str:
    """Return the metric's name with its rows, as in "test error" or "pruning-row macro F1"."""
    where = "test" if (rows or screen.view.rows) == "test" else "pruning-row"
    return f"{where} {screen.metric.name}"


def sentence_case(text: str) -> str:
    """Capitalise the first letter, and leave the rest as it is."""
    return text[:1].upper() + text[1:]


def over_splits(count: int, dataset: Dataset) -> str:
    """Return what the scores average over, as in "mean of 6 splits" and any column of groups."""
    splits = f"mean of {count} splits" if count > 1 else "a single split"
    return splits if dataset.group_name is None else f"{splits} by {quoted(dataset.group_name)}"


def keep_text(screen: Screen, size: int) -> str:
    """Format a size as in "30 of 100 trees (30%)"."""
    m = screen.experiment.members
    return f"{size:,} of {m:,} {members_word(screen)} ({round(100 * size / m, 1):g}%)"


def pin_text(pin: Outcome) -> str:
    """Format a pinned outcome as in "Pinned: EigCons at 30", for a legend."""
    return f"Pinned: {pin.method.label} at {pin.size:,}"


def data_title(screen: Screen) -> str:
    """Return the title of a screen's data set."""
    return title_of(screen.experiment.data, screen.dataset)


def title_of(name: str, dataset: Dataset) -> str:
    """Return the title that the catalogue has under `name`, or else the data set's own."""
    entry = catalogue(with_regression=True).get(name)
    return dataset.title if entry is None else entry.title


def subject(screen: Screen) -> str:
    """Return the data set's title and the ensemble's size, for a figure's caption."""
    by = "" if screen.dataset.group_name is None else f" split by {screen.dataset.group_name}"
    return f"{data_title(screen)}{by}, {screen.experiment.members:,} {members_word(screen)}"


def count_text(kept: float) -> str:
    """Format a mean number of kept members, with at most one decimal."""
    return f"{round(kept, 1):,g}"


def score_format(metric: Metric) -> str:
    """Return the format specifier for a metric's scores, valid in Python and in Plotly."""
    return ".1%" if metric.percent else f",.{metric.decimals}f"


def tick_format(metric: Metric) -> str:
    """Return `score_format` for a Plotly axis, whose ticks leave out trailing zeros."""
    return score_format(metric).replace("%", "~%").replace("f", "~f")


def difference_scale(metric: Metric) -> tuple[int, str]:
    """Return the multiplier and format for a difference, which is in points for a percentage."""
    return (100, ".1f") if metric.percent else (1, score_format(metric))


def score_text(metric: Metric, score: float) -> str:
    """Format a score as a percentage, or with three decimals."""
    return f"{score:{score_format(metric)}}"


def least_visible(metric: Metric) -> float:
    """Return the smallest change in a metric that is not shown as zero."""
    return 0.5 * 0.1**metric.decimals


def change_text(change: float, metric: Metric = METRICS["error"]) -> str:
    """Format a difference in a metric with its sign, or as zero if it rounds to that."""
    factor, digits = difference_scale(metric)
    if abs(change) < least_visible(metric):
        return f"{0:{digits}}"
    return f"{factor * change:+{digits}}".replace("-", "−")


def paired_text(metric: Metric, change: float, margin: float | None) -> str:
    """Format a change with its 95% interval, as in "+2.1 ± 0.9"."""
    factor, digits = difference_scale(metric)
    # A margin must not round to zero, which would claim certainty.
    shown = margin and max(factor * margin, 2 * factor * least_visible(metric))
    return change_text(change, metric) + (f" ± {shown:{digits}}" if shown else "")


def paired_heading(metric: Metric) -> str:
    """Return the heading for a table's column of `paired_text`."""
    return f"{'Points' if metric.percent else 'Change'} from full, ± 95%"


def tolerance_text(metric: Metric, tolerance: float) -> str:
    """Format a tolerance, as in "1 point" or "0.01"."""
    if not metric.percent:
        return f"{tolerance:g}"
    points = round(100 * tolerance, 6)
    return f"{points:g} point{'s' * (points != 1)}"


def kept_text(screen: Screen, kept: float) -> str:
    """Format a mean size as in "about 26 trees", since sizes may differ between splits."""
    return f"{_about(kept)} {members_word(screen)[: -1 if round(kept) == 1 else None]}"


def _about(kept: float) -> str:
    return f"{'about ' * (kept % 1 > 0)}{round(kept):,}"


def bytes_text(size: float) -> str:
    """Format a number of bytes in kB or MB, to three significant digits."""
    unit, name = (1e6, "MB") if size >= 999_500 else (1e3, "kB")
    return f"{float(f'{size / unit:.3g}'):,g} {name}"


def headline(screen: Screen, outcome: Outcome) -> str:
    """Return the sentence that compares an outcome with the full ensemble."""
    metric, method = screen.metric, outcome.method
    score, full = (score_text(metric, outcome.score - offset) for offset in (0, outcome.change))
    kept = f"{_about(outcome.kept)} of {screen.experiment.members:,} {members_word(screen)}"
    verdict = verdict_words(metric, outcome.change, outcome.margin)
    if screen.view.mode == "ship":
        name = metric.name if screen.view.rows == "test" else metric_name(screen)
        return (
            f"{method.label}: {kept}, {_saving(screen, outcome)}{name} {score}, {verdict} {full}"
            f"{' on 1 split' * (len(screen.folds) == 1)}{_first_k_comparison(screen, outcome)}"
        )
    verb = "stops at" if outcome.stopped and not method.own_size else "keeps"
    return (
        f"{method.label} {verb} {kept}: {metric_name(screen)} {score}, {verdict} {full} for all "
        f"({over_splits(len(screen.folds), screen.dataset)})"
    )


def verdict_words(metric: Metric, change: float, margin: float | None) -> str:
    """Return the words that go before the full ensemble's score, by the change's interval."""
    if margin is None:
        return "against"
    if abs(change) > margin + TIE:
        return "better than" if metric.gain(change) > 0 else "worse than"
    return "no clear difference from" if margin else "the same as"


def saving_text(times: float) -> str:
    """Say how much smaller a model is, as in "12 times smaller"."""
    if times < 1.05:
        return "no smaller"
    return f"{round(times, 1 if times < 5 else None):,g} times smaller"


def _saving(screen: Screen, outcome: Outcome) -> str:
    """Return a phrase for how many times smaller the kept trees are, or "" if not trees."""
    return f"{saving_text(screen.bytes() / screen.bytes(outcome))}, " if screen.has_trees else ""


def _first_k_comparison(screen: Screen, outcome: Outcome) -> str:
    """Return a sentence if keeping the first members does at least as well, or else "".

    Stopping the training early costs nothing, so a method has to beat that.
    """
    count = round(outcome.kept)
    if outcome.method.id == "unpruned" or count == screen.experiment.members:
        return ""
    lead = screen.metric.gain(outcome.score - screen.outcome("unpruned", count).score)
    if lead >= least_visible(screen.metric):
        return ""
    first = f"The first {count:,} do" if count > 1 else "The first alone does"
    is_better = -lead >= max(outcome.margin or 0, least_visible(screen.metric))
    return f". {first} {'better' if is_better else 'as well'}."


class Row(NamedTuple):
    """Hold one row of `method_table`.

    The scores are in the metric's own units, not percentages. `margin` is half the width of the
    change's 95% interval. `seconds` is the time to select at all sizes on one split.
    """

    method: str
    members: float
    score: float
    spread: float | None
    change: float
    seconds: float | None
    margin: float | None


def _outcomes(screen: Screen, on: str) -> list[tuple[str, Outcome]]:
    found = [(m.label, screen.outcome(m.id, rows=on)) for m in screen.methods]
    if (pin := screen.pin) is not None:
        label = f"{pin.method.label} at {pin.size}, pinned"
        found.append((label, screen.outcome(pin.method.id, pin.size, on)))
    for name in screen.auto:
        (chosen,) = screen.outcomes(name, on, auto=True)
        found.append((f"{chosen.method.label}, automatic size", chosen))
    return found


def _rows(screen: Screen, on: str = "test") -> list[Row]:
    rows = [
        Row(
            label, o.kept, o.score, o.spread, o.change, screen.curves[o.method.id].seconds, o.margin
        )
        for label, o in _outcomes(screen, on)
    ]
    full, members = screen.full_score(on), screen.experiment.members
    for label, (score, spread) in screen.baselines(on).items():
        margin = screen.margins(screen.fair)[0] if screen.fair and label == FAIR_LABEL else None
        rows.append(Row(label, members, score, spread, score - full, None, margin))
    return rows


def method_table(screen: Screen) -> pd.DataFrame:
    """Return a frame of the test scores at the view's size, with the columns of `Row`.

    The methods come first, then any pinned outcome, the automatic sizes and the baselines.
    """
    return pd.DataFrame(_rows(screen)).astype(dict.fromkeys(Row._fields[1:], float))


def readable_columns(screen: Screen) -> dict[str, list[str]]:
    """Return `method_table` as formatted text, by column heading.

    This is a dict, because building a DataFrame would slow every rerun of the page.
    """
    rows, metric = _rows(screen), screen.metric
    columns = {
        "Method": [row.method for row in rows],
        "Real size": [count_text(row.members) for row in rows],
    }
    if screen.has_trees and (screen.view.mode == "ship" or screen.view.axis == "bytes"):
        sizes = [bytes_text(screen.bytes(o)) for _, o in [*_outcomes(screen, "test"), ("", None)]]
        columns["Bytes"] = sizes + [""] * (len(rows) - len(sizes))
    for on in dict.fromkeys([screen.view.rows, "test"]):
        name = sentence_case(metric_name(screen, on))
        scored = rows if on == "test" else _rows(screen, on)
        texts = [score_text(metric, row.score) for row in scored]
        # the fair baseline has test scores only
        columns[name] = texts + [""] * (len(rows) - len(texts))
    columns[paired_heading(metric)] = [paired_text(metric, row.change, row.margin) for row in rows]
    columns["Pruning time"] = ["" if r.seconds is None else duration_text(r.seconds) for r in rows]
    return columns


def readable_table(screen: Screen) -> pd.DataFrame:
    """Return `readable_columns` as a DataFrame."""
    return pd.DataFrame(readable_columns(screen))


def duration_text(seconds: float) -> str:
    """Format a duration in seconds or milliseconds, or return "" for NaN."""
    if pd.isna(seconds):
        return ""
    if seconds >= 1:
        return f"{seconds:,.1f} s"
    return f"{1000 * seconds:.0f} ms" if seconds >= 0.01 else f"{1000 * seconds:.2g} ms"


def member_table(screen: Screen) -> pd.DataFrame:
    """Return a frame of each member's errors and weights on the displayed split.

    It has one row per member, and a column of weights for each method.
    """
    m, fold = screen.experiment.members, screen.fold
    table = pd.DataFrame({"member": range(m)})
    if screen.dataset.holds_votes:
        table["name"] = screen.dataset.X.columns
    table["pruning_error"] = fold.errors("pruning")
    table["test_error"] = fold.errors("test")
    for method in screen.methods:
        table[method.id] = screen.selection(method.id).dense(m)
    return table


def about_member(screen: Screen, member: int) -> str:
    """Return sentences on one member's errors, and on the methods that keep it."""
    row = member_table(screen).iloc[member]
    keepers = [f"{m.label} (weight {row[m.id]:.3f})" for m in screen.methods if row[m.id] > 0]
    name = f" ({row['name']})" if screen.dataset.holds_votes else ""
    return (
        f"Member {member}{name} errs on {row['pruning_error']:.1%} of the pruning rows and "
        f"{row['test_error']:.1%} of the test rows. "
        + (f"Kept by {', '.join(keepers)}." if keepers else "No method keeps it at this ratio.")
    )
