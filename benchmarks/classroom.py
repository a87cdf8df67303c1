"""A class on one server: `python -m benchmarks.classroom [steady|same|seeds|huge|soak]...`.

Each scenario starts its own server on 127.0.0.1, and is bounded in count and time. The visitors
share the machine's cores with the server. `soak` takes ten minutes, and runs only when named.
"""

import asyncio
import itertools
import random
import statistics
import sys
import time

import psutil
from scipy.stats import spearmanr

from benchmarks.timing import report
from benchmarks.visitor import Seen, Visitor
from ensviz.tables import catalogue
from tests.browser.harness import serving

KNOWN = ("tic-tac-toe", "sonar", "wine", "glass")
STEADY_SECONDS, SOAK_SECONDS = 45, 600


def p95(values: list[float]) -> float:
    return statistics.quantiles(values, n=20, method="inclusive")[-1]


async def visit(port: int, query: str, after: float = 0) -> Seen:
    await asyncio.sleep(after)
    async with Visitor(port) as visitor:
        return await visitor.open(query)


async def fiddle(port: int, number: int, seconds: float) -> list[tuple[Seen, bool]]:
    """Change the ratio or the data set every 1 to 5 s. Gives each answer, and if it is ours."""
    rng, answers = random.Random(number), []
    await asyncio.sleep(rng.uniform(0, 5))
    async with Visitor(port) as visitor:
        data, size = KNOWN[0], 30
        await visitor.open("")
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            last = answers[-1][0].finished_after if answers else 0
            await asyncio.sleep(max(0, rng.uniform(1, 5) - last))
            if rng.random() < 0.5:
                size = rng.randint(1, 100)
                seen = await visitor.slide(size)
            else:
                data = rng.choice([name for name in KNOWN if name != data])
                seen = await visitor.pick("data", catalogue()[data].title)
            answers.append((seen, (seen.meta.get("data"), seen.size) == (data, size)))
    return answers


async def crowd(port: int, name: str, visitors: int, seconds: float) -> None:
    each = await asyncio.gather(*(fiddle(port, number, seconds) for number in range(visitors)))
    answers = list(itertools.chain(*each))
    times = [seen.finished_after for seen, _ in answers]
    report(f"{name}: median of {len(times)} changes", statistics.median(times), "s")
    report(f"{name}: p95", p95(times), "s", at_most=1)
    wrong = sum(bool(seen.errors) or not ours for seen, ours in answers)
    report(f"{name}: errors or another's result", wrong, "", at_most=0)


async def steady(port: int, _: psutil.Process) -> None:
    for name in KNOWN:
        await visit(port, f"data={name}")
    await crowd(port, "60 visitors", 60, STEADY_SECONDS)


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
    await crowd(port, "20 visitors beside 3 huge jobs", 20, 15)
    report("A small new job beside them", (await newcomer).charts_after, "s")
    report("Huge jobs still running", sum(not job.done() for job in jobs), "", at_least=3)
    for job in jobs:
        job.cancel()
    await asyncio.sleep(3)
    report("Server CPU 3 s after their visitors leave", server.cpu_percent(2), "%", at_most=10)


async def soak(port: int, server: psutil.Process) -> None:
    small = [name for name, entry in catalogue().items() if entry.rows <= 1000]
    seed, errors, end = itertools.count(1), [], time.monotonic() + SOAK_SECONDS

    async def wander(rng: random.Random) -> None:
        while time.monotonic() < end:
            members = rng.choice((50, 100, 200, 300))
            query = f"data={rng.choice(small)}&members={members}&seed={next(seed)}&fair=0"
            errors.extend((await visit(port, query)).errors)

    wanderers = asyncio.gather(*(wander(random.Random(number)) for number in range(6)))
    for minute in range(1, SOAK_SECONDS // 60 + 1):
        await asyncio.sleep(60)
        report(f"Soak: memory after {minute} min", server.memory_info().rss / 1e6, "MB", 1500)
    await wanderers
    report(f"Soak: errors in {next(seed) - 1} new settings", len(errors), "", at_most=0)


def main() -> None:
    scenarios = {each.__name__: each for each in (steady, same, seeds, huge, soak)}
    for name in sys.argv[1:] or list(scenarios)[:-1]:
        with serving("--classroom") as app:
            port = int(app.url.rpartition(":")[2])
            asyncio.run(visit(port, ""))
            asyncio.run(scenarios[name](port, psutil.Process(app.pid)))
            if "Traceback" in app.output():
                sys.exit(app.output())


if __name__ == "__main__":
    main()
