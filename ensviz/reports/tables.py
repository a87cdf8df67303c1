"""Write one run's results as CSV, JSON and LaTeX. The columns and keys are public."""

import json
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode

import numpy as np
import pandas as pd

from ensviz._utils.errors import InputError
from ensviz._utils.progress import checkpoint
from ensviz._version import __version__
from ensviz.experiment import Screen
from ensviz.experiment.viewing.changes import Changes
from ensviz.experiment.viewing.summary import (
    headline,
    keep_text,
    member_table,
    method_table,
    over_splits,
    readable_table,
)
from ensviz.figures.diagram import Diagram
from ensviz.pruning.votes import Selection
from ensviz.reports.blocks import Table
from ensviz.reports.latex import block_latex
from ensviz.reports.record import record
from ensviz.reports.table_files import csv_chunks

# The format version of a single run's files. Raise it when a column or key changes its meaning.
FORMAT = 1
STAMP = f"ensviz {__version__}, export format {FORMAT}"
_PAIRS_A_BLOCK = 25_000


def _csv(table: pd.DataFrame) -> bytes:
    return b"".join(csv_chunks([table], newline="\r\n"))


def shown_selection(screen: Screen) -> Selection:
    """Return the selection that the diagrams show. Raise InputError if no method could run."""
    if screen.focus is None:
        raise InputError("No method could run, so there is no selection.")
    return screen.selection(screen.focus.id)


def curves_csv(screen: Screen) -> bytes:
    """Return CSV with a row for each method and size: the mean score, then each split's score."""
    metric, rows = screen.view.metric, screen.view.rows
    curves = {method.id: screen.curves[method.id] for method in screen.methods}
    lines = {
        name: (curve.sizes, curve.kept.mean(axis=0), curve.scores(metric, rows))
        for name, curve in {**curves, "full": screen.full}.items()
    }
    if screen.fair is not None and rows == "test":
        lines["fair"] = (*lines["full"][:2], screen.fair.scores(metric))
    parts = []
    for name, (sizes, kept, scores) in lines.items():
        spread = scores.std(axis=0, ddof=1) if len(scores) > 1 else np.nan
        point = {"method": name, "size": sizes, "members": kept, "metric": metric, "rows": rows}
        splits = {f"split_{number}": each for number, each in enumerate(scores, 1)}
        parts.append(
            pd.DataFrame(point | {"score": scores.mean(axis=0), "spread": spread} | splits)
        )
    return _csv(pd.concat(parts))


def pairs_csv(screen: Screen) -> Iterator[bytes]:
    """Yield CSV with a row for each pair of members in the kappa-error diagram.

    It comes in chunks, because 2,000 members make 2 million pairs.
    """
    diagram, selection = Diagram(screen), shown_selection(screen)
    pairs, own = diagram.pairs, diagram.of(selection)
    kept = selection.dense(screen.experiment.members) > 0

    def block(start: int) -> pd.DataFrame:
        checkpoint(start / len(pairs))
        rows = slice(start, start + _PAIRS_A_BLOCK)
        first, second = pairs.first[rows], pairs.second[rows]
        both = (kept[first] & kept[second]).astype(np.int8)
        # A kept pair stands where the diagram draws it, which a refit changes.
        kappa = np.where(both, own.kappa[first, second], pairs.kappa[rows])
        error = np.where(both, (own.errors[first] + own.errors[second]) / 2, pairs.error[rows])
        numbers = {"kappa": kappa.round(8), "error": error.round(8)}
        return pd.DataFrame({"first": first, "second": second, **numbers, "kept": both})

    return csv_chunks(map(block, range(0, len(pairs), _PAIRS_A_BLOCK)), float_format="%.8g")


def roulette_csv(screen: Screen) -> bytes:
    """Return CSV with a row for each pair of members that the roulette wheel drew."""
    return _csv(Diagram(screen).drawn(shown_selection(screen)).to_frame())


def members_csv(screen: Screen) -> bytes:
    """Return CSV with a row for each member of the ensemble."""
    return _csv(member_table(screen))


def predictions_csv(screen: Screen) -> bytes:
    """Return CSV with each data row's role in the split, its class, and both predictions.

    A probability is the one that a model gives to the class that it predicts.
    """
    fold, data = screen.fold, screen.dataset
    rows, part = np.arange(len(data.y)), np.full(len(data.y), "test", dtype=object)
    part[fold.split.prune] = "pruning"
    part[fold.split.train] = "training"
    ((pruned,), (full,)) = (
        fold.shares([each], rows) for each in (shown_selection(screen), fold.whole)
    )
    columns = {
        "row": rows if data.row_numbers is None else data.row_numbers,
        "part": part,
        "class": data.y.to_numpy(),
        "prediction": fold.labels[pruned.argmax(axis=1)],
        **({} if data.ids is None else {"id": data.ids.to_numpy()}),
        "probability": pruned.max(axis=1).round(8),
        "full_prediction": fold.labels[full.argmax(axis=1)],
        "full_probability": full.max(axis=1).round(8),
    }
    return _csv(pd.DataFrame(columns))


def changed_rows_csv(screen: Screen, method: str) -> bytes:
    """Return CSV with the test rows that a method's selection spoils or mends."""
    return _csv(Changes.of(screen, method).rows())


def _score_table(screen: Screen) -> pd.DataFrame:
    """Return the page's table, plus the scores on the pruning rows if the page shows those."""
    table = method_table(screen).assign(rows="test")
    if screen.view.rows == "pruning":
        outcomes = [screen.outcome(method.id) for method in screen.methods]
        extra = [(o.method.label, o.kept, o.score, o.spread, o.change) for o in outcomes]
        read_outs = pd.DataFrame(extra, columns=table.columns[:5]).astype({"spread": float})
        table = pd.concat([table, read_outs.assign(rows="pruning")], ignore_index=True)
    names = ["method", "members", "metric", "rows", "score", "spread", "change", "seconds"]
    # Programs look this row up by the name that it had when the table's keys were made public.
    table["method"] = table["method"].str.replace(r"^First k\b", "Unpruned", regex=True)
    change, margin = table["change"], table["margin"]
    table = table.assign(metric=screen.view.metric)[names]
    return table.assign(change_low=change - margin, change_high=change + margin)


def table_csv(screen: Screen) -> bytes:
    """Return CSV with each method's size, score and time at the chosen ratio."""
    return _csv(_score_table(screen))


def on_screen(screen: Screen) -> dict[str, Any]:
    """Return `record` with the headline and the table added.

    It has no timings, so the same settings always give the same result.
    """
    lead, table = screen.focus, _score_table(screen).drop(columns="seconds")
    return record(screen) | {
        "headline": "" if lead is None else headline(screen, screen.outcome(lead.id)),
        "table": table.astype(object).where(table.notna(), None).to_dict("records"),
    }


def record_json(screen: Screen) -> bytes:
    """Return `on_screen` as a JSON file, with the format's name and version."""
    stamp = {"format": "ensviz-run", "version": FORMAT, "saved_by": __version__}
    return json.dumps(stamp | on_screen(screen), indent=1, allow_nan=False).encode()


def table_latex(screen: Screen) -> bytes:
    """Return the page's table as LaTeX, with the run's settings in a comment."""
    table, kept = readable_table(screen), keep_text(screen, screen.view.size)
    caption = (
        f"{screen.dataset.title}: keep {kept}, {over_splits(len(screen.folds), screen.dataset)}."
    )
    comments = f"% {STAMP}\n% Settings: {urlencode(screen.view.to_query(), safe=',:')}\n"
    return (comments + block_latex(Table(table), caption)).encode()
