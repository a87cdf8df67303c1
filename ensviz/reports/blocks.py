"""Define the blocks that documents are made of, apart from how they are drawn.

A document is a sequence of blocks. `reports.html` writes one as an offline file,
`dashboard.article` draws one on a page, `reports.site.papers` puts one in the static site, and
`reports.latex` writes a `Table`. All text is plain text, which each of them escapes, unless a
field says that it is Markdown.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from ensviz.figures.scene import Scene
from ensviz.figures.style import BETTER, WORSE, faded
from ensviz.study.analysis.summary import Summary
from ensviz.study.analysis.tables import MARKS
from ensviz.study.papers.verdicts import Claim

_VERDICT_COLOURS = {MARKS["win"]: faded(BETTER, 0.2), MARKS["loss"]: faded(WORSE, 0.2)}


@dataclass(frozen=True)
class Heading:
    """The heading of the blocks that follow it."""

    text: str


@dataclass(frozen=True)
class Paragraph:
    """A paragraph of plain text. It is safe for names that come from a user's file."""

    text: str


@dataclass(frozen=True)
class Markdown:
    """Formatted text that we wrote. Never put a user's text in it."""

    source: str


@dataclass(frozen=True)
class Caption:
    """A remark in small print."""

    text: str


@dataclass(frozen=True)
class Code:
    """A command or a program, in a fixed-width font."""

    text: str


@dataclass(frozen=True, eq=False)
class Table:
    """A table whose cells are already formatted as text. Its first column names the rows."""

    cells: pd.DataFrame
    note: str = ""  # how to read it


@dataclass(frozen=True)
class Figure:
    """An interactive figure, which is built only when it is drawn."""

    name: str  # unique in its document, except between the options of one Choice
    build: Callable[[], Scene]
    value: int | None = None  # where its slider starts
    note: str = ""  # how to read it
    depends_on: Hashable = None  # the settings that change it, for the dashboard's cache


@dataclass(frozen=True)
class Claims:
    """A paper's claims, each with our verdict, the evidence and the rule."""

    judged: Sequence[Claim]


@dataclass(frozen=True, eq=False)
class StudyDownloads:
    """A button for each of a study's files. Only the dashboard can offer them."""

    summary: Summary


@dataclass(frozen=True)
class Choice:
    """Alternative parts, of which the reader picks one. The first is the default."""

    label: str
    options: Mapping[str, "Part"]
    help: str | None = None


Block = (
    Heading
    | Paragraph
    | Markdown
    | Caption
    | Code
    | Table
    | Figure
    | Claims
    | StudyDownloads
    | Choice
)
Part = Callable[[], Sequence[Block]]  # blocks that are computed only when the reader opens them


@dataclass(frozen=True)
class Article:
    """A document that is divided into tabs."""

    title: str
    lead: str  # Markdown
    parts: Mapping[str, Part]  # by the name on the tab


def section(heading: str, *content: Block | str) -> list[Block]:
    """Return a heading followed by its content. Each string becomes a `Paragraph`."""
    return [Heading(heading), *(Paragraph(c) if isinstance(c, str) else c for c in content)]


def bullets(lines: Iterable[str]) -> Markdown:
    """Return a bulleted list with one item for each line of Markdown."""
    return Markdown("\n".join(f"- {line}" for line in lines))


def verdict_css(cell: object) -> str:
    """Return the CSS that colours a cell which ends in the mark of a win or a loss, or "".

    The marks alone are hard to tell apart on a projector.
    """
    colour = _VERDICT_COLOURS.get(str(cell)[-1:])
    return f"background-color: {colour}" if colour else ""
