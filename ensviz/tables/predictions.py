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
from ensviz.tables.cells import category_key, is_number
from ensviz.tables.dataset import Dataset
from ensviz.tables.raw import RawColumn
from ensviz.tables.wording import counted, listed, quoted

# Probabilities that were rounded to one decimal may add up to this much more or less than 1.
_SUM_TOLERANCE = 0.101


class UnnamedClassError(InputError):
    """Ask which of two classes, the `labels`, a table's probabilities belong to."""

    labels: tuple[str, ...] = ()


def holds_scores(member: RawColumn, target: RawColumn) -> bool:
    """Return whether a member's column holds fractions that are not labels of the target."""
    fractions = member.values[member.values % 1 > 0]
    return member.kind == "numeric" and not np.isin(fractions, target.values).all()


def read_probabilities(
    columns: Sequence[RawColumn], truth: Ints, labels: Labels, said: str | None, notes: list[str]
) -> tuple[pd.DataFrame, Floats]:
    """Return a frame of each member's most probable label, and the normalised probabilities.

    The probabilities have shape (rows, members, classes), for the rows whose class code in `truth`
    is not -1. Columns are named like "tree 0:cat". With two classes, one column per member is
    enough, and `said` is the class that the user says they are for, if any.
    """
    labelled = truth >= 0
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
        is_first = _are_of_first_class(list(members), given, truth[labelled], labels, said)
        second = np.where(is_first[:, None], 1 - given, given)
        probabilities = np.stack([np.where(is_first[:, None], given, 1 - given), second], axis=1)
        meaning = (
            f"probability of {quoted(labels[0 if is_first[0] else 1])}"
            if (is_first == is_first[0]).all()
            else "probability of the class in its name"
        )
        remedy = ": the probability-of option changes that" if said is None else ""
        notes.append(f"Read each column as one member's {meaning}{remedy}.")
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


def _are_of_first_class(
    names: list[str], given: Floats, truth: Ints, labels: Labels, said: str | None
) -> Bools:
    """Return whether each column holds the probability of the first of two classes.

    `given` has shape (columns, rows). What the user `said` decides, and then the names. Otherwise
    it is the second class, as most libraries write it, unless there is a sign against that.
    """
    if said is not None:
        return np.full(len(names), _index_of(str(said), labels) == 0)
    named = [_class_in_name(name, labels) for name in names]
    # In m_0 and m_1 the numbers count the members, even if the classes are 0 and 1 too.
    if len(set(named)) > 1 and any(is_number(str(label)) for label in labels):
        named = [None] * len(names)
    if None not in named:
        return np.array([code == 0 for code in named])
    by_class = [given[:, truth == code].mean(axis=0) for code in (0, 1)]
    means = [rows.mean() for rows in by_class]
    standard_error = given.mean(axis=0).std() * np.sqrt(sum(1 / len(rows) for rows in by_class))
    if 0 in named or means[0] - means[1] > 2 * standard_error:
        sign = (
            f"{quoted(names[named.index(0)])} names a class and {quoted(names[named.index(None)])} "
            "does not"
            if 0 in named
            else f"their names do not say, and they average {means[0]:.2f} in the rows of "
            f"{quoted(labels[0])} and {means[1]:.2f} in those of {quoted(labels[1])}"
        )
        error = UnnamedClassError(
            f"The columns may hold the probability of {listed(labels, joint='or')}, since {sign}: "
            "name the class with the probability-of option."
        )
        error.labels = tuple(map(str, labels))
        raise error
    return np.zeros(len(names), bool)


def _index_of(said: str, labels: Labels) -> int:
    """Return the index of the label that the user typed, ignoring letter case if need be."""
    for spell in (str, lambda text: category_key(text).casefold()):
        if spell(said) in (spelt := [spell(str(label)) for label in labels]):
            return spelt.index(spell(said))
    raise InputError(
        f"The probability-of option must be {listed(labels, joint='or')}, not {quoted(said)}."
    )


def _class_in_name(name: str, labels: Labels) -> int | None:
    """Return the index of the one label that a name such as "P(Fraud) m0" holds, or None.

    A label that is a number counts only at the end of the name.
    """
    phrases = {_words(str(label)): code for code, label in enumerate(labels)}
    found = [each for each in phrases if re.search(r"[^\W\d]", each) and each in _words(name)]
    longest = max(found, key=len, default="")  # "not fraud" holds "fraud" too
    is_clear = found and len(phrases) == len(labels) and all(each in longest for each in found)
    return phrases[longest] if is_clear else _split_name(name, labels)[1]


def _words(text: str) -> str:
    """Return a text's words and numbers in lower case, each between spaces."""
    parts = re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text))
    return f" {' '.join(parts)} ".casefold()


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
