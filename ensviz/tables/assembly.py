"""Assemble a `Dataset` from a parsed `RawTable`, which is the second step of reading a file.

This step picks the target and the features, encodes them, and writes a note on each decision.
"""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from ensviz._utils import progress
from ensviz._utils.arrays import Bools, Floats, Ints, Labels
from ensviz._utils.errors import InputError
from ensviz.tables import cautions
from ensviz.tables.column_types import IDENTIFIER, is_unnamed, too_long_error
from ensviz.tables.dataset import Dataset, group_codes
from ensviz.tables.groups import group_advice, likely_group
from ensviz.tables.labels import check_discrete, cut_into_classes, read_categories, read_labels
from ensviz.tables.options import ReadOptions
from ensviz.tables.predictions import holds_scores, read_probabilities, votes_frame
from ensviz.tables.raw import Kind, RawColumn, RawTable, naming_sheets
from ensviz.tables.target import guess_target
from ensviz.tables.wording import counted, listed, quoted

# This limits the notes about single columns, of which a wide table could have thousands.
_MAX_NOTES = 10


def make_dataset(raw: RawTable, options: ReadOptions | None = None) -> Dataset:
    """Build a `Dataset` from a parsed table.

    This applies the options `target`, `columns`, `numeric`, `nominal`, `group`, `cut`,
    `regression`, `keep_case`, `votes` and `probability_of`. Rows without a class are dropped.
    """
    options = options or ReadOptions()
    with naming_sheets(raw.sheets, raw.sheet if options.sheet is None else None):
        return _DatasetBuilder(raw, options).dataset()


class _DatasetBuilder:
    """Build one `Dataset`, and collect the notes on what was decided along the way."""

    def __init__(self, raw: RawTable, options: ReadOptions) -> None:
        if len(raw.columns) == 1:
            raise InputError(
                f"The table has only one column, {quoted(raw.columns[0].name)}: a class and a "
                "feature are needed, so check the delimiter option."
            )
        self.raw, self.options, self.notes = raw, options, list(raw.notes)
        self.kinds: dict[RawColumn, Kind] = {
            raw.column(name): "numeric" for name in options.numeric
        }
        self.kinds.update({raw.column(name): "nominal" for name in options.nominal})
        self.group = None if options.group is None else raw.column(options.group)
        self.noun = "target" if options.regression else "class"
        self.advice = "pick another column with the target option"
        self.target = self.guess() if options.target is None else raw.column(options.target)
        if self.target is self.group:
            raise InputError(f"Column {quoted(options.group)} cannot be both target and group.")

    def guess(self) -> RawColumn:
        """Guess the target column, and raise InputError if the evidence is ambiguous."""
        guess = guess_target(self.raw, self.options)
        name, others = guess.column.name, [column.name for column in guess.others]
        if guess.is_open:
            shown = [
                f"{quoted(each.name)} (which holds {listed(each.distinct[1], 3)})"
                for each in (guess.column, *guess.others[:2])
            ]
            raise InputError(
                f"The class could be {' or '.join(shown)}: name it with the target option."
            )
        alternatives = listed(others[:3], 3, "or")
        if not guess.is_sure:
            rather = f" rather than {alternatives}" if alternatives else ""
            self.notes.append(
                f"Took {quoted(name)} as the {self.noun}{rather}{guess.reason}: "
                "the target option changes that."
            )
        self.advice += f", such as {alternatives}" if alternatives else ""
        return guess.column

    def dataset(self) -> Dataset:
        """Encode the target and the features, or the votes, and return the `Dataset`."""
        raw, votes, used = self.raw, self.options.votes, self.columns_in_use()
        if votes and len(used) < 2:
            raise InputError("A table of votes needs the true class and at least two members.")
        is_soft = votes and any(holds_scores(member, self.target) for member in used)
        if self.options.regression:
            codes, labels = self.target_values()
        else:
            codes, labels = self.classes(used if votes and not is_soft else [])
        labelled = codes[:, 0] >= 0
        if not labelled.all():
            self.notes.append(f"Dropped {counted((~labelled).sum(), 'row')} with no {self.noun}.")
        features, probabilities = {} if votes else self.features(used, labelled), None
        if is_soft:
            said = self.options.probability_of
            X, probabilities = read_probabilities(used, codes[:, 0], labels, said, self.notes)
        else:
            X = votes_frame(used, codes, labels) if votes else pd.DataFrame(features)
        X.attrs["ensviz"] = self.parsing_settings(used)
        truth = codes[labelled, 0]
        if not self.options.regression:
            self.notes += cautions.rare_class_notes(truth, labels)
        if votes:
            self.notes += cautions.below_chance_notes(X, truth)
        elif not self.options.regression:
            arrays = {name: getattr(cells, "codes", cells) for name, cells in features.items()}
            self.notes += cautions.vote_table_notes(X, truth, labels) + cautions.leakage_notes(
                truth, arrays
            )
        groups = self.groups(labelled, used)
        return Dataset(
            raw.name,
            X,
            pd.Series(pd.Index(labels).take(truth), name=self.target.name),
            tuple(self.notes),
            holds_votes=votes,
            row_numbers=raw.row_numbers[labelled],
            ids=self.ids(used, labelled),
            groups=groups,
            probabilities=probabilities,
            source_file=None if votes else raw.source,
            is_regression=self.options.regression,
            group_name=None if self.group is None else self.group.name,
        )

    def groups(self, labelled: Bools, used: list[RawColumn]) -> Ints | None:
        """Return each labelled row's group code. With no group column, suggest one if it exists."""
        if self.group is None:
            if likely := likely_group(self.raw, self.target):
                self.notes.append(group_advice(likely, is_feature=likely in used))
            return None
        # Only the user can keep 1001 and 001001 apart, since a group split in two leaks its rows.
        found = read_categories(self.group, self.kinds.get(self.group) == "nominal", self.notes)
        return group_codes(found.codes[labelled].astype(np.intp))

    def columns_in_use(self) -> list[RawColumn]:
        """Return the columns to use as features or members, and note those that are left out."""
        others = [each for each in self.raw.columns if each not in (self.target, self.group)]
        if self.options.columns is not None:
            wanted = set(map(self.raw.column, self.options.columns))
            used = [column for column in others if column in wanted]
        else:
            used = [column for column in others if not column.left_out or column in self.kinds]
            # If nothing else is there, what looked like row numbers must be the feature.
            used = used or [c for c in others if c.left_out == IDENTIFIER and c.kind == "numeric"]
            reasons = defaultdict(list)
            for column in others:
                if column.left_out and column not in used:
                    reasons[column.left_out].append(column.name)
            self.notes += [f"Left out {listed(names)} as {why}." for why, names in reasons.items()]
        if not used:
            explanations = [
                f" ({quoted(c.name)} is left out as {c.left_out})" for c in others if c.left_out
            ]
            raise InputError(
                f"No column is in use besides the target {quoted(self.target.name)}"
                f"{''.join(explanations[:1])}: choose some with the columns option."
            )
        return used

    def target_values(self) -> tuple[Ints, Labels]:
        """Encode a regression's target as `classes` does, with its numbers for the labels."""
        target, name = self.target, quoted(self.target.name)
        if self.kinds.get(target, target.kind) != "numeric":
            raise InputError(f"The regression option needs a target of numbers, and {name} is not.")
        codes, values = pd.factorize(_numbers(target))
        if len(values) < 2:
            raise InputError(f"The target {name} has fewer than two values: {self.advice}.")
        self.notes += target.notes
        return codes[:, None], values

    def classes(self, members: list[RawColumn]) -> tuple[Ints, Labels]:
        """Encode the target and the members' votes, and return the codes and the sorted labels.

        The codes have shape (rows, 1 + members), with the target first and -1 for a missing label.
        """
        target, cut, max_classes = self.target, self.options.cut, self.raw.limits.classes
        name, is_numeric = quoted(target.name), self.kinds.get(target, target.kind) == "numeric"
        if cut is not None:
            if self.options.votes or not is_numeric or np.isnan(target.values).all():
                raise InputError(
                    f"The cut option needs a target of measurements, and {name} is not."
                )
            if cut > max_classes:
                raise InputError(f"The cut option is past the limit of {max_classes:,} classes.")
            ranges, labels = cut_into_classes(_numbers(target), cut)
            codes = ranges[:, None]
            self.notes += [
                *target.notes,
                f"Cut {name} at its quantiles into {len(labels)} classes.",
            ]
        else:
            if is_numeric:
                check_discrete(target, max_classes, self.advice)
            columns, keep_case = [target, *members], self.options.keep_case
            for column in columns:
                self.check_lengths(column)
            codes, labels = read_labels(columns, self.is_exact(target), keep_case, self.notes)
        found = labels[np.flatnonzero(np.bincount(codes[:, 0] + 1)[1:])]
        if len(found) < 2:
            holds = f"only one class, {quoted(found[0])}" if len(found) else "no labels"
            raise InputError(f"The target {name} has {holds}, and two are needed: {self.advice}.")
        if len(labels) > max_classes:
            holder = "The table of votes" if members else f"The target {name}"
            raise InputError(
                f"{holder} has {len(labels):,} classes, past the limit of {max_classes:,}."
            )
        return codes, labels

    def features(self, used: list[RawColumn], labelled: Bools) -> dict[str, Any]:
        """Return each feature's floats or categories by name, for the rows that have a class."""
        features, all_labelled = {}, labelled.all()
        column_notes: list[str] = []
        for column in used:
            progress.checkpoint()
            cells: Any
            if self.kinds.get(column, column.kind) == "nominal":
                self.check_lengths(column)
                cells = read_categories(column, self.is_exact(column), column_notes)
                cells = cells if all_labelled else cells[labelled].remove_unused_categories()
                column_notes += cautions.category_notes(column.name, cells.categories)
            elif column.kind == "nominal" and np.isnan(column.values).all():
                raise InputError(
                    f"Column {quoted(column.name)} holds no numbers, so it is nominal."
                )
            else:
                cells = _numbers(column) if all_labelled else _numbers(column)[labelled]
                column_notes += column.notes
            features[column.name] = cells
        if (rest := len(column_notes) - _MAX_NOTES) > 1:
            column_notes[_MAX_NOTES:] = [f"{rest:,} more notes are like these."]
        self.notes += column_notes
        return features

    def is_exact(self, column: RawColumn) -> bool:
        """Return whether spellings such as 1.1 and 1.10 stay separate categories in this column."""
        return column.is_exact or self.kinds.get(column) == "nominal"

    def check_lengths(self, column: RawColumn) -> None:
        """Raise InputError if a label in this column is longer than the limit."""
        if max(map(len, column.distinct[1]), default=0) > self.raw.limits.label:
            raise too_long_error(f"A label in {quoted(column.name)} is", self.raw)

    def ids(self, used: list[RawColumn], labelled: Bools) -> "pd.Series[str] | None":
        """Return the row identifiers, if any, preferring a named column to a saved index."""
        found = [c for c in self.raw.columns if c.left_out == IDENTIFIER and c not in used]
        if (column := min(found, key=is_unnamed, default=None)) is None:
            return None
        cells = column.written.filter(labelled).cast("string").fill_null("")
        return pd.Series(cells, dtype=str, name=column.name)

    def parsing_settings(self, used: list[RawColumn]) -> dict[str, Any]:
        """Return the parsing settings that a model needs to read new rows in the same way."""
        numeric = [c for c in used if self.kinds.get(c, c.kind) == "numeric"]
        given = {
            "delimiter": self.options.delimiter,
            "encoding": self.options.encoding,
            "durations": [column.name for column in numeric if column.is_duration],
        }
        return {
            "decimal": self.raw.decimal or ".",
            "header": self.raw.has_header,
            "dates": {column.name: column.day_first for column in numeric if column.is_date},
            "missing": list(self.raw.missing),
        } | {name: value for name, value in given.items() if value}


def _numbers(column: RawColumn) -> Floats:
    """Return a column's numbers, or raise InputError if they are ambiguous."""
    if column.doubt:
        raise InputError(column.doubt)
    return column.values
