"""Run tasks in this process, on this machine's cores, or on a Dask cluster."""

import os
import pickle
import signal
import threading
import warnings
from collections.abc import Callable, Generator, Hashable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

from joblib import Parallel, cpu_count, delayed, parallel_config, wrap_non_picklable_objects
from joblib.parallel import LokyBackend
from threadpoolctl import ThreadpoolController

from ensviz._utils.errors import InputError
from ensviz._utils.processes import end_with_parent

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")

_CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Failure:
    """The outcome of a task that raised an exception or crashed its worker."""

    reason: str

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        """Describe an exception in one line. Its type is named unless it is an InputError."""
        words = " ".join(str(error).split())
        return cls(words if isinstance(error, InputError) else f"{type(error).__name__}: {words}")


_CRASH = Failure("Its worker process died, perhaps for lack of memory.")


@dataclass(frozen=True)
class Workers:
    """Where tasks run: in `jobs` local processes, or on the Dask cluster at `scheduler`."""

    jobs: int | None = None  # None uses every core
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1 and self.jobs != -1:
            raise InputError(f"Jobs must be 1 or more, or -1 for every core, not {self.jobs}.")

    def run(self, tasks: Mapping[K, Callable[[], T]]) -> Generator[tuple[K, T | Failure]]:
        """Run the tasks, and yield each one's key and result as it finishes.

        A task that fails yields a `Failure`, and does not stop the others.
        """
        jobs = cpu_count() if self.jobs in (None, -1) else self.jobs
        if not tasks or (jobs == 1 and not self.scheduler):
            yield from (_attempt(key, task) for key, task in tasks.items())
            return
        pickle_for_worker(next(iter(tasks.values())))
        if self.scheduler:
            yield from _on_cluster(tasks, self.scheduler)
        else:
            yield from _on_cores(dict(tasks), jobs)


def pickle_for_worker(work: object) -> bytes:
    """Pickle `work` for another process, including any functions that the user defined.

    Raise InputError if it cannot be pickled.
    """
    try:
        return pickle.dumps(wrap_non_picklable_objects(work, keep_wrapper=False))
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(
            f"Your method cannot be sent to another process ({error}): run it with --jobs 1."
        ) from None


def _attempt(key: K, task: Callable[[], T]) -> tuple[K, T | Failure]:
    try:
        # One thread everywhere: no oversubscription, and the same rounding for any number of jobs.
        with _thread_pools().limit(limits=1):
            return key, task()
    except Exception as error:
        return key, Failure.of(error)


def _thread_pools() -> Any:
    """Find the libraries' thread pools. In the main thread, that search would swallow a Ctrl-C."""
    with ThreadPoolExecutor(1) as searcher:
        return searcher.submit(ThreadpoolController).result()


class _LocalProcesses(LokyBackend):  # type: ignore[misc]
    """joblib's worker processes, made to end with this one, even before they have had a task."""

    def configure(self, *arguments: Any, **options: Any) -> Any:
        start = {"initializer": end_with_parent, "initargs": (os.getpid(),)}
        return super().configure(*arguments, **options, **start)


@contextmanager
def _ignoring_ctrl_c() -> Iterator[None]:
    """Ignore Ctrl-C while workers start, so that they inherit that and print no traceback.

    The parent stops them itself when it is interrupted.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


def _on_cores(todo: dict[K, Callable[[], T]], jobs: int) -> Generator[tuple[K, T | Failure]]:
    # A crash breaks the pool without saying which task did it, so the oldest is then tried alone.
    alone = False
    while todo:
        batch = list(islice(todo.items(), 1 if alone else None))
        with parallel_config(_LocalProcesses(), inner_max_num_threads=1), _ignoring_ctrl_c():
            pool = Parallel(jobs, return_as="generator_unordered", batch_size=1)
            outcomes = pool(delayed(_attempt)(key, task) for key, task in batch)
        try:
            for key, outcome in outcomes:
                del todo[key]
                yield key, outcome
            alone = False
        except BrokenExecutor:
            if alone:
                del todo[batch[0][0]]
                yield batch[0][0], _CRASH
            alone = not alone
        finally:
            with warnings.catch_warnings(action="ignore"):  # about the tasks that we abandon
                outcomes.close()


def _on_cluster(
    tasks: Mapping[K, Callable[[], T]], address: str
) -> Generator[tuple[K, T | Failure]]:
    client = _connect(address)
    from distributed import KilledWorker, as_completed

    waiting = iter(tasks.items())
    keys: dict[Any, K] = {}  # by future
    running: Any = as_completed(loop=client.loop)  # type: ignore[no-untyped-call]

    def top_up() -> None:
        # Only a few tasks are out at a time, so memory is flat and workers may join later.
        room = 2 * sum(client.nthreads().values()) + 2 - len(keys)
        for key, task in islice(waiting, max(0, room)):
            future = client.submit(_attempt, key, task, pure=False)
            keys[future] = key
            running.add(future)

    with client:
        try:
            top_up()
            for future in running:
                key = keys.pop(future)
                if future.status == "cancelled":
                    raise ConnectionError
                error = future.exception()
                if error is None:
                    yield future.result()
                else:
                    yield key, _CRASH if isinstance(error, KilledWorker) else Failure.of(error)
                top_up()
        except OSError:
            raise InputError(
                f"Lost the scheduler at {address}: finished trials are kept, and the same "
                "command resumes."
            ) from None


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A scheduler needs Dask: pip install 'dask[distributed]'.") from None
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError):
        raise InputError(f"No Dask scheduler answers at {address}.") from None
