"""The server's side of an experiment: its limits, and the parts that it puts off."""

import pytest

from ensviz._utils.errors import InputError
from ensviz.dashboard.server.policy import Policy, Server
from ensviz.dashboard.server.runner import ServerRunner
from ensviz.dashboard.server.scheduler import SlowParts
from ensviz.experiment import Screen, View


def draws(view, server):
    """Each draw of the page, with what it waits for."""
    while True:
        runner = ServerRunner(server, slow := SlowParts(server.scheduler))
        screen = Screen.run(view, runner=runner)
        yield screen, [part.label for part in slow.pending]
        if not slow.pending:
            return
        slow.run_next()


def test_slow_parts_join_one_at_a_time_and_end_as_the_whole_experiment():
    methods = ("oo", "exact", "gasen")
    view = View.of(data="glass", members=60, methods=methods, splits="one", seed=41)
    seen = list(draws(view, Server()))
    assert [waiting for _, waiting in seen] == [
        ["Exact", "GASEN", "Fair baseline"], ["GASEN", "Fair baseline"], ["Fair baseline"], []
    ]  # fmt: skip
    first, last = seen[0][0], seen[-1][0]
    assert (list(first.curves), list(last.curves)) == (["oo"], ["oo", "gasen"])
    assert last.experiment == view.experiment.judging("error")
    assert len({screen.key() for screen, _ in seen}) == 4


def test_a_long_training_shows_its_first_split_first_and_says_so(monkeypatch):
    monkeypatch.setattr("ensviz.dashboard.server.runner.estimate_seconds", lambda *_: 60)
    view = View.of(data="iris", members=4, fair=False, seed=42)
    seen = [(len(each.folds), each.view.flat()["splits"]) for each, _ in draws(view, Server())]
    assert seen == [(1, "one"), (6, "six")]


def test_the_shipping_view_has_the_refit_from_its_first_draw():
    view = View.of(data="iris", members=4, mode="ship", seed=44)
    assert [(len(each.folds), each.focus.id) for each, _ in draws(view, Server())] == [
        (1, "refit"), (3, "refit")
    ]  # fmt: skip


def test_a_cache_that_holds_nothing_still_lets_the_page_finish():
    server = Server()
    server.cache.max_bytes = 0
    view = View.of(data="iris", members=40, methods="sdp", ratio=37 / 40, splits="one", seed=43)
    *_, (last, _) = draws(view.replaced(pin=("oo", 0.5)), server)
    assert (len(last.selection("sdp")), len(last.selection("oo", 20))) == (37, 20)


@pytest.mark.parametrize(
    "policy", [Policy(members=10), Policy(votes=2200), Policy(training_seconds=0.02)]
)
def test_work_past_the_limits_is_refused_before_training(policy):
    server = Server(policy)
    with pytest.raises(InputError, match=r"members to \d+"):
        Screen.run(View.of(data="glass"), runner=ServerRunner(server))
    assert server.cache.bytes == 0
