"""Pick the form in which a model gets each column, such as text or numbers, by trying them."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ensviz._utils.arrays import Ints
from ensviz._utils.errors import InputError
from ensviz.formats.model_rows.spellings import FileColumn, Spelling
from ensviz.formats.model_rows.trial import (
    CategoryInput,
    Trial,
    WatchedModel,
    explaining_rejection,
)
from ensviz.formats.user_model import UserModel
from ensviz.tables.schema import values as parsing
from ensviz.tables.wording import counted, listed, quoted

_CHECKED_ROWS = 50  # besides each column's first missing value and its largest number
# Each trial transforms the whole table, so a search over a large table gets fewer of them.
_MOST_CELLS, _LEAST_TRIALS, _MOST_TRIALS = 100_000_000, 30, 500

Spellings = dict[str, Spelling]


class _Attempt(NamedTuple):
    chosen: Spellings  # before any categories were respelled
    frame: pd.DataFrame  # after
    trial: Trial


def choose_spellings(
    user_model: UserModel,
    columns: dict[str, FileColumn],
    as_input: Callable[[pd.DataFrame], Any],
    notes: list[str],
) -> Any:
    """Return the columns as the model's input, or raise InputError if it takes no spelling.

    `as_input` turns a frame into the container that the model takes.
    """
    search = _Search(user_model, columns, as_input)
    best = search.with_steps() if user_model.steps else search.without_steps()
    if best.trial.error is not None:
        incomplete = [name for name, values in best.frame.items() if values.isna().any()]
        if incomplete and "NaN" in str(best.trial.error):
            raise InputError(
                f"The model takes no missing values, and {listed(incomplete)} has some."
            )
        raise best.trial.error
    unseen = search.unseen_categories(best)
    X = as_input(best.frame)
    if unseen:  # the watched encoders put up with them, and the real ones may not
        try:
            with explaining_rejection(), warnings.catch_warnings(action="ignore"):
                user_model.transform(X)
        except InputError as error:
            raise InputError(f"{unseen[0].removesuffix('.')}, and it refuses them.") from error
    notes += [*(note for each in best.chosen.values() for note in each.notes), *unseen]
    return X


class _Search:
    def __init__(
        self,
        user_model: UserModel,
        columns: dict[str, FileColumn],
        as_input: Callable[[pd.DataFrame], Any],
    ) -> None:
        self.user_model, self.columns, self.as_input = user_model, columns, as_input
        self.model = WatchedModel(user_model)
        n_cells = sum(len(column.cells) for column in columns.values())
        self.n_trials = int(np.clip(_MOST_CELLS // n_cells, _LEAST_TRIALS, _MOST_TRIALS))

    def without_steps(self) -> _Attempt:
        """Give a bare estimator numbers, except in the columns that it takes as categories."""
        native = self.user_model.format.categories() if self.user_model.is_compressible else {}
        return self.attempt(
            {
                name: column.as_pandas() if index in native else column.as_numbers()
                for index, (name, column) in enumerate(self.columns.items())
            }
        )

    def with_steps(self) -> _Attempt:
        """Start from pandas's frame, and keep each change that leaves the model fewer faults."""
        start = {name: column.as_pandas() for name, column in self.columns.items()}
        best = self.attempt(start)
        if best.trial.error is not None:
            best = self.first_accepted(start) or best
        if best.trial.error is None and any(best.trial.faults):
            for change in islice(self.single_changes(best.chosen), self.n_trials):
                best = min(best, self.attempt(best.chosen | change), key=_faults)
                if not any(best.trial.faults):
                    break
        return best

    def first_accepted(self, start: Spellings) -> _Attempt | None:
        """Find spellings that the model takes, and then undo each change that it did not need."""
        parsed, doubts = dict(start), []
        for name, column in self.columns.items():
            try:
                parsed[name] = column.as_parsed()
            except InputError as error:  # such as dates that may be read in two ways
                doubts.append(error)
        for candidate in islice(self.candidates(start, parsed), self.n_trials):
            best = self.attempt(candidate)
            if best.trial.error is None:
                for name in candidate:
                    if not _are_same(candidate[name], start[name]):
                        undone = self.attempt(best.chosen | {name: start[name]})
                        best = min(undone, best, key=_faults)
                return best
        if doubts:
            raise doubts[0]
        return None

    def candidates(self, start: Spellings, parsed: Spellings) -> Iterator[Spellings]:
        """Yield whole tables to try. Several columns may be at fault, so many change at once."""
        words = {name: each for name, each in self.columns.items() if each.kind == "nominal"}
        numbers = {name: parsed[name] for name in parsed if self.columns[name].kind == "numeric"}
        categories = {name: Spelling(start[name].values.astype("category")) for name in words}
        yield from (start | numbers, parsed, parsed | categories)
        for blank in (np.nan, "", None):
            yield parsed | {name: column.as_text(blank) for name, column in words.items()}
        for base in (parsed, start):
            yield from (base | change for change in self.single_changes(base))

    def single_changes(self, base: Spellings) -> Iterator[Spellings]:
        """Yield each other spelling of each column. Columns of fractions are the least suspect."""
        for name in sorted(base, key=lambda name: base[name].values.dtype.kind == "f"):
            tried = [base[name]]
            for spell in self.columns[name].alternatives():
                with suppress(InputError):
                    spelling = spell()
                    if not any(_are_same(spelling, each) for each in tried):
                        tried.append(spelling)
                        yield {name: spelling}

    def attempt(self, chosen: Spellings) -> _Attempt:
        """Try some spellings, and then again with the categories that the model knows."""
        frame = pd.DataFrame({name: each.values for name, each in chosen.items()})
        first = self.run(chosen, frame)
        respelt: dict[str, Any] = {}
        native: dict[str, Any] = {}
        for seen in first.trial.inputs:
            if (name := self.source_of(seen, frame)) is not None:
                current = frame[name]
                values = self.columns[name].as_categories(current, seen.known, seen.is_unseen)
                if values is not current:
                    respelt[name] = values
                if seen.is_native:
                    known = pd.Index(seen.known.tolist()).dropna()
                    codes = known.get_indexer(pd.Index(values.astype(object)))
                    native[name] = pd.Series(pd.Categorical.from_codes(codes, known))
        # On a tie the earlier wins: a booster may take a category's own number for its code.
        changes = [respelt | native] * bool(native) + [respelt] * bool(respelt)
        others = [self.run(chosen, _replaced(frame, change)) for change in changes]
        return min([*others, first], key=_faults)

    def run(self, chosen: Spellings, frame: pd.DataFrame) -> _Attempt:
        return _Attempt(chosen, frame, self.model.run(self.as_input(frame), _rows_to_check(frame)))

    def source_of(self, seen: CategoryInput, frame: pd.DataFrame) -> str | None:
        """Name the column that reached an encoder unchanged, but for its missing values."""
        if len(seen.values) != len(frame):
            return None
        for name in sorted(self.columns, key=lambda name: name != seen.values.name):
            is_filled = ~self.columns[name].is_blank & frame[name].notna().to_numpy()
            filled = np.flatnonzero(is_filled)
            if (len(filled) or name == seen.values.name) and all(
                np.array_equal(_texts(frame[name].iloc[rows]), _texts(seen.values.iloc[rows]))
                for rows in (filled[:_CHECKED_ROWS], filled)  # the first few rule most out
            ):
                return name
        return None

    def unseen_categories(self, attempt: _Attempt) -> list[str]:
        """Describe, in a sentence for each column, the categories that the model never saw."""
        frame, found = attempt.frame, dict[str, Any]()
        for name, column in self.columns.items():
            # Respelling turns one into a missing value where the column's type cannot hold it.
            is_lost = (frame[name].isna() & attempt.chosen[name].values.notna()).to_numpy()
            found[quoted(name)] = column.cells[is_lost & ~column.is_blank]
        for seen in attempt.trial.inputs:
            if not seen.is_unseen.any():
                continue
            if (source := self.source_of(seen, frame)) is None:
                found["a column that the model's steps make"] = seen.values[seen.is_unseen]
            else:
                cells = self.columns[source].cells
                is_listed = cells.index.isin(found[quoted(source)].index)
                found[quoted(source)] = cells[seen.is_unseen | is_listed]
        return [
            f"In {counted(len(values), 'row')}, {subject} holds a category that the model never "
            f"saw: {listed(values.unique(), 3)}."
            for subject, values in found.items()
            if len(values)
        ]


def _faults(attempt: _Attempt) -> tuple[bool, int]:
    return attempt.trial.faults


def _are_same(first: Spelling, second: Spelling) -> bool:
    """Tell whether two spellings are equal. `equals` alone takes None for NaN."""
    a, b = first.values, second.values
    return bool(a.equals(b)) and list(map(type, a[a.isna()][:1])) == list(
        map(type, b[b.isna()][:1])
    )


def _replaced(frame: pd.DataFrame, columns: dict[str, Any]) -> pd.DataFrame:
    return pd.DataFrame({name: columns.get(str(name), values) for name, values in frame.items()})


def _texts(values: parsing.Values) -> Any:
    codes, texts = parsing.distinct(values)
    return np.array([*map(parsing.spelling_key, texts), None], object)[codes]


def _rows_to_check(frame: pd.DataFrame) -> Ints:
    """Pick a few rows for the estimator, among them those that it is likeliest to reject."""
    rows = list(range(min(len(frame), _CHECKED_ROWS)))
    for _, values in frame.items():
        rows.append(int(values.isna().to_numpy().argmax()))
        if values.dtype.kind == "f":
            rows.append(int(values.abs().fillna(0).to_numpy().argmax()))
        elif values.dtype.kind == "O":
            is_word = pd.to_numeric(values.astype(object), errors="coerce").isna() & values.notna()
            rows.append(int(is_word.to_numpy().argmax()))
    return np.unique(rows)
