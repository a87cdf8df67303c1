"""What every benchmark needs: a steady timing, and a figure printed beside its target."""

import statistics
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import psutil


def median_seconds(work: Callable[[], object], repeats: int = 5) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def processor_seconds(work: Callable[..., Any], *args: Any, **kwargs: Any) -> tuple[Any, float]:
    """Return the result of `work`, and the processor time that all its threads took."""
    start = time.process_time()
    return work(*args, **kwargs), time.process_time() - start


@contextmanager
def peak_megabytes() -> Iterator[Callable[[], float]]:
    """Yield a function that tells how far this process's memory rose during the block."""
    process, done = psutil.Process(), threading.Event()
    memory = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.02):
            memory.append(process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    yield lambda: (max(memory) - memory[0]) / 1e6
    done.set()


def report(
    name: str, value: float, unit: str, at_most: float | None = None, at_least: float | None = None
) -> None:
    verdict = ""
    if at_most is not None:
        verdict = f"target at most {at_most:g}: {'met' if value <= at_most else 'MISSED'}"
    if at_least is not None:
        verdict = f"target at least {at_least:g}: {'met' if value >= at_least else 'MISSED'}"
    figure = f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"
    print(f"{name:<58}{figure:>9} {unit:<6} {verdict}".rstrip(), flush=True)
