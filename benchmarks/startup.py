"""How soon three charts are drawn in Chromium, beside a bare Streamlit app with three charts.

Each run has a new server and an empty browser cache. The two apps take turns.
"""

import compileall
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, sync_playwright

from benchmarks.slider import new_page
from benchmarks.timing import report
from tests.browser.harness import ROOT, free_port, launch, running, serving

RUNS = 5
_DRAWN = """() => [...document.querySelectorAll(".js-plotly-plot")]
    .filter((plot) => plot.querySelector(".cartesianlayer .xtick")).length >= 3"""


def bare_app() -> Any:
    port = free_port()
    flags = f"--server.port {port} --server.address 127.0.0.1 --server.headless true"
    command = f"-m streamlit run benchmarks/bare_app.py {flags} --browser.gatherUsageStats false"
    return running([sys.executable, *command.split()], port)


def seconds_to_charts(browser: Browser, start_server: Callable[[], Any]) -> tuple[float, float]:
    """From the command until the server answers, and until the three charts are drawn."""
    page = new_page(browser)
    time.sleep(2)  # opening a browser window keeps both cores busy for a moment
    start = time.perf_counter()
    with start_server() as app:
        answered = time.perf_counter() - start
        page.goto(app.url, wait_until="commit")
        page.wait_for_function(_DRAWN)
        drawn = time.perf_counter() - start
        page.context.close()
    return answered, drawn


def main() -> None:
    compileall.compile_dir(ROOT / "ensviz", quiet=1)  # as installing does
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = launch(playwright)
        with serving(env={"ENSVIZ_CACHE": folder}):
            while not any(Path(folder).glob("first-page-*")):
                time.sleep(0.1)
        servers = {
            "The bare app": bare_app,
            "ensviz": lambda: serving(env={"ENSVIZ_CACHE": folder}),
            "ensviz's first start": lambda: serving(
                env={"ENSVIZ_CACHE": tempfile.mkdtemp(dir=folder)}
            ),
        }
        runs = [
            {name: seconds_to_charts(browser, start) for name, start in servers.items()}
            for _ in range(RUNS)
        ]
    drawn = {}
    for name in servers:
        answered, drawn[name] = map(
            statistics.median, zip(*(run[name] for run in runs), strict=True)
        )
        report(f"{name}: from the command to an answer", answered, "s")
        report(f"{name}: from the command to three charts", drawn[name], "s")
    report("ensviz against the bare app", drawn["ensviz"] / drawn["The bare app"], "times", 1.3)


if __name__ == "__main__":
    main()
