import re
from urllib.parse import parse_qs, urlparse

import numpy as np
import pytest
from playwright.sync_api import expect
from sklearn.metrics import confusion_matrix

import ensviz
from ensviz._utils.cache import Cache
from ensviz.teaching.playground.scenes import problem_for
from ensviz.teaching.playground.view import PlaygroundView
from tests.browser.harness import click_point, traces, wait_for_panel, wait_for_value

pytestmark = pytest.mark.browser
MEMBERS = 16


def fold_of(**choices):
    return problem_for(PlaygroundView(members=MEMBERS, **choices), Cache())[0].screen.fold


def real_selection(fold, method, size):
    rows = fold.split.prune
    return ensviz.prune(fold.predictions[rows], fold.truth[rows], method, size)


def lit_members(page):
    return page.locator('[data-panel="gallery"] .js-plotly-plot').evaluate(
        "plot => plot.layout.images.flatMap((tile, t) => tile.opacity === 1 ? [t] : [])"
    )


def wait_for_link(page, **parts):
    wanted = {name: [str(value)] for name, value in parts.items()}.items()
    page.wait_for_url(lambda url: wanted <= parse_qs(urlparse(url).query).items())


def walk(page):
    """Press forward to the end, and see a new headline at every step."""
    slider, headline = page.locator(".ev-range"), page.locator(".ev-headline")
    wait_for_value(page, 0)
    seen = [headline.inner_text()]
    for step in range(1, int(slider.get_attribute("max")) + 1):
        page.get_by_role("button", name="Step forward").click()
        wait_for_value(page, step)
        seen.append(headline.inner_text())
    assert len(set(seen)) == len(seen) > 2
    return len(seen) - 1


def test_slider_method_data_and_pair_drive_the_regions(page):
    page.set_viewport_size({"width": 1280, "height": 720})
    page.goto(f"/playground?members={MEMBERS}&noise=loud")
    wait_for_panel(page, "gallery", shape="moons")
    expect(page.get_by_role("alert")).to_contain_text("noise=loud is not usable")
    expect(page.locator('[data-panel="pruned"] image')).to_have_count(2)

    page.locator(".ev-range").fill("5")
    wait_for_value(page, 5)
    assert lit_members(page) == sorted(real_selection(fold_of(), "eigcons", 5).members)
    wait_for_link(page, ratio=5 / MEMBERS)
    expect(page.get_by_role("alert")).to_have_count(0)
    expect(page.locator('[data-panel="gallery"] .ev-plot')).to_be_in_viewport(ratio=1)

    page.locator(".ev-menu select").select_option("cs-omp")
    wait_for_panel(page, "gallery", method="cs-omp")
    page.get_by_text("Blobs", exact=True).click()
    wait_for_panel(page, "pair", shape="blobs", method="cs-omp")
    fold = fold_of(shape="blobs")
    assert lit_members(page) == sorted(real_selection(fold, "cs-omp", 5).members)

    cloud = traces(page, "standard")["all"]
    worst = int(np.argmax(cloud["y"]))
    click_point(page, "standard", cloud["x"][worst], cloud["y"][worst])
    page.wait_for_url(re.compile("pair="))
    (pair,) = parse_qs(urlparse(page.url).query)["pair"]
    wait_for_panel(page, "pair", pair=pair)
    votes, members = fold.predictions[fold.split.test], list(map(int, pair.split(",")))
    assert fold.errors("test")[members].mean() == pytest.approx(cloud["y"][worst], abs=0.005)
    assert traces(page, "pair")["table"]["z"] == confusion_matrix(*votes[:, members].T).tolist()


def test_every_stepper_ends_on_the_real_selection(page):
    fold = fold_of()
    page.goto(f"/playground?view=eigcons&members={MEMBERS}&ratio=0.25&present=1")
    wait_for_panel(page, "scores", view="eigcons")
    expect(page.get_by_text("Tree depth")).to_have_count(0)
    last = walk(page)
    kept = traces(page, "scores")["kept"]["x"]
    assert list(map(int, kept)) == real_selection(fold, "eigcons", 4).members.tolist()
    page.get_by_role("button", name="Step back").click()
    wait_for_link(page, step=last - 1, present=1)

    page.get_by_text("Compressed sensing", exact=True).click()
    wait_for_panel(page, "weights", view="sensing")
    walk(page)
    kept, sparse = traces(page, "weights")["kept"], real_selection(fold, "cs-omp", 4)
    assert kept["customdata"] == sorted(sparse.members)
    assert kept["y"] == pytest.approx(sparse.dense(MEMBERS)[kept["customdata"]], abs=1e-6)

    page.get_by_text("Ordering", exact=True).click()
    wait_for_panel(page, "candidates", view="ordering")
    wait_for_value(page, 0)
    page.get_by_role("button", name="Play").click()
    wait_for_value(page, 4)
    kept = traces(page, "candidates")["kept"]["x"]
    assert list(map(int, kept)) == real_selection(fold, "reduce-error", 4).members.tolist()

    page.get_by_text("Roulette wheel", exact=True).click()
    wait_for_panel(page, "landings", view="wheel")
    wait_for_value(page, 0)
    votes, y = fold.predictions[fold.split.test], fold.truth[fold.split.test]
    page.get_by_role("button", name="Step forward").click()
    for spins in 1, 1000:
        wait_for_value(page, spins)
        expected = ensviz.roulette_kappa_error(votes, y, sparse, spins, random_state=0)
        drawn = traces(page, "landings")["drawn"]
        assert drawn["x"] == pytest.approx(expected["kappa"].tolist(), abs=1e-6)
        assert drawn["marker"]["size"] == expected["count"].tolist()
        page.locator(".ev-range").press("End")


def test_the_voting_view_lights_the_voters_and_has_no_pruning(page):
    page.goto(f"/playground?view=vote&members={MEMBERS}&step=5")
    wait_for_value(page, 5)
    assert lit_members(page) == list(range(5))
    fold = fold_of()
    error = (fold.predictions[fold.split.test, :5].mean(axis=1) > 0.5) != fold.truth[
        fold.split.test
    ]
    expect(page.locator(".ev-headline")).to_contain_text(f"5 trees gets {error.mean():.1%} of")
    expect(page.locator(".ev-panel")).to_have_count(2)
    assert not re.search("prun|kappa|eigcons", page.locator(".ev-viewer").inner_text().lower())


def test_a_method_that_a_view_cannot_show_leaves_no_lasting_warning(page):
    page.goto(f"/playground?view=sensing&method=cs-pfp&members={MEMBERS}")
    wait_for_panel(page, "weights", method="cs-pfp")
    page.get_by_test_id("stSidebar").get_by_text("EigCons", exact=True).click()
    wait_for_panel(page, "scores", view="eigcons")
    expect(page.get_by_role("alert")).to_have_count(0)

    page.goto(f"/playground?view=eigcons&method=cs-pfp&members={MEMBERS}&step=1")
    wait_for_value(page, 1)
    expect(page.get_by_role("alert")).to_contain_text("CS-PFP takes other steps")
    page.get_by_role("button", name="Step forward").click()
    expect(page.get_by_role("alert")).to_have_count(0)
    wait_for_link(page, step=2)


def test_on_a_phone_the_slider_stays_in_view_with_the_regions(page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(f"/playground?members={MEMBERS}")
    wait_for_panel(page, "pruned")
    page.locator('[data-panel="pruned"]').evaluate("it => it.scrollIntoView({block: 'center'})")
    expect(page.locator(".ev-headline")).not_to_be_in_viewport()
    expect(page.locator(".ev-range")).to_be_in_viewport(ratio=1)
