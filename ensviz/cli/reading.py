"""The flags that say how to read a file, declared once for every command that takes one."""

from collections.abc import Callable
from typing import Any

from ensviz.cli.flags import Command, flag, flag_group

Reading = dict[str, Any]  # the flags that were given, as keywords of `read_table`


# What to make of the table's columns.
_CHOICES = {
    "target": flag(str, "--target", "COL", "The column that holds the class."),
    "columns": flag(list[str], "--columns", "COL", "A column to use. Repeat for each."),
    "numeric": flag(list[str], "--numeric", "COL", "Read this column as numbers."),
    "nominal": flag(list[str], "--nominal", "COL", "Read this column as categories."),
    "group": flag(str, "--group", "COL", "Keep the rows that share this column's value together."),
    "cut": flag(int, "--cut", "N", "Cut a continuous target into N classes."),
    "regression": flag(bool, "--regression", None, "Keep the target as numbers to predict."),
    "keep_case": flag(bool, "--keep-case", None, "Keep labels apart that differ only in case."),
    "votes": flag(bool, "--votes", None, "The columns are members' predictions, not features."),
    "probability_of": flag(
        str, "--probability-of", "CLASS", "With --votes, the class that the probabilities are for."
    ),
}
# How the file is written.
_FORMAT = {
    "sheet": flag(str, "--sheet", "NAME", "The sheet to read from a workbook."),
    "delimiter": flag(
        str, "--delimiter", "MARK", "What separates cells: a character, tab or space."
    ),
    "decimal": flag(str, "--decimal", "MARK", "The decimal separator: '.' or ','."),
    "header": flag(bool, "--header/--no-header", None, "Whether the first row names the columns."),
    "skip": flag(int, "--skip", "N", "How many lines to skip above the table."),
    "day_first": flag(bool, "--day-first/--month-first", None, "How to read 01/02/2024."),
    "missing": flag(list[str], "--missing", "MARK", "Read this as a missing value. Repeatable."),
    "encoding": flag(str, "--encoding", "NAME", "The text encoding, such as utf-8 or cp1252."),
}
CHOICES = tuple(_CHOICES)  # a command whose model has settled these leaves them out


def reading_flags(without: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Return a decorator that adds these flags to a command, which receives them in `reading`."""
    return flag_group(
        "reading", {k: v for k, v in (_CHOICES | _FORMAT).items() if k not in without}
    )
