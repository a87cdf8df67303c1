"""Type aliases for NumPy arrays, and a helper for working through a table in blocks of rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ensviz._utils.progress import checkpoint

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Labels = NDArray[Any]

# Work on this many cells at a time, so that memory does not grow with the rows.
_BLOCK_CELLS = 2_000_000


def row_blocks(n_rows: int, cells_per_row: int) -> Iterator[slice]:
    """Yield slices that cover `n_rows` rows, in blocks small enough to keep memory bounded.

    `cells_per_row` is how many array elements the caller needs for each row. The work can be
    paused or cancelled before each block: see `progress.checkpoint`.
    """
    step = max(1, _BLOCK_CELLS // cells_per_row)
    for start in range(0, n_rows, step):
        checkpoint()
        yield slice(start, start + step)
