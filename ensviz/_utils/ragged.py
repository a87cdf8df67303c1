"""Store many one-dimensional arrays of different lengths in a single array."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Ragged:
    """A read-only sequence of arrays, called rows, that may differ in length.

    A row that is a prefix of the next row shares its memory. So the members kept at every size,
    where each size only adds to the last, take no more room than the longest row.
    """

    values: NDArray[Any]
    spans: NDArray[np.int32]  # shape (n_rows, 2): each row's start and stop in `values`

    @classmethod
    def of(cls, rows: Sequence[NDArray[Any]]) -> Self:
        """Pack one or more rows."""
        stored: list[NDArray[Any]] = []
        spans, start, total = [], 0, 0
        for row in reversed(rows):
            if not stored or not np.array_equal(row, stored[-1][: len(row)]):
                stored.append(row)
                start, total = total, total + len(row)
            spans.append((start, start + len(row)))
        return cls(np.concatenate(stored), np.array(spans[::-1], dtype=np.int32))

    def __getitem__(self, index: int) -> NDArray[Any]:
        start, stop = self.spans[index]
        return self.values[start:stop]

    def __iter__(self) -> Iterator[NDArray[Any]]:
        return (self.values[start:stop] for start, stop in self.spans)
