"""Find rows that can judge a refit fairly, because it saw neither them nor a copy of them."""

import hashlib
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from ensviz._utils.arrays import Bools, Ints

_HELD_FRACTION = 0.2
_MOST_HELD_ROWS = 2000


def row_keys(matrix: Any) -> Ints:
    """Return a hash of each row of a model's input matrix, which copies of a row share.

    Values are compared in single precision, so that a row still matches after a trip through text.
    """
    if hasattr(matrix, "tocsr"):
        rows = matrix.tocsr().astype(np.float32)
        rows.eliminate_zeros()
        rows.sort_indices()
        columns = rows.indices.astype(np.int64)
        contents = (
            columns[start:end].tobytes() + rows.data[start:end].tobytes()
            for start, end in pairwise(rows.indptr)
        )
        digests = (hashlib.blake2b(each, digest_size=8).digest() for each in contents)
        return np.frombuffer(b"".join(digests), np.uint64)
    with np.errstate(over="ignore"):
        cells = np.asarray(matrix, np.float32) + np.float32(0)  # which turns -0.0 into 0.0
    cells[np.isnan(cells)] = np.nan  # NaN has many bit patterns
    return np.asarray(pd.util.hash_pandas_object(pd.DataFrame(cells), index=False))


def hold_back(keys: Ints, seed: int) -> Bools:
    """Mark a random fifth of the rows, and at most 2,000. Rows with equal keys stay together."""
    limit = min(int(len(keys) * _HELD_FRACTION), _MOST_HELD_ROWS)
    groups, _ = pd.factorize(keys)
    sizes = np.bincount(groups)
    order = np.random.default_rng(seed).permutation(np.flatnonzero(sizes <= limit))
    return np.isin(groups, order[sizes[order].cumsum() <= limit])
