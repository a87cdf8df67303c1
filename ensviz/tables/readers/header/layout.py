"""Decide which of a file's first rows name the columns, and where the data starts."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from ensviz.tables.cells import is_number_or_date, tidy
from ensviz.tables.options import ReadOptions
from ensviz.tables.readers import orange
from ensviz.tables.readers.header.names import count_names, joined, likeness_to_names
from ensviz.tables.readers.header.rows import Row, is_bracketed
from ensviz.tables.readers.header.sample import MAX_ROWS_ABOVE_DATA, Sample


class Layout(NamedTuple):
    """Say where a table's header and data are, as indices of the file's rows."""

    names: tuple[int, ...]  # the row of column names, or two rows that are joined, or none
    start: int  # the first row of data
    # The last rows before `start` that only seem to be a header. They would get a prediction.
    n_doubtful: int = 0

    @property
    def header_rows(self) -> range:
        """The rows from the column names down that are surely no data."""
        return range(min(self.names, default=self.start), self.start - self.n_doubtful)

    @property
    def doubtful_rows(self) -> range:
        """The rows between those and the data."""
        return range(self.start - self.n_doubtful, self.start)


def by_contents(sample: Sample, options: ReadOptions) -> Layout:
    """Find the header of a table to train on, by the contents of its rows."""
    rows, skips_titles = sample.rows, options.skip is None
    first = sample.filled[sample.count_titles() if skips_titles else 0]
    if options.header is False:
        return Layout((), first)
    # A title or group names may stand above the column names, and units or questions below them.
    below = {} if _is_literal(options) else sample.header_rows_below(first)
    stack = [first, *below]
    # The upper of two rows of names may be so sparse that it has passed for a title.
    above = [first - 1] if first and rows[first - 1] and sample.cannot_be_data(first) else []
    pairs = [pair for pair in pairwise([*above, *stack]) if _belong_together(sample, *pair)]
    names = max(stack, key=lambda index: likeness_to_names(rows[index])) if skips_titles else first
    pair = max(pairs, key=lambda pair: count_names(_names(sample, pair)), default=())
    if count_names(_names(sample, pair)) > count_names(rows[names]):
        return _with_rows_below(sample, pair, options)
    is_under_title = names != first and not any(sample.classify_cells(rows[first])[2])
    own = sample.signs(first, start=stack[-1] + 1) if below else None
    is_over_header = own is not None and (
        own.is_header or any(signs.is_surely_header for signs in below.values())
    )
    if options.header or is_under_title or is_over_header or sample.looks_like_names(rows[first]):
        return _with_rows_below(sample, (names,), options)
    # Too few names just above the data are more likely a sign of split cells than a title.
    title = rows[first - 1] if first else []
    is_short_header = len(title) > 1 and all(cell[:1].isalpha() for cell in title)
    return Layout((first - 1,) if is_short_header else (), first)


def by_names(sample: Sample, names: Sequence[str], options: ReadOptions) -> Layout:
    """Find the header of rows to predict, by a model's column `names`.

    A row below the names is skipped only if it is surely no data.
    """
    rows, header, wanted = sample.rows, options.header, {tidy(name).casefold() for name in names}
    first = next(index for index in sample.filled if len(rows[index]) > 1 or sample.width == 1)
    top = range(min(len(rows), first + MAX_ROWS_ABOVE_DATA))

    def found_in(place: tuple[int, ...]) -> set[str]:
        return wanted & {orange.without_prefix(cell).casefold() for cell in _names(sample, place)}

    best: tuple[int, ...] = max(((index,) for index in top), key=lambda at: len(found_in(at)))
    if found_in(best) != wanted:
        pairs = pairwise(index for index in top if rows[index])
        best = next((pair for pair in pairs if found_in(pair) == wanted), best)
    found, row = found_in(best), best[0]
    if all(map(is_number_or_date, found)):  # such names could as well be data
        is_header = found == wanted and not any(map(sample.is_full, rows[:row]))
    else:
        is_header = found == wanted or sample.is_full(rows[row])
    if is_header and header is not False:
        layout = _with_rows_below(sample, best, options)
        return Layout(best, layout.start - layout.n_doubtful)
    numbers, words, _ = sample.classify_cells(rows[first])
    if header or (header is None and not numbers and len(set(words)) == len(words) > 1):
        return Layout((first,), first + 1)
    # A row of missing values is a row too, if nothing but such rows stands above it.
    return Layout((), first if any(rows[:first]) else 0)


def _is_literal(options: ReadOptions) -> bool:
    """Return whether the user has said just where the data starts, so that no more is skipped."""
    return options.skip == 0 or (options.skip is not None and options.header is not None)


def _names(sample: Sample, place: tuple[int, ...]) -> Row:
    """Return the names in no row, in one row, or in two that are joined."""
    rows = [sample.rows[index] for index in place]
    return joined(*rows) if len(rows) == 2 else next(iter(rows), [])


def _with_rows_below(sample: Sample, names: tuple[int, ...], options: ReadOptions) -> Layout:
    """Return the layout with these rows of names, and any further header rows below them."""
    below = {} if _is_literal(options) else sample.header_rows_below(names[-1])
    sure = [index for index, signs in below.items() if signs.is_surely_header]
    # A model that was trained on pandas's reading of the file knows only the upper row's names.
    sure += [index for index in list(below)[:1] if _belong_together(sample, names[-1], index)]
    last = max(below, default=names[-1])
    return Layout(names, last + 1, last - max(sure, default=names[-1]))


def _belong_together(sample: Sample, upper_index: int, lower_index: int) -> bool:
    """Return whether two rows of a header tell more columns apart together than either does."""
    upper, lower = sample.rows[upper_index], sample.rows[lower_index]
    if count_names(upper) < 2 or all(is_bracketed(cell) for cell in lower if cell):
        return False
    # A title fills the first few cells, and the names below it may lack one for a saved index.
    is_title = all(upper[: sum(map(bool, upper))]) and count_names(lower) >= sample.used - 1
    is_better = count_names(joined(upper, lower)) > max(count_names(upper), count_names(lower))
    # A row of data would also seem to name the index, above which pandas and R write nothing.
    lacks_only_index = not upper[0] and count_names(upper) >= sample.used - 1
    return is_better and not (is_title or lacks_only_index)
