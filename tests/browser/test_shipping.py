"""The view "As you would ship it", and a user's own model, in the real app."""

import pickle

import joblib
import numpy as np
import pytest
from playwright.sync_api import expect
from sklearn.ensemble import RandomForestClassifier

import ensviz
from tests.browser.harness import serving, traces, wait_for_panel, wait_for_value

pytestmark = pytest.mark.browser


def test_the_switch_shows_the_refit_against_trees_or_bytes_and_leads_back(page):
    page.goto("/?data=glass&members=20&fair=0")
    wait_for_value(page, 6)
    page.get_by_role("radio", name="As you would ship it").click()
    wanted = ensviz.compare("glass", members=20, mode="ship")
    expect(page.locator(".ev-headline")).to_have_text(wanted["headline"])
    page.get_by_role("slider", name="Keep").press("ArrowRight")
    expect(page.locator(".ev-headline")).to_contain_text("Refit: 3 of 20 trees")
    wait_for_value(page, 3)
    assert len(traces(page, "standard")["kept"]["x"]) == 3
    page.get_by_role("button", name="Size in bytes").click()
    wait_for_panel(page, "curve", axis="bytes")
    line = traces(page, "curve")["line-refit"]
    assert np.all(np.diff(line["x"]) > 1000)
    page.get_by_role("radio", name="As in the paper").click()
    expect(page.locator(".ev-headline")).to_contain_text("EigCons keeps 6 of 20 trees")


def test_a_served_model_opens_warns_of_its_training_rows_and_comes_back_smaller(page, tmp_path):
    data = ensviz.load_dataset("vehicle")
    X, y = data.X[:300], data.y[:300]
    joblib.dump(RandomForestClassifier(20, random_state=0).fit(X, y), tmp_path / "forest.joblib")
    X.assign(kind=y).to_csv(tmp_path / "rows.csv", index=False)
    with serving("--model", tmp_path / "forest.joblib", "--data", tmp_path / "rows.csv") as app:
        page.goto(f"{app.url}/?metric=auc")  # a link that names no data set opens the served one
        expect(page.locator(".ev-headline")).to_contain_text("Refit: 2 of 20 trees")
        expect(page.get_by_role("alert").first).to_contain_text("trained on")
        expect(page.locator('[data-panel="curve"] .ev-title')).to_contain_text("6 splits")
        page.get_by_role("tab", name="Downloads").click()
        with page.expect_download() as download:
            page.get_by_role("button", name="Model (scikit-learn)").click()
        small = pickle.loads(download.value.path().read_bytes())
        assert (type(small), len(small.estimators_)) == (RandomForestClassifier, 2)
        assert np.mean(small.predict(X) == y) > 0.6
        assert "Traceback" not in app.output()
        page.goto("about:blank")
