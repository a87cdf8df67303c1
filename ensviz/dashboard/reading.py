"""Hold an uploaded file with the options for reading it, and the outcome of reading it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ensviz._utils.errors import InputError
from ensviz.tables import (
    ContinuousTargetError,
    Dataset,
    Guess,
    Limits,
    RawTable,
    ReadOptions,
    guess_target,
    make_dataset,
    parse_table,
)

# Changing one of these options may rename the columns, so it resets the options in
# _COLUMN_DEFAULTS, which refer to columns by name.
_OPTIONS_THAT_RENAME = {"sheet", "delimiter", "header", "skip", "encoding"}
_COLUMN_DEFAULTS: dict[str, Any] = {
    "target": None,
    "columns": None,
    "numeric": (),
    "nominal": (),
    "group": None,
}
# Each reading option maps to the label of its control, so that messages can name the control.
CONTROLS = {
    "target": "Target",
    "columns": "Columns and types",
    "nominal": "Columns and types",
    "group": "Keep together",
    "cut": "Cut into classes",
    "keep-case": "Keep case",
    "votes": "The other columns are",
    "sheet": "Sheet",
    "delimiter": "Delimiter",
    "decimal": "Decimal separator",
    "header": "Header",
    "skip": "Lines to skip",
    "day-first": "Dates",
    "missing": "Missing values",
    "encoding": "Encoding",
}


def with_control_names(message: str) -> str:
    """Reword a message from the file reader to name controls instead of reading options.

    For example, "the skip option" becomes "the “Lines to skip” control".
    """
    options = rf"\b([Tt]he) ({'|'.join(CONTROLS)}) option\b"
    return re.sub(options, lambda found: f"{found[1]} “{CONTROLS[found[2]]}” control", message)


@dataclass(frozen=True, eq=False)
class Reading:
    """One attempt to read an uploaded file. Only the visitor's own session holds it.

    It starts with neither a `dataset` nor a `problem`, and `read` fills in one of them.
    """

    name: str
    content: bytes
    options: ReadOptions = field(default_factory=ReadOptions)
    names_file: bytes = b""  # C4.5's .names file, if one was uploaded too
    raw: RawTable | None = None
    guess: Guess | None = None  # which column seems to be the target
    sheets: tuple[str, ...] = ()  # remembered, so that a bad sheet does not hide the others
    dataset: Dataset | None = None
    problem: str = ""
    continuous: bool = False  # the problem is that the target is continuous

    @property
    def is_unread(self) -> bool:
        """Return whether the file has yet to be read with these options."""
        return self.dataset is None and not self.problem

    @property
    def target(self) -> str | None:
        """Return the name of the chosen target column, or else of the guessed one, or None."""
        if self.options.target is not None or self.guess is None or self.guess.is_open:
            return self.options.target
        return self.guess.column.name

    @property
    def candidates(self) -> list[str]:
        """Return up to four other likely target columns, or none once the user has chosen."""
        if self.guess is None or self.options.target is not None:
            return []
        names = [column.name for column in (self.guess.column, *self.guess.others)]
        return [name for name in names if name != self.target][:4]

    @property
    def target_has_few_values(self) -> bool:
        """Return whether the target has few enough distinct values for each to be a class."""
        raw = self.raw
        return raw is not None and len(raw.column(self.target).distinct[1]) <= raw.limits.classes

    def changed(self, **changes: Any) -> "Reading":
        """Return an unread copy with other options, keeping the parsed table if it still holds."""
        if _OPTIONS_THAT_RENAME & changes.keys():
            changes = _COLUMN_DEFAULTS | changes
        if "target" in changes:
            group = None if changes["target"] == self.options.group else self.options.group
            changes = {"cut": None, "group": group} | changes
        if changes.get("cut"):
            changes["nominal"] = [name for name in self.options.nominal if name != self.target]
        fresh = replace(self, dataset=None, problem="", continuous=False)
        try:
            options = replace(self.options, **changes)
        except InputError as error:
            return replace(fresh, problem=str(error))
        same = options.for_parsing() == self.options.for_parsing()
        return replace(fresh, options=options, raw=self.raw if same else None)

    def read(self, limits: Limits) -> "Reading":
        """Return a copy that holds either the data set or the problem that prevented it."""
        done = self
        try:
            options = self.options
            raw = self.raw or parse_table(self.content, self.name, options, limits, self.names_file)
            guess = guess_target(raw, options) if options.target is None else None
            done = replace(self, raw=raw, guess=guess, sheets=raw.sheets)
            return replace(done, dataset=make_dataset(raw, options))
        except InputError as error:
            continuous = isinstance(error, ContinuousTargetError)
            return replace(done, problem=str(error), continuous=continuous)


def column_rows(raw: RawTable, options: ReadOptions) -> list[dict[str, Any]]:
    """Return the column editor's rows: each column's use, its type and what it seems to be."""
    kinds = dict.fromkeys(options.numeric, "numeric") | dict.fromkeys(options.nominal, "nominal")
    used = {each.name for each in raw.columns if not each.left_out or each.name in kinds}
    if options.columns is not None:
        used = set(options.columns)
    return [
        {
            "Column": column.name,
            "Use": column.name in used,
            "Type": kinds.get(column.name, column.kind),
            "Seems to be": column.left_out or ("dates" if column.is_date else ""),
        }
        for column in raw.columns
    ]


def column_choices(raw: RawTable, rows: list[dict[str, Any]]) -> Mapping[str, Any]:
    """Return the fewest reading options for which `column_rows` would give `rows`."""
    retyped = [row for row in rows if row["Type"] != raw.column(row["Column"]).kind]
    choices: dict[str, Any] = {
        kind: [row["Column"] for row in retyped if row["Type"] == kind]
        for kind in ("numeric", "nominal")
    }
    as_guessed = column_rows(raw, ReadOptions(**choices)) == rows
    return choices | {"columns": None if as_guessed else [r["Column"] for r in rows if r["Use"]]}
