"""Write ONNX nodes that parse text as numbers or dates, by the steps of a `TextFormat`."""

from collections.abc import Iterable
from functools import reduce
from typing import Any

import numpy as np

from ensviz.formats.onnx.graph import Graph
from ensviz.tables.schema.spellings import TRAILING_MINUS, Replacement, TextFormat

_TEXT_OPSET = 20  # the first that can match, split and join text
_PLAIN_NUMBER = r" *([+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|nan) *"
_PLAIN_DATE = r" *\d+( +\d+){2,7} *"
# Casting this to a number fails. Without it, the runtime would read the 3 of "3 kg" in silence.
_UNREADABLE = "unreadable"
# The days from 1 March to the first of each month. A leap day then ends the year.
_MONTH_STARTS = (np.nan, 306, 337, 0, 31, 61, 92, 122, 153, 184, 214, 245, 275)
_MARCH_0000_TO_1970 = 719_469  # in days, and one more since days count from 1


def parse_numbers(graph: Graph, texts: str, form: TextFormat) -> str:
    """Return the (rows, 1) doubles that a column of text spells."""
    texts, is_missing = _prepared(graph, texts, form)
    swapped = _replaced(graph, texts, [Replacement(form.other_decimal, form.decimal, 1)])
    texts = graph.add("Where", _matches(graph, texts, form.pattern), texts, swapped)
    texts = _checked(graph, texts, form.pattern)
    if form.has_trailing_minus:
        unsigned = _replaced(graph, texts, [Replacement("-", "", 1)])
        moved = _joined(graph, graph.constant("-", object), unsigned)
        texts = graph.add("Where", _matches(graph, texts, TRAILING_MINUS), moved, texts)
    texts = _replaced(graph, texts, form.symbols)
    texts = graph.add("Where", is_missing, graph.constant("nan", object), texts)
    return graph.cast(_checked(graph, texts, _PLAIN_NUMBER), "f8")


def parse_dates(graph: Graph, texts: str, form: TextFormat, day_first: bool) -> str:
    """Return the (rows, 1) days since 1970 that a column of dates spells, or holds as numbers."""
    texts, is_missing = _prepared(graph, texts, form)
    is_date = _matches(graph, texts, form.pattern)
    others = graph.add("Where", is_date, graph.constant("0", object), texts)
    others = graph.add("Where", is_missing, graph.constant("nan", object), others)
    dates = _replaced(graph, texts, form.symbols)
    dates = graph.add("Where", is_date, dates, graph.constant("1970 1 1", object))
    padded = _joined(graph, _checked(graph, dates, _PLAIN_DATE), graph.constant(" 0 0 0", object))
    parts, _ = _split(graph, padded)
    first, second, third, *time = (graph.cast(_part(graph, parts, at), "f8") for at in range(6))
    is_year_first = graph.add("Greater", first, graph.constant(31, "f8"))
    year_last = (third, second, first) if day_first else (third, first, second)
    year, month, day = (
        graph.add("Where", is_year_first, *choices)
        for choices in zip((first, second, third), year_last, strict=True)
    )
    terms = [_days(graph, year, month, day)]
    terms += [_divided(graph, each, by) for each, by in zip(time, (24, 1440, 86400), strict=True)]
    return graph.add("Sum", *terms, graph.cast(_checked(graph, others, _PLAIN_NUMBER), "f8"))


def _days(graph: Graph, year: str, month: str, day: str) -> str:
    """Count the days since 1970 in the Gregorian calendar, with years that start in March."""
    is_early = graph.add("Less", month, graph.constant(3, "f8"))
    year = graph.add("Sub", year, graph.cast(is_early, "f8"))
    by_4, by_100, by_400 = (graph.add("Floor", _divided(graph, year, n)) for n in (4, 100, 400))
    return graph.add(
        "Sum",
        graph.add("Mul", year, graph.constant(365, "f8")),
        by_4,
        graph.add("Neg", by_100),
        by_400,
        graph.add("Gather", graph.constant(_MONTH_STARTS, "f8"), graph.cast(month, "i8")),
        graph.add("Sub", day, graph.constant(_MARCH_0000_TO_1970, "f8")),
    )


def _divided(graph: Graph, numbers: str, divisor: int) -> str:
    return graph.add("Div", numbers, graph.constant(divisor, "f8"))


def _prepared(graph: Graph, texts: str, form: TextFormat) -> tuple[str, str]:
    """Return the texts with usual characters and "0" for any missing one, and which those are."""
    graph.opsets[""] = max(graph.opsets[""], _TEXT_OPSET)
    is_missing = _matches(graph, texts, form.missing)
    texts = graph.add("Where", is_missing, graph.constant("0", object), texts)
    return _replaced(graph, texts, form.variants), is_missing


def _matches(graph: Graph, texts: str, pattern: str) -> str:
    return graph.add("RegexFullMatch", texts, pattern=pattern)


def _checked(graph: Graph, texts: str, pattern: str) -> str:
    """Replace each text that does not match `pattern` with one that makes the run fail."""
    unreadable = graph.constant(_UNREADABLE, object)
    return graph.add("Where", _matches(graph, texts, pattern), texts, unreadable)


def _replaced(graph: Graph, texts: str, replacements: Iterable[Replacement]) -> str:
    """Replace characters. ONNX has no operator for it, so each text is split there and rejoined."""
    for old, new, most in replacements:
        for _ in range(most):
            parts, count = _split(graph, texts, delimiter=old, maxsplit=1)
            middle = [graph.constant(new, object)] if new else []
            rejoined = _joined(graph, _part(graph, parts, 0), *middle, _part(graph, parts, -1))
            is_found = graph.add("Greater", count, graph.constant(1, "i8"))
            texts = graph.add("Where", is_found, rejoined, texts)
    return texts


def _split(graph: Graph, texts: str, **attributes: Any) -> tuple[str, str]:
    """Return the (rows, 1, parts) parts of each text, and their number. By default, at spaces."""
    parts = graph.add("StringSplit", texts, **attributes)
    graph.nodes[-1].output.append(count := f"{parts}n")
    return parts, count


def _part(graph: Graph, parts: str, index: int) -> str:
    return graph.add("Gather", parts, graph.constant(index, "i8"), axis=2)


def _joined(graph: Graph, *texts: str) -> str:
    return reduce(lambda left, right: graph.add("StringConcat", left, right), texts)
