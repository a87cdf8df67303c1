"""Use an installed `ensviz` from an empty folder: `python -m tests.installed PATH_TO_ENSVIZ`."""

import json
import subprocess
import sys
import tempfile

from playwright.sync_api import sync_playwright

from tests.browser.harness import free_port, launch, running, traces, wait_for_panel


def check(ensviz, folder):
    printed = subprocess.check_output([ensviz, "run", "autos", "--json"], cwd=folder)
    assert len(json.loads(printed)["methods"]["eigcons"]["curve"]) == 100

    port = free_port()
    command = [ensviz, "--port", str(port), "--no-browser"]
    with running(command, port, cwd=folder) as app, sync_playwright() as playwright:
        page = launch(playwright).new_page()
        page.set_default_timeout(90_000)
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(app.url)
        wait_for_panel(page, "standard")
        assert len(traces(page, "standard")["all"]["x"]) == 4950
        # This page needs the stored study, which must have travelled in the wheel.
        page.goto(f"{app.url}/paper")
        page.get_by_role("tab", name="Table V").click()
        page.locator(".ev-viewer[data-scene]").first.wait_for()
        assert [url for url in requests if not url.startswith((app.url, "blob:", "data:"))] == []
        assert app.url in app.output()
        assert "Traceback" not in app.output()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as empty:
        check(sys.argv[1], empty)
    print("The installed wheel runs and serves.")
