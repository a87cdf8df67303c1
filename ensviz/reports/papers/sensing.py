"""Compose the article and the offline report that judge the compressed-sensing paper's claims."""

from collections.abc import Callable, Mapping
from functools import partial

from ensviz.experiment import Screen
from ensviz.figures.scene import Scene
from ensviz.figures.study.sensing import DIAGRAMS_NOTE, diagrams_scene
from ensviz.reports.blocks import (
    Article,
    Block,
    Caption,
    Choice,
    Claims,
    Code,
    Figure,
    Markdown,
    Paragraph,
    Table,
    bullets,
    section,
)
from ensviz.reports.html import html_page
from ensviz.reports.studies import layout
from ensviz.reports.studies.files import downloads
from ensviz.study.analysis.summary import Summary
from ensviz.study.papers.reproduction import Reproduction
from ensviz.study.papers.sensing import claims
from ensviz.study.papers.sensing.design import CITATION, diagrams_view, ensemble_label
from ensviz.study.papers.verdicts import HOW_JUDGED
from ensviz.study.storage.folder import Folder

TITLE = "Does the compressed-sensing paper hold?"
# A study's other files are about curves, and here each method has only one size.
_FILES_OF_EACH_STUDY = ("results.csv", "summary.csv", "comparisons.csv", "timings.csv", "table.tex")


def article(reproduction: Reproduction) -> Article:
    """Return the Paper page's article about a reproduction of the compressed-sensing paper."""
    each = {ensemble_label(name): summary for name, summary in reproduction.summaries.items()}
    return Article(
        TITLE,
        claims.describe_run(reproduction),
        {
            "Claims": partial(_claims, reproduction),
            "Error and time": lambda: _by_ensemble(
                _error_and_time, {"All four together": reproduction.pooled, **each}
            ),
            "Each problem": partial(_by_ensemble, _problems, each),
            "The two diagrams": _diagrams,
            "How we ran it": partial(_how, reproduction),
        },
    )


def write(reproduction: Reproduction, folder: Folder) -> None:
    """Write report.html in `folder`, and each study's tables in that study's subfolder."""
    folder.write("report.html", html_page(TITLE, _report(reproduction)).encode())
    for name, summary in reproduction.summaries.items():
        for file in downloads(summary):
            if file.name in _FILES_OF_EACH_STUDY:
                folder.write(f"{name}/{file.name}", file.chunks())


def _report(reproduction: Reproduction) -> list[Block]:
    timing, methods, pairs = _error_and_time(reproduction.pooled)
    document: list[Block] = [
        Paragraph(f"{CITATION}."),
        Paragraph(claims.describe_run(reproduction)),
        *_claims(reproduction),
        *section("Error and time", timing, methods),
        *section("Each solver against each rival", pairs),
        *section("The two diagrams", *_diagrams()),
    ]
    for name, summary in reproduction.summaries.items():
        document += section(ensemble_label(name), *_problems(summary))
    document += section("Bear in mind", *claims.CAVEATS)
    return document + section("To run it again", reproduction.command)


def _claims(reproduction: Reproduction) -> list[Block]:
    return [Claims(claims.claims(reproduction)), Caption(f"{HOW_JUDGED} {claims.OTHER_CASES}")]


def _by_ensemble(
    part: Callable[[Summary], list[Block]], summaries: Mapping[str, Summary]
) -> list[Block]:
    return [Choice("Ensemble", {name: partial(part, each) for name, each in summaries.items()})]


def _error_and_time(summary: Summary) -> list[Block]:
    return [
        layout.timing(summary),
        Table(claims.method_table(summary)),
        Table(claims.pair_table(summary), claims.PAIRS_NOTE),
    ]


def _problems(summary: Summary) -> list[Block]:
    return [layout.scores(summary)]


def _diagrams() -> list[Block]:
    def build() -> Scene:
        return diagrams_scene(Screen.run(diagrams_view()))

    return [Figure("diagrams", build, note=DIAGRAMS_NOTE)]


def _how(reproduction: Reproduction) -> list[Block]:
    return [
        Markdown(f"The paper is {CITATION}. These results come from:"),
        Code(reproduction.command),
        Markdown("Bear in mind:"),
        bullets(claims.CAVEATS),
    ]
