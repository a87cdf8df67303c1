"""A replacement for `functools.cached_property` that takes no lock.

In Python 3.11, the standard one holds a single lock for all the instances of a class. The server
can pause a job inside such a property to let another job run. If that job then read the same
property, even of another instance, the two would deadlock.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from functools import cached_property as cached_property  # noqa: TID251
else:

    class cached_property:
        """Compute an attribute when it is first read, and store it on the instance."""

        def __init__(self, compute: Callable[[Any], Any]) -> None:
            self._compute, self.__doc__ = compute, compute.__doc__

        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            if instance is None:
                return self
            value = vars(instance)[self._compute.__name__] = self._compute(instance)
            return value
