"""The scheduler: its fairness, its shared jobs, and the ways in which it must not deadlock."""

import threading
import time

import pytest

from ensviz._utils.cache import Cache
from ensviz._utils.errors import InputError
from ensviz._utils.progress import checkpoint, listening, stage
from ensviz.dashboard.server.scheduler import Scheduler
from ensviz.pruning.votes import Votes


def start_waiting(scheduler, work, on_update=lambda job: None):
    """Start a job in a thread, and return once it is in the queue."""
    before = scheduler.n_jobs

    def job():
        try:
            with scheduler.job(on_update):
                scheduler.claim()
                work()
        except InterruptedError:
            pass

    thread = threading.Thread(target=job, daemon=True)
    thread.start()
    while scheduler.n_jobs == before and thread.is_alive():
        time.sleep(0.001)
    return thread


def test_jobs_run_one_a_slot_in_order_of_arrival_and_know_their_place():
    scheduler, order, places = Scheduler(slots=1, time_slice=60), [], {}
    with scheduler.job():
        scheduler.claim()
        threads = [
            start_waiting(
                scheduler,
                lambda n=n: order.append(n),
                lambda job, n=n: places.update({n: job.jobs_ahead}),
            )
            for n in range(4)
        ]
        checkpoint()
        while len(places) < 4:
            time.sleep(0.01)
        assert (order, places) == ([], {0: 1, 1: 2, 2: 3, 3: 4})
    for thread in threads:
        thread.join()
    assert order == [0, 1, 2, 3]


def test_a_long_job_gives_way_to_a_newcomer_and_then_carries_on():
    scheduler, order = Scheduler(slots=1, time_slice=0.01), []
    with scheduler.job():
        scheduler.claim()
        time.sleep(0.02)
        start_waiting(scheduler, lambda: order.append("small"))
        checkpoint()
        order.append("huge")
    assert order == ["small", "huge"]
    assert scheduler.n_jobs == 0


def test_a_job_that_was_put_back_is_not_passed_for_ever():
    scheduler, order = Scheduler(slots=1, time_slice=0.3, penalty=0), []
    with scheduler.job():
        scheduler.claim()
        time.sleep(0.31)
        checkpoint()
        late = start_waiting(scheduler, lambda: order.append("late"))
        checkpoint()
        order.append("long")
    late.join()
    assert order == ["long", "late"]


def test_a_visitor_who_leaves_is_dropped_from_the_queue():
    def leave(job):
        raise InterruptedError

    scheduler, done = Scheduler(slots=1), []
    with scheduler.job():
        scheduler.claim()
        start_waiting(scheduler, lambda: done.append(1), leave).join()
        assert (scheduler.n_jobs, done) == (1, [])


def test_a_full_queue_refuses_plainly():
    scheduler = Scheduler(max_waiting=0)
    with scheduler.job(), pytest.raises(InputError, match="too much work"):
        scheduler.claim()


def test_a_job_paused_inside_a_table_of_votes_does_not_block_the_next():
    def agreement():
        return Votes.of([[0, 1], [1, 1]]).agreement[0, 1]

    def give_way(*_):
        other = threading.Thread(target=lambda: found.append(agreement()), daemon=True)
        other.start()
        other.join(10)
        assert found, "the other job is stuck"

    found = []
    with listening(give_way):
        assert agreement() == found[0] == 0.5


class RerunError(Exception):
    pass


def wait_a_moment(scheduler, key, work, keep_alive=()):
    """Wait for a shared job as a page does, until a rerun interrupts the wait."""

    def rerun(*_):
        raise RerunError

    with pytest.raises(RerunError), listening(rerun):
        scheduler.run_shared(key, work, keep_alive)


def slow_work():
    log, may_end = [], threading.Event()

    def work():
        log.append("start")
        try:
            while not may_end.wait(0.01):
                checkpoint()
            log.append("done")
        finally:
            may_end.set()

    return work, log, may_end


def test_a_rerun_joins_the_work_under_way_even_with_other_work_first():
    scheduler, (work, log, may_end) = Scheduler(grace=1), slow_work()
    wait_a_moment(scheduler, "fair", work)
    scheduler.run_shared("sdp", lambda: time.sleep(1.5), keep_alive=["fair"])
    with listening(lambda *_: may_end.set()):
        scheduler.run_shared("fair", work)
    assert log == ["start", "done"]
    assert scheduler.has_finished("fair")


def test_work_that_nobody_waits_for_is_dropped():
    scheduler, (work, log, ended) = Scheduler(grace=0.3), slow_work()
    wait_a_moment(scheduler, "fair", work)
    assert ended.wait(30)
    assert log == ["start"]
    assert not scheduler.has_finished("fair")


def test_a_jobs_error_reaches_the_page():
    def work():
        raise InputError("Too large.")

    with pytest.raises(InputError, match="Too large"):
        Scheduler().run_shared("fair", work)


def finishes(work):
    """Return whether `work` ends, without hanging the tests if it deadlocks."""
    done = []
    thread = threading.Thread(target=lambda: done.append(work()), daemon=True)
    thread.start()
    thread.join(20)
    return bool(done)


@pytest.mark.parametrize("inner", ["nested", "shared"])
def test_a_job_frees_the_only_slot_for_the_job_that_it_waits_for(inner):
    scheduler = Scheduler(slots=1)

    def page():
        with scheduler.job():
            scheduler.claim()
            if inner == "shared":
                scheduler.run_shared("fair", scheduler.claim)
            else:
                with scheduler.job():
                    scheduler.claim()

    assert finishes(page)
    assert scheduler.n_jobs == 0


def test_a_cached_result_never_queues():
    scheduler = Scheduler(slots=1)
    cache = Cache(queue=scheduler)
    cache.store("pool", 7)

    def page():
        with scheduler.job():
            assert cache.fetch("pool", lambda: 0) == 7

    with scheduler.job():
        scheduler.claim()
        assert finishes(page)


def test_a_page_sees_a_shared_job_wait_for_its_turn_and_then_work():
    scheduler = Scheduler(slots=1)
    has_waited, has_trained = threading.Event(), threading.Event()

    def work():
        scheduler.claim()
        with stage("Training"):
            while not has_trained.wait(0.01):
                checkpoint(0.5)

    def show(job):
        if "1 ahead" in job.label:
            has_waited.set()
        if (job.label, job.fraction_done) == ("Training", 0.5):
            has_trained.set()

    other = start_waiting(scheduler, lambda: has_waited.wait(20))
    with scheduler.job(show):
        scheduler.run_shared("fair", work)
    other.join()
    assert has_waited.is_set() and has_trained.is_set()
