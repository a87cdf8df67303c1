"""The playground in Chromium with 100 members: new data, a change of ratio, and a step.

Each is timed from the user's input until the frame after every chart has been drawn.
"""

import statistics
import time
from collections.abc import Callable

from playwright.sync_api import Page, sync_playwright

from benchmarks.slider import sweep
from benchmarks.timing import report
from ensviz.cache import Cache
from ensviz.teaching.playground.choices import OPTIONS, Choices
from ensviz.teaching.playground.views import scene_of, world_for
from tests.browser.harness import launch, serving, wait_for_panel

_FIRST_PANELS = {
    "regions": "full",
    "eigcons": "errors",
    "sensing": "fit",
    "ordering": "candidates",
    "wheel": "wheel",
}


def redraw_seconds(page: Page, act: Callable[[], None]) -> float:
    before = page.locator(".ev-viewer").get_attribute("data-scene")
    start = time.perf_counter()
    act()
    page.wait_for_function(
        "before => document.querySelector('.ev-viewer').dataset.scene !== before", arg=before
    )
    page.evaluate("new Promise(requestAnimationFrame)")
    seconds = time.perf_counter() - start
    page.wait_for_timeout(500)
    return seconds


def new_data(page: Page) -> None:
    """Every change is to data that the server has not seen."""
    _, *shapes = OPTIONS["shape"].values()
    times = [redraw_seconds(page, page.get_by_text(name, exact=True).click) for name in shapes]
    report("Another data set: median", statistics.median(times), "s", at_most=1.5)
    page.locator('input[aria-label="Noise"]').focus()
    times = [redraw_seconds(page, lambda: page.keyboard.press("ArrowRight")) for _ in range(5)]
    report("More noise: median", statistics.median(times), "s", at_most=1.5)


def server_work() -> None:
    times = []
    for seed in range(5):
        start = time.process_time()
        packed = scene_of(world_for(Choices(seed=seed), Cache())[0]).pack()
        times.append(time.process_time() - start)
    report("New data: processor time in Python", statistics.median(times), "s")
    report("Decision regions: data sent", len(packed.text) / 1e6, "MB", at_most=2)


def main() -> None:
    server_work()
    with sync_playwright() as playwright, serving() as app:
        page = launch(playwright).new_page(viewport={"width": 1280, "height": 720})
        page.set_default_timeout(60_000)
        for view, panel in _FIRST_PANELS.items():
            page.goto(f"{app.url}/playground?view={view}&members=100")
            wait_for_panel(page, panel, view=view)
            page.wait_for_timeout(1000)
            what = "a change of ratio" if view == "regions" else "a step"
            median = statistics.median(sweep(page, 25))
            report(f"{OPTIONS['view'][view]}: {what}, median", median, "ms", at_most=300)
        page.goto(f"{app.url}/playground?view=regions&members=100")
        wait_for_panel(page, "full")
        page.wait_for_timeout(1000)
        new_data(page)


if __name__ == "__main__":
    main()
