"""The slider's release costs no rerun, and leaves the page as a rerun would."""

from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser.harness import choose, wait_for_panel, wait_for_value

pytestmark = pytest.mark.browser
IDLE = '[data-test-script-state="notRunning"] [data-slot="table"]'


def slide(page, size):
    page.get_by_role("slider", name="Keep").fill(str(size))
    expect(page.get_by_text(f"Keep {size} of 20 trees")).to_be_visible()


def shown(page):
    return page.locator('[data-slot="table"]').inner_text(), dict(
        parse_qsl(urlsplit(page.url).query)
    )


def test_the_table_the_link_and_the_pin_follow_without_a_rerun(page):
    reruns = []
    page.on("websocket", lambda socket: socket.on("framesent", lambda sent: reruns.append(sent)))
    page.goto("/?data=glass&members=20&splits=one&fair=0&methods=eigcons,oo&present=0")
    page.locator(IDLE).wait_for()
    wait_for_value(page, 6)
    at_first = shown(page)
    slide(page, 11)
    slide(page, 3)
    moved = shown(page)
    assert (len(reruns), moved[1]) == (1, at_first[1] | {"ratio": "0.15"})
    assert moved[0] != at_first[0]

    page.get_by_role("button", name="Pin EigCons").click()
    expect(page.get_by_text("EigCons at 3, pinned")).to_be_visible()
    page.get_by_role("button", name="Unpin").click()
    page.wait_for_url(lambda url: "pin" not in url)
    expect(page.get_by_text("pinned")).to_have_count(0)
    assert shown(page) == moved

    slide(page, 9)
    choose(page, "Data set", "Wine")
    wait_for_panel(page, "curve", data="wine")
    wait_for_value(page, 9)
    assert shown(page)[1]["ratio"] == "0.45"
    page.go_back()
    wait_for_panel(page, "curve", data="glass")
    expect(page.get_by_text("Keep 9 of 20 trees")).to_be_visible()


def test_a_size_that_needs_work_and_another_tab_still_get_their_rerun(page):
    page.goto("/?data=glass&members=20&splits=one&fair=0&methods=oo,sdp")
    expect(page.locator(IDLE)).to_contain_text("SDP")
    slide(page, 7)
    expect(page.locator("tr", has_text="SDP").locator("td, th").nth(1)).to_have_text("7")
    page.get_by_role("tab", name="Optimum").click()
    page.get_by_text("Lower bound").first.wait_for()
    page.get_by_role("slider", name="Keep").fill("4")
    page.wait_for_url("**ratio=0.2")


@pytest.mark.parametrize(
    ("tab", "words"), [("What changed", "OO keeps {} trees"), ("Members", "kept at {} of 20")]
)
def test_a_tab_and_its_own_slider_follow_without_a_rerun(page, tab, words):
    reruns = []
    page.on("websocket", lambda socket: socket.on("framesent", lambda sent: reruns.append(sent)))
    page.goto("/?data=glass&members=20&splits=one&fair=0&methods=oo")
    page.locator(IDLE).wait_for()
    page.get_by_role("tab", name=tab).click()
    expect(page.get_by_text(words.format(6))).to_be_visible()
    page.locator('[data-test-script-state="notRunning"]').wait_for()
    before = len(reruns)
    for slider, size in (("Keep", 11), ("Size", 4)):
        page.get_by_role("slider", name=slider).fill(str(size))
        expect(page.get_by_text(words.format(size))).to_be_visible()
        expect(page.locator(".ev-headline").first).to_contain_text(f"OO keeps {size} of 20")
        page.wait_for_url(f"**ratio={size / 20}*")
    assert len(reruns) == before
    page.get_by_role("tab", name="Table").click()
    expect(page.get_by_text("Keep 4 of 20 trees")).to_be_visible()
