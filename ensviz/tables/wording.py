"""Format names, lists and counts for notes and error messages."""

from collections.abc import Iterable
from typing import SupportsIndex


def quoted(text: object, longest: int = 40) -> str:
    """Return a user's text in quotes and on one line, cut to `longest` characters."""
    words = str(text)
    return repr(words if len(words) <= longest else words[: longest - 1] + "…")


def listed(texts: Iterable[object], most: int = 6, joint: str = "and") -> str:
    """Return the items quoted and joined, as in "'a', 'b' and 3 more", showing at most `most`."""
    items = list(texts)
    shown = [quoted(item) for item in items[:most]]
    if len(items) > most:
        shown.append(f"{len(items) - most:,} more")
    return in_a_sentence(shown, joint)


def in_a_sentence(phrases: Iterable[str], joint: str = "and") -> str:
    """Return our own phrases joined without quotes, as in "a, b and c"."""
    items = list(phrases)
    return f" {joint} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def counted(count: SupportsIndex, noun: str) -> str:
    """Return a count with its noun, as in "1 row" or "1,200 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
