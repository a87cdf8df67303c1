import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from ensviz._utils.cache import Cache, footprint
from ensviz._utils.progress import listening


def test_the_least_recently_used_goes_when_the_bytes_run_out():
    cache = Cache(max_bytes=3500)
    for key in "abcad":
        cache.fetch(key, lambda: np.zeros(100))
    assert [key for key in "abcd" if cache.peek(key) is not None] == ["a", "c", "d"]
    assert cache.bytes <= 3500


def test_a_value_larger_than_the_cache_is_returned_and_evicts_nothing():
    cache = Cache(max_bytes=2000)
    cache.fetch("small", lambda: 1)
    assert len(cache.fetch("large", lambda: np.zeros(1000))) == 1000
    assert (cache.peek("small"), cache.peek("large")) == (1, None)


def test_a_view_is_charged_for_the_array_that_it_keeps_alive():
    assert footprint({"part": np.zeros(10_000)[:1]}) > 80_000


@pytest.mark.parametrize(("gives_up", "computations"), [(False, 1), (True, 2)])
def test_simultaneous_requests_compute_once_unless_the_first_gives_up(gives_up, computations):
    cache, calls, waiting = Cache(), [], threading.Semaphore(0)

    def compute():
        calls.append(1)
        if len(calls) == 1:
            assert all(waiting.acquire(timeout=30) for _ in range(3))
            if gives_up:
                raise InterruptedError
        return "value"

    def visit(_):
        try:
            with listening(lambda *_: waiting.release()):
                return cache.fetch("key", compute)
        except InterruptedError:
            return "left"

    with ThreadPoolExecutor(4) as visitors:
        answers = sorted(visitors.map(visit, range(4)))
    assert answers == ["left"] * gives_up + ["value"] * (4 - gives_up)
    assert len(calls) == computations
