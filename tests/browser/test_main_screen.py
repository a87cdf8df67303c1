from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect

import ensviz
from ensviz.experiment import Screen, View
from ensviz.experiment.viewing.summary import headline
from tests.browser.harness import (
    choose,
    click_point,
    hover_point,
    position,
    serving,
    traces,
    wait_for_panel,
    wait_for_value,
)

pytestmark = pytest.mark.browser
SMALL = "/?data=glass&members=40&fair=0"


@pytest.fixture(scope="module")
def small():
    return Screen.run(View.of(data="glass", members=40, fair=False))


def query(page):
    return dict(parse_qsl(urlsplit(page.url).query))


def wait_for_url(page, name, value):
    page.wait_for_function(
        "([name, value]) => new URLSearchParams(location.search).get(name) === value",
        arg=[name, value],
    )


def assert_plots(page, result, method, size):
    """Both diagrams hold what the public functions give for this size."""
    fold, selection = result.fold, result.selection(method, size)
    votes, y = fold.predictions[fold.split.test], fold.truth[fold.split.test]
    pairs = ensviz.kappa_error(votes, y)
    kept = pairs[pairs["first"].isin(selection.members) & pairs["second"].isin(selection.members)]
    wheel = ensviz.roulette_kappa_error(votes, y, selection, random_state=result.experiment.seed)
    standard, roulette = traces(page, "standard"), traces(page, "roulette")["drawn"]
    weights = selection.dense(votes.shape[1])
    for trace, table in ((standard["all"], pairs), (standard["kept"], kept), (roulette, wheel)):
        assert np.allclose(np.c_[trace["x"], trace["y"]], table[["kappa", "error"]], atol=1e-6)
        hover, ends = np.array(trace["customdata"]), table[["first", "second"]].to_numpy()
        assert np.allclose(hover[:, :6], np.c_[ends, fold.errors("test")[ends], weights[ends]])
    assert roulette["marker"]["size"] == wheel["count"].tolist()
    assert layout(page, "curve", "shapes[0].x0") == size
    assert_painted(page, "standard", 1, kept)
    assert_painted(page, "roulette", 0, wheel)


def assert_painted(page, panel, layer, pairs):
    """The canvas has paint on every pair, and none away from them."""
    missed, stray = page.locator(f'[data-panel="{panel}"] .js-plotly-plot').evaluate(
        """(plot, [layer, points]) => {
            const canvas = plot.querySelectorAll(".gl-container canvas")[layer];
            const { width, height } = canvas;
            const { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
            const painted = (x, y) => data[4 * (Math.floor(y) * width + Math.floor(x)) + 3] > 0;
            const { xaxis, yaxis } = plot._fullLayout;
            const spots = points.map(([x, y]) => [xaxis.l2p(x), yaxis.l2p(y)]);
            let stray = 0;
            for (let x = 0; x < width; x += 3) {
                for (let y = 0; y < height; y += 3) {
                    const near = ([a, b]) => Math.hypot(a - x, b - y) < 25;
                    stray += painted(x, y) && !spots.some(near);
                }
            }
            return [spots.filter(([x, y]) => !painted(x, y)).length, stray];
        }""",
        [layer, pairs[["kappa", "error"]].to_numpy().tolist()],
    )
    assert (missed, stray) == (0, 0)


def layout(page, panel, path):
    plot = page.locator(f'[data-panel="{panel}"] .js-plotly-plot')
    return plot.evaluate(f"plot => plot._fullLayout.{path}")


def test_it_opens_filled_without_scrolling_and_follows_the_data_set(page):
    page.goto("/")
    wait_for_panel(page, "roulette")
    wait_for_value(page, 30)
    assert_plots(page, Screen.run(View.of(fair=False)), "eigcons", 30)
    for panel in ("curve", "standard", "roulette"):
        expect(page.locator(f'[data-panel="{panel}"]')).to_be_in_viewport(ratio=1)

    choose(page, "Data set", "Wine")
    wait_for_panel(page, "roulette", data="wine")
    page.get_by_text("Fair baseline", exact=True).first.wait_for()
    wine = Screen.run(View.of(data="wine"))
    assert_plots(page, wine, "eigcons", 30)
    lines = traces(page, "curve")
    assert np.allclose(lines["line-epic"]["y"], wine.curves["epic"].scores().mean(axis=0))
    assert lines["Fair-baseline"]["y"][0] == pytest.approx(wine.baselines()["Fair baseline"][0])


def test_charts_follow_a_held_drag_with_no_server_and_the_page_catches_up_on_release(page, small):
    sent = []
    page.on("websocket", lambda socket: socket.on("framesent", sent.append))
    page.goto(f"{SMALL}&show=eigcons")
    wait_for_value(page, 12)
    expect(page.get_by_text("Keep 12 of 40 trees (30%)")).to_be_visible()
    slider = page.get_by_role("slider", name="Keep")
    box, before = slider.bounding_box(), len(sent)
    page.mouse.move(box["x"] + box["width"] * 0.3, box["y"] + box["height"] / 2)
    page.mouse.down()
    sizes = []
    for share in (0.8, 0.5, 0.15):
        page.mouse.move(box["x"] + box["width"] * share, box["y"] + box["height"] / 2, steps=3)
        sizes.append(size := int(slider.input_value()))
        wait_for_value(page, size)
        assert_plots(page, small, "eigcons", size)
        expect(page.locator(".ev-headline")).to_have_text(
            headline(small, small.outcome("eigcons", size))
        )
    assert sizes[2] < 12 < sizes[1] < sizes[0]
    assert (len(sent), query(page)["ratio"]) == (before, "0.3")

    page.mouse.up()
    wait_for_url(page, "ratio", str(size / 40))
    expect(page.get_by_text(f"Keep {size} of 40 trees")).to_be_visible()


def test_zoom_and_legend_survive_the_slider_and_a_rerun_and_no_chart_is_rebuilt(page):
    page.goto(SMALL)
    wait_for_value(page, 12)
    page.locator('[data-panel="curve"] .legend .traces', has_text="EPIC").click()
    page.wait_for_function("document.querySelector('.js-plotly-plot').data.some(t => t.visible)")
    whole = layout(page, "standard", "xaxis.range")
    page.mouse.move(*position(page, "standard", 0.2, 0.5))
    page.mouse.down()
    page.mouse.move(*position(page, "standard", 0.5, 0.38), steps=4)
    page.mouse.up()
    expect(page.get_by_role("button", name="Reset zoom")).to_have_count(2)
    zoom = layout(page, "standard", "xaxis.range")
    assert zoom == pytest.approx([0.2, 0.5], abs=0.01)
    page.evaluate("document.querySelectorAll('.js-plotly-plot').forEach(p => p.original = true)")

    page.get_by_role("slider", name="Keep").press("ArrowLeft")
    expect(page.get_by_role("slider")).to_have_attribute("aria-valuetext", "11 of 40 trees (27.5%)")
    wait_for_url(page, "ratio", "0.275")
    page.get_by_label("In focus").select_option("oo")
    wait_for_panel(page, "roulette", show="oo")
    assert (
        layout(page, "standard", "xaxis.range") == layout(page, "roulette", "xaxis.range") == zoom
    )
    assert traces(page, "curve")["line-epic"]["visible"] == "legendonly"
    assert page.evaluate("[...document.querySelectorAll('.js-plotly-plot')].every(p => p.original)")

    page.mouse.dblclick(*position(page, "roulette", 0.25, 0.48))
    expect(page.get_by_role("button", name="Reset zoom")).to_have_count(0)
    assert layout(page, "standard", "xaxis.range") == whole


def test_clicks_pins_and_members_reach_the_url_which_gives_the_same_numbers_elsewhere(page, small):
    page.goto(f"{SMALL}&methods=eigcons,unpruned")
    wait_for_value(page, 12)
    page.get_by_role("button", name="Show all").click()
    click_point(page, "curve", 3, small.outcome("unpruned", 3).score)
    wait_for_panel(page, "standard", show="unpruned")
    wait_for_value(page, 3)
    page.get_by_role("button", name="Pin First k at this size").click()
    expect(page.get_by_role("cell", name="First k at 3, pinned")).to_be_visible()
    page.get_by_role("tab", name="Ratios").click()
    wait_for_panel(page, "ratios")
    click_point(page, "ratios", 5, 0)
    wait_for_panel(page, "standard", show="eigcons")
    page.get_by_role("tab", name="Members").click()
    wait_for_panel(page, "members")
    click_point(page, "members", 7, 1)
    expect(page.get_by_text("Member 7's tree")).to_be_visible()
    wait_for_panel(page, "standard", member=7)
    wait_for_url(page, "member", "7")
    drawn = traces(page, "standard")
    assert [len(drawn[name]["x"]) for name in ("kept", "pin", "lit")] == [190, 3, 39]

    other = page.context.new_page()
    other.goto(page.url)
    wait_for_value(other, 20)
    for panel in ("curve", "standard", "roulette"):
        assert traces(other, panel) == traces(page, panel)


def test_hover_names_both_members_with_errors_and_weights(page):
    page.goto(f"{SMALL}&ratio=0.05&show=cs-omp")
    wait_for_value(page, 2)
    drawn = traces(page, "roulette")["drawn"]
    first, second, error, _, weight, *_ = drawn["customdata"][0]
    hover_point(page, "roulette", drawn["x"][0], drawn["y"][0])
    label = page.locator('[data-panel="roulette"] .hovertext')
    expect(label).to_contain_text(f"Member {first}: error {error:.1%}, weight {round(weight, 3)}")
    expect(label).to_contain_text(f"Member {second}: ")


def test_play_sweeps_to_the_end_and_the_charts_follow_theme_and_window(page):
    page.goto("/?data=iris&members=8&fair=0")
    wait_for_value(page, 2)
    page.get_by_role("button", name="Play").click()
    wait_for_url(page, "ratio", "1.0")
    wait_for_value(page, 8)

    page.emulate_media(color_scheme="dark")
    plot = "document.querySelector('[data-panel=roulette] .js-plotly-plot')._fullLayout"
    page.wait_for_function(f"{plot}.paper_bgcolor === '#11151c'")
    page.set_viewport_size({"width": 390, "height": 800})
    page.wait_for_function(f"{plot}.width > 300 && {plot}.width < 390")


def test_a_broken_link_names_its_parameter_and_the_controls_still_work(page):
    page.goto("/?data=iris&members=8&ratio=7&methods=![x](y)&fair=0")
    wait_for_value(page, 2)
    expect(page.get_by_role("alert").first).to_contain_text("ratio=7")
    expect(page.get_by_role("alert").first).to_contain_text("methods=![x](y)")
    page.get_by_role("button", name="Presets and families").click()
    page.get_by_role("button", name="The four sparse solvers").click()
    wait_for_panel(page, "curve", methods="cs-omp,cs-fista,cs-sparsa,cs-pfp")
    page.locator('[data-panel="curve"] .legend').get_by_text("CS-SpaRSA").wait_for()
    expect(page.get_by_text("ratio=7")).to_have_count(0)


def test_a_classroom_asks_for_its_passcode_and_refuses_a_huge_job(page):
    with serving("--classroom", "--passcode", "oak") as classroom:
        page.goto(f"{classroom.url}/?data=letter&members=400&present=1")
        page.get_by_label("Passcode").fill("oak")
        page.get_by_role("button", name="Enter").click()
        expect(page.get_by_text("lower members to 100 or fewer")).to_be_visible()
        page.get_by_test_id("stExpandSidebarButton").click()
        choose(page, "Data set", "Iris")
        wait_for_panel(page, "standard", data="iris")
        assert "binned" in page.locator('[data-panel="standard"] figcaption').inner_text()
        assert layout(page, "curve", "font.size") > 16
        assert query(page)["present"] == "1"
        assert f"Students open {classroom.url}" in classroom.output()
        page.goto("about:blank")
