import base64
import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import cohen_kappa_score, confusion_matrix

import ensviz
from ensviz._utils.cache import Cache
from ensviz.teaching.playground.pair import Agreement
from ensviz.teaching.playground.pictures import votes_over_plane
from ensviz.teaching.playground.problem import GRID_SIZE, TEST_POINTS, grid_points
from ensviz.teaching.playground.scenes import problem_for, scene_choices, scene_of
from ensviz.teaching.playground.shapes import HALF_WIDTH, SHAPES, make_points
from ensviz.teaching.playground.view import OPTIONS, PlaygroundView
from ensviz.training import KINDS, Trainer

CACHE = Cache()
BROKEN = (
    "view=x shape=iris noise=nan noise=9 points=75 depth=1.5 members=1 seed=-1 method=no ratio=0 "
    "ratio=nan pair=4 pair=4,4 pair=1,100 step="
)


def world_of(**choices):
    return problem_for(PlaygroundView(**{"members": 12, **choices}), CACHE)[0]


def panel(scene, name):
    return next(each for each in scene.panels if each.id == name)


def cells(picture):
    return np.array(Image.open(io.BytesIO(base64.b64decode(picture.partition(",")[2]))))


@pytest.mark.parametrize("shape", SHAPES)
def test_shapes_are_balanced_in_view_and_learnable(shape):
    data = make_points(shape, 600, 0, 0, seed=1)
    X, y = data.X.to_numpy(), data.codes
    assert np.ptp(np.bincount(y)) == 0
    assert np.abs(X).max() < HALF_WIDTH
    distances = np.linalg.norm(X[:, None] - X, axis=2) + 9 * np.eye(600)
    assert (y[distances.argmin(axis=1)] == y).mean() > 0.93


def test_each_noise_disturbs_the_same_points_by_the_stated_amount():
    clean = make_points("blobs", 4000, 0, 0, seed=1)
    noisy = make_points("blobs", 4000, 0.2, 0.3, seed=1)
    assert (noisy.X - clean.X).to_numpy().std() == pytest.approx(0.2, abs=0.01)
    assert (noisy.y != clean.y).mean() == pytest.approx(0.3, abs=0.02)


def test_the_points_are_split_as_the_page_says():
    problem = world_of(points=150)
    counts = [len(problem.points(rows)[1]) for rows in OPTIONS["dots"]]
    assert counts == [150, 150, TEST_POINTS]


@pytest.mark.parametrize("ensemble", KINDS)
def test_the_regions_are_those_of_the_members_that_were_pruned(ensemble):
    problem = world_of(ensemble=ensemble, members=4)
    result, fold = problem.screen, problem.screen.fold
    again = fold.ensemble()
    assert (again.outputs(result.dataset.X) == fold.predictions).all()
    assert (problem.regions.reshape(4, -1) == again.outputs(grid_points()).T).all()


def test_c45_grows_the_trees_of_any_ensemble_but_a_forest():
    bagged, forest = (world_of(learner="c45", ensemble=e) for e in ("bagging", "random-forest"))
    assert bagged.screen.fold.ensemble().schema.encoding == "codes"
    assert (bagged.regions != world_of().regions).any()
    assert (forest.regions == world_of(ensemble="random-forest").regions).all()


def test_pictures_have_the_top_left_of_the_plane_first():
    problem = world_of(shape="blobs", noise=0.0)
    places, classes = problem.points("test")
    column, row = ((places * [1, -1] + HALF_WIDTH) / (2 * HALF_WIDTH) * GRID_SIZE).astype(int).T
    (vote,) = votes_over_plane(problem, [problem.full_selection])
    assert (vote.winner[row, column] == classes).mean() > 0.95


@pytest.mark.parametrize(("shape", "method"), [("moons", "eigcons"), ("blobs", "cs-omp")])
def test_regions_show_the_real_vote_its_margin_and_the_disagreement(shape, method):
    problem = world_of(shape=shape, method=method)
    scene, says, kept = scene_of(problem), problem.regions.reshape(12, -1).T, problem.selection(4)
    frame = panel(scene, "pruned").frames[3]
    winner, shade = np.divmod(cells(frame["layout.images.0.source"]).ravel(), 16)
    assert (winner == kept.predict(says)).all()
    shares = np.sort([(says == c) @ kept.dense(12) for c in range(problem.n_classes)], axis=0)
    assert np.abs(shade - 15 * (shares[-1] - shares[-2])).max() <= 0.5 + 1e-9

    differ = winner != problem.full_selection.predict(says)
    marked = (
        cells(frame["layout.images.1.source"]).reshape(GRID_SIZE, 2, GRID_SIZE, 2).any(axis=(1, 3))
    )
    assert not marked.ravel()[~differ].any()
    assert marked.ravel()[differ].mean() > 0.5
    assert panel(scene, "full").at(3).layout.images[1].source == frame["layout.images.1.source"]


def test_the_gallery_lights_the_kept_and_sizes_them_by_weight():
    problem = world_of(method="cs-omp")
    kept, tiles = problem.selection(5), panel(scene_of(problem), "gallery").at(4).layout.images
    assert {t for t, tile in enumerate(tiles) if tile.opacity == 1} == set(kept.members)
    sides = [tiles[t].sizex for t in kept.members[np.argsort(kept.weights)]]
    assert sides == sorted(sides)
    assert sides[0] < sides[-1]
    places = [(tiles[t].x, tiles[t].y) for t in range(12)]
    errors = problem.screen.fold.errors("pruning")[sorted(range(12), key=places.__getitem__)]
    assert (np.diff(errors) >= 0).all()


def test_mended_less_spoilt_is_the_change_in_error():
    problem = world_of()
    _, fixed, _, _, broken = scene_of(problem).readouts[-1].texts[2].split()
    change = problem.screen.full_score() - problem.error(3)
    assert int(fixed) - int(broken) == round(change * TEST_POINTS)


@pytest.mark.parametrize("shape", ["moons", "blobs"])
def test_a_pair_agrees_with_scikit_learn(shape):
    problem = world_of(shape=shape, pair=(2, 7))
    first, second = problem.screen.fold.votes("test").codes[:, [2, 7]].T
    agreement, kappa = Agreement.of(problem, (2, 7)), cohen_kappa_score(first, second)
    assert (agreement.table == confusion_matrix(first, second)).all()
    assert agreement.kappa == pytest.approx(kappa)
    assert panel(scene_of(problem), "pair").title == f"Trees 2 and 7: kappa {kappa:.2f}"


@pytest.mark.parametrize("seed", range(1, 4))
def test_the_default_lesson_is_not_a_lucky_seed(seed):
    problem = world_of(members=PlaygroundView.members, seed=seed)
    assert problem.error(problem.choices.size) < problem.screen.full_score()


@pytest.mark.parametrize("method", [name for name in ensviz.METHODS if name != "refit"])
def test_every_method_draws(method):
    scene = scene_of(world_of(method=method, members=6, points=50))
    steps = len(scene.slider.values) if scene.slider else 1
    assert scene.menu.value == method
    assert len(scene.headlines) == len(panel(scene, "pruned").frames) == steps
    assert "nan" not in " ".join(scene.headlines)


def test_a_method_that_cannot_apply_says_why():
    problem, why = problem_for(PlaygroundView(method="exact", members=40, points=50), CACHE)
    assert problem.method.id == "eigcons"
    assert "lower the number of members" in why
    problem, why = problem_for(PlaygroundView(view="ordering", method="cs-omp", members=6), CACHE)
    assert problem.method.id == "reduce-error"
    assert why.startswith("CS-OMP does not rank")


def test_one_scene_of_regions_serves_every_ratio_but_a_stepper_follows_it():
    for view, same in ("regions", True), ("eigcons", False):
        low, high = (scene_choices(world_of(view=view, ratio=r)) for r in (0.25, 0.5))
        assert (low == high) == same


def test_links_round_trip_and_old_ones_still_open():
    link = (
        "view=wheel&shape=xor&noise=0.2&label_noise=0.1&points=300&ensemble=adaboost&depth=2"
        "&members=25&seed=7&method=cs-pfp&ratio=0.4&dots=test&pair=3,9&step=12"
    )
    query = dict(part.split("=") for part in link.split("&"))
    choices, notes = PlaygroundView.from_query(query)
    assert notes == []
    assert choices.to_query() == query
    query |= {"learner": "c45"}
    choices, _ = PlaygroundView.from_query(query)
    assert all(value != getattr(PlaygroundView, name) for name, value in vars(choices).items())
    assert choices.to_query() == query


@pytest.mark.parametrize(
    "broken",
    BROKEN.split(),
)
def test_a_broken_parameter_falls_back_with_a_note(broken):
    name, text = broken.split("=")
    choices, (note,) = PlaygroundView.from_query({name: text, "dots": "test"})
    assert choices == PlaygroundView(dots="test")
    assert name in note


def test_a_change_forgets_only_what_no_longer_holds():
    start = PlaygroundView(pair=(3, 90), step=5)
    assert start.changed(ratio=0.5) == replace(start, ratio=0.5)
    assert start.changed(members=10) == PlaygroundView(members=10, step=5)
    assert start.changed(view="wheel") == replace(start, view="wheel", step=0)


def test_each_tree_is_grown_once(monkeypatch):
    grown, fit = [], Trainer.fit
    monkeypatch.setattr(
        Trainer, "fit", lambda self, t, *more: grown.append(t) or fit(self, t, *more)
    )
    cache = Cache()
    for method in ("eigcons", "cs-omp"):
        problem_for(PlaygroundView(members=6, method=method), cache)
    assert grown == list(range(6))
