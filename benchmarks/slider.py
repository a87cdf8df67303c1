"""The first draw and one step of the slider in Chromium, against st.slider and st.plotly_chart.

A step is timed from the input event until the frame after all three charts show the new size.
"""

import statistics
import sys
import time

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.timing import report
from tests.browser.harness import free_port, launch, running, serving, wait_for_panel

WINDOW = {"width": 1440, "height": 900}
IDLE = '[data-test-script-state="notRunning"]'
_SWEEP = """async (steps) => {
    const input = document.querySelector(".ev-range");
    const viewer = input.closest(".ev-viewer");
    const frame = () => new Promise(requestAnimationFrame);
    const times = [];
    const stride = Math.ceil((input.max - input.min) / steps);
    for (let value = +input.min + 1; value <= +input.max; value += stride) {
        const before = viewer.dataset.shown;
        const start = performance.now();
        input.value = value;
        input.dispatchEvent(new Event("input"));
        while (viewer.dataset.shown === before) await frame();
        await frame();
        times.push(performance.now() - start);
    }
    return times;
}"""
_NOTE_FIRST_DRAW = """window.firstDraw = new Promise((done) => {
    const drawn = () => requestAnimationFrame(() => done(performance.now()));
    const watched = { subtree: true, attributeFilter: ["data-scene"] };
    new MutationObserver(drawn).observe(document, watched);
});"""
_STOCK_DRAWN = """(size) => {
    const plots = [...document.querySelectorAll(".js-plotly-plot")];
    return plots.length === 3 && plots.every((plot) => plot._fullLayout?.meta === size);
}"""


def sweep(page: Page, steps: int) -> list[float]:
    """Milliseconds for each of about `steps` moves along the page's first slider."""
    return page.evaluate(_SWEEP, steps)


def new_page(browser: Browser) -> Page:
    page = browser.new_context(viewport=WINDOW).new_page()  # type: ignore[arg-type]
    page.set_default_timeout(180_000)
    return page


def first_draw(browser: Browser, url: str) -> float:
    """Seconds from the first request, with an empty browser cache, to three drawn charts."""
    page = new_page(browser)
    page.add_init_script(_NOTE_FIRST_DRAW)
    time.sleep(2)  # opening a browser window keeps both cores busy for a moment
    page.goto(url, wait_until="commit")
    seconds = page.evaluate("window.firstDraw") / 1000
    page.context.close()
    return seconds


def live_steps(browser: Browser, url: str, members: int) -> tuple[list[float], int]:
    """Milliseconds for each step from 1 to all members, and the bytes of data sent."""
    page = new_page(browser)
    sent: list[int] = []
    page.on("websocket", lambda ws: ws.on("framereceived", lambda data: sent.append(len(data))))
    page.goto(f"{url}/?members={members}&show=eigcons&fair=0")
    wait_for_panel(page, "roulette", members=members)
    page.locator(".ev-headline", has_text="mean of 6 splits").wait_for()
    page.wait_for_timeout(1500)
    times = sweep(page, 100)
    page.context.close()
    return times, sum(sent)


def steps_with_tabs(browser: Browser, url: str) -> dict[str, float]:
    """The median milliseconds for a step with each tab open and in sight, and among budgets."""
    page, medians = new_page(browser), {}
    page.goto(f"{url}/?fair=0")
    for tab in ("What changed", "Members", "Ratios", "Optimum", "About the methods", "Downloads"):
        page.get_by_role("tab", name=tab).click()
        page.wait_for_timeout(1000)
        page.locator(IDLE).wait_for()
        page.mouse.wheel(0, 450)
        page.wait_for_timeout(1500)
        medians[tab] = statistics.median(sweep(page, 50))
    page.goto(f"{url}/?data=vehicle&mode=ship")
    page.locator(f'{IDLE} [data-panel="curve"] .legend', has_text="EigCons").wait_for()
    page.wait_for_timeout(1500)
    medians["the view of budgets"] = statistics.median(sweep(page, 50))
    page.context.close()
    return medians


def shipping_view(browser: Browser, url: str, data: str, seed: int) -> tuple[float, float]:
    """Seconds from the switch to its first curves, and to all its splits."""
    page = new_page(browser)
    page.goto(f"{url}/?data={data}&fair=0&seed={seed}&methods=unpruned")
    page.locator(f"{IDLE} .ev-headline", has_text="mean of 6 splits").wait_for()
    page.wait_for_timeout(1000)
    start = time.perf_counter()
    page.get_by_role("radio", name="As you would ship it").click()
    wait_for_panel(page, "curve", mode="ship")
    first = time.perf_counter() - start
    page.locator(".ev-title", has_text="mean of 3 splits").wait_for()
    whole = time.perf_counter() - start
    page.context.close()
    time.sleep(3)  # until the server has dropped the rest of that visitor's work
    return first, whole


def stock_steps(browser: Browser) -> list[float]:
    port = free_port()
    options = [f"--server.port={port}", "--server.headless=true"]
    command = [sys.executable, "-m", "streamlit", "run", "benchmarks/stock_app.py", *options]
    with running(command, port) as app:
        page = new_page(browser)
        page.goto(app.url)
        page.wait_for_function(_STOCK_DRAWN, arg=25)
        page.get_by_role("slider").focus()
        times = []
        for size in range(26, 41):
            start = time.perf_counter()
            page.keyboard.press("ArrowRight")
            page.wait_for_function(_STOCK_DRAWN, arg=size)
            times.append(1000 * (time.perf_counter() - start))
        page.context.close()
    return times


def main() -> None:
    with sync_playwright() as playwright:
        browser = launch(playwright)
        start = time.perf_counter()
        with serving() as app:
            report("From the command to a server that answers", time.perf_counter() - start, "s")
            draws = [first_draw(browser, app.url) for _ in range(7)]
            report("First draw, in a browser that has just started", draws[0], "s", at_most=3)
            report("First draw, median of six more", statistics.median(draws[1:]), "s", at_most=3)
            # Each trains and compresses afresh, and the first may also load numba.
            for data, seed, most in (
                *(("vehicle", seed, 3) for seed in range(3)),
                ("letter", 0, 15),
            ):
                first, whole = shipping_view(browser, app.url, data, seed)
                report(
                    f"Shipping view, {data}, seed {seed}: first curves", first, "s", at_most=most
                )
                report(f"Shipping view, {data}, seed {seed}: all splits", whole, "s")
            for tab, step in steps_with_tabs(browser, app.url).items():
                report(f"Median step with {tab}", step, "ms", at_most=50)
            times, sent = live_steps(browser, app.url, 100)
            live = statistics.median(times)
            report("100 members: median step", live, "ms", at_most=100)
            report("100 members: data sent", sent / 1e6, "MB")
            times, sent = live_steps(browser, app.url, 1000)
            report("1,000 members: median step", statistics.median(times), "ms", at_most=250)
            report("1,000 members: data sent", sent / 1e6, "MB", at_most=3)
        stock = statistics.median(stock_steps(browser))
        report("Stock widgets: median step", stock, "ms")
        report("Live slider against stock widgets", stock / live, "times", at_least=5)


if __name__ == "__main__":
    main()
