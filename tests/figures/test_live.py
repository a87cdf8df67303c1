import json
from functools import partial

import numpy as np
import pytest

import ensviz
from ensviz._utils.cache import Cache
from ensviz.experiment import Screen, View, run
from ensviz.figures.diagram import Diagram
from ensviz.figures.live import live_scene, slider_sizes
from ensviz.figures.members import map_panel
from ensviz.figures.ratios import ratio_panels
from ensviz.figures.scene import Scene
from ensviz.figures.tree import tree_panel
from ensviz.model.split_labels import describe_split
from ensviz.training import KINDS

SMALL = View.of(data="glass", members=20, fair=False)
CACHE = Cache()


def result_of(**changes):
    return Screen.run(SMALL.replaced(**changes), runner=partial(run, cache=CACHE))


def drawn(scene, panel, step):
    figure = next(each for each in scene.panels if each.id == panel).at(step)
    return {trace.uid: trace for trace in figure.data}, figure.layout


@pytest.mark.parametrize("size", [2, 7, 20])
def test_the_diagrams_plot_what_the_public_functions_give(size):
    result = result_of(split=3, spins=80, seed=4, show="cs-omp")
    fold, selection, scene = result.folds[2], result.selection("cs-omp", size), live_scene(result)
    votes, y = fold.predictions[fold.split.test], fold.truth[fold.split.test]
    pairs = ensviz.kappa_error(votes, y)
    kept = pairs[pairs["first"].isin(selection.members) & pairs["second"].isin(selection.members)]
    wheel = ensviz.roulette_kappa_error(votes, y, selection, 80, random_state=4)
    standard, left = drawn(scene, "standard", size - 1)
    roulette, right = drawn(scene, "roulette", size - 1)
    for trace, table in (
        (standard["all"], pairs),
        (standard["kept"], kept),
        (roulette["drawn"], wheel),
    ):
        assert np.allclose(np.column_stack([trace.x, trace.y]), table[["kappa", "error"]])
        assert np.array_equal(trace.customdata[:, :2], table[["first", "second"]])
        assert np.allclose(trace.customdata[:, 4], selection.dense(20)[table["first"]])
    assert list(roulette["drawn"].marker.size) == wheel["count"].tolist()
    assert (left.xaxis.range, left.yaxis.range) == (right.xaxis.range, right.yaxis.range)


def test_the_curve_has_every_size_and_a_sparse_method_ends_at_its_real_size():
    result = result_of()
    lines, layout = drawn(live_scene(result), "curve", 5)
    assert list(lines["line-eigcons"].x) == list(range(1, 21))
    assert np.allclose(lines["line-eigcons"].y, result.curves["eigcons"].scores().mean(axis=0))
    assert lines["line-cs-omp"].x[-1] == result.curves["cs-omp"].kept[:, -1].mean() < 20
    assert lines["Full-ensemble"].y[0] == result.full_score()
    assert layout.shapes[0].x0 == 6


def test_one_scene_serves_every_ratio():
    assert live_scene(result_of(ratio=0.1)).pack() == live_scene(result_of(ratio=0.9)).pack()


def test_one_member_says_that_it_has_no_pair():
    for panel in ("standard", "roulette"):
        one, two = (drawn(live_scene(result_of()), panel, step)[1] for step in (0, 1))
        assert one.annotations[0].text and not two.annotations[0].text


def test_kunchevas_bound_is_drawn_for_right_wrong_kappa_only():
    assert "bound" not in drawn(live_scene(result_of()), "standard", 5)[0]
    assert "bound" in drawn(live_scene(result_of(kappa="outcome")), "standard", 5)[0]


def test_a_lit_member_and_a_pin_appear_in_both_diagrams():
    member = int(result_of().selection("oo", 4).members[0])
    scene = live_scene(result_of(show="oo", member=member, pin=("kappa", 0.25)))
    standard, roulette = drawn(scene, "standard", 3)[0], drawn(scene, "roulette", 3)[0]
    assert (len(standard["lit"].x), len(standard["pin"].x)) == (19, 10)
    assert (len(roulette["lit"].x), len(roulette["pin"].x)) == (3, 10)


def test_a_large_cloud_is_binned_says_so_and_loses_no_pair():
    result = result_of(data="iris", members=320, splits="one", methods=("oo",), pin=("oo", 0.5))
    scene, diagram = live_scene(result), Diagram(result)
    assert "51,040" in scene.panels[1].caption
    assert "2%" in scene.panels[0].caption
    assert diagram.counts(np.arange(320)).sum() == 51_040
    rows, columns = np.nonzero(diagram.counts(np.array([3, 9])))
    places, (pair,) = (
        diagram.bin_coordinates(),
        diagram.among(np.array([3, 9])).to_frame().itertuples(),
    )
    assert abs(places["x0"] + columns[0] * places["dx"] - pair.kappa) <= places["dx"] / 2
    assert abs(places["y0"] + rows[0] * places["dy"] - pair.error) <= places["dy"] / 2
    assert len(scene.pack().text) < 1.1e6


def test_the_slider_has_every_size_up_to_300_members():
    assert slider_sizes(300) == list(range(1, 301))
    assert {1, 30, 100, 300, 600, 2000} <= set(slider_sizes(2000))


def test_the_member_map_holds_each_methods_weights():
    result = result_of()
    rows = {trace.uid: trace for trace in map_panel(result).figure.data}
    for name in SMALL.experiment.methods:
        assert np.allclose(rows[f"row-{name}"].z[0], result.selection(name).dense(20))


def test_the_ratios_view_shows_the_change_and_what_pruning_buys():
    result = result_of()
    change, nodes, time, _ = (panel.figure.data[0] for panel in ratio_panels(result))
    curve = result.curves["oo"]
    errors = curve.scores().mean(axis=0)[[0, 1, 2, 3, 5, 9, 19]]
    assert np.allclose(change.z[1], result.full_score() - errors)
    kept = [f.pool.nodes[curve.selection(s, 6).members].sum() for s, f in enumerate(result.folds)]
    assert nodes.z[1][4] == pytest.approx(np.mean(kept))
    assert 0 < time.z[1][0] < time.z[1][-1]


def test_a_tree_is_drawn_from_its_root_with_no_tips_overlapping():
    result = result_of()
    ensemble = result.fold.ensemble([3])
    tree, boxes = ensemble.voters[0], tree_panel(ensemble).figure.layout.annotations
    assert (
        next(box.text for box in boxes if box.y == 0) == describe_split(tree, 0, ensemble.schema)[0]
    )
    assert len({(box.x, box.y) for box in boxes}) == len(boxes) == min(23, tree.n_nodes)


@pytest.mark.parametrize("ensemble", KINDS)
def test_every_method_draws_with_two_members_on_one_split(ensemble):
    every = tuple(ensviz.METHODS)
    result = result_of(data="iris", members=2, splits="one", ensemble=ensemble, methods=every)
    assert set(every) - set(result.curves) <= ({"refit"} if ensemble == "adaboost" else set())
    scene = live_scene(result)
    packed = Scene([*scene.panels, map_panel(result), *ratio_panels(result)]).pack()
    assert len(json.loads(packed.text)["panels"]) == 8
    assert "nan" not in " ".join(scene.headlines)


def test_against_bytes_the_lines_keep_their_scores_and_the_marker_follows_the_focus():
    by_trees, screen = result_of(show="oo"), result_of(show="oo", axis="bytes")
    (usual, _), (lines, layout) = (
        drawn(live_scene(each), "curve", 5) for each in (by_trees, screen)
    )
    assert np.array_equal(lines["line-oo"].y, usual["line-oo"].y)
    assert layout.shapes[0].x0 == lines["line-oo"].x[5] == screen.bytes(screen.outcome("oo", 6))
    assert lines["line-oo"].x[-1] == screen.bytes()


def test_ratios_frames_the_cells_of_the_focus_and_the_pin():
    shapes = ratio_panels(result_of(show="epic", ratio=0.5, pin=("oo", 0.1)))[
        0
    ].figure.layout.shapes
    assert [(round(each.x0 + 0.49), round(each.y0 + 0.46)) for each in shapes] == [(1, 1), (5, 2)]


@pytest.mark.parametrize("metric", ["log-loss", "brier", "auc"])
def test_scores_of_probabilities_are_not_shown_as_percentages(metric):
    screen = result_of(metric=metric, vote="soft", pin=("oo", 0.1))
    scene, change = live_scene(screen), ratio_panels(screen)[0]
    texts = [*scene.headlines, *(text for each in scene.readouts for text in each.texts)]
    assert "%" not in " ".join([*texts, scene.panels[0].figure.layout.yaxis.tickformat])
    assert f"{screen.outcome('eigcons').score:.3f}" in scene.headlines[5]
    assert "points" not in change.title
