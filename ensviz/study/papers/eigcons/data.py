"""Load the paper's 38 data sets: 34 that are bundled, and four that the user supplies as files."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from ensviz._utils.errors import InputError, unknown
from ensviz.tables import Dataset, catalogue, load_dataset, read_table


class _Shape(NamedTuple):
    rows: int
    features: int  # not counting empty columns
    nominal: int
    classes: int  # not counting classes with no rows


UNBUNDLED = {
    "arrhythmia": _Shape(452, 279, 73, 13),
    "balloons": _Shape(76, 4, 4, 2),
    "heart-h": _Shape(294, 13, 7, 2),
    "hypothyroid": _Shape(3772, 28, 22, 4),
}
# The indices of the columns that Weka's ARFF files declare as nominal, although they hold
# numbers. In arrhythmia these are the sex and six flags for each of 12 channels.
_NOMINAL_NUMBERS = {
    "arrhythmia": [1, *(21 + 12 * channel + flag for channel in range(12) for flag in range(6))],
    "mfeat-pixel": list(range(240)),
}
# The number of classes in the paper's Table IV, for the sets in which some classes have no rows.
_DECLARED_CLASSES = {
    "anneal": 6,
    "arrhythmia": 16,
    "autos": 7,
    "glass": 7,
    "heart-h": 5,
    "machine": 8,
    "primary-tumor": 22,
}


def paper_sets(figures_only: bool = False) -> list[str]:
    """List the names of the paper's bundled data sets, or only of those in its figures."""
    entries = catalogue().values()
    return [each.name for each in entries if (each.in_figures if figures_only else each.in_paper)]


def paper_data(names: list[str], learner: str, files: Path | None = None) -> list[Dataset]:
    """Load the named data sets in the form that `learner` needs.

    With no names, load all the bundled ones, and the other four if the folder `files` is given.
    """
    known = sorted([*paper_sets(), *UNBUNDLED])
    for name in set(names).difference(known):
        raise unknown("data set of the paper", name, known)
    wanted = sorted(set(names)) or (paper_sets() if files is None else known)
    found = [_read(name, files) if name in UNBUNDLED else load_dataset(name) for name in wanted]
    # Declarations enter C4.5's rules. CART takes the bundled sets as they are.
    return [_as_declared(each) for each in found] if learner == "c45" else found


def _read(name: str, folder: Path | None) -> Dataset:
    if folder is None:
        raise InputError(f"{name} is not bundled: name the folder that holds it with --files.")
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    paths = sorted(each for each in folder.iterdir() if _is_named(each, name))
    if len(paths) != 1:
        found = f"has {' and '.join(each.name for each in paths)}" if paths else "has none"
        raise InputError(f"One file such as {name}.arff is needed, and {folder} {found}.")
    read = read_table(paths[0])
    dataset, wanted = Dataset(name, read.X, read.y), UNBUNDLED[name]
    if dataset.X.shape == wanted[:2]:
        dataset = _with_nominal_numbers(dataset)
    shape = _Shape(*dataset.X.shape, (dataset.X.dtypes == "category").sum(), len(dataset.classes))
    if shape != wanted:
        words = "{} rows, {} features ({} nominal) and {} classes"
        raise InputError(
            f"{paths[0].name} has {words.format(*shape)}, but the paper's {name} has "
            f"{words.format(*wanted)}."
        )
    return dataset


def _is_named(path: Path, name: str) -> bool:
    """Return whether `path` is a data file for the set `name`.

    heart-h.csv.gz, heart.h.arff and Heart_H.xlsx all match heart-h. A .names file has no rows.
    """
    stem = Path(path.name.lower().removesuffix(".gz")).stem
    return stem.replace(".", "-").replace("_", "-") == name and path.suffix != ".names"


def _with_nominal_numbers(dataset: Dataset) -> Dataset:
    columns = dataset.X.columns[_NOMINAL_NUMBERS.get(dataset.name, [])]
    return replace(dataset, X=dataset.X.astype(dict.fromkeys(columns, "category")))


def _as_declared(dataset: Dataset) -> Dataset:
    """Give a data set the nominal columns and unused classes that Weka's file declares."""
    dataset, labels = _with_nominal_numbers(dataset), dataset.classes.tolist()
    if dataset.name not in _DECLARED_CLASSES:
        return dataset
    steps, last = range(1, 1 + _DECLARED_CLASSES[dataset.name] - len(labels)), labels[-1]
    unused = [last + step if isinstance(last, int) else f"unused {step}" for step in steps]
    return replace(dataset, y=dataset.y.astype(pd.CategoricalDtype([*labels, *unused])))
