"""Rank members so that a tie always goes to the lowest index, whatever the rounding error."""

from collections.abc import Sequence

import numpy as np

from ensviz._utils.arrays import Floats, Ints
from ensviz.model.voting import TIE
from ensviz.pruning.votes import Selection


def ranking(scores: Floats | Ints, tolerance: float = TIE) -> Ints:
    """Return the indices by descending score. Scores within `tolerance` of the next are tied."""
    order = np.argsort(-scores, kind="stable")
    drops = -np.diff(scores[order], prepend=scores[order[0]])
    return order[np.lexsort((order, np.cumsum(drops > tolerance)))]


def lowest(costs: Floats | Ints, tolerance: float = TIE) -> int:
    """Return the first index into the flattened `costs` that ties with the minimum."""
    return int(np.argmax(costs <= costs.min() + tolerance))


def prefixes(order: Ints | Sequence[int], sizes: Sequence[int]) -> list[Selection]:
    """Return, for each size, an equally weighted selection of the first members in `order`."""
    members = np.asarray(order)
    return [Selection.of(members[:size]) for size in sizes]
