"""Give pickled classes a name that survives a move of their module."""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T", bound=type)


def stable_name(public: bool = False) -> Callable[[T], T]:
    """Make pickles name the decorated class through `ensviz` or, if inner, `ensviz._aliases`.

    An inner class must also be listed in `ensviz._aliases`, or else pickling it raises an error.
    """

    def rename(cls: T) -> T:
        cls.__module__ = "ensviz" if public else "ensviz._aliases"
        return cls

    return rename
