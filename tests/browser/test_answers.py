"""How far to prune and who pays, and the controls that must keep up with the slider."""

import pickle

import pandas as pd
import pytest
from playwright.sync_api import expect

import ensviz
from tests.browser.harness import (
    choose,
    click_point,
    serving,
    traces,
    wait_for_panel,
    wait_for_value,
)

pytestmark = pytest.mark.browser


def test_the_mark_leads_to_the_recommended_size_and_what_changed_follows(page):
    settings = {"members": 40, "fair": False, "methods": ["eigcons"], "tolerance": 0.03}
    size = ensviz.compare("glass", **settings)["methods"]["eigcons"]["recommended_size"]
    wanted = ensviz.compare("glass", ratio=size / 40, **settings)["changes"]
    page.goto("/?data=glass&members=40&fair=0&methods=eigcons&ratio=1&tolerance=0.03")
    page.get_by_role("tab", name="What changed").click()
    expect(page.get_by_text("it mends 0 that")).to_be_visible()
    page.get_by_role("button", name=f"Recommended: {size}").click()
    expect(page.get_by_text(f"EigCons keeps {size} trees on split 1")).to_be_visible()
    page.get_by_text("The rows that it spoils and mends").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Changed rows").click()
    effects = pd.read_csv(download.value.path())["effect"].tolist()
    assert effects == ["spoiled"] * wanted["spoiled"] + ["mended"] * wanted["mended"]


def test_imbalanced_classes_get_a_baseline_and_an_offer_of_another_metric(page, tmp_path):
    data = ensviz.load_dataset("vehicle")
    data.X.assign(bus=(data.y == data.y[0]) & (data.y.index % 2 == 0)).to_csv(tmp_path / "rows.csv")
    with serving("--data", tmp_path / "rows.csv", "--target", "bus") as app:
        page.goto(f"{app.url}/?members=10&fair=0&methods=oo")
        wait_for_panel(page, "curve")
        assert "Majority-class" in traces(page, "curve")
        page.get_by_role("button", name="Show average precision").click()
        expect(page.locator(".ev-headline")).to_contain_text("test average precision")
        expect(page.get_by_text("The classes are imbalanced")).to_have_count(0)
        page.goto("about:blank")


def test_a_download_straight_after_the_slider_moves_has_the_new_size(page):
    page.goto("/?data=glass&members=20&mode=ship&methods=refit")
    expect(page.locator(".ev-mark")).to_be_visible()
    page.get_by_role("tab", name="Downloads").click()
    button = page.get_by_role("button", name="Model (scikit-learn)")
    button.wait_for()
    for size in (3, 5):
        page.get_by_role("slider", name="Keep").press("ArrowRight")
        with page.expect_download() as download:
            button.click()
        assert len(pickle.loads(download.value.path().read_bytes())[-1].estimators_) == size


def test_a_click_on_a_read_out_leaves_the_sidebar_shut_on_a_projector(page):
    page.set_viewport_size({"width": 1280, "height": 720})
    page.goto("/?data=glass&members=20&fair=0&present=1")
    wait_for_value(page, 6)
    sidebar = page.get_by_test_id("stSidebar")
    expect(sidebar).to_have_attribute("data-collapsed", "true")
    sidebar.evaluate(
        """(bar) => new MutationObserver(() => { window.sidebarMoved = true; })
            .observe(bar, { attributeFilter: ["data-collapsed"] })"""
    )
    for name in ("OO", "EPIC", "First k"):
        page.locator(".ev-readout", has_text=name).click()
        expect(page.locator(".ev-headline")).to_contain_text(f"{name} keeps")
    assert not page.evaluate("window.sidebarMoved")


def test_a_subtree_opens_on_a_click_and_leads_back(page):
    page.goto("/?data=vehicle&members=10&fair=0&methods=oo&member=2")
    page.get_by_role("tab", name="Members").click()
    wait_for_panel(page, "tree")
    title, deeper = page.locator('[data-panel="tree"] .ev-title'), traces(page, "tree")["deeper"]
    click_point(page, "tree", deeper["x"][0], deeper["y"][0])
    expect(title).not_to_contain_text("the top")
    page.get_by_role("button", name="Go back up").click()
    expect(title).to_contain_text("the top")


def test_the_members_tab_opens_with_no_method_chosen(page):
    page.goto("/?data=glass&members=10&fair=0")
    wait_for_value(page, 3)
    page.get_by_role("combobox", name="Methods").hover()
    page.get_by_role("button", name="Clear all").click()
    expect(page.get_by_text("Pick a method in the sidebar")).to_be_visible()
    page.get_by_role("tab", name="Members").click()
    wait_for_panel(page, "members")


def test_a_pin_keeps_its_run_travels_in_the_link_and_a_run_goes_on_to_a_study(page):
    small = {"members": 10, "methods": ["oo"], "fair": False}
    errors = [
        ensviz.compare("glass", ensemble=kind, **small)["methods"]["oo"]["error"]
        for kind in ("bagging", "random-forest")
    ]
    page.goto("/?data=glass&members=10&fair=0&methods=oo")
    page.get_by_role("button", name="Pin OO at this size").click()
    expect(page.get_by_text("OO at 3, pinned")).to_be_visible()
    choose(page, "Ensemble", "Random forest")
    expect(page.get_by_text("OO at 3, pinned")).to_have_count(0)
    page.wait_for_url(lambda url: "random-forest" in url)
    page.goto(page.url)
    page.get_by_role("tab", name="Side by side").click()
    for name, error in zip(("A: OO at 3, Bagging", "B: OO at 3, Random"), errors, strict=True):
        expect(page.locator("tr", has_text=name).locator("td").nth(3)).to_have_text(f"{error:.1%}")
    wait_for_panel(page, "run-1")
    page.get_by_role("button", name="Remove A").click()
    page.wait_for_url(lambda url: "pins" not in url)
    page.get_by_role("tab", name="Table").click()
    page.get_by_role("button", name="Repeat in a study").click()
    expect(page.get_by_role("button", name="Run study")).to_be_visible()
    expect(page.get_by_role("button", name="Remove Glass")).to_be_visible()
    expect(page.get_by_role("button", name="Remove Sonar")).to_have_count(0)
    expect(page.get_by_role("spinbutton", name="Members")).to_have_value("10")
