"""What every benchmark needs: a steady timing, and a figure printed beside its target."""

import statistics
import time
from collections.abc import Callable


def median_seconds(work: Callable[[], object], repeats: int = 5) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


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
