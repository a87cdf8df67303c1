"""Studies in other processes. Every server here listens on 127.0.0.1 alone."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from functools import partial

import psutil
import pytest
from threadpoolctl import threadpool_info

import ensviz
from ensviz._utils.errors import InputError
from ensviz.cli.plugins import load_plugins
from ensviz.study.running import workers
from ensviz.study.running.workers import Failure, Workers
from tests.browser.harness import ROOT, free_port
from tests.pruning.own import clean_registry, documented_plugin  # noqa: F401
from tests.study.small import carry_out, results_csv, wait_until

pytestmark = pytest.mark.usefixtures("clean_registry")
METHODS = ("eigcons", "random", "most-accurate")


def test_a_crash_or_an_error_costs_only_its_own_task():
    tasks = {"crash": partial(os._exit, 1), "error": partial(int, "x"), "fine": partial(int, "3")}
    outcomes = dict(Workers(jobs=2).run(tasks))
    assert "died" in outcomes["crash"].reason
    assert outcomes["error"] == Failure("ValueError: invalid literal for int() with base 10: 'x'")
    assert outcomes["fine"] == 3


def test_two_jobs_give_the_same_results_with_a_plugin(tmp_path):
    load_plugins([documented_plugin(tmp_path)])
    both = results_csv(carry_out(tmp_path / "two", Workers(jobs=2), methods=METHODS))
    assert both == results_csv(carry_out(tmp_path / "one", methods=METHODS))
    assert b"most-accurate" in both
    ((_, pools),) = Workers(jobs=2).run({0: threadpool_info})
    assert {each["num_threads"] for each in pools} == {1}


# As on Windows, where an orphan keeps its parent's number. Each new process runs this first.
ORPHANS_KEEP_THEIR_PARENT = "import os; _parent = os.getppid(); os.getppid = lambda: _parent"
TWO_LONG_TASKS = """
import os, time
from ensviz.study.running.workers import Workers

def task():
    print(os.getpid(), flush=True)
    time.sleep(300)

try:
    dict(Workers(2).run({0: task, 1: task}))
except KeyboardInterrupt:
    pass
"""


def test_workers_end_with_a_killed_study_as_on_windows(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(ORPHANS_KEEP_THEIR_PARENT)
    command, env = (
        [sys.executable, "-c", TWO_LONG_TASKS],
        {**os.environ, "PYTHONPATH": str(tmp_path)},
    )
    with subprocess.Popen(command, cwd=ROOT, env=env, stdout=subprocess.PIPE) as study:
        started = [psutil.Process(int(study.stdout.readline())) for _ in range(2)]
        study.kill()
        study.communicate(timeout=60)  # the pipe closes once no worker is left to hold it
    assert len(set(started)) == 2


@pytest.mark.skipif(sys.platform == "win32", reason="signals a process group")
def test_ctrl_c_while_workers_start_prints_no_traceback():
    with subprocess.Popen(
        [sys.executable, "-c", TWO_LONG_TASKS],
        cwd=ROOT,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as study:
        children = psutil.Process(study.pid).children
        wait_until(lambda: sum("LokyProcess" in str(each.cmdline()) for each in children()) == 2)
        time.sleep(0.2)
        os.killpg(study.pid, signal.SIGINT)
        assert b"Traceback" not in study.communicate(timeout=60)[1]


def test_a_method_that_cannot_travel_says_so(tmp_path):
    lock = threading.Lock()
    ensviz.register_method("stuck", lambda votes, y, size: [int(lock.locked())])
    with pytest.raises(InputError, match="--jobs 1"):
        carry_out(tmp_path, Workers(jobs=2), methods=("stuck",))


@pytest.mark.skipif(sys.platform == "win32", reason="uses SIGSTOP")
def test_dask_survives_a_killed_worker(tmp_path):
    distributed = pytest.importorskip("distributed")
    load_plugins([documented_plugin(tmp_path)])
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    local = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]

    def start(role, *flags):
        command = [sys.executable, "-m", "dask", role, *flags, *local]
        process = subprocess.Popen(command, cwd=ROOT, stderr=subprocess.DEVNULL)
        stack.callback(process.wait)
        stack.callback(process.kill)
        return process

    def kill_one(progress):
        if progress.done == 1:
            held.extend(client.processing()[victim_address])
            victim.kill()

    with ExitStack() as stack:
        start("scheduler", "--port", str(port))
        flags = (address, "--nthreads", "1", "--no-nanny", "--local-directory", str(tmp_path))
        victim, _ = start("worker", *flags), start("worker", *flags)
        client = stack.enter_context(distributed.Client(address, timeout=120))
        wait_until(lambda: len(client.nthreads()) == 2)
        (victim_address,) = (at for at, pid in client.run(os.getpid).items() if pid == victim.pid)
        # Frozen, it is sure to be holding unfinished units when it is killed.
        victim.send_signal(signal.SIGSTOP)
        held, plan = [], {"methods": METHODS, "trials": 4}
        study = carry_out(tmp_path / "dask", Workers(scheduler=address), kill_one, **plan)
    assert held
    assert results_csv(study) == results_csv(carry_out(tmp_path / "one", **plan))


def test_no_scheduler_is_one_sentence(tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(workers, "_CONNECT_SECONDS", 0.2)
    with pytest.raises(InputError, match="No Dask scheduler answers"):
        carry_out(tmp_path, Workers(scheduler=f"tcp://127.0.0.1:{free_port()}"))
