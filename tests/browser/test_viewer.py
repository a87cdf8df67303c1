"""The viewer by itself, on small scenes in an offline report."""

import plotly.graph_objects as go
import pytest
from playwright.sync_api import expect

from ensviz.figures.scene import Mark, Panel, Scene, Slider
from ensviz.reports import blocks
from ensviz.reports.html import html_page
from tests.browser.harness import wait_for_value

pytestmark = pytest.mark.browser
SIZES = [*range(1, 30), *range(30, 101, 10)]
PHONE = {"width": 390, "height": 800}


@pytest.fixture
def show(browser, tmp_path):
    """Open a scene at a value in a new page. Any script error fails the test."""
    page, problems = browser.new_page(), []
    page.on("pageerror", lambda error: problems.append(error.stack))

    def open_scene(scene, value):
        path = tmp_path / "scene.html"
        path.write_text(html_page("Scene", [blocks.Figure("scene", lambda: scene, value)]), "utf-8")
        page.goto(path.as_uri())
        wait_for_value(page, value)
        return page

    yield open_scene
    page.close()
    assert problems == []


def marked(value):
    texts = [f"{size} of 100 trees ({size}%)" for size in SIZES]
    slider = Slider("Keep", SIZES, texts, mark=Mark(value, f"Recommended: {value}", "It is <b>."))
    return Scene([Panel("line", go.Figure(go.Scatter(y=[1, 2])))], slider)


@pytest.mark.parametrize("value", [1, 40, 100])
def test_a_mark_points_at_its_value_and_a_click_goes_there(show, value):
    page = show(marked(value), 12)
    mark, slider = page.get_by_role("button", name="Recommended"), page.get_by_role("slider")
    expect(mark).to_have_attribute("title", "It is <b>.")
    mark.click()
    wait_for_value(page, value)

    slider.fill("12")
    track, label = slider.bounding_box(), mark.bounding_box()
    arrow = page.locator(".ev-track").evaluate(
        "e => parseFloat(getComputedStyle(e, '::after').left)"
    )
    assert label["x"] < track["x"] + arrow < label["x"] + label["width"]
    slider.click(position={"x": arrow, "y": track["height"] / 2})
    wait_for_value(page, value)


def test_a_mark_must_be_one_of_the_sliders_values():
    with pytest.raises(ValueError, match="35"):
        marked(35)


def test_a_phone_gets_step_buttons_on_either_side_of_the_track(show):
    page = show(marked(5), 30)
    minus, plus = (page.get_by_role("button", name=f"Step {way}") for way in ("back", "forward"))
    expect(plus).to_be_hidden()
    page.set_viewport_size(PHONE)
    plus.click()
    wait_for_value(page, 40)
    minus.dblclick()
    wait_for_value(page, 29)
    left, track, right = (each.bounding_box() for each in (minus, page.get_by_role("slider"), plus))
    assert left["x"] < track["x"] < right["x"]
    assert left["y"] == right["y"]
    assert track["width"] > PHONE["width"] / 2
