"""A class on one server: `python -m benchmarks.classroom [steady|same|seeds|huge|soak]...`.

Each scenario starts its own server on 127.0.0.1, and is bounded in count and time. The visitors
share the machine's cores with the server. `steady` and `soak` take a few minutes each.
"""

import asyncio
import itertools
import random
import statistics
import sys
import time
from contextlib import AsyncExitStack, suppress

import psutil
from scipy.stats import spearmanr

from benchmarks.timing import report
from benchmarks.visitor import Seen, Visitor
from ensviz.dashboard.server.policy import CLASSROOM
from ensviz.tables import catalogue
from tests.browser.harness import serving

KNOWN = ("tic-tac-toe", "sonar", "wine", "glass")
VISITORS, RUNS, STEADY_SECONDS, SOAK_AT_MOST_SECONDS = 200, 3, 30, 900
ARRIVALS_A_SECOND = 15
TABS = ("Table", "What changed", "Members", "Ratios", "Optimum", "About the methods", "Downloads")


def p95(values: list[float]) -> float:
    return statistics.quantiles(values, n=20, method="inclusive")[-1]


async def visit(port: int, query: str, after: float = 0) -> Seen:
    await asyncio.sleep(after)
    async with Visitor(port) as visitor:
        return await visitor.open(query)


async def fiddle(visitor: Visitor, rng: random.Random, seconds: float) -> list[tuple[Seen, bool]]:
    """Every 1 to 5 s, change the ratio or, one time in ten, the data set.

    Gives each answer, and whether it is the one asked for.
    """
    answers, data, size, end = [], KNOWN[0], 30, time.monotonic() + seconds
    due = time.monotonic() + rng.uniform(0, 3)
    while due < end:
        await asyncio.sleep(due - time.monotonic())
        due = time.monotonic() + rng.uniform(1, 5)
        if rng.random() < 0.9:
            size = rng.randint(1, 100)
            seen = await visitor.slide(size)
        else:
            data = rng.choice([name for name in KNOWN if name != data])
            seen = await visitor.pick("data", catalogue()[data].title)
        answers.append((seen, (seen.meta.get("data"), seen.size) == (data, size)))
    return answers


async def crowd(port: int, server: psutil.Process, name: str, count: int, seconds: float) -> None:
    async with AsyncExitStack() as stack:

        async def arrive(number: int) -> tuple[Visitor, Seen]:
            await asyncio.sleep(number / ARRIVALS_A_SECOND)
            visitor = await stack.enter_async_context(Visitor(port))
            first = await visitor.open("")
            await visitor.open_tab(TABS[number % len(TABS)])
            return visitor, first

        arrived = await asyncio.gather(*map(arrive, range(count)))
        server.cpu_percent()
        plays = (
            fiddle(visitor, random.Random(f"{name} {number}"), seconds)
            for number, (visitor, _) in enumerate(arrived)
        )
        by_visitor = await asyncio.gather(*plays)
        answers = list(itertools.chain(*by_visitor))
        busy, memory = server.cpu_percent(), server.memory_info().rss
    times = [seen.finished_after for seen, _ in answers]
    report(f"{name}: p95 of the first page", p95([s.finished_after for _, s in arrived]), "s")
    report(f"{name}: median of {len(times)} changes", statistics.median(times), "s")
    report(f"{name}: p95", p95(times), "s", at_most=1)
    for index, tab in enumerate(TABS):
        own = [seen.finished_after for each in by_visitor[index :: len(TABS)] for seen, _ in each]
        report(f"{name}: p95 with {tab} open", p95(own), "s")
    reruns = [seen.finished_after for seen, _ in answers if seen.charts_after]
    report(f"{name}: p95 of the {len(reruns)} that were reruns", p95(reruns), "s")
    wrong = sum(bool(seen.errors) or not ours for seen, ours in answers)
    report(f"{name}: errors or another's result", wrong, "", at_most=0)
    report(f"{name}: the server's use of a core", busy, "%")
    report(f"{name}: memory", memory / 1e6, "MB")


async def steady(port: int, server: psutil.Process) -> None:
    for name in KNOWN:
        await visit(port, f"data={name}")
    for run in range(1, RUNS + 1):
        await crowd(port, server, f"{VISITORS} visitors, run {run}", VISITORS, STEADY_SECONDS)


async def same(port: int, server: psutil.Process) -> None:
    before = sum(server.cpu_times()[:2])
    await visit(port, "data=vehicle&seed=1")
    alone = sum(server.cpu_times()[:2]) - before
    seen = await asyncio.gather(*(visit(port, "data=vehicle") for _ in range(30)))
    together = sum(server.cpu_times()[:2]) - before - alone
    report("30 open vehicle: the last sees it", max(s.charts_after for s in seen), "s", at_most=5)
    report("30 open vehicle: server CPU against one visitor's", together / alone, "times")
    report("30 open vehicle: errors", sum(len(each.errors) for each in seen), "", at_most=0)


async def seeds(port: int, _: psutil.Process) -> None:
    visits = (visit(port, f"data=sonar&seed={n}&fair=0", after=n / 20) for n in range(30))
    seen = await asyncio.gather(*visits)
    served = [each.charts_after + n / 20 for n, each in enumerate(seen)]
    report("30 seeds: the first is served", min(served), "s")
    report("30 seeds: the last is served", max(served), "s")
    report("30 seeds: rank correlation of arrival and service", spearmanr(range(30), served)[0], "")
    report("30 seeds: saw progress", sum(bool(each.progress) for each in seen), "", at_least=30)
    right = sum(each.meta["seed"] == str(n) and not each.errors for n, each in enumerate(seen))
    report("30 seeds: got their own", right, "", at_least=30)


async def huge(port: int, server: psutil.Process) -> None:
    for name in KNOWN:
        await visit(port, f"data={name}")
    query = "data=mfeat-zernike&members=500&methods=eigcons,anneal,cs-fista&seed="
    jobs = [asyncio.create_task(visit(port, f"{query}{seed}")) for seed in range(3)]
    newcomer = asyncio.create_task(visit(port, "data=iris&fair=0", after=10))
    await crowd(port, server, "20 visitors beside 3 huge jobs", 20, 15)
    report("A small new job beside them", (await newcomer).charts_after, "s")
    report("Huge jobs still running", sum(not job.done() for job in jobs), "", at_least=3)
    for job in jobs:
        job.cancel()
    await asyncio.sleep(4)
    report("Server CPU 4 s after their visitors leave", server.cpu_percent(2), "%", at_most=10)


async def soak(port: int, server: psutil.Process) -> None:
    """Ever-new pages, until their scenes alone would have filled the cache 12 times."""
    small = [name for name, entry in catalogue().items() if entry.rows <= 400]
    seen: list[Seen] = []
    seed, end = itertools.count(1), time.monotonic() + SOAK_AT_MOST_SECONDS

    def fills() -> float:
        return sum(each.bytes for each in seen) / CLASSROOM.cache_bytes

    async def wander(rng: random.Random) -> None:
        while time.monotonic() < end:
            members = rng.choice((50, 100, 200))
            query = f"data={rng.choice(small)}&members={members}&seed={next(seed)}&fair=0"
            for show, split in itertools.product(("eigcons", "oo", "epic"), range(1, 7)):
                seen.append(await visit(port, f"{query}&show={show}&split={split}"))

    wanderers = asyncio.gather(*(wander(random.Random(number)) for number in range(3)))
    for times in range(1, 13):
        while fills() < times and not wanderers.done():
            await asyncio.sleep(0.5)
        memory = server.memory_info().rss / 1e6
        report(f"Soak: memory after {fills():.2f} times the cache", memory, "MB", at_most=700)
    wanderers.cancel()
    errors = sum(len(each.errors) for each in seen)
    report(f"Soak: errors in {len(seen)} new pages", errors, "", at_most=0)
    with suppress(asyncio.CancelledError):
        await wanderers


def main() -> None:
    scenarios = {each.__name__: each for each in (steady, same, seeds, huge, soak)}
    for name in sys.argv[1:] or scenarios:
        with serving("--classroom") as app:
            port = int(app.url.rpartition(":")[2])
            asyncio.run(visit(port, ""))
            asyncio.run(scenarios[name](port, psutil.Process(app.pid)))
            if "Traceback" in app.output():
                sys.exit(app.output())


if __name__ == "__main__":
    main()
