import numpy as np
import pytest

import ensviz
from ensviz._utils.cache import Cache
from ensviz._utils.errors import NotApplicableError
from ensviz.teaching.playground.scenes import problem_for, scene_of
from ensviz.teaching.playground.steps.ordering import ORDERINGS
from ensviz.teaching.playground.steps.sensing import PURSUITS
from ensviz.teaching.playground.steps.wheel import SPINS
from ensviz.teaching.playground.view import PlaygroundView

CACHE = Cache()
CASES = [("moons", 0.25), ("blobs", 0.5), ("spirals", 1.0), ("xor", 0.01)]


class Stepper:
    """A scene, beside what the public interface makes of the same votes."""

    def __init__(self, view, **choices):
        self.toy, why = problem_for(PlaygroundView(view=view, **{"members": 16, **choices}), CACHE)
        assert why == ""
        self.scene = scene_of(self.toy)
        self.panels = {panel.id: panel for panel in self.scene.panels}
        self.steps = len(self.scene.slider.values)
        fold = self.toy.screen.fold
        self.votes, self.y = fold.predictions[fold.split.prune], fold.truth[fold.split.prune]
        self.real = ensviz.prune(self.votes, self.y, self.toy.method.id, self.toy.choices.size)
        lists = [self.scene.headlines, *(panel.frames for panel in self.scene.panels)]
        assert {len(each) for each in [*lists, *(r.texts for r in self.scene.readouts)]} == {
            self.steps
        }
        self.scene.pack()

    def trace(self, panel, uid, step=-1):
        return next(each for each in self.panels[panel].at(step).data if each.uid == uid)


@pytest.mark.parametrize(("shape", "ratio"), CASES)
def test_eigcons_ends_on_the_real_selection(shape, ratio):
    shown = Stepper("eigcons", shape=shape, ratio=ratio)
    assert list(map(int, shown.trace("scores", "kept").x)) == shown.real.members.tolist()


def test_eigcons_shows_the_errors_their_overlap_and_scores_that_settle():
    shown = Stepper("eigcons", ratio=0.25)
    wrong = shown.votes != shown.y[:, None]
    assert (np.sum(shown.trace("errors", "matrix", 0).z, axis=0) == wrong.sum(axis=0)).all()
    both = (wrong[:, 2] & wrong[:, 5]).sum()
    expected = (both / wrong[:, 2].sum() + both / wrong[:, 5].sum()) / 2
    assert shown.trace("overlap", "matrix", 1).z[2][5] == pytest.approx(expected)

    def scores(step):
        bars = [shown.trace("scores", uid, step) for uid in ("rest", "kept")]
        found = {int(x): y for bar in bars for x, y in zip(bar.x, bar.y, strict=True)}
        return np.array([found[t] for t in range(16)])

    first, last, direct = scores(2), scores(-4), scores(-3)
    assert (first.sum(), first @ first) == pytest.approx((4, 4))
    assert np.abs(first - direct).max() > 0.01
    assert last == pytest.approx(direct, abs=1e-6)


@pytest.mark.parametrize("method", PURSUITS)
@pytest.mark.parametrize(("shape", "ratio"), CASES)
def test_sensing_ends_on_the_real_members_and_weights(shape, ratio, method):
    shown = Stepper("sensing", shape=shape, ratio=ratio, method=method)
    before, end = (shown.trace("weights", "kept", step) for step in (-2, -1))
    assert list(end.customdata) == list(before.customdata) == sorted(shown.real.members)
    expected = shown.real.dense(16)[list(end.customdata)]
    assert end.y == pytest.approx(expected)
    assert before.y / np.sum(before.y) == pytest.approx(expected)


def test_sensing_draws_the_residual_that_the_solver_reports():
    shown = Stepper("sensing", ratio=0.5)
    reported = shown.trace("residual", "residual").y
    assert (np.diff(reported) < 0).all()
    for step, expected in enumerate(reported):
        y, fit, _ = np.reshape(shown.trace("fit", "residual", step).y, (-1, 3)).T
        assert np.sqrt(np.mean((y - fit) ** 2)) == pytest.approx(expected)
    winner = shown.trace("matches", "winner", 2)
    assert winner.y[0] == pytest.approx(max(shown.trace("matches", "all", 2).y))


@pytest.mark.parametrize("method", ORDERINGS)
def test_ordering_picks_the_real_members_each_for_the_best_value(method):
    shown = Stepper("ordering", shape="blobs", ratio=0.25, method=method)
    for step, member in enumerate(shown.real.members):
        figure = shown.panels["candidates"].at(step)
        rivals, winner, _ = figure.data
        assert winner.x == (f"Tree {member}",)
        assert (ORDERINGS[method].sign * (np.array(rivals.y) - winner.y[0]) >= -1e-9).all()
    assert list(map(int, shown.trace("candidates", "kept").x)) == shown.real.members.tolist()
    mistakes = (shown.real.predict(shown.votes) != shown.y).sum()
    assert len(shown.trace("vote", "rings").x) == mistakes


def test_the_wheel_has_the_real_weights_and_the_public_draws():
    shown = Stepper("wheel", ratio=0.5)
    slices = shown.trace("wheel", "slices")
    members = np.array(slices.customdata)[:, 0].astype(int)
    assert sorted(members) == sorted(shown.real.members)
    assert slices.width == pytest.approx(360 * shown.real.dense(16)[members])
    test = shown.toy.screen.fold.votes("test")
    for spins in 1, 7, 200:
        expected = ensviz.roulette_kappa_error(test.codes, test.truth, shown.real, spins, 0)
        drawn = shown.trace("landings", "drawn", SPINS.index(spins))
        assert drawn.x == pytest.approx(expected["kappa"].to_numpy())
        assert drawn.y == pytest.approx(expected["error"].to_numpy())
        assert list(drawn.marker.size) == list(expected["count"])
    seen, chance = (shown.trace("shares", uid).y for uid in ("seen", "chance"))
    assert seen == pytest.approx(chance, abs=0.05)


def test_one_tree_has_no_wheel():
    with pytest.raises(NotApplicableError, match="one tree has no pair"):
        Stepper("wheel", ratio=0.01)


@pytest.mark.parametrize("view", ["eigcons", "sensing", "ordering", "wheel"])
@pytest.mark.parametrize(
    "extreme",
    [
        {"members": 2, "ratio": 1.0},
        {"shape": "blobs", "noise": 0.0, "depth": 12, "points": 500, "members": 3, "ratio": 1.0},
        {"shape": "xor", "noise": 0.4, "label_noise": 0.4, "depth": 1, "points": 50},
    ],
)
def test_extreme_choices_still_draw(view, extreme):
    shown = Stepper(view, **extreme, method="random" if view == "wheel" else None)
    texts = [*shown.scene.headlines, *(text for r in shown.scene.readouts for text in r.texts)]
    assert not any("nan" in text or "inf" in text for text in texts)
