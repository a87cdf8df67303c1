"""Write a study's results as CSV files, a LaTeX table, an HTML report and a zip archive."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ensviz._utils.errors import InputError
from ensviz.reports.html import html_page
from ensviz.reports.latex import Cell, Row, latex_table
from ensviz.reports.studies import layout
from ensviz.reports.table_files import Download, csv_chunks
from ensviz.study.analysis import tables
from ensviz.study.analysis.summary import Summary
from ensviz.study.plan import FAIR, FULL
from ensviz.study.results import ABSENT, Record
from ensviz.study.storage.archive import ARCHIVE, pack
from ensviz.study.storage.folder import Folder


def results_csv(summary: Summary) -> Iterator[bytes]:
    """Yield CSV with a row for each split, method and size.

    It has no timings, so the same study always gives the same bytes.
    """
    records = summary.study.records.items()
    return _csv(_results(name, record, summary.metric) for name, record in records)


def _results(name: str, record: Record, metric: str) -> pd.DataFrame:
    def side_by_side(whole: Any, curves: Any) -> Any:
        """Put the baselines before the methods, as curves that have only their last size."""
        padded = np.full((*whole.shape, curves.shape[-1]), ABSENT, dtype=curves.dtype)
        padded[..., -1] = whole
        return np.concatenate([padded, curves], axis=2)

    wrong = side_by_side(record.baseline_wrong, record.wrong)
    kept = side_by_side(np.full_like(record.baseline_wrong, record.kept.shape[-1]), record.kept)
    trial, split, method, size = at = np.nonzero(wrong != ABSENT)
    names = pd.Categorical.from_codes(method, pd.Index([FULL, FAIR, *record.methods]))
    columns = {"dataset": name, "trial": record.trials[trial], "split": split + 1, "method": names}
    columns |= {
        "size": size + 1,
        "kept": kept[at],
        "error": wrong[at] / record.n_test_rows[trial, split],
    }
    if metric != "error":
        columns[metric] = side_by_side(*record.other_metrics[metric])[at]
    return pd.DataFrame(columns)


def _csv(blocks: Iterable[pd.DataFrame]) -> Iterator[bytes]:
    return csv_chunks(blocks, float_format="%.10g")


def timings_csv(summary: Summary) -> Iterator[bytes]:
    """Yield CSV with each method's time to select, for each data set and trial."""
    rows = [
        (name, trial, method, seconds)
        for name, record in summary.study.records.items()
        for trial, each in zip(record.trials, record.seconds, strict=True)
        for method, seconds in zip(record.methods, each, strict=True)
        if record.has(method)
    ]
    return _csv([pd.DataFrame(rows, columns=["dataset", "trial", "method", "seconds"])])


def table_latex(summary: Summary) -> bytes:
    """Return the table of scores as LaTeX, with the best of each row in bold."""
    metric, methods = summary.metric, list(summary.labels)
    number = partial(tables.number_text, metric=metric)
    marks = tables.MARKS | {"tie": ""}  # in print, ties would crowd out the marks that matter
    body: list[Row] = []
    for name, rows in summary.table.groupby("dataset", sort=False):
        best = number(summary.sign * (summary.sign * rows[metric]).min())
        cells = {
            method: Cell.estimate(number(mean), number(sd), marks[verdict], number(mean) == best)
            for method, mean, sd, verdict in rows[["method", metric, "sd", "verdict"]].to_numpy()
        }
        body.append([str(name), *(cells.get(method, "") for method in methods)])
    foot: list[Row] = []
    for name, texts in tables.totals(summary).items():
        sign = {"Mean": summary.sign, "Mean rank": 1}.get(name)
        best = min(texts.values(), key=lambda text: sign * float(text)) if sign else ""
        parts = [
            texts.get(method, "").removesuffix(tables.MARKS["tie"]).partition(" ")
            for method in methods
        ]
        foot.append([name, *(Cell.estimate(t, "", mark, t == best != "") for t, _, mark in parts)])
    head, note = ["Data set", *summary.labels.values()], tables.score_note(summary, "nothing")
    caption = tables.describe(summary.study)
    return latex_table(caption, head, body, foot, f"{note} The best is in bold.").encode()


def _report(summary: Summary) -> bytes:
    return html_page("An ensviz study", layout.report(summary)).encode()


def downloads(summary: Summary) -> list[Download]:
    """List the files that a study offers. The study must have a finished trial."""
    files: dict[str, tuple[str, Callable[[Summary], bytes | Iterable[bytes]]]] = {
        "results.csv": ("The score of every split, method and size, a row each", results_csv),
        "summary.csv": ("The table's means, p-values and verdicts", lambda s: _csv([s.table])),
        "comparisons.csv": ("One method against the rest", lambda s: _csv([s.comparisons])),
        "best.csv": ("The best ratio for each data set and method", lambda s: _csv([s.best])),
        "timings.csv": ("Pruning times, by trial", timings_csv),
        "table.tex": ("The table in LaTeX", table_latex),
        "report.html": ("All the figures and tables in one file, which works offline", _report),
        ARCHIVE: ("The whole study, to open on the Study page", lambda s: pack(s.study)),
    }
    return [
        Download(name, about, partial(write, summary)) for name, (about, write) in files.items()
    ]


def write_result_files(
    folder: Folder, test: str, size: int | None = None, reference: str | None = None
) -> Summary:
    """Summarise the study in `folder`, write its files there, and return the summary.

    If one file cannot be replaced, the others are still written before InputError is raised.
    """
    with folder.locked():
        study, errors = folder.load(), []
        if not study.records:
            raise InputError(" ".join(["No trial finished.", *study.problems]))
        summary = Summary.of(study, size, reference, test)
        for file in downloads(summary):
            try:
                folder.write(file.name, file.chunks())
            except InputError as error:
                errors.append(error)
    if errors:
        raise errors[0]
    return summary
