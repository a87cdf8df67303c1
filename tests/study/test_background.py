import subprocess
import sys

import pytest

from ensviz._utils.errors import InputError
from ensviz.cli.plugins import load_plugins
from ensviz.study.background import Job, StudyLimits, StudyQueue
from tests.browser.harness import ROOT
from tests.pruning.own import clean_registry  # noqa: F401
from tests.study.small import ALONE, planned, wait_until

PLUGIN = """
import os
import ensviz

def polite(votes, y, size):
    print("chatter that must not be taken for a report")
    return [0 if os.name != "posix" or os.nice(0) >= 10 else 99]

ensviz.register_method("polite", polite)
"""


@pytest.fixture
def shared(tmp_path):
    limits = StudyLimits(3, 2, estimated_seconds=120, per_visitor=1, queue=2, stored=3)
    background = StudyQueue(tmp_path, ALONE, limits)
    yield background
    background.close()


@pytest.mark.usefixtures("clean_registry")
def test_a_study_runs_at_low_priority_after_the_one_before_is_cancelled(tmp_path):
    (tmp_path / "plugin.py").write_text(PLUGIN)
    load_plugins([tmp_path / "plugin.py"])
    background = StudyQueue(tmp_path / "studies", ALONE)
    first = background.start(Job(*planned(trials=1000)))
    second = background.start(Job(*planned(methods=("polite",))))
    assert background.status(second).ahead == 1
    background.cancel(first)
    wait_until(lambda: not background.status(second).active)
    assert not background.status(first).active
    assert background.status(first).problem == background.status(second).problem == ""
    study = background.folder(second).load()
    assert (study.done, study.problems) == (4, [])


@pytest.mark.parametrize(
    ("plan", "cause"),
    [
        ({"trials": 4}, "lower the trials"),
        ({"data": ("wine", "iris", "glass")}, "choose fewer"),
        ({"data": ("letter",), "members": 2000}, "would take about"),
    ],
)
def test_limits_name_what_to_lower(shared, plan, cause):
    with pytest.raises(InputError, match=cause):
        shared.start(Job(*planned(**plan)))
    assert not any(shared.root.iterdir())


def test_the_queue_and_the_disk_are_bounded(shared):
    job, other = Job(*planned()), Job(*planned(seed=1))
    first = shared.start(job, "ann")
    assert shared.start(job, "ann") == first  # a double click
    with pytest.raises(InputError, match="You have a study under way"):
        shared.start(other, "ann")
    for _ in range(4):
        shared.cancel(shared.start(job, "bo"), "bo")
    last = shared.start(job, "bo")
    with pytest.raises(InputError, match="waiting already"):
        shared.start(job, "cy")
    stored = {each.name for each in shared.root.iterdir()}
    assert len(stored) == 3
    assert {first, last} <= stored


def test_only_its_owner_lists_cancels_extends_or_deletes_a_study(shared):
    job = Job(*planned())
    study_id = shared.start(job, "ann")
    assert (shared.studies("ann"), shared.studies("bo")) == ([shared.folder(study_id)], [])
    for change in (shared.cancel, shared.delete, lambda i, owner: shared.start(job, owner, i)):
        with pytest.raises(InputError, match="Only the visitor who started"):
            change(study_id, "bo")
    assert shared.status(study_id).active
    shared.delete(study_id, "ann")
    wait_until(lambda: not shared.status(study_id).active)
    assert not any(shared.root.iterdir())


@pytest.mark.parametrize(
    ("code", "problem"),
    [
        ("print('not JSON'); import time; time.sleep(99)", "could not run. JSONDecodeError"),
        ("raise SystemExit(7)", "ended with status 7"),
        (
            "import ensviz.study.background as b; b.run_plan = lambda *_: 1 / 0; b.run_job()",
            "ZeroDiv",
        ),
    ],
)
def test_an_unexpected_error_is_named_and_the_queue_goes_on(tmp_path, monkeypatch, code, problem):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": ROOT}
    monkeypatch.setattr(
        "ensviz.study.background.start_in_background",
        lambda _: subprocess.Popen([sys.executable, "-c", code], **pipes),
    )
    background = StudyQueue(tmp_path, ALONE)
    started = [background.start(Job(*planned(seed=seed))) for seed in (0, 1)]
    wait_until(lambda: not background.status(started[1]).active)
    assert all(problem in background.status(each).problem for each in started)


def test_a_study_that_overstays_is_stopped(tmp_path):
    background = StudyQueue(tmp_path, ALONE, StudyLimits(running_seconds=0.05))
    study_id = background.start(Job(*planned()))
    wait_until(lambda: not background.status(study_id).active)
    assert "limit" in background.status(study_id).problem


@pytest.mark.parametrize("study_id", ["..", ".", "", "0" * 32, "/"])
def test_an_id_is_never_a_path(shared, study_id):
    with pytest.raises(InputError, match="no study"):
        shared.folder(study_id)
