import numpy as np
import pytest

import ensviz
from ensviz import InputError
from ensviz._utils.errors import NotApplicableError
from ensviz.cli.plugins import load_plugins
from ensviz.experiment import Screen, View
from tests.pruning.own import clean_registry, documented_plugin  # noqa: F401

pytestmark = pytest.mark.usefixtures("clean_registry")

# The members make 2, 0, 3 and 1 errors.
VOTES = np.array([list("baba"), list("abab"), list("aabb")])
Y = ["a", "b", "a"]


def test_the_documented_example(tmp_path):
    load_plugins([documented_plugin(tmp_path)])
    assert ensviz.prune(VOTES, Y, "most-accurate", 3).members.tolist() == [1, 3, 0]
    assert ensviz.METHODS["most-accurate"].startswith("Most accurate: Keeps the members")


@pytest.mark.parametrize(
    ("answer", "members", "weights"),
    [
        ((3, 1), [3, 1], [0.5, 0.5]),
        ({2, 0}, [0, 2], [0.5, 0.5]),
        (range(1), [0], [1]),
        (([0, 1, 2], [3, 0, 1]), [0, 2], [0.75, 0.25]),
    ],
)
def test_forms_of_answer(answer, members, weights):
    ensviz.register_method("mine", lambda votes, y, size: answer)
    kept = ensviz.prune(VOTES, Y, "mine", 2)
    assert kept.members.tolist() == members
    assert kept.weights == pytest.approx(weights)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (None, "NoneType, not a list"),
        ([], "no members"),
        ([0.5], "whole member numbers"),
        ([True, False], "whole member numbers"),
        ([4], "member 4, but members run from 0 to 3"),
        ([-1], "member -1"),
        ([1, 1], "member 1 more than once"),
        ([0, 1, 2], "Asked for 2, mine returned 3 members"),
        (([0, 1], [1]), "1 weights for 2 members"),
        (([0, 1], [1, -1]), "negative"),
        (([0, 1], [1, np.nan]), "not finite"),
        (([0, 1], "ab"), "not numbers"),
    ],
)
def test_bad_answers_are_named(answer, cause):
    ensviz.register_method("mine", lambda votes, y, size: answer)
    with pytest.raises(NotApplicableError, match=cause):
        ensviz.prune(VOTES, Y, "mine", 2)


def test_a_broken_method_leaves_the_others_standing():
    def vandal(votes, y, size):
        votes[:], y[:] = 0, 0
        return 1 / 0

    ensviz.register_method("vandal", vandal)
    both = Screen.run(View.of(data="wine", members=5, fair=False, methods=("vandal", "oo")))
    alone = Screen.run(View.of(data="wine", members=5, fair=False, methods=("oo",)))
    line = vandal.__code__.co_firstlineno + 2
    assert f"ZeroDivisionError on line {line}" in both.refusals["vandal"]
    assert np.array_equal(both.curves["oo"].scores(), alone.curves["oo"].scores())


def test_rng_and_features_come_on_request():
    ensviz.register_method("dice", lambda votes, y, size, rng: rng.permutation(4)[:size])
    ensviz.register_method("wide", lambda votes, y, size, X: [X.shape[1]])
    for seed in range(5):
        path = ensviz.prune_path(VOTES, Y, "dice", random_state=seed)
        alone = ensviz.prune(VOTES, Y, "dice", 3, random_state=seed)
        assert path[3].members.tolist() == alone.members.tolist()
    assert ensviz.prune(VOTES, Y, "wide", 1, X=np.ones((3, 2))).members.tolist() == [2]


@pytest.mark.parametrize(
    ("name", "function", "cause"),
    [
        ("eigcons", lambda votes, y, size: [0], "taken"),
        ("full", lambda votes, y, size: [0], "taken"),
        ("My method", lambda votes, y, size: [0], "small letters"),
        ("mine", lambda votes: [0], "function of"),
        ("mine", 3, "function of"),
    ],
)
def test_bad_registrations(name, function, cause):
    with pytest.raises(InputError, match=cause):
        ensviz.register_method(name, function)


@pytest.mark.parametrize(
    ("text", "cause"),
    [(None, "Cannot read"), ("def (", "not valid Python"), ("\nnope", "NameError on line 2")],
)
def test_bad_plugins(tmp_path, text, cause):
    if text:
        (tmp_path / "bad.py").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_plugins([tmp_path / "bad.py"])
