"""Write tables as LaTeX that needs no package and fits the page of a plain `article`."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

from ensviz.reports.blocks import Table
from ensviz.reports.latex_text import font_declarations, for_latex, width

_TEXT_POINTS = 345  # the width of an article at 10 pt, which is its narrowest
_SCALES = {8: 1.0, 7: 0.95}  # relative width by font size; 7 is used only if it saves a split
_GAP_POINTS = 4  # between columns
_LINES_A_PAGE = 54
_NAME_POINTS, _HEADING_POINTS = 110, 44  # where row names and column headings wrap


@dataclass(frozen=True)
class Cell:
    """The LaTeX source of one table cell, with the room that it takes."""

    source: str
    points: float  # an upper bound on its width
    lines: int = 1

    @classmethod
    def text(cls, text: str, points: float = _NAME_POINTS, align: str = "r") -> "Cell":
        """Return a cell of plain text, wrapped to a width of `points`.

        The cell widens to fit a long word, and only a very long word is cut.
        """
        points = min(max([points, *map(width, text.split())]), _NAME_POINTS)
        tries = (textwrap.wrap(text, letters) or [""] for letters in range(40, 0, -1))
        lines = next(each for each in tries if max(map(width, each)) <= points)
        source = r"\\".join(map(for_latex, lines))
        if len(lines) > 1:
            source = rf"\begin{{tabular}}[b]{{@{{}}{align}@{{}}}}{source}\end{{tabular}}"
        return cls(source, max(map(width, lines)), len(lines))

    @classmethod
    def estimate(cls, mean: str, spread: str = "", mark: str = "", bold: bool = False) -> "Cell":
        """Return a cell with a mean. Its spread is a subscript and its mark a superscript."""
        source = rf"\textbf{{{for_latex(mean)}}}" if bold else for_latex(mean)
        scripts = (rf"_{{\pm{spread}}}" if spread else "") + (
            f"^{{{for_latex(mark).strip('$')}}}" if mark else ""
        )
        small = 0.9 * max(width(f"±{spread}" if spread else ""), width(mark))
        source += rf"\smash{{${scripts}$}}" if scripts else ""
        return cls(source, width(mean) * (1.16 if bold else 1) + small)


Row = Sequence[str | Cell]  # the first cell is the row's name


def block_latex(table: Table, caption: str) -> str:
    """Return a `Table` block as LaTeX, with its note below it."""
    rows = table.cells.to_numpy().tolist()
    return latex_table(caption, list(table.cells.columns), rows, note=table.note)


def latex_table(
    caption: str, head: Sequence[str], body: Sequence[Row], foot: Sequence[Row] = (), note: str = ""
) -> str:
    """Return a table as one or more `table` floats.

    Columns that do not fit side by side continue in another `tabular` below. Whatever does not fit
    on the page continues in another float.
    """
    heading = [Cell.text(head[0], _NAME_POINTS, "l")]
    heading += [Cell.text(name, _HEADING_POINTS) for name in head[1:]]
    rows, last = [*map(_cells, body)], [*map(_cells, foot)]
    widths = [max(cell.points for cell in each) for each in zip(heading, *rows, *last, strict=True)]
    room = _LINES_A_PAGE - ceil(len(caption) / 55) - ceil(len(note) / 85)
    pages = _runs([*map(_height, rows)], room - sum(map(_height, [heading, *last])) - 1)
    blocks, heights = [], []
    size = min(_SCALES, key=lambda size: len(_columns(widths, size)))
    for run in _columns(widths, size):
        for page in pages:
            parts = [[heading], rows[page], last if page is pages[-1] else []]
            blocks.append(_tabular([[[r[0], *r[1:][run]] for r in part] for part in parts if part]))
            heights.append(sum(_height(row) for part in parts for row in part) + 1)
    floats = [
        _float("Continued." if index else caption, blocks[run], note, size)
        for index, run in enumerate(_runs(heights, room))
    ]
    source = "\\addtocounter{table}{-1}\n".join(floats)
    return font_declarations(source) + source


def _cells(row: Row) -> list[Cell]:
    name, *rest = row
    return [Cell.text(str(name), _NAME_POINTS, "l")] + [
        Cell.text(each) if isinstance(each, str) else each for each in rest
    ]


def _height(row: Sequence[Cell]) -> int:
    return max(cell.lines for cell in row)


def _columns(widths: Sequence[float], size: int) -> list[slice]:
    names, *rest = (_SCALES[size] * each for each in widths)
    return _runs([each + _GAP_POINTS for each in rest], _TEXT_POINTS - names)


def _runs(sizes: Sequence[float], room: float) -> list[slice]:
    """Cut `sizes` into the fewest runs of near-equal length whose sums each fit in `room`."""
    n, runs = len(sizes), [slice(0, 0)]
    for count in range(1, n + 1):
        runs = [slice(ceil(n * k / count), ceil(n * (k + 1) / count)) for k in range(count)]
        if all(sum(sizes[run]) <= room for run in runs):
            break
    return runs


def _tabular(parts: Sequence[Sequence[Sequence[Cell]]]) -> str:
    """Return a `tabular` with a horizontal rule above and below each group of rows."""
    lines = [rf"\begin{{tabular}}{{@{{}}l{'r' * (len(parts[0][0]) - 1)}@{{}}}}", r"\hline"]
    for part in parts:
        lines += [" & ".join(cell.source for cell in row) + r" \\" for row in part] + [r"\hline"]
    return "\n".join([*lines, r"\end{tabular}\par\smallskip"])


def _float(caption: str, blocks: Sequence[str], note: str, size: int) -> str:
    # A list of tables comes before the fonts are declared, so it cannot take such a caption.
    short = "[]" if font_declarations(for_latex(caption)) else ""
    lines = [
        r"\begin{table}[htp]\centering",
        rf"\caption{short}{{{for_latex(caption)}}}",
        rf"\fontsize{{{size}}}{{10}}\selectfont\setlength{{\tabcolsep}}{{{_GAP_POINTS / 2}pt}}",
        r"\smallskip",
        *blocks,
        *([rf"\raggedright {for_latex(note)}"] if note else []),
        r"\end{table}",
    ]
    return "".join(f"{line}\n" for line in lines)
