"""List and load the data sets that are installed with ensviz.

Each is a `<name>.csv.gz` file in the `data/` folder, and has an entry in `data/catalogue.json`.
"""

import json
import os
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import pandas as pd

from ensviz._utils.errors import unknown
from ensviz.tables.dataset import Dataset


@dataclass(frozen=True)
class Entry:
    """Describe a bundled data set without loading its rows."""

    name: str
    title: str
    description: str
    rows: int
    features: int
    class_names: tuple[str, ...]  # empty if the target is a number
    nominal: tuple[str, ...]
    donors: str
    citation: str  # empty unless the data set's authors ask to be cited
    source: str  # the package and file that our copy came from
    in_paper: bool  # whether the EigCons paper uses this data set
    in_figures: bool  # whether that paper also shows it in its figures

    @property
    def classes(self) -> int:
        """Return the number of classes."""
        return len(self.class_names)


def _folder() -> Path:
    """Return the `data/` folder, which is in the installed package, or beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / "data" if (package / "data").is_dir() else package.parent / "data"


@cache
def _entries() -> tuple[Entry, ...]:
    stored = json.loads((_folder() / "catalogue.json").read_text(encoding="utf-8"))
    return tuple(
        Entry(name, **fields | {key: tuple(fields[key]) for key in ("class_names", "nominal")})
        for name, fields in stored.items()
    )


def catalogue(with_regression: bool = False) -> dict[str, Entry]:
    """Return the entries of the bundled data sets by name, in alphabetical order.

    Those whose target is a number cannot be pruned, so they are listed only on request.
    """
    return {entry.name: entry for entry in _entries() if entry.classes or with_regression}


def is_bundled(name_or_path: str | os.PathLike[str]) -> bool:
    """Return whether this is the name of a bundled data set, ignoring letter case.

    Callers prefer the bundled data set to a file of the same name.
    """
    return os.fspath(name_or_path).lower() in catalogue(with_regression=True)


@cache
def _load(entry: Entry) -> Dataset:
    path = _folder() / f"{entry.name}.csv.gz"
    table = pd.read_csv(
        path, dtype=dict.fromkeys(entry.nominal, "category"), keep_default_na=False, na_values=[""]
    )
    for name in entry.nominal:
        # Only pandas 3.1 and later read categories such as 2 and 10 as numbers by themselves.
        with suppress(ValueError):
            column = table[name].cat
            numbers = pd.to_numeric(column.categories.to_numpy()).tolist()
            table[name] = column.rename_categories(numbers).cat.reorder_categories(sorted(numbers))
    y = table.pop(table.columns[-1])
    X = table.astype(dict.fromkeys(table.columns.drop(list(entry.nominal)), float))
    return Dataset(entry.name, X, y, is_regression=not entry.classes)


def shared_dataset(name: str) -> Dataset:
    """Return the cached instance of a bundled data set, which the caller must not change.

    Sharing one instance means that its fingerprint is computed only once.
    """
    entries = catalogue(with_regression=True)
    entry = entries.get(str(name).lower())
    if entry is None:
        raise unknown("data set", name, entries)
    return _load(entry)


def load_dataset(name: str) -> Dataset:
    """Load one of the data sets that come with ensviz.

    Parameters
    ----------
    name : str
        A name such as "sonar". An unknown name raises InputError, which suggests the closest one.

    Returns
    -------
    Dataset
        A copy, which the caller may change.

    Examples
    --------
    >>> import ensviz
    >>> ensviz.load_dataset("sonar").X.shape
    (208, 60)
    """
    cached = shared_dataset(name)
    return replace(cached, X=cached.X.copy(), y=cached.y.copy())
