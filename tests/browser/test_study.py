import io

import pandas as pd
import pytest
from playwright.sync_api import expect

from ensviz.study.analysis.summary import mean_curve
from ensviz.study.papers.eigcons.reproduce import shipped
from tests.browser.harness import serving, traces, wait_for_panel

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def app(browser, tmp_path_factory):
    """A server of its own, so that no study lands in the home folder."""
    with serving(env={"ENSVIZ_STUDIES": str(tmp_path_factory.mktemp("studies"))}) as server:
        yield server


def line(page, method):
    """On the first data set's chart."""
    drawn = traces(page, "curves-0").values()
    return next(each for each in drawn if each["legendgroup"] == method and "name" in each)


def test_a_study_fills_in_survives_a_reload_and_can_be_cancelled(page):
    page.set_default_timeout(240_000)  # a study gives way to everything else on the machine
    page.goto("/study")
    page.get_by_role("spinbutton", name="Members").fill("5")
    page.get_by_role("spinbutton", name="Trials").fill("1000")
    page.get_by_role("button", name="Run study").click()
    wait_for_panel(page, "curves-0")
    page.reload()
    page.get_by_role("button", name="Cancel").last.click()
    done = int(page.get_by_text("Stopped after").inner_text().split()[2])
    wait_for_panel(page, "curves-0", trials=done)
    plotted = line(page, "eigcons")["y"]

    page.get_by_role("tab", name="Downloads").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="results.csv").click()
    rows = pd.read_csv(io.BytesIO(download.value.path().read_bytes()))
    assert len(rows.groupby(["dataset", "trial"])) == done
    first = rows[(rows["dataset"] == rows["dataset"][0]) & (rows["method"] == "eigcons")]
    assert plotted == pytest.approx(first.groupby("size")["error"].mean().tolist())


def test_the_paper_page_opens_with_the_shipped_results(page):
    page.goto("/paper")
    expect(page.get_by_text("Of 10 claims")).to_be_visible()
    page.get_by_role("tab", name="Figures 1 and 2").click()
    wait_for_panel(page, "curves-0")
    expected = mean_curve(shipped("c45").study.records["autos"], "eigcons").score
    assert line(page, "eigcons")["y"] == pytest.approx(expected.tolist())


def test_in_a_class_a_study_belongs_to_one_browser_across_its_tabs(browser):
    def run_study(page, members):
        page.goto("/study")
        page.get_by_role("spinbutton", name="Members").fill(members)
        page.get_by_role("spinbutton", name="Members").press("Enter")
        page.get_by_role("button", name="Run study").dblclick()

    with serving("--classroom") as server:
        owner, other = (browser.new_context(base_url=server.url) for _ in range(2))
        first, second, stranger = owner.new_page(), owner.new_page(), other.new_page()
        second.goto("/study")
        run_study(first, "200")
        expect(first.get_by_text("Your studies (1)")).to_be_visible()
        run_study(second, "50")
        expect(second.get_by_text("You have a study under way")).to_be_visible()

        stranger.goto(first.url)
        expect(stranger.get_by_role("spinbutton", name="Members")).to_have_value("200")
        expect(stranger.get_by_role("progressbar").first).to_be_visible()
        expect(stranger.get_by_role("button", name="Cancel")).to_have_count(0)
        second.get_by_role("button", name="Cancel").click()
        expect(stranger.get_by_text("Stopped after")).to_be_visible()
        second.get_by_role("button", name="Delete").click()
        second.get_by_role("button", name="Delete its results").click()
        expect(second.get_by_text("Your studies")).to_have_count(0)
        owner.close()
        other.close()
        assert "Traceback" not in server.output()
