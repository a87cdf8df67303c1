"""Put changes in error into words, and convert the lessons' markup to HTML."""

import html
import re
from zlib import crc32

from ensviz.teaching.glossary import GLOSSARY

_TERM = re.compile(r"\[(?:([^]|]+)\|)?([^]|]+)\]")


def to_html(text: str) -> str:
    """Convert a lesson's text to HTML.

    `**words**` are set in bold. `[term]` and `[other words|term]` show the glossary's definition of
    the term on hover.
    """

    def explain(match: re.Match[str]) -> str:
        words, term = match.groups()
        name = f"tip-{crc32(text.encode())}-{match.start()}"
        return (
            f'<span class="term" tabindex="0" aria-describedby="{name}">{words or term}'
            f'<span role="tooltip" id="{name}">{html.escape(GLOSSARY[term.lower()])}</span></span>'
        )

    bold = re.sub(r"\*\*(.+?)\*\*", r"<strong>\1</strong>", html.escape(text, quote=False))
    return _TERM.sub(explain, bold)


def gain(before: float, after: float) -> float:
    """Return the fall in error, in percentage points.

    Both errors are first rounded as they are printed, so that a reader's own subtraction agrees.
    """
    shown_before, shown_after = (float(f"{error:.1%}"[:-1]) for error in (before, after))
    return round(shown_before - shown_after, 1)


def gain_text(points: float) -> str:
    """Describe a gain, such as "gains 2.1 points" or "loses 0.4 points"."""
    if points == 0:
        return "gains nothing"
    return f"{'gains' if points > 0 else 'loses'} {abs(points):.1f} points"


def fall_text(points: float) -> str:
    """Say how an error moves for this gain, such as "falls by 2.1 points"."""
    if points == 0:
        return "does not change"
    return f"{'falls' if points > 0 else 'rises'} by {abs(points):.1f} points"


def first_trees(count: int) -> str:
    """Return "the first tree", or words such as "the first 5 trees"."""
    return "the first tree" if count == 1 else f"the first {count} trees"


def by_sign(value: float, above: str, level: str, below: str) -> str:
    """Return `above`, `level` or `below`, according to whether `value` is above, at or below 0."""
    return level if value == 0 else above if value > 0 else below
