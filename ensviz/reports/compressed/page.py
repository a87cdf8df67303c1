"""Lay out the evidence for a compressed model as one offline page."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from ensviz.evaluation.changes import SIDES
from ensviz.evaluation.scores import SCORES
from ensviz.experiment.shipping import Shipment, SizePoint
from ensviz.experiment.viewing.summary import sentence_case
from ensviz.figures import evidence as figures
from ensviz.figures.scene import Panel, Scene
from ensviz.reports.blocks import Block, Caption, Figure, Paragraph, Table, section
from ensviz.reports.compressed import summary
from ensviz.reports.compressed.summary import Evidence, Score, formatted, number
from ensviz.reports.html import html_page

_MOST_COLUMNS = 30  # of a changed row's values. The JSON has them all.
_LONGEST_CELL = 60
# The verdict stands out, numbers line up on the right, and a wide table scrolls on its own.
_STYLE = """
body { max-width: 1100px; }
h1 { margin-top: 1rem; overflow-wrap: anywhere; }
h1 + p { padding: .8rem 1rem; border-left: 4px solid #1f7fd0; background: #f1f6fc;
  font-size: 1.15rem; }
h2 + p { margin-top: 0; }
.ev-table { display: block; overflow-x: auto; margin-bottom: 1.5rem; white-space: nowrap; }
.ev-table :is(th, td) { text-align: right; }
.ev-table :is(th, td):first-child { padding-left: 0; text-align: left; }
"""


def report_page(shipment: Shipment, original_name: str, new_name: str) -> str:
    """Return the report on a compressed model as HTML. The names are those of the two files."""
    evidence = shipment.evidence
    blocks: list[Block] = [Paragraph(summary.verdict(evidence))]
    if evidence["notes"]:
        blocks += section("Notes", *evidence["notes"])
    blocks += section("Size and speed", Table(summary.cost_table(evidence)))
    if evidence["rows"]:
        blocks += _scores(evidence) + _curve(shipment.curve, evidence)
        blocks += _classes(evidence) + _residuals(evidence) + _changed_rows(evidence)
    page = html_page(f"{original_name}, compressed to {new_name}", blocks)
    return page.replace("</style>", f"{_STYLE}</style>", 1)


def _scores(evidence: Evidence) -> list[Block]:
    blocks = section("Predictions", Table(summary.score_table(evidence), summary.basis(evidence)))
    if evidence["scores"]:
        remark = (
            "A change is after minus before. It is called better or worse only if its interval "
            "leaves out zero, so a wide interval can hide a real loss."
        )
        if evidence["majority_error"] is not None:
            share = f"{evidence['majority_error']:.1%}"
            remark += f" Always predicting the largest class would err on {share} of these rows."
        blocks.append(Caption(remark))
    return blocks


def _curve(points: Sequence[SizePoint], evidence: Evidence) -> list[Block]:
    """Draw the main score, where it can be trusted, and the closeness to the original."""
    if not points:
        return []
    sizes, original_size = [point.n_bytes for point in points], evidence["bytes"]["before"]
    chosen = [point.is_chosen for point in points].index(True)
    has_score = bool(evidence["scores"]) and not evidence["looks_trained_on"]
    panels = []
    if has_score:
        scores = [_main_score(point.comparison) for point in points]
        name, metric, change = scores[chosen]
        level, changes = change["before"], [each.change for each in scores]
        band = [
            (level + each["change_low"], level + each["change_high"])
            for each in changes
            if each["change_low"] is not None and each["change_high"] is not None
        ]
        better = "Higher" if metric.higher_is_better else "Lower"
        panels.append(
            figures.size_curve_panel(
                "score",
                sentence_case(name),
                sizes,
                [each["after"] for each in changes],
                chosen,
                (original_size, level),
                band=band or None,
                percent=metric.percent,
                caption=f"{better} is better. The band is the 95% interval of the change.",
            )
        )
    has_classes = evidence["agreement"] is not None
    found = [point.comparison for point in points]
    panels.append(
        figures.size_curve_panel(
            "closeness",
            "Agreement with the original" if has_classes else "RMS distance from the original",
            sizes,
            [each["agreement"] if has_classes else each["distance"] ** 0.5 for each in found],
            chosen,
            (original_size, float(has_classes)),
            percent=has_classes,
            caption="This needs no labels.",
            span=6 if has_score else 12,
        )
    )
    return section("Score against size", _figure("curve", panels))


def _main_score(comparison: dict[str, Any]) -> Score:
    """Pick error or RMSE. With one rare class of two, error says little, so pick its ranking."""
    scores = list(summary.headline_scores(comparison))
    is_skewed = len(comparison["classes"]) == 2 and scores[-1].metric is SCORES["average_precision"]
    return scores[-1] if is_skewed else scores[0]


def _classes(evidence: Evidence) -> list[Block]:
    if not evidence["classes"]:
        return []
    recall, rows = SCORES["recall"], []
    for label, scores in evidence["classes"].items():
        found = scores["recall"]
        rows.append(
            {
                "Class": _shortened(label),
                "Rows": f"{scores['rows']:,}",
                **{f"Recall {side}": formatted(found and found[side], recall) for side in SIDES},
                summary.CHANGE_HEADING: summary.change_text(found, recall, evidence)
                if found
                else "",
                **{
                    f"Precision {side}": formatted(scores["precision"][side], SCORES["precision"])
                    for side in SIDES
                },
            }
        )
    counts = (
        f"The new model mends {evidence['mended']:,} of the original's errors, and makes "
        f"{evidence['spoiled']:,} of its own."
    )
    panels = [
        *figures.confusion_panels(evidence["confusion"], list(evidence["classes"])),
        figures.calibration_panel(evidence["calibration"]),
    ]
    return section("Classes", Table(pd.DataFrame(rows), counts), _figure("classes", panels))


def _residuals(evidence: Evidence) -> list[Block]:
    if not evidence["residuals"]:
        return []
    return section(
        "Residuals", _figure("residuals", [figures.residual_panel(evidence["residuals"])])
    )


def _changed_rows(evidence: Evidence) -> list[Block]:
    changed = evidence["changed_rows"]
    if not changed:
        return []
    every_name = list(dict.fromkeys(name for row in changed for name in row["values"]))
    names, has_truth = every_name[:_MOST_COLUMNS], changed[0]["truth"] is not None

    def answer(row: dict[str, Any], side: str) -> str:
        if "probabilities" not in row:
            return number(row[side], 4)
        return f"{_shortened(row[side])} ({row['probabilities'][side][row[side]]:.0%})"

    cells = [
        [
            f"{row['row'] + 1:,}",
            *[_cell(row["truth"])] * has_truth,
            *(answer(row, side) for side in SIDES),
            *(_cell(row["values"].get(name, 0)) for name in names),
        ]
        for row in changed
    ]
    headings = ["Row", *["Truth"] * has_truth, "Before", "After", *map(_shortened, names)]
    source = {"rehearsal": "DATA", "splits": "the table"}.get(
        evidence["measured_on"], "the test file"
    )
    note = f"Rows are counted from 1 in {source}, without its header or any empty rows."
    if len(names) < len(every_name):
        note += f" The first {len(names)} of {len(every_name):,} columns are shown."
    return section("The rows that changed most", Table(pd.DataFrame(cells, columns=headings), note))


def _cell(value: Any) -> str:
    if value is None:
        return "–"
    return f"{value:.6g}" if isinstance(value, float) and abs(value) < 1e6 else _shortened(value)


def _shortened(value: object) -> str:
    text = str(value)
    return text if len(text) <= _LONGEST_CELL else f"{text[: _LONGEST_CELL - 1]}…"


def _figure(name: str, panels: list[Panel]) -> Figure:
    return Figure(name, lambda: Scene(panels))
