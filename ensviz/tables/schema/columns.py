"""Define `Column`: what a model remembers of one column, and how it encodes that column."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from ensviz._utils.arrays import Bools, Floats, Ints
from ensviz._utils.pickling import stable_name
from ensviz.tables.cells import BLANKS, tidy
from ensviz.tables.schema.values import Kind, Values, distinct, match, spelling_key
from ensviz.tables.wording import listed, quoted

# The form of the rows that a model's members take:
# - "indicators": categories are one-hot encoded, and numbers are left as they are, for CART;
# - "standardised": the same, but numbers become standard scores, and a missing one becomes 0;
# - "codes": each category becomes its index, for C4.5;
# - "none": the caller's table is passed on unchanged.
Encoding = Literal["indicators", "standardised", "codes", "none"]

# Standard scores are rounded to this grid and clipped, so that sums of their products are exact
# in float64. A row's prediction then cannot depend on which rows are predicted with it.
_GRID = 2.0**-12
_MAX_SCORE = 128.0
_MAX_OTHERS = 1000
# Words that are categories to us, and that `pandas.read_csv` turns into missing values.
LOST_BY_PANDAS = frozenset(["NA", "N/A", "n/a", "None", "null", "NULL", "NaN", "nan", "<NA>"])


@stable_name()
@dataclass(frozen=True)
class Column:
    """Describe one input column of a model, as learnt from the training rows."""

    name: str
    kind: Kind = "numeric"
    has_gaps: bool = False  # whether the training rows had missing values
    # These describe a column of numbers or dates. If `deviation` is set, it is standardised.
    origin: float = 0.0  # subtracted first, or single precision would lose a date's minutes
    deviation: float | None = None
    day_first: bool | None = None  # how the training file wrote its dates
    # These describe a nominal column.
    categories: tuple[str, ...] = ()  # the categories that members can tell apart
    others: tuple[str, ...] = ()  # further known categories, never matched to one of the above
    is_listed: bool = True  # False if there were too many other categories to keep

    def standardised(self, numbers: Floats) -> Self:
        """Return a copy that has the mean and the standard deviation of `numbers`."""
        known = numbers[~np.isnan(numbers)]
        if len(known) == 0 or np.ptp(known) == 0:
            # Nothing can be learnt from this column, so it is 0 on every row.
            return replace(self, deviation=np.inf)
        return replace(self, origin=float(known.mean()), deviation=float(known.std()) or np.inf)

    def with_categories(self, chosen: list[str], declared: list[str]) -> Self:
        """Return a copy that knows the `declared` categories, and encodes the `chosen` ones."""
        others = sorted(set(declared) - set(chosen))
        is_listed = len(others) <= _MAX_OTHERS
        if not is_listed:
            keys = set(map(spelling_key, chosen))
            others = [text for text in others if spelling_key(text) in keys]
        # A column with no values still gets one feature, so that no matrix is empty.
        categories = tuple(chosen) or ("\0",)
        return replace(self, categories=categories, others=tuple(others), is_listed=is_listed)

    def width(self, encoding: Encoding) -> int:
        """Return the number of features that the column becomes."""
        return len(self.categories) if self.kind == "nominal" and encoding != "codes" else 1

    def scale(self, numbers: Floats) -> Floats:
        """Return a numeric column's feature, of shape (rows, 1)."""
        shifted = (numbers - self.origin)[:, None]
        if self.deviation is None:
            return shifted
        scores = np.nan_to_num(shifted / self.deviation).clip(-_MAX_SCORE, _MAX_SCORE)
        return np.asarray(np.round(scores / _GRID) * _GRID)

    def encode(self, indices: Ints, encoding: Encoding) -> Floats | Bools:
        """Return a nominal column's (rows, width) features. Unknown categories count as missing."""
        if encoding == "codes":
            return np.where(indices < 0, np.nan, indices)[:, None]
        return np.asarray(indices[:, None] == np.arange(len(self.categories)))

    def category_indices(
        self, values: Values, missing: Collection[str], by_pandas: bool, notes: list[str]
    ) -> Ints:
        """Return each cell's index in `categories` followed by `others`, or -1.

        `missing` lists further marks of a missing value. `by_pandas` says that our reader read the
        training file but not these rows, so that a category such as "None" may have become NaN.
        """
        codes, texts = distinct(values)
        known = (*self.categories, *self.others)
        indices = np.append(match(texts, known), -1)
        counts = np.bincount(codes % len(indices), minlength=len(indices))
        unseen = [
            index
            for index in np.flatnonzero((indices[:-1] < 0) & (counts[:-1] > 0))
            if tidy(texts[index]) not in BLANKS and tidy(texts[index]) not in missing
        ]
        if self.is_listed and counts[unseen].sum() > counts[indices >= 0].sum():
            notes.append(
                f"Most values of {quoted(self.name)} are categories that the model never saw, and "
                f"count as missing: {listed([texts[index] for index in unseen], 3)}. It knows "
                f"{listed(known, 3)}."
            )
        if by_pandas and counts[-1] and values.dtype != "category":
            indices[-1] = self._lost_category(texts, known, notes)
        return np.asarray(indices[codes])

    def _lost_category(self, texts: list[str], known: tuple[str, ...], notes: list[str]) -> int:
        """Return the index of the category that pandas has surely turned into NaN, or -1."""
        lost = sorted(LOST_BY_PANDAS.intersection(known).difference(texts))
        if not lost:
            return -1
        is_sure = len(lost) == 1 and not self.has_gaps
        notes.append(
            f"{quoted(self.name)} has missing values and no {listed(lost)}, as when "
            f"pandas.read_csv reads that category as missing. They count as "
            f"{listed(lost) if is_sure else 'missing'}: to be sure, pass the file's path, or read "
            "it with keep_default_na=False."
        )
        return known.index(lost[0]) if is_sure else -1
