"""The default static site: time to build, size, and time to a drawn lesson.

python -m benchmarks.site [FOLDER]    With a folder, measures the site that is already there.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.timing import report
from ensviz.teaching.lessons import LESSONS
from tests.browser.harness import ENSVIZ, file_host, launch

_DRAWN = """new Promise(function look(done) {
    if (document.querySelector(".ev-viewer[data-showing]")) done(performance.now() / 1000);
    else setTimeout(() => look(done), 10);
})"""


def build(out):
    began = time.perf_counter()
    subprocess.run([*ENSVIZ, "publish", "--out", out], check=True)
    used = os.times()
    seconds, cpu = time.perf_counter() - began, used.children_user + used.children_system
    report("Building", seconds, "s", at_most=180)
    report("  processor time", cpu, "s")


def measure(out):
    sizes = [path.stat().st_size for path in out.rglob("*") if path.is_file()]
    report(f"Size of {len(sizes)} files", sum(sizes) / 1e6, "MB", at_most=40)
    with sync_playwright() as playwright, file_host(out) as address:
        browser = launch(playwright)
        for base in (out.as_uri(), address):
            seconds = []
            for name in LESSONS:
                with browser.new_context() as empty_cache:
                    page = empty_cache.new_page()
                    time.sleep(2)  # opening a browser window keeps both cores busy for a moment
                    page.goto(f"{base}/lessons.html?lesson={name}", wait_until="commit")
                    seconds.append(page.evaluate(_DRAWN))
            print(f"{base.split(':')[0]}: drawn after", *(f"{each:.2f}" for each in seconds), "s")
            report("  the slowest", max(seconds), "s", at_most=1.5)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        site = Path(sys.argv[1] if sys.argv[1:] else f"{scratch}/site").resolve()
        if not site.exists():
            build(site)
        measure(site)
