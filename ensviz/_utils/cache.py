"""A thread-safe cache in memory, with a limit on its size in bytes."""

import sys
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar, cast

import numpy as np

from ensviz._utils.progress import checkpoint

T = TypeVar("T")


class Queue(Protocol):
    """What the cache needs from a scheduler that limits how many threads compute at once."""

    def claim(self) -> None:
        """Wait until this thread may work."""

    def release(self) -> None:
        """Let another thread work."""


class Cache:
    """A cache that drops its least recently used values once it holds more than `max_bytes`.

    If several threads ask for the same missing key, one computes it while the others wait. With a
    `queue`, each computation first waits for its turn there.
    """

    def __init__(self, max_bytes: float = float("inf"), queue: Queue | None = None) -> None:
        self.max_bytes = max_bytes
        self.bytes = 0
        self._queue = queue
        self._items: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._in_progress: dict[Hashable, threading.Event] = {}
        self._lock = threading.Lock()

    def peek(self, key: Hashable) -> Any:
        """Return the value stored under `key`, or None. This never computes or waits."""
        with self._lock:
            if key not in self._items:
                return None
            self._items.move_to_end(key)
            return self._items[key][0]

    def fetch(
        self,
        key: Hashable,
        compute: Callable[[], T],
        enough: Callable[[T], bool] = lambda _: True,
    ) -> T:
        """Return the value stored under `key`, or else call `compute` and store its result.

        A stored value for which `enough` returns False is computed again.
        """
        value = self.peek(key)
        if value is None or not enough(value):
            with self._exclusive(key):
                value = self.peek(key)
                if value is None or not enough(value):
                    if self._queue:
                        self._queue.claim()
                    value = compute()
                    self.store(key, value)
        return cast(T, value)

    @contextmanager
    def _exclusive(self, key: Hashable) -> Iterator[None]:
        """Wait until no other thread is computing `key`, and keep others out during the block."""
        mine = threading.Event()
        while (theirs := self._in_progress.setdefault(key, mine)) is not mine:
            if self._queue:
                self._queue.release()  # the other thread may be queueing for the turn we hold
            while not theirs.wait(0.25):
                checkpoint()
        try:
            yield
        finally:
            del self._in_progress[key]
            mine.set()

    def store(self, key: Hashable, value: object) -> None:
        """Store `value` under `key`, unless it is larger than the whole cache."""
        size = footprint((key, value))
        with self._lock:
            self.bytes -= self._items.pop(key, (None, 0))[1]
            if size <= self.max_bytes:
                self._items[key] = (value, size)
                self.bytes += size
            while self.bytes > self.max_bytes:
                self.bytes -= self._items.popitem(last=False)[1][1]


def footprint(value: object) -> int:
    """Estimate the bytes held by `value` and the arrays, containers and dataclasses inside it."""
    seen, total, todo = set(), 0, [value]
    while todo:
        item = todo.pop()
        if item is None or id(item) in seen or callable(item):
            continue
        seen.add(id(item))
        total += sys.getsizeof(item)
        if isinstance(item, np.ndarray):
            todo.append(item.base)
        elif isinstance(item, dict):
            todo.extend(item.values())
        elif isinstance(item, tuple | list):
            todo.extend(item)
        elif hasattr(item, "__dataclass_fields__"):
            todo.append(vars(item))
    return total
