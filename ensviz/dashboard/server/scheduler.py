"""Share the server's cores between visitors, so that one large job cannot freeze the others.

A page's heavy work runs as a `Job` of the server's `Scheduler`. (Studies do not: they have a
process of their own, in `ensviz.study.background`.) Every job follows the same rules:

- It queues only when it has something to compute. The cache calls `claim` on a miss, so a job
  whose results are all cached never waits.
- It reports to its `on_update` callback while it waits, and at each progress checkpoint (see
  `ensviz._utils.progress`). The callback cancels the job by raising.
- At each checkpoint, it hands its slot to any waiting job that is ahead of it in the queue.

`Scheduler.job` runs a job in the calling thread, so the job ends when that run of the page does.
`Scheduler.run_shared` runs one in a thread of its own, where the next run of the page can join it.
"""

import threading
import time
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import NamedTuple

from ensviz._utils.cache import Cache
from ensviz._utils.errors import InputError
from ensviz._utils.progress import checkpoint, listening, stage


class _AbandonedError(BaseException):
    """Cancels a shared job. It derives from BaseException, so `except Exception` misses it."""


@dataclass(eq=False)
class Job:
    """The state of one piece of heavy work. Times are those of `time.monotonic`."""

    on_update: Callable[["Job"], None]

    # What a page can show.
    label: str = ""  # the current stage, such as "Training"
    fraction_done: float = 0.0
    jobs_ahead: int = 0  # above 0 only while the job waits for a slot

    # What decides its turn.
    queued_at: float = field(default_factory=time.monotonic)  # the earliest job goes first
    seconds_used: float = 0.0  # of its current time slice
    counted_until: float = 0.0  # the time up to which `seconds_used` has been counted
    admitted: bool = False  # it has had a slot, so a full queue no longer refuses it

    # What the pages that wait for a shared job use.
    wanted_at: float = field(default_factory=time.monotonic)
    ended: threading.Event = field(default_factory=threading.Event)
    error: BaseException | None = None

    @property
    def waiting_text(self) -> str:
        """Say how many jobs are ahead of this one, or return "" if it is not waiting."""
        return f"Waiting for a turn: {self.jobs_ahead} ahead of you" if self.jobs_ahead else ""


class Scheduler:
    """Run a few jobs at a time, in order of arrival, with time slices for the long ones.

    Args:
        slots: The number of jobs that may compute at once.
        time_slice: After this many seconds of work, a job is moved back in the queue.
        penalty: It is moved back as if it arrived this many seconds from now. Small jobs therefore
            pass a large one, but an endless stream of them cannot starve it.
        max_waiting: A new job is refused while this many are waiting.
        grace: A shared job is cancelled once no page has asked for it for this many seconds.
    """

    def __init__(
        self,
        slots: int = 2,
        time_slice: float = 5,
        penalty: float = 15,
        max_waiting: int = 200,
        grace: float = 2,
    ) -> None:
        self._slots, self._max_waiting = slots, max_waiting
        self._time_slice, self._penalty, self._grace = time_slice, penalty, grace
        self._running: set[Job] = set()
        self._waiting: set[Job] = set()
        self._changed = threading.Condition()
        self._current: ContextVar[Job | None] = ContextVar("job", default=None)
        self._shared: dict[Hashable, Job] = {}
        # Finished keys are remembered even after their results are evicted. Otherwise a page
        # could keep rerunning jobs whose results evict each other.
        self._finished = Cache(max_bytes=5e6)

    @property
    def n_jobs(self) -> int:
        """Count the jobs that hold a slot or wait for one."""
        return len(self._running) + len(self._waiting)

    @contextmanager
    def job(self, on_update: Callable[[Job], None] = lambda _: None) -> Iterator[None]:
        """Run the `with` block as a job in this thread. `on_update` may raise to cancel it."""
        with self._scheduled(Job(on_update)):
            yield

    def run_shared(
        self, key: Hashable, work: Callable[[], object], keep_alive: Iterable[Hashable] = ()
    ) -> None:
        """Start `work` as a job in its own thread, or join the job with this `key`, and wait.

        The job's progress and any error are passed on to the caller. If the caller is interrupted,
        the job carries on for the grace period. The jobs in `keep_alive`, which the caller will
        need next, are not cancelled during the wait.
        """
        self.release()  # the shared job may need the caller's slot
        new, wanted = Job(self._cancel_if_abandoned), [key, *keep_alive]
        if (job := self._shared.setdefault(key, new)) is new:
            threading.Thread(target=self._run_in_thread, args=(key, job, work), daemon=True).start()
        while True:
            for each in filter(None, map(self._shared.get, wanted)):
                each.wanted_at = time.monotonic()
            if job.ended.wait(0.1):
                break
            with stage(job.waiting_text or job.label):
                checkpoint(job.fraction_done)
        if isinstance(job.error, _AbandonedError):  # it was cancelled just as this caller joined
            self.run_shared(key, work, wanted[1:])
        elif job.error is not None:
            raise job.error

    def has_finished(self, key: Hashable) -> bool:
        """Return whether a shared job with this key has recently run to its end."""
        return bool(self._finished.peek(key))

    def claim(self) -> None:
        """Wait until the current job has a slot. Outside a job, do nothing.

        Raise InputError if the job is new and the queue is full.
        """
        job = self._current.get()
        if job is None or job in self._running:
            return
        with self._changed:
            if not job.admitted and len(self._waiting) >= self._max_waiting:
                raise InputError("The server has too much work waiting: try again in a moment.")
            self._waiting.add(job)
        try:
            while not self._try_to_start(job):
                job.on_update(job)
        finally:
            with self._changed:
                job.jobs_ahead = 0
                self._waiting.discard(job)
                self._changed.notify_all()

    def release(self) -> None:
        """Free the current job's slot, if it has one. Call this before waiting for another job."""
        job = self._current.get()
        if job is not None and job in self._running:
            with self._changed:
                self._count_time(job)
                self._running.remove(job)
                self._changed.notify_all()

    @contextmanager
    def _scheduled(self, job: Job) -> Iterator[None]:
        """Make `job` the current job of this thread, and handle its checkpoints."""

        def on_checkpoint(label: str, fraction_done: float) -> None:
            job.label, job.fraction_done = label, max(job.fraction_done, fraction_done)
            job.on_update(job)
            self._give_way(job)

        self.release()  # an enclosing job must not hold the slot that this one waits for
        token = self._current.set(job)
        try:
            with listening(on_checkpoint):
                yield
        finally:
            self.release()
            self._current.reset(token)

    def _run_in_thread(self, key: Hashable, job: Job, work: Callable[[], object]) -> None:
        try:
            with self._scheduled(job):
                work()
            self._finished.store(key, True)
        except BaseException as error:  # `run_shared` raises it in each waiting thread
            job.error = error
        finally:
            del self._shared[key]
            job.ended.set()

    def _cancel_if_abandoned(self, job: Job) -> None:
        if time.monotonic() - job.wanted_at > self._grace:
            raise _AbandonedError

    def _give_way(self, job: Job) -> None:
        """Move `job` back if its time slice is used up, and let any job ahead of it run first."""
        if job not in self._running:
            return
        with self._changed:
            self._count_time(job)
            if job.seconds_used >= self._time_slice:
                job.queued_at, job.seconds_used = time.monotonic() + self._penalty, 0.0
            must_wait = self._waiting_ahead_of(job) > 0
        if must_wait:
            self.release()
            self.claim()

    def _try_to_start(self, job: Job) -> bool:
        """Wait briefly for a slot, and return whether `job` got one."""

        def may_start() -> bool:
            job.jobs_ahead = len(self._running) + self._waiting_ahead_of(job)
            return job.jobs_ahead < self._slots

        with self._changed:
            if not self._changed.wait_for(may_start, timeout=0.3):
                return False
            self._waiting.remove(job)
            self._running.add(job)
            job.counted_until, job.admitted = time.monotonic(), True
            return True

    def _waiting_ahead_of(self, job: Job) -> int:
        return sum(other.queued_at < job.queued_at for other in self._waiting)

    @staticmethod
    def _count_time(job: Job) -> None:
        now = time.monotonic()
        job.seconds_used += now - job.counted_until
        job.counted_until = now


class SlowPart(NamedTuple):
    """Work that a page can first be drawn without, such as one slow method."""

    label: str
    key: Hashable  # visitors who ask for the same key share the work
    work: Callable[[], object]


@dataclass
class SlowParts:
    """List the slow parts that nobody has computed yet.

    A page draws what it has without them, calls `run_next`, and reruns.
    """

    scheduler: Scheduler
    pending: list[SlowPart] = field(default_factory=list)

    def is_ready(self, part: SlowPart) -> bool:
        """Return whether `part` has been computed. If not, add it to those that are pending."""
        if not (is_finished := self.scheduler.has_finished(part.key)):
            self.pending.append(part)
        return is_finished

    def run_next(self) -> None:
        """Compute the first pending part and wait for it, so that the next draw includes it."""
        part = self.pending.pop(0)
        self.scheduler.run_shared(part.key, part.work, [each.key for each in self.pending])
