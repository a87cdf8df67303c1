"""Share work among the processor's cores, for code that releases the GIL."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from joblib import cpu_count

T = TypeVar("T")
R = TypeVar("R")


def map_in_threads(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Apply `function` to each item, and return the results in order.

    The caller's thread takes every n-th item itself, so that progress is still reported.
    """
    n_threads = min(cpu_count(), len(items))
    if n_threads < 2:
        return [function(item) for item in items]
    executor = ThreadPoolExecutor(n_threads - 1)
    try:
        others = {i: executor.submit(function, x) for i, x in enumerate(items) if i % n_threads}
        own = {i: function(x) for i, x in enumerate(items) if i not in others}
        return [own[i] if i in own else others[i].result() for i in range(len(items))]
    finally:
        executor.shutdown(wait=False, cancel_futures=True)
