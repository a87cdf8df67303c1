"""A pin keeps its whole run, in a link too."""

import pytest

from ensviz.experiment import Screen, View
from ensviz.experiment.viewing.comparison import comparison_columns
from ensviz.experiment.viewing.pins import Pin, Pins
from ensviz.figures.side_by_side import side_by_side_panels

FOREST = View.of(data="glass", ensemble="random-forest", members=12, shares=(2, 1, 1), fair=False)


def test_pins_come_back_from_a_link_whatever_a_column_is_called():
    awkward = View.of(data="upload", mode="ship", group="a,b|c:d%2C é")
    pins = Pins((Pin.of(FOREST, "oo", 0.25), Pin.of(awkward, "refit", 0.1, "0123abcd")))
    assert Pins.from_query(pins.to_query()) == (pins, [])
    assert pins.pins[1].view.experiment.prune_on == "training"


@pytest.mark.parametrize(
    "text",
    [
        "nonsense",
        "methods:oo,members:0",
        "methods:oo,data:nowhere",
        "|".join(f"methods:oo,seed:{seed}" for seed in range(5)),
    ],
)
def test_a_link_with_unusable_pins_opens_with_none_and_says_so(text):
    pins, (note,) = Pins.from_query({"pins": text})
    assert pins == Pins() and "pins" in note


def test_the_main_screens_own_pin_lasts_only_as_long_as_its_run():
    pinned = FOREST.changed(pin=("oo", 0.25))
    assert pinned.changed(ratio=0.5, metric="auc", methods=("epic",), members=12).pin
    for change in ({"ensemble": "bagging"}, {"seed": 1}, {"data": "glass"}, {"vote": "soft"}):
        assert pinned.changed(**change).pin is None


def test_runs_are_named_by_what_differs_and_share_their_axes():
    views = (FOREST, FOREST.changed(ensemble="bagging", seed=2), FOREST.changed(data="wine"))
    screens = [Screen.run(Pin.of(view, "oo", 0.25).view.replaced(fair=False)) for view in views]
    table = comparison_columns(screens)
    assert table["Run"][1] == "B: OO at 3, Glass, Bagging, seed=2"
    assert table["Test error"] == [f"{Screen.run(v).outcome('oo', 3).score:.1%}" for v in views]
    _, *diagrams = side_by_side_panels(screens)
    layouts = [each.figure.layout for each in diagrams]
    assert len({(each.xaxis.range, each.yaxis.range) for each in layouts}) == 1
    lowest = min(screen.fold.errors("test").min() for screen in screens)
    assert layouts[0].yaxis.range[0] < lowest
