import os

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.harness import find_chromium, launch, serving

PATIENCE_MS = 60_000


def pytest_collection_modifyitems(items):
    # On a busy machine, a page can move under the pointer. The summary lists each second try.
    for item in items:
        if item.get_closest_marker("browser"):
            item.add_marker(pytest.mark.flaky(reruns=1))


@pytest.fixture(scope="session")
def browser():
    if find_chromium() is None:
        reason = "No Chromium found: install it, or set ENSVIZ_CHROMIUM to its path."
        (pytest.fail if os.environ.get("ENSVIZ_REQUIRE_BROWSER") else pytest.skip)(reason)
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture(scope="session")
def app(browser):
    """The real server. `app.url` is its address."""
    with serving() as server:
        yield server


@pytest.fixture
def page(browser, app):
    """A new visitor. Any script error, traceback or request to another host fails the test."""
    context = browser.new_context(viewport={"width": 1440, "height": 900}, base_url=app.url)
    context.set_default_timeout(PATIENCE_MS)
    page = context.new_page()
    problems, logged = [], len(app.output())
    local = ("http://127.0.0.1:", "blob:", "data:", "file:")
    page.on("pageerror", lambda error: problems.append(error.stack))
    context.on("request", lambda sent: sent.url.startswith(local) or problems.append(sent.url))
    yield page
    context.close()
    assert problems == []
    assert "Traceback" not in app.output()[logged:]
