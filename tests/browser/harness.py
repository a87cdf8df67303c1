"""Start the real app on 127.0.0.1 and open it in the system's Chromium. Benchmarks use it too."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
import urllib.error
import urllib.request
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

ROOT = Path(__file__).parents[2]
ENSVIZ = [sys.executable, "-m", "ensviz"]
# Without these, Chromium calls home in the background.
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def find_chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    return os.environ.get("ENSVIZ_CHROMIUM") or next(filter(None, map(shutil.which, names)), None)


def launch(playwright):
    return playwright.chromium.launch(executable_path=find_chromium(), args=QUIET)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as holder:
        return holder.getsockname()[1]


@contextmanager
def running(command, port, cwd=ROOT, env=None):
    """Run a server until the block ends. Gives the process, with `url` and `output()` added."""
    with tempfile.TemporaryFile("a+") as log:
        env = {"ENSVIZ_CACHE": str(ROOT / ".ensviz_cache"), **os.environ, **(env or {})}
        process = subprocess.Popen(command, cwd=cwd, env=env, stdout=log, stderr=log)
        process.url = f"http://127.0.0.1:{port}"
        process.output = lambda: (log.seek(0), log.read())[1]
        try:
            _wait_for(process)
            yield process
        finally:
            process.terminate()
            try:
                process.wait(10)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


def serving(*flags, env=None, port=None):
    port = port or free_port()
    local = ["--address", "127.0.0.1", "--port", str(port), "--no-browser"]
    return running([*ENSVIZ, "serve", *local, *flags], port, env=env)


def _wait_for(process):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline and process.poll() is None:
        try:
            direct.open(f"{process.url}/_stcore/health", timeout=5).close()
            return
        except urllib.error.HTTPError as error:
            if error.code == 401:
                return
        except OSError:
            pass
        time.sleep(0.05)
    raise RuntimeError(f"The server did not start:\n{process.output()}")


def wait_for_panel(page, panel, **meta):
    """Wait until a chart is drawn from a scene with these `meta` values."""
    page.wait_for_function(
        """([panel, meta]) => {
            const plot = document.querySelector(`[data-panel="${panel}"] .js-plotly-plot`);
            const viewer = plot?.closest(".ev-viewer");
            return viewer?.dataset.scene && Object.entries(meta).every(
                ([name, value]) => String(plot.layout.meta[name]) === String(value));
        }""",
        arg=[panel, meta],
    )


def wait_for_value(page, value):
    """Wait until the charts under the first slider are drawn at `value`."""
    page.locator(f'.ev-viewer[data-value="{value}"]').first.wait_for()


def wait_until_idle(page):
    """Wait until a chart is drawn and the page has stopped running."""
    page.locator('[data-test-script-state="notRunning"] .ev-viewer[data-scene]').first.wait_for()


def traces(page, panel):
    """A chart's traces by uid (or index), with typed arrays as lists."""
    return page.evaluate(
        """(panel) => {
            const plot = document.querySelector(`[data-panel="${panel}"] .js-plotly-plot`);
            const plain = (_, value) => (ArrayBuffer.isView(value) ? [...value] : value);
            const named = plot.data.map((trace, index) => [trace.uid ?? index, trace]);
            return JSON.parse(JSON.stringify(Object.fromEntries(named), plain));
        }""",
        panel,
    )


def position(page, panel, x, y):
    """Where on the screen a point of a chart's first axes is, after scrolling it into view."""
    plot = page.locator(f'[data-panel="{panel}"] .js-plotly-plot')
    plot.scroll_into_view_if_needed()
    return plot.evaluate(
        """(plot, [x, y]) => {
            const { xaxis, yaxis } = plot._fullLayout;
            const { left, top } = plot.getBoundingClientRect();
            return [left + xaxis._offset + xaxis.d2p(x), top + yaxis._offset + yaxis.d2p(y)];
        }""",
        [x, y],
    )


def hover_point(page, panel, x, y):
    """Point at a chart until its label shows, and return where on the screen that is.

    A chart above may be drawn meanwhile and push this one down, so it may take several aims.
    """
    label = page.locator(f'[data-panel="{panel}"] .hovertext')
    for _ in range(100):
        spot = position(page, panel, x, y)
        page.mouse.move(spot[0] + 1, spot[1])
        page.mouse.move(*spot)
        page.wait_for_timeout(400)  # Plotly hovers a moment after the pointer stops
        if label.count() and spot == position(page, panel, x, y):
            return spot
    raise AssertionError(f"Pointing at ({x}, {y}) in the chart {panel!r} shows no label.")


def click_point(page, panel, x, y):
    # Plotly clicks whatever it last hovered.
    page.mouse.click(*hover_point(page, panel, x, y))


def wait_for_sections(page):
    """Wait until no section is sliding open, which is slow while the browser is busy."""
    page.wait_for_function(
        "![...document.querySelectorAll('details')].some((each) => each.getAnimations().length)"
    )


def click_by_hand(page, button, times=1):
    """Press and release in one place, as slowly as a person, even if the button then moves."""
    button.wait_for()
    wait_for_sections(page)
    before = None
    while before != (before := button.bounding_box()):
        page.wait_for_timeout(250)
    button.hover()
    for _ in range(times):
        page.mouse.down()
        page.wait_for_timeout(150)
        page.mouse.up()
        page.wait_for_timeout(100)


def choose(page, label, option):
    """Pick from a Streamlit select box."""
    box = page.get_by_role("combobox", name=label)
    box.click()
    box.fill(option)
    page.get_by_role("option", name=option, exact=True).click()


@contextmanager
def file_host(folder):
    """A plain HTTP server for the files in `folder`. Gives its address."""

    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder)) as host:
        threading.Thread(target=host.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{host.server_port}"
        finally:
            host.shutdown()
