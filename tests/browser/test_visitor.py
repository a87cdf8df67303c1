"""The load generator asks of the server what Chromium does."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from google.protobuf.json_format import MessageToDict
from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg

from benchmarks.visitor import HEADERS, Visitor
from tests.browser.harness import choose, wait_for_panel

pytestmark = pytest.mark.browser
QUERY = "data=iris&members=20&splits=one&fair=0"


def comparable(request):
    """Less what differs between any two visits."""
    if isinstance(request, str):
        return re.sub("[0-9a-f]{32}", "TOKEN", request)
    state = MessageToDict(request)["rerunScript"]
    widgets = {each.pop("id"): each for each in state["widgetStates"].get("widgets", [])}
    return state | {
        "widgetStates": widgets,
        "contextInfo": sorted(state["contextInfo"]),
    }


def test_the_generator_sends_what_chromium_sends(page, app):
    async def generate():
        async with Visitor(int(app.url.rpartition(":")[2])) as visitor:
            await visitor.open(QUERY)
            await visitor.slide(4)
            await visitor.pick("data", "Wine")
            await visitor.slide(9)
            return visitor.sent

    def slide(size):
        page.locator('[data-test-script-state="notRunning"] [data-slot="table"]').wait_for()
        page.get_by_role("slider", name="Keep").fill(str(size))
        expect(page.get_by_text(f"Keep {size} of 20 trees")).to_be_visible()

    with ThreadPoolExecutor(1) as thread:  # Playwright keeps an event loop running in this one
        generated = thread.submit(lambda: asyncio.run(generate())).result()
    sent, posts = [], []

    def note(request):
        if request.method == "POST":
            posts.append(request)
            sent.append(request.url.removeprefix(app.url))

    page.on("request", note)
    page.on(
        "websocket", lambda ws: ws.on("framesent", lambda f: sent.append(BackMsg.FromString(f)))
    )
    page.goto(f"/?{QUERY}")
    wait_for_panel(page, "curve", data="iris")
    slide(4)
    choose(page, "Data set", "Wine")
    wait_for_panel(page, "curve", data="wine")
    slide(9)

    assert [comparable(each) for each in generated] == [comparable(each) for each in sent]
    assert [isinstance(each, str) for each in sent] == [False, True, False, True]
    assert set(posts[0].all_headers()) == {*HEADERS, "host", "origin", "referer"}
