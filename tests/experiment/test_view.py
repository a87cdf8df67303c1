import json

import pytest

from ensviz import InputError
from ensviz.experiment import Experiment, View
from ensviz.tables import load_dataset

# A released link must mean the same for ever.
LINK = {
    "data": "wine", "ensemble": "adaboost", "learner": "tree", "depth": "3", "members": "40",
    "seed": "7", "splits": "one", "shares": "2:1:1", "prune_on": "training", "fair": "0",
    "methods": "oo,cs-omp", "ratio": "0.25", "solver": "power", "auto_size": "1",
    "metric": "macro-f1", "rows": "pruning", "show": "oo", "kappa": "outcome", "spins": "50",
    "pair_error": "plain", "split": "2", "member": "5", "pin": "epic:0.1",
    "mode": "paper", "axis": "bytes", "vote": "soft", "group": "hue", "tolerance": "0.025",
}  # fmt: skip
MEANING = View(
    Experiment("wine", "adaboost", "tree", 3, 40, 7, "one", (2, 1, 1), "training", False,
               ("oo", "cs-omp"), "power", True, "soft"),
    0.25, "macro-f1", "pruning", "oo", "outcome", 50, "plain", 2, 5, ("epic", 0.1),
    axis="bytes", group="hue", tolerance=0.025,
)  # fmt: skip


def test_a_link_carries_every_setting():
    assert {*LINK, "max_bytes"} == set(View().flat())
    assert View.from_query(LINK) == (MEANING, [])
    assert View.from_query(MEANING.to_query()) == (MEANING, [])


@pytest.mark.parametrize(
    ("link", "budget"),
    [
        ({}, 0),
        ({"max_bytes": "20000"}, 20_000),
        ({"ratio": "0.1"}, None),
        ({"methods": "oo"}, None),
    ],
)
def test_a_link_for_shipping_is_about_budgets_unless_it_names_members(link, budget):
    view, _ = View.from_query({"mode": "ship"} | link)
    assert view.max_bytes == budget
    assert View.from_query(view.to_query()) == (view, [])


def test_the_record_survives_json():
    assert View.of(**json.loads(json.dumps(MEANING.flat()))) == MEANING


def test_a_record_from_before_the_tolerance_opens_with_one_point():
    record = {name: value for name, value in MEANING.flat().items() if name != "tolerance"}
    assert View.of(**record) == MEANING.replaced(tolerance=0.01)


# A group can be judged only against the data, which the page does.
@pytest.mark.parametrize("name", [name for name in LINK if name != "group"])
@pytest.mark.parametrize("text", [",", "nope", "-1", "nan", "1e999", "9" * 5000, "oo:oo", "\x00"])
def test_a_broken_parameter_falls_back_with_a_note_that_names_it(name, text):
    other = {"seed": "3"} if name != "seed" else {"members": "3"}
    settings, notes = View.from_query({**other, name: text})
    assert settings == View.from_query(other)[0]
    assert len(notes) == 1
    assert f"{name}=" in notes[0]
    assert len(notes[0]) < 800


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"ratio": 0}, "ratio"),
        ({"ratio": 1.01}, "ratio"),
        ({"ratio": "x"}, "ratio"),
        ({"members": 1}, "Members"),
        ({"members": 2001}, "Members"),
        ({"methods": ("eigcon",)}, "did you mean 'eigcons'"),
        ({"methods": ()}, "at least one"),
        ({"shares": (1, 1)}, "three numbers"),
        ({"metric": "recall"}, "metric"),
        ({"pin": ("oo",)}, "pin"),
        ({"tolerance": -0.01}, "tolerance"),
        ({"tolerance": "1%"}, "tolerance"),
    ],
)
def test_bad_settings_name_their_cause(given, cause):
    with pytest.raises(InputError, match=cause):
        View.of(**given)


@pytest.mark.parametrize("members", [2, 7, 100, 333, 1999, 2000])
def test_every_size_has_a_ratio_that_keeps_exactly_it(members):
    settings = View.of(members=members)
    for size in range(1, members + 1):
        assert View.of(members=members, ratio=settings.ratio_for(size)).size == size


def test_only_what_changes_numbers_changes_the_experiment():
    wine = load_dataset("wine")
    looks = {"ratio": 0.37, "tolerance": 0.1, "show": "oo", "split": 2, "pin": ("oo", 0.1)}
    assert View.of(**looks).to_run(wine) == View().to_run(wine) == Experiment().judging("error")
    assert View.of(methods="sdp", ratio=0.37).to_run(wine).extra == (("sdp", 37),)
