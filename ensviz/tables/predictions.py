"""Read a table of predictions, which holds the true class and each member's output.

The outputs are either predicted labels (votes) or class probabilities. Such a table lets a user
prune an ensemble that was trained elsewhere.
"""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ensviz._utils.arrays import Bools, Floats, Ints, Labels
from ensviz._utils.errors import InputError
from ensviz.tables.cells import category_key
from ensviz.tables.dataset import Dataset
from ensviz.tables.raw import RawColumn
from ensviz.tables.wording import counted, listed, quoted

# Probabilities that were rounded to one decimal may add up to this much more or less than 1.
_SUM_TOLERANCE = 0.101


def holds_scores(member: RawColumn, target: RawColumn) -> bool:
    """Return whether a member's column holds fractions that are not labels of the target."""
    fractions = member.values[member.values % 1 > 0]
    return member.kind == "numeric" and not np.isin(fractions, target.values).all()


def read_probabilities(
    columns: Sequence[RawColumn], labelled: Bools, labels: Labels, notes: list[str]
) -> tuple[pd.DataFrame, Floats]:
    """Return a frame of each member's most probable label, and the normalised probabilities.

    The probabilities have shape (rows, members, classes), for the rows in the mask `labelled`.
    Columns are named like "tree 0:cat". With two classes, one column per member is enough, and
    gives the probability of the class that every name ends with, or else of the second class.
    """
    for column in columns:
        values = column.values[labelled]
        if not (in_range := (values >= 0) & (values <= 1)).all():
            raise InputError(
                f"Column {quoted(column.name)} holds no probability in data row "
                f"{np.flatnonzero(labelled)[in_range.argmin()] + 1:,}: a table of predictions "
                "needs every member's class, or every member's probabilities, from 0 to 1."
            )
    if members := _by_member(columns, labels):
        probabilities = np.array(
            [
                [each.values[labelled] for each in member_columns]
                for member_columns in members.values()
            ]
        )
    elif len(labels) == 2:
        members = {column.name: [column] for column in columns}
        given = np.array([each.values[labelled] for each in columns])
        is_first = all(_split_name(column.name, labels)[1] == 0 for column in columns)
        probabilities = np.stack([given, 1 - given] if is_first else [1 - given, given], axis=1)
        label = labels[0 if is_first else 1]
        notes.append(f"Read each column as one member's probability of {quoted(label)}.")
    else:
        raise InputError(
            f"Probabilities need a column for each member and each of the classes {listed(labels)} "
            f"and no other, named like {quoted(f'tree 0:{labels[0]}')}."
        )
    probabilities = np.ascontiguousarray(probabilities.transpose(2, 0, 1))
    totals = probabilities.sum(axis=2)
    for row, member in np.argwhere(np.abs(totals - 1) > _SUM_TOLERANCE)[:1]:
        raise InputError(
            f"The probabilities of {quoted(list(members)[member])} add up to "
            f"{totals[row, member]:.3g} and not 1, "
            f"in data row {np.flatnonzero(labelled)[row] + 1:,}."
        )
    label_dtype = pd.CategoricalDtype(pd.Index(labels))
    votes = (
        pd.Categorical.from_codes(each, dtype=label_dtype)
        for each in probabilities.argmax(axis=2).T
    )
    return pd.DataFrame(dict(zip(members, votes, strict=True))), probabilities / totals[:, :, None]


def _split_name(name: str, labels: Labels) -> tuple[str, int | None]:
    """Split a name like "tree 0:cat" into a member's name and a label's index, if it has one."""
    codes = {category_key(str(label)): code for code, label in enumerate(labels)}
    for separator in re.finditer(r"[:_. ]", name):  # the longest label that fits
        if (key := category_key(name[separator.end() :])) in codes:
            return name[: separator.start()], codes[key]
    return name, None


def _by_member(columns: Sequence[RawColumn], labels: Labels) -> dict[str, list[RawColumn]]:
    """Group columns named like "tree 0:cat" by member, in the order of the labels.

    Return an empty dict unless there are two members or more, each with a column per label.
    """
    found: dict[str, dict[int, RawColumn]] = defaultdict(dict)
    for column in columns:
        member, code = _split_name(column.name, labels)
        if code is not None:
            found[member][code] = column
    complete = {
        name: member_columns
        for name, member_columns in found.items()
        if len(member_columns) == len(labels)
    }
    if len(complete) < 2 or len(complete) * len(labels) != len(columns):
        return {}
    return {
        name: [member_columns[code] for code in sorted(member_columns)]
        for name, member_columns in complete.items()
    }


def votes_frame(members: Sequence[RawColumn], codes: Ints, labels: Labels) -> pd.DataFrame:
    """Return the members' votes as a frame of categoricals, for the rows that have a class.

    `codes` has shape (rows, 1 + members), with the true class first. Raise InputError if a vote is
    missing, or if a member never predicts any of the true classes.
    """
    labelled = codes[:, 0] >= 0
    is_class = np.bincount(codes[labelled, 0], minlength=len(labels)) > 0
    label_dtype = pd.CategoricalDtype(pd.Index(labels))
    votes = {}
    for member, column in zip(members, codes.T[1:], strict=True):
        if (missing := labelled & (column < 0)).any():
            raise InputError(
                f"Column {quoted(member.name)} has no vote in {counted(missing.sum(), 'row')}, "
                f"from data row {missing.argmax() + 1:,}: every member must vote on every row."
            )
        if not is_class[column[labelled]].any():
            raise InputError(
                f"Column {quoted(member.name)} shares no label with the true class (it has "
                f"{quoted(labels[column[labelled][0]])}): relabel it, or leave it out with the "
                "columns option."
            )
        votes[member.name] = pd.Categorical.from_codes(column[labelled], dtype=label_dtype)
    return pd.DataFrame(votes)


def vote_labels(dataset: Dataset) -> Labels:
    """Return the sorted labels of a table of predictions, including any that only members use."""
    columns = (dataset.y, *(column for _, column in dataset.X.items()))
    found = {label for column in columns for label in pd.Categorical(column).categories}
    return np.asarray(pd.Index(sorted(found)).to_numpy())


def vote_codes(dataset: Dataset) -> tuple[Ints, Ints]:
    """Return the votes, of shape (rows, members), and the classes, of shape (rows,), as codes.

    The codes index `vote_labels`, so they may differ from `dataset.codes`.
    """
    if not dataset.holds_votes:
        raise InputError(f"{quoted(dataset.name)} holds features, not votes.")
    parts = [pd.Categorical(column) for _, column in dataset.X.items()]
    parts.append(pd.Categorical(dataset.y))
    labels = pd.Index(vote_labels(dataset))
    codes = [labels.get_indexer(part.categories).astype(np.int32)[part.codes] for part in parts]
    return np.column_stack(codes[:-1]), codes[-1]
