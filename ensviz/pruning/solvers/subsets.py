"""Minimise w'Tw over w in {0, 1}^m with k ones, by trying every w.

Cut w into halves a and b. Then w'Tw = a'Aa + b'Bb + 2a'Cb, where A, B and C are blocks of T, so
one matrix product scores a block of a's against a block of b's.
"""

from collections.abc import Iterable, Iterator
from itertools import chain, combinations, islice
from math import comb

import numpy as np

from ensviz._utils.arrays import Floats, Ints
from ensviz._utils.progress import checkpoint

_BLOCK = 512

# A block holds subsets of shape (count, size) in lexicographic order, and w'Tw for each.
_Block = tuple[Ints, Floats]


def best_subset(T: Floats, size: int, tolerance: float) -> list[int]:
    """Return the indices of the subset of this size that minimises w'Tw.

    Of the minima within `tolerance` of each other, the first in lexicographic order wins.
    """
    m = len(T)
    # Past half, choose what to leave out: with v = 1 - w, w'Tw = v'Tv - 2 (T1)'v + constant.
    flipped = size > m / 2
    if flipped:
        T, size = T - 2 * np.diag(T.sum(axis=1)), m - size
    minimum, found = np.inf, []
    for a, b, values in _scored_blocks(T, size):
        checkpoint()
        low = float(values.min())
        if low <= minimum + tolerance:
            minimum = min(minimum, low)
            ties = np.flatnonzero(values <= low + tolerance)
            i, j = divmod(ties[-1 if flipped else 0], len(b))
            chosen = np.concatenate([a[i], b[j]])
            found.append((low, np.setdiff1d(np.arange(m), chosen) if flipped else chosen))
    return min([int(t) for t in kept] for low, kept in found if low <= minimum + tolerance)


def _scored_blocks(T: Floats, size: int) -> Iterator[tuple[Ints, Ints, Floats]]:
    """Yield subsets a of the first half, subsets b of the second, and each union's value."""
    m, half = len(T), len(T) // 2
    twice_C = 2 * T[:half, half:]
    for in_first in range(size + 1):
        second_half: Iterable[_Block] = _subsets(T, range(half, m), size - in_first)
        if comb(half, in_first) > _BLOCK:
            # They are needed again, and they are few when the first half's subsets are many.
            second_half = list(second_half)
        for a, a_values in _subsets(T, range(half), in_first):
            aC = twice_C[a].sum(axis=1) if 0 < in_first < size else None
            for b, b_values in second_half:
                values = a_values[:, None] + b_values
                if aC is not None:
                    ones = np.zeros((len(b), m - half))
                    np.put_along_axis(ones, b - half, 1.0, axis=1)
                    values += aC @ ones.T
                yield a, b, values


def _subsets(T: Floats, indices: range, size: int) -> Iterator[_Block]:
    every = combinations(indices, size)
    while block := list(islice(every, _BLOCK)):
        chosen = np.fromiter(chain.from_iterable(block), np.intp).reshape(len(block), size)
        yield chosen, T[chosen[:, :, None], chosen[:, None, :]].sum(axis=(1, 2))
