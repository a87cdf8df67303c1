"""The flags that say how to read a file, shared by every command that takes one.

Name each parameter after its keyword of `read_table`, and default it to None (False for KeepCase
and Votes). `reading_options(locals())` then gathers those that were given.
"""

from collections.abc import Mapping
from typing import Annotated, Any

from typer import Option

Target = Annotated[str | None, Option("--target", metavar="COL", help="The class column.")]
Columns = Annotated[
    list[str] | None,
    Option("--columns", metavar="COL", help="A column to use; repeat for each. Default: guessed."),
]
Numeric = Annotated[
    list[str] | None, Option("--numeric", metavar="COL", help="Read this column as numbers.")
]
Nominal = Annotated[
    list[str] | None, Option("--nominal", metavar="COL", help="Read this column as categories.")
]
Cut = Annotated[
    int | None, Option("--cut", metavar="N", help="Cut a continuous target into N classes.")
]
KeepCase = Annotated[
    bool, Option("--keep-case", help="Keep labels apart that differ only in letter case.")
]
Votes = Annotated[
    bool, Option("--votes", help="The columns are members' predicted classes, not features.")
]
Sheet = Annotated[str | None, Option("--sheet", metavar="NAME", help="The workbook's sheet.")]
Delimiter = Annotated[
    str | None, Option("--delimiter", metavar="MARK", help="One character, or tab, or space.")
]
Decimal = Annotated[
    str | None, Option("--decimal", metavar="MARK", help="The decimal mark: '.' or ','.")
]
Header = Annotated[
    bool | None, Option("--header/--no-header", help="Whether the first row names the columns.")
]
Skip = Annotated[
    int | None, Option("--skip", metavar="N", help="How many lines stand above the table.")
]
DayFirst = Annotated[
    bool | None, Option("--day-first/--month-first", help="How to read a date like 01/02/2024.")
]
Encoding = Annotated[
    str | None, Option("--encoding", metavar="NAME", help="Such as utf-8 or cp1252.")
]


def reading_options(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords for `open_data` or `read_features`, from among a command's parameters."""
    from dataclasses import fields

    from ensviz.tables import ReadOptions

    given = {field.name: parameters.get(field.name) for field in fields(ReadOptions)}
    return ReadOptions(**{k: v for k, v in given.items() if v not in (None, [])}).keywords()
