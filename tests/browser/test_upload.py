import io
import re

import pandas as pd
import pytest
from playwright.sync_api import expect

import ensviz
from tests.browser.harness import choose, hover_point, wait_for_panel, wait_for_value
from tests.reports import hostile

pytestmark = pytest.mark.browser
DATA_PAGE = "/data?data=iris&members=10&methods=eigcons&fair=0"


def upload(page, name, content):
    page.goto(DATA_PAGE)
    wait_for_panel(page, "feature-0")
    file = {"name": name, "mimeType": "text/csv", "buffer": content}
    page.locator("input[type=file]").set_input_files(file)


def words(locator):
    """What a reader sees. Word joiners take no room."""
    return locator.inner_text().replace("\u2060", "")


def test_upload_change_the_target_move_the_slider_and_download(page, browser):
    wine = ensviz.load_dataset("wine")
    table = wine.X.iloc[:, :3].assign(strong=wine.X.iloc[:, 0] > 13, kind=wine.y)
    content = table.to_csv(index=False, sep=";").encode()
    upload(page, "cellar.csv", content)
    expect(page.get_by_text("The target is kind.")).to_be_visible()
    choose(page, "Target", "strong")
    expect(page.get_by_text("The target is strong.")).to_be_visible()

    page.get_by_text("Columns and types", exact=True).click()
    editor = page.locator('[class*="st-key-columns-"] .dvn-scroller')
    editor.click(position={"x": editor.bounding_box()["width"] * 3 / 8, "y": 50}, delay=100)
    expect(page.get_by_text("178 rows, 3 features")).to_be_visible()

    page.get_by_role("button", name="Prune on this data").click()
    wait_for_panel(page, "curve", data="upload")
    page.get_by_role("slider", name="Keep").fill("6")
    wait_for_value(page, 6)
    page.wait_for_url("**ratio=0.6*")
    page.get_by_role("tab", name="Downloads").click()
    expect(page.get_by_text("on split 1: 6 of 10 trees.")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Table (CSV)").click()
    data = ensviz.read_table(io.BytesIO(content), "strong", columns=table.columns[1:])
    wanted = ensviz.compare(data, members=10, methods="eigcons", ratio=0.6, fair=False)
    assert download.value.suggested_filename == "cellar-table.csv"
    saved = pd.read_csv(download.value.path())
    assert saved.score.tolist() == pytest.approx([row["score"] for row in wanted["table"]])

    link = page.url.replace("/?", "/data?")
    page.get_by_role("link", name="Data", exact=True).click()
    expect(page.get_by_text("178 rows, 3 features (")).to_be_visible()
    expect(page.get_by_text("The target is strong.")).to_be_visible()

    with browser.new_context() as elsewhere:
        stranger = elsewhere.new_page()
        stranger.goto(link)
        expect(stranger.get_by_text("files never travel in links")).to_be_visible()
        expect(stranger.get_by_text("958 rows")).to_be_visible()
        assert "cellar" not in stranger.content()


def test_hostile_words_stay_text(page):
    def check_nothing_rendered():
        made = (
            "img, a:not([href^='/']):not([href^='http://127']), i, del, .katex, .js-plotly-plot a"
        )
        assert page.locator('[data-testid="stMain"]').locator(made).count() == 0

    name = "![n](y) <i>$x$ :smile: www.a.b a@b.co -> ~~c~~ :red[d] &amp;.csv"
    upload(page, name, hostile.table())
    expect(page.locator('[data-panel="balance"] .xtick')).to_have_count(5)
    expect(page.locator('[data-panel="projection"] .legendtext')).to_have_text(
        sorted(hostile.LABELS)
    )
    expect(page.locator('[data-panel="missing"] .ytick')).to_have_text(hostile.COLUMNS[1:2])
    expect(page.locator('[data-panel="feature-0"] .ev-title')).to_have_text(hostile.COLUMNS[0])
    shown = words(page.locator('[data-testid="stMain"]'))
    assert f"How to read {name}" in shown
    assert f"The target is {hostile.TARGET}." in shown
    check_nothing_rendered()
    expect(page.locator('button[aria-label="Download as CSV"]')).to_have_count(0)

    # The second class is "%{x}", which a hover template would fill in.
    hover_point(page, "feature-0", 1, 3)
    expect(page.locator('[data-panel="feature-0"] .hovertext')).to_contain_text("rows of %{x}")

    page.get_by_role("button", name="Prune on this data").click()
    page.get_by_role("tab", name="Members").click()
    member = page.get_by_role("spinbutton", name="Member", exact=True)
    member.fill("0")
    member.press("Enter")
    expect(page.locator('[data-panel="tree"]')).to_contain_text('<a href="z">z</a>')
    check_nothing_rendered()


def test_a_pinned_file_stands_beside_the_next_upload(page):
    def prune_on(name):
        data = ensviz.load_dataset(name)
        content = data.X.assign(kind=data.y).to_csv(index=False).encode()
        file = {"name": f"my-{name}.csv", "mimeType": "text/csv", "buffer": content}
        page.locator("input[type=file]").set_input_files(file)
        expect(page.get_by_text(f"{len(data.y)} rows").first).to_be_visible()
        page.get_by_role("button", name="Prune on this data").click()
        wait_for_panel(page, "curve", data="upload")
        expect(page.get_by_role("combobox", name="Data set")).to_have_value(re.compile(name))

    page.goto(DATA_PAGE)
    wait_for_panel(page, "feature-0")
    prune_on("wine")
    page.get_by_role("button", name="Pin EigCons").click()
    expect(page.get_by_role("tab", name="Side by side")).to_be_visible()
    page.get_by_role("link", name="Data", exact=True).click()
    prune_on("glass")
    page.get_by_role("tab", name="Side by side").click()
    for name in ("A: EigCons at 3, my-wine", "B: EigCons at 3, my-glass"):
        expect(page.get_by_role("cell", name=name)).to_be_visible()

    page.goto(page.url)  # a new visitor, who has neither file
    page.get_by_role("tab", name="Side by side").click()
    expect(page.get_by_text("Its file does not travel in the link")).to_be_visible()
