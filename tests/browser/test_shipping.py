"""The view "As you would ship it", and a user's own model, in the real app."""

import pickle
from urllib.parse import parse_qsl, urlsplit

import joblib
import numpy as np
import pytest
from playwright.sync_api import expect
from sklearn.ensemble import RandomForestClassifier

import ensviz
from tests.browser.harness import (
    choose,
    click_by_hand,
    serving,
    traces,
    wait_for_panel,
    wait_for_value,
)

pytestmark = pytest.mark.browser


def settled(page):
    """Wait until every slow part of the view of budgets is there."""
    page.locator('[data-test-script-state="notRunning"] .ev-title', has_text="mean of").wait_for()


def test_the_switch_shows_budgets_and_a_download_straight_after_a_move_has_the_new_one(page):
    page.goto("/?data=glass&members=20&fair=0")
    wait_for_value(page, 6)
    page.get_by_role("radio", name="As you would ship it").click()
    expect(page.locator('[data-panel="curve"] .legend')).to_contain_text("EigCons")
    expect(page.get_by_role("tab")).to_have_count(4)
    expect(page.get_by_role("combobox", name="Methods")).to_have_count(0)
    page.get_by_role("tab", name="Diagrams").click()
    wait_for_panel(page, "roulette")
    page.get_by_role("tab", name="Downloads").click()
    expect(page.get_by_test_id("stDownloadButton")).to_have_count(3)
    before = page.locator('[data-panel="recall"]').inner_text()
    page.get_by_role("slider", name="Budget").press("Home")
    with page.expect_download() as download:
        page.get_by_role("button", name="Final model").first.click()
    budget = int(dict(parse_qsl(urlsplit(page.url).query))["max_bytes"])
    contents = download.value.path().read_bytes()
    assert 0.85 * budget < len(contents) <= budget <= 15_000
    data = ensviz.load_dataset("glass")
    assert pickle.loads(contents).score(data.X, data.y) > 0.5
    expect(page.get_by_text(f"has {len(contents):,} bytes. The same recipe")).to_be_visible()
    assert page.locator('[data-panel="recall"]').inner_text() != before
    page.get_by_role("button", name="Size in trees").click()
    expect(page.locator(".ev-headline")).to_contain_text("Refit: 2 of 20 trees")
    page.get_by_role("button", name="Size in bytes").click()
    page.wait_for_url(f"**max_bytes={budget}*")


def test_forests_are_pinned_with_their_diagrams_and_one_goes_to_a_study(page):
    page.goto("/?data=iris&members=20&mode=ship")
    settled(page)
    page.get_by_role("button", name="Pin this budget").click()
    page.wait_for_url(lambda url: "pins" in url)
    choose(page, "Ensemble", "Random forest")
    wait_for_panel(page, "curve", ensemble="random-forest")
    settled(page)
    page.get_by_role("tab", name="Side by side").click()
    for index, name in enumerate(("Bagging", "Random forest")):
        wait_for_panel(page, f"run-{index}")
        expect(page.locator(f'[data-panel="run-{index}"] .ev-title')).to_contain_text(name)
    page.get_by_role("tab", name="Table").click()
    click_by_hand(page, page.get_by_role("button", name="Repeat in a study"))
    for name in ("Iris", "CS-OMP"):
        expect(page.get_by_role("button", name=f"Remove {name}")).to_be_visible()
    page.get_by_text("Advanced").click()
    expect(page.get_by_role("combobox", name="Ensemble")).to_have_value("Random forest")


def test_a_double_click_and_a_second_tab_all_get_the_same_final_model(page):
    tabs, files = (page, page.context.new_page()), []
    for tab in tabs:
        tab.goto("/?data=wine&members=20&mode=ship&max_bytes=10000")
        settled(tab)
        tab.get_by_role("tab", name="Downloads").click()
    for tab in tabs:
        with tab.expect_download() as download:
            click_by_hand(tab, tab.get_by_role("button", name="Final model").first, times=2)
        files.append(download.value.path().read_bytes())
    for tab in tabs:
        expect(tab.get_by_text(f"has {len(files[0]):,} bytes. The same recipe")).to_be_visible()
    data = ensviz.load_dataset("wine")
    assert files[0] == files[1] and pickle.loads(files[0]).score(data.X, data.y) > 0.9


def test_an_uploaded_regression_is_compressed_and_pinned_beside_boosting(page, tmp_path):
    data = ensviz.load_dataset("concrete")
    data.X.assign(strength=data.y)[::3].to_csv(tmp_path / "mixes.csv", index=False)
    page.goto("/data?members=10")
    page.locator("input[type=file]").set_input_files(tmp_path / "mixes.csv")
    expect(page.get_by_text("344 rows, 8 numeric features and a number")).to_be_visible()
    page.get_by_role("button", name="Prune on this data").click()
    settled(page)
    expect(page.locator(".ev-headline")).to_contain_text("R²")
    expect(page.get_by_role("radio", name="As in the paper")).to_have_count(0)
    expect(page.get_by_role("tab", name="Diagrams")).to_have_count(0)
    score = page.locator(".ev-readout", has_text="Compressed").locator("b").inner_text()
    page.get_by_role("button", name="Pin this budget").click()
    page.wait_for_url(lambda url: "pins" in url)
    choose(page, "Ensemble", "Gradient boosting")
    wait_for_panel(page, "curve", ensemble="gradient-boosting")
    page.get_by_role("tab", name="Side by side").click()
    expect(page.locator("tr", has_text="Bagging")).to_contain_text(score)
    expect(page.locator("tr", has_text="Gradient boosting")).to_be_visible()


def test_a_released_link_still_shows_the_refit_of_whole_trees_and_leads_back(page):
    page.goto("/?data=glass&members=20&mode=ship&methods=refit,eigcons,cs-omp,unpruned&ratio=0.1")
    wanted = ensviz.compare("glass", members=20, mode="ship")
    expect(page.locator(".ev-headline")).to_have_text(wanted["headline"])
    page.get_by_role("slider", name="Keep").press("ArrowRight")
    expect(page.locator(".ev-headline")).to_contain_text("Refit: 3 of 20 trees")
    wait_for_value(page, 3)
    assert len(traces(page, "standard")["kept"]["x"]) == 3
    page.get_by_role("radio", name="As in the paper").click()
    expect(page.locator(".ev-headline")).to_contain_text("EigCons keeps 6 of 20 trees")


def test_a_served_model_opens_warns_of_its_training_rows_and_comes_back_smaller(page, tmp_path):
    data = ensviz.load_dataset("vehicle")
    X, y = data.X[:300], data.y[:300]
    joblib.dump(RandomForestClassifier(20, random_state=0).fit(X, y), tmp_path / "forest.joblib")
    X.assign(kind=y).to_csv(tmp_path / "rows.csv", index=False)
    with serving("--model", tmp_path / "forest.joblib", "--data", tmp_path / "rows.csv") as app:
        page.goto(f"{app.url}/?metric=auc")  # a link that names no data set opens the served one
        expect(page.locator(".ev-headline")).to_contain_text("times smaller: AUC")
        expect(page.get_by_role("alert").first).to_contain_text("trained on")
        page.get_by_role("button", name="Size in trees").click()
        expect(page.locator(".ev-headline")).to_contain_text("Refit: 2 of 20 trees")
        expect(page.locator('[data-panel="curve"] .ev-title')).to_contain_text("6 splits")
        page.get_by_role("tab", name="Downloads").click()
        with page.expect_download() as download:
            page.get_by_role("button", name="Model (scikit-learn)").click()
        small = pickle.loads(download.value.path().read_bytes())
        assert (type(small), len(small.estimators_)) == (RandomForestClassifier, 2)
        assert np.mean(small.predict(X) == y) > 0.6
        assert "Traceback" not in app.output()
        page.goto("about:blank")
