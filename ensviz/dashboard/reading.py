"""Hold an uploaded file with the options for reading it, and the outcome of reading it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ensviz._utils.errors import InputError
from ensviz._utils.lazy import cached_property
from ensviz.tables import (
    ContinuousTargetError,
    Dataset,
    Guess,
    Limits,
    RawTable,
    ReadOptions,
    SheetError,
    UnnamedClassError,
    guess_target,
    likely_group,
    make_dataset,
    parse_table,
)
from ensviz.tables.wording import quoted

# These options name columns. Another sheet, header or delimiter may lack some of those.
_NAMING_COLUMNS = ("target", "group", "columns", "numeric", "nominal")
# These options describe the target, and mean nothing for another one.
_ABOUT_TARGET = {"cut": None, "regression": False, "probability_of": None}
# Each reading option maps to the label of its control, so that messages can name the control.
CONTROLS = {
    "target": "Target",
    "columns": "Columns and types",
    "nominal": "Columns and types",
    "group": "Keep together",
    "cut": "Cut into classes",
    "regression": "Predict a number",
    "keep-case": "Keep case",
    "votes": "The other columns are",
    "probability-of": "Probability of",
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
    wants_classes: bool = False  # the visitor has turned down a regression on this target
    unnamed_classes: tuple[str, ...] = ()  # the problem is which of these the probabilities are for
    # The visitor's choices of columns that `raw` lacks. They apply again when the columns return.
    set_aside: Mapping[str, Any] = field(default_factory=dict)
    respelt: tuple[str, ...] = ()  # the columns' names before a change of encoding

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
        if self.guess is None or self.options.target is not None or self.unnamed_classes:
            return []
        names = [column.name for column in (self.guess.column, *self.guess.others)]
        return [name for name in names if name != self.target][:4]

    @property
    def target_has_few_values(self) -> bool:
        """Return whether the target has few enough distinct values for each to be a class."""
        raw = self.raw
        return raw is not None and len(raw.column(self.target).distinct[1]) <= raw.limits.classes

    @property
    def probability_classes(self) -> tuple[str, ...]:
        """Return the two classes if each member has one column of probabilities, or else none."""
        data = self.dataset
        if data is None or data.probabilities is None or self.raw is None:
            return self.unnamed_classes
        has_one_each = all(self.raw.find(member) for member in data.X)
        return tuple(map(str, data.classes)) if has_one_each else ()

    @cached_property
    def suggested_group(self) -> str | None:
        """Return the name of a column that seems to group the rows, if none is chosen."""
        if self.raw is None or self.dataset is None or self.options.group is not None:
            return None
        column = likely_group(self.raw, self.raw.column(self.target))
        return None if column is None else column.name

    @property
    def lost_choices(self) -> list[str]:
        """Return a sentence for a chosen target or group that the table now lacks."""
        effects = {"target": "the target is a guess", "group": "no rows are kept together"}
        return [
            f"The table now has no column {quoted(self.set_aside[name])}, so {effect}. "
            f"Choose another with the {name} option."
            for name, effect in effects.items()
            if name in self.set_aside
        ]

    def changed(self, **changes: Any) -> "Reading":
        """Return an unread copy with other options, keeping the parsed table if it still holds."""
        wants_classes = not changes.get("regression", "target" in changes or not self.wants_classes)
        if "target" in changes:
            is_group = changes["target"] == self.set_aside.get("group", self.options.group)
            changes = _ABOUT_TARGET | ({"group": None} if is_group else {}) | changes
        elif any(changes.get(name) for name in _ABOUT_TARGET):
            changes = {"target": self.target} | changes  # so that no other guess inherits them
        if changes.get("cut"):
            changes["nominal"] = [name for name in self.options.nominal if name != self.target]
        if changes.get("regression"):
            changes["cut"] = None
        elif (
            changes.get("cut") or changes.get("votes") or self.target in changes.get("nominal", ())
        ):
            changes["regression"] = False
        fresh = replace(self, dataset=None, problem="", continuous=False, unnamed_classes=())
        fresh = replace(fresh, wants_classes=wants_classes)
        try:
            options = replace(self.options, **changes)
        except InputError as error:
            return replace(fresh, problem=str(error))
        is_same = options.for_parsing() == self.options.for_parsing()
        names = self.respelt if self.raw is None else tuple(each.name for each in self.raw.columns)
        return replace(
            fresh,
            options=options,
            raw=self.raw if is_same else None,
            set_aside={name: was for name, was in self.set_aside.items() if name not in changes},
            respelt=names if changes.keys() == {"encoding"} else (),
        )

    def read(self, limits: Limits) -> "Reading":
        """Return a copy that holds either the data set or the problem that prevented it."""
        done = self
        try:
            if (raw := self.raw) is None:
                raw = parse_table(self.content, self.name, self.options, limits, self.names_file)
                done = self._with_table(raw)
            options = done.options
            done = replace(done, guess=guess_target(raw, options) if not options.target else None)
            return replace(done, dataset=make_dataset(raw, options))
        except InputError as error:
            is_continuous = isinstance(error, ContinuousTargetError)
            if is_continuous and not (self.wants_classes or done.options.votes):
                return replace(done, options=replace(done.options, regression=True)).read(limits)
            return replace(
                done,
                problem=str(error),
                sheets=error.sheets if isinstance(error, SheetError) else done.sheets,
                continuous=is_continuous,
                unnamed_classes=error.labels if isinstance(error, UnnamedClassError) else (),
            )

    def _with_table(self, raw: RawTable) -> "Reading":
        """Return a copy with a newly parsed table, and the choices whose columns it has."""
        # Another encoding respells the names, but leaves each column in its place.
        is_respelt = len(self.respelt) == len(raw.columns)
        in_place = dict(zip(self.respelt, raw.columns, strict=True)) if is_respelt else {}
        wanted = self.options.keywords() | dict(self.set_aside)
        kept, set_aside = dict(wanted), {}
        for option in wanted.keys() & _NAMING_COLUMNS:
            is_single = isinstance(wanted[option], str)
            names = [wanted[option]] if is_single else wanted[option]
            found = [each.name for name in names if (each := raw.find(name) or in_place.get(name))]
            if len(found) < len(names):
                set_aside[option] = wanted[option]
            del kept[option]
            # A list of the columns in use names the target too, and needs a feature besides.
            if len(found) > (option == "columns" and option in set_aside):
                kept[option] = found[0] if is_single else found
        if "target" in set_aside:
            set_aside |= {name: kept.pop(name) for name in _ABOUT_TARGET if name in kept}
        options = ReadOptions(**kept)
        return replace(self, raw=raw, sheets=raw.sheets, options=options, set_aside=set_aside)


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
