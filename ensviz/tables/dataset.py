"""Define `Dataset`, the labelled table that every reader produces and every experiment uses."""

import hashlib
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ensviz._utils.arrays import Floats, Ints, Labels
from ensviz._utils.errors import InputError, unknown
from ensviz._utils.lazy import cached_property
from ensviz._utils.pickling import stable_name
from ensviz.tables.labels import cut_into_classes
from ensviz.tables.raw import SourceFile
from ensviz.tables.wording import quoted

_TARGET_RANGES = 5


@stable_name(public=True)
@dataclass(frozen=True, eq=False)
class Dataset:
    """Hold the features and classes that `read_table` and `load_dataset` return.

    Parameters
    ----------
    name : str
        The name that results and figures show.
    X : pandas.DataFrame
        The features. Numeric columns are floats and nominal ones have the `category` dtype, with
        NaN for a missing value. Dates are days since 1970.
    y : pandas.Series
        The classes, named after the target. They are integers if every label is a whole number,
        so that 2 sorts before 10, and text otherwise.
    notes : tuple of str
        Sentences that report what was guessed or changed while reading.
    holds_votes : bool, default=False
        Whether the columns of `X` are members' predicted labels, so there is nothing to train.
    row_numbers : ndarray of shape (rows,), optional
        Each row's position among the file's data rows, counting from 0.
    ids : pandas.Series, optional
        Each row's cell in the file's column of identifiers.
    groups : ndarray of shape (rows,), optional
        Each row's group code. The rows of one group stay in one part of a split.
    probabilities : ndarray of shape (rows, members, classes), optional
        The members' class probabilities, if a table of predictions has them. `X` then holds each
        member's most probable label.
    source_file : object, optional
        The file that was read, on which downloads of a model are checked. It is never pickled.
    is_regression : bool, default=False
        Whether `y` holds numbers to predict, as floats. Such a data set has no `classes`.
    group_name : str, optional
        The name of the column that `groups` came from.

    Examples
    --------
    >>> import ensviz
    >>> data = ensviz.load_dataset("iris")
    >>> data.X.shape, data.classes.tolist()
    ((150, 4), ['setosa', 'versicolor', 'virginica'])
    """

    name: str
    X: pd.DataFrame
    y: "pd.Series[Any]"
    notes: tuple[str, ...] = ()
    holds_votes: bool = False
    row_numbers: Ints | None = None
    ids: "pd.Series[str] | None" = None
    groups: Ints | None = None
    probabilities: Floats | None = None
    source_file: SourceFile | None = None
    is_regression: bool = False
    group_name: str | None = None

    def __getstate__(self) -> dict[str, Any]:
        # The file may hold columns that were left out on purpose, so no pickle carries it.
        return {name: value for name, value in vars(self).items() if name != "source_file"}

    @property
    def title(self) -> str:
        """Return the name to display, which for a user's own table includes the chosen target."""
        return self.name if self.row_numbers is None else f"{self.name} (target: {self.y.name})"

    @cached_property
    def classes(self) -> Labels:
        """Return the distinct labels in sorted order. Raise InputError for a regression."""
        if self.is_regression:
            raise InputError(
                f"The target of {quoted(self.name)} is a number, and pruning needs classes: shrink "
                "a model of it with compress, or in the dashboard's view “As you would ship it”."
            )
        return np.unique(self.y.drop_duplicates().to_numpy())

    @cached_property
    def codes(self) -> Ints:
        """Return each row's class as an index into `classes`, with shape (rows,)."""
        return pd.Index(self.classes).get_indexer(pd.Index(self.y))

    @cached_property
    def as_classes(self) -> "Dataset":
        """Return the data set with any numeric target cut into ranges, to colour or stratify by."""
        if not self.is_regression:
            return self
        codes, labels = cut_into_classes(self.y.to_numpy(), _TARGET_RANGES)
        y = pd.Series(labels[codes], name=self.y.name)
        return Dataset(self.name, self.X, y, row_numbers=self.row_numbers, groups=self.groups)

    @cached_property
    def fingerprint(self) -> str:
        """Return a hash of the contents, which identifies the data in caches and stored studies."""
        digest = hashlib.sha256(repr((list(map(str, self.X)), self.holds_votes)).encode())
        for column in (*(column for _, column in self.X.items()), self.y):
            digest.update(_contents(column))
        for extra in (self.groups, self.probabilities):
            if extra is not None:
                digest.update(_contents(pd.Series(extra.ravel())))
        return digest.hexdigest()[:32]

    def grouped_by(self, name: str) -> "Dataset":
        """Return a data set in which the column `name` defines the groups and is not a feature."""
        if name == self.group_name:
            return self
        if name not in self.X:
            raise unknown("column", name, self.X.columns)
        if name not in self._grouped:
            groups = group_codes(pd.factorize(self.X[name])[0])
            features = self.X.drop(columns=name)
            self._grouped[name] = replace(self, X=features, groups=groups, group_name=name)
        return self._grouped[name]

    @cached_property
    def _grouped(self) -> dict[str, "Dataset"]:
        """Cache the results of `grouped_by`, so that each is fingerprinted only once."""
        return {}

    def has_fingerprint(self, stored: str) -> bool:
        """Return whether a fingerprint stored by this or an earlier release matches the data."""
        if stored == self.fingerprint or self.groups is not None or self.probabilities is not None:
            return stored == self.fingerprint
        digest = hashlib.sha256(repr((list(self.X.columns), self.holds_votes)).encode())
        # Repeat the hash of version 0.1.0. It used pandas 3.1, which hashes -0.0 as 0.0.
        for part in (self.X.apply(lambda x: x + 0.0 if x.dtype == float else x), self.y):
            digest.update(pd.util.hash_pandas_object(part, index=False).to_numpy().tobytes())
        return stored == digest.hexdigest()[:32]


def date_columns(X: pd.DataFrame) -> set[str]:
    """Return the names of the features that hold dates, as days since 1970."""
    return set(X.attrs.get("ensviz", {}).get("dates", ())) & set(X.columns)


def with_dates(X: pd.DataFrame) -> pd.DataFrame:
    """Return features for people to read, with dates in place of the days since 1970.

    A column shows times of day only if it has any.
    """
    shown = X.copy()
    for name in date_columns(X):
        times = pd.to_datetime(X[name], unit="D").dt.round("s")
        shown[name] = times if (X[name] % 1 > 0).any() else times.dt.date
    return shown


def group_codes(codes: Ints) -> Ints:
    """Renumber groups in order of appearance. Each row coded -1 becomes a group of its own."""
    return np.asarray(pd.factorize(np.where(codes < 0, -1 - np.arange(len(codes)), codes))[0])


def _contents(column: "pd.Series[Any]") -> bytes:
    """Serialise a column's values in a way that does not depend on the version of pandas."""
    if column.dtype.kind == "f":
        values = column.to_numpy(float, na_value=np.nan)
        return np.where(np.isnan(values), np.nan, values + 0.0).astype("<f8").tobytes()
    codes, labels = pd.factorize(column)
    kind = "category" if column.dtype == "category" else "plain"
    return ascii((kind, labels.tolist())).encode() + codes.astype("<i4").tobytes()
