"""Store every member's probabilities for every row, without a full three-dimensional array."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ensviz._utils.arrays import Bools, Floats, Ints, Labels


@dataclass(frozen=True, eq=False)
class Probabilities:
    """Hold each member's distinct outputs once, with the index of the one that each row gets.

    Member i gives row r the probabilities `tables[i][index[i, r]]`. A tree's table is its leaves.
    """

    classes: Labels  # sorted: what the tables' columns stand for
    tables: tuple[Floats, ...]
    index: Ints  # (members, rows)

    @classmethod
    def of(cls, proba: Floats, classes: Labels) -> Self:
        """Wrap a full array of shape (rows, members, classes)."""
        index = np.broadcast_to(np.arange(len(proba), dtype=np.int32), proba.shape[1::-1])
        return cls(classes, tuple(proba.swapaxes(0, 1)), index)

    @classmethod
    def joined(cls, parts: Sequence["Probabilities"]) -> Self:
        """Join the members of several parts, which must all describe the same rows."""
        tables = tuple(table for part in parts for table in part.tables)
        return cls(parts[0].classes, tables, np.vstack([part.index for part in parts]))

    def take(self, rows: Ints | Bools | slice) -> Self:
        """Return the probabilities of these rows only."""
        return replace(self, index=self.index[:, rows])

    def first(self, size: int) -> Self:
        """Return the probabilities of the first `size` members only."""
        return replace(self, tables=self.tables[:size], index=self.index[:size])

    def member(self, number: int) -> Floats:
        """Return one member's probabilities, with shape (rows, classes)."""
        return np.asarray(self.tables[number].take(self.index[number], axis=0))

    def dense(self) -> Floats:
        """Return the full array, with shape (rows, members, classes)."""
        return np.stack([self.member(number) for number in range(len(self.tables))], axis=1)
