"""Convert a size that a user gives, as a count or a share, to a number of members."""

from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Decimal
from numbers import Integral, Real

import numpy as np

from ensviz._utils.errors import InputError


def count_for(size: object, n_members: int) -> int:
    """Return how many members to keep, or raise InputError.

    An int is a count. A float is the share to keep, which is rounded half up, to at least 1.
    """
    if isinstance(size, bool) or not isinstance(size, Real):
        raise InputError(f"The size must be a count, a share or 'auto', not {size!r}.")
    if isinstance(size, Integral):
        if not 1 <= int(size) <= n_members:
            raise InputError(f"The size must be from 1 to the {n_members} members, not {size}.")
        return int(size)
    if not 0 < float(size) <= 1:
        raise InputError(f"The ratio must be above 0 and at most 1, not {size}.")
    # In decimal, because 0.285 * 100 is 28.499... in binary.
    count = (Decimal(str(size)) * n_members).to_integral_value(ROUND_HALF_UP)
    return max(1, int(count))


def read_sizes(sizes: Iterable[object] | None, n_members: int) -> tuple[list[int], bool]:
    """Return the distinct counts in `sizes`, ascending, and whether "auto" is among them."""
    if sizes is None:
        return list(range(1, n_members + 1)), False
    if isinstance(sizes, str) or not np.iterable(sizes):
        raise InputError(f"The sizes must be a list, such as [5, 0.3, 'auto'], not {sizes!r}.")
    asked = list(sizes)
    fixed = [size for size in asked if not (isinstance(size, str) and size == "auto")]
    return sorted({count_for(size, n_members) for size in fixed}), len(fixed) < len(asked)
