"""Find a model's columns and the labels in a file."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from ensviz._utils.arrays import Labels
from ensviz._utils.errors import InputError
from ensviz._utils.files import expanded
from ensviz.formats.model_rows.search import choose_spellings
from ensviz.formats.model_rows.spellings import FileColumn, category_indices, file_columns
from ensviz.formats.user_model import UserModel
from ensviz.tables import ReadOptions, parse_table, read_cells
from ensviz.tables.schema.inputs import find_columns
from ensviz.tables.schema.values import Values
from ensviz.tables.wording import counted, listed, quoted


def read_rows_for(
    user_model: UserModel,
    path: str,
    notes: list[str],
    target: str | None = None,
    *,
    labelled: bool = True,
    **options: Any,
) -> tuple[Any, Labels | None]:
    """Return a file's rows as the model takes them, and the labels in the column `target`.

    The labels are None without a target. If `labelled` is false, that column is only set aside, and
    empty rows and totals are kept, so that the caller can match the rows with labels of its own.
    `options` are those of `read_table`. Whatever the user should know is added to `notes`.
    """
    names = user_model.needed or unnamed_columns(
        _n_columns(user_model), user_model.classes, path, target, notes, options
    )
    if target in names:
        raise InputError(f"The model reads {quoted(target)}, so that cannot be the target.")
    cells = _read_columns(path, [*names, *filter(None, [target])], not labelled, options)
    notes += cells.attrs["notes"]
    if cells.empty:
        raise InputError("The file has no rows of data.")
    with expanded(path).open("rb") as file:
        has_types = file.read(4) == b"PAR1"  # Parquet's text was text to pandas too
    columns = file_columns(cells, ReadOptions(**options), has_types)

    def as_input(frame: pd.DataFrame) -> Any:
        return frame if user_model.columns or not _n_columns(user_model) else frame.to_numpy()

    y = None if target is None or not labelled else _targets(columns[target], user_model.classes)
    if _takes_documents(user_model):
        return cells.iloc[:, 0].fillna("").astype(str).tolist(), y
    return choose_spellings(user_model, {name: columns[name] for name in names}, as_input, notes), y


def column_names(path: str, **options: Any) -> list[str]:
    """Return the names of all of a file's columns. `options` say how the file is written."""
    read_cells(path, [], **options)  # raises InputError, with the reason, if it cannot be read
    file = expanded(path)
    table = parse_table(file.read_bytes(), file.name, ReadOptions(**options))
    return [column.name for column in table.columns]


def has_column(path: str, name: str, **options: Any) -> bool:
    """Tell whether a file can be read and has this column, ignoring letter case and spaces."""
    try:
        read_cells(path, [name], **options)
    except InputError:
        return False
    return True


def labels_for(values: Values, classes: Labels) -> Labels:
    """Return each cell as the class that it spells. Raise InputError if one spells none."""
    indices = category_indices(values, classes)
    if indices.min() < 0:
        row = int(indices.argmin())
        is_numbered = classes.tolist() == list(range(len(classes)))
        remedy = " Write each label as the number that it had in training." * is_numbered
        raise InputError(
            f"{quoted(values.name)} holds {quoted(values.iloc[row])} in data row {row + 1:,}, "
            f"which is not one of the model's classes: {listed(classes)}.{remedy}"
        )
    return np.asarray(classes[indices])


def _read_columns(
    path: str, names: list[str], to_predict: bool, options: dict[str, Any]
) -> pd.DataFrame:
    """Read the cells of these columns, whose headings may have spaces for underscores."""
    try:
        return read_cells(path, names, to_predict=to_predict, **options)
    except InputError:
        if not any("_" in name for name in names):
            raise
    headings = with_spaces(names, column_names(path, **options))
    return read_cells(path, headings, to_predict=to_predict, **options).set_axis(
        names, axis="columns"
    )


def with_spaces(names: list[str], headings: Iterable[Any]) -> list[str]:
    """Return each of a model's column names as the heading that it stands for.

    LightGBM replaces the spaces in a name by underscores when it is fitted.
    """
    own = list(map(str, headings))
    heading_of = {each.replace(" ", "_"): each for each in own} | {each: each for each in own}
    return [heading_of.get(name, name) for name in names]


def _targets(column: FileColumn, classes: Labels | None) -> Labels:
    """Return a classifier's labels, or a regressor's true values."""
    if classes is not None:
        return labels_for(column.cells, classes)
    numbers = column.as_numbers().values.to_numpy(float)
    if np.isnan(numbers).any():
        row = int(np.isnan(numbers).argmax())
        raise InputError(
            f"The target {quoted(column.cells.name)} needs a number in every row, and data row "
            f"{row + 1:,} holds {quoted(column.cells.iloc[row])}."
        )
    return numbers


def _takes_documents(user_model: UserModel) -> bool:
    return hasattr(user_model.first, "build_analyzer")


def _n_columns(user_model: UserModel) -> int:
    """Return how many columns the model takes, or 0 if its first step does not say."""
    if not user_model.steps and not hasattr(user_model.first, "n_features_in_"):
        return user_model.ensemble.n_features
    return int(getattr(user_model.first, "n_features_in_", _takes_documents(user_model)))


def unnamed_columns(
    count: int,
    classes: Labels | None,
    path: str,
    target: str | None,
    notes: list[str],
    options: dict[str, Any],
) -> list[str]:
    """Choose the `count` columns of a model that knows no names: all but the labels, in order."""
    names = column_names(path, **options)
    if target is not None:
        read_cells(path, [target], **options)  # raises InputError if there is no such column
        own = find_columns(pd.DataFrame(columns=names), [target], by_position=False).columns[0]
        names.remove(own)
    elif classes is not None and (len(names) == count + 1 or not count):
        cells = read_cells(path, names, **options)
        likely = [name for name in names if (category_indices(cells[name], classes) >= 0).all()]
        if len(likely) == 1:
            names.remove(likely[0])
            notes.append(f"Left out {quoted(likely[0])}, which holds the model's classes.")
    if count and len(names) != count:
        raise InputError(
            f"The model takes {counted(count, 'unnamed column')}, and the file has {len(names)}: "
            "give just those, in order, and name any column of labels with --target."
        )
    return names
