"""Queue the dashboard's studies, and run them one at a time in a low-priority process."""

import atexit
import json
import os
import pickle
import re
import secrets
import shutil
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ensviz._utils.errors import InputError
from ensviz._utils.processes import how_it_ended, report_pipe, start_in_background
from ensviz.experiment.cost import estimate_seconds
from ensviz.pruning.custom import own_methods
from ensviz.study.papers.eigcons.reproduce import reproduce
from ensviz.study.plan import MAX_TRIALS, Plan
from ensviz.study.results import Study
from ensviz.study.running.resume import prepare_folder
from ensviz.study.running.runner import Progress, duration_text, run_plan
from ensviz.study.running.workers import Failure, Workers, pickle_for_worker
from ensviz.study.storage.archive import ARCHIVE, MAX_BYTES, pack
from ensviz.study.storage.folder import Folder
from ensviz.tables import Dataset

_OWNER = "owner"  # the file in a study's folder that names its visitor
_ID = re.compile("[0-9a-f]{32}")
_UNLIMITED = sys.maxsize


@dataclass(frozen=True, eq=False)
class Job:
    """A study to run: its plan and its data."""

    plan: Plan
    datasets: Sequence[Dataset]
    repeats: int = 0  # of the EigCons paper's Table I, or 0 for an ordinary study

    @property
    def seconds(self) -> float:
        """Estimate roughly how long the job takes on one core."""
        trials = {each.name: each.trials for each in self.plan.data}
        experiment = self.plan.experiment()
        return sum(trials[each.name] * estimate_seconds(experiment, each) for each in self.datasets)

    def adds_to(self, study: Study) -> bool:
        """Return whether this job is `study` with more methods, data sets, trials or metrics."""
        old, new = study.plan.with_current_fingerprints(self.datasets), self.plan
        has = {*old.units, *old.ids, *study.metrics, old.metric}
        more = {*new.units, *new.ids, new.metric} - has
        return bool(more) and set(old.units) <= set(new.units) and not old.differences(new)


@dataclass(frozen=True)
class StudyLimits:
    """What a shared server allows its visitors' studies. The defaults set no limit.

    The limit on estimated time also bounds a study's size on disk.
    """

    trials: int = MAX_TRIALS
    data_sets: int = _UNLIMITED
    estimated_seconds: float = _UNLIMITED
    running_seconds: float = threading.TIMEOUT_MAX  # in case the estimate was far too low
    per_visitor: int = _UNLIMITED  # studies that one visitor may have waiting or running
    queue: int = _UNLIMITED
    stored: int = _UNLIMITED  # studies kept on disk; the oldest is deleted first
    unpacked_bytes: int = MAX_BYTES  # the most that an uploaded study may hold
    curves: int = _UNLIMITED  # the most that an uploaded study may hold
    csv_rows: int = _UNLIMITED  # the most rows in a downloaded results.csv

    def __str__(self) -> str:
        return (
            f"On this shared server you can run one study at a time, of up to {self.data_sets} "
            f"data sets, {self.trials} trials and about {duration_text(self.estimated_seconds)} of "
            f"work. The last {self.stored} studies are kept until the server stops."
        )

    def check(self, job: Job) -> None:
        """Raise InputError if the job is larger than these limits allow."""
        if len(job.plan.data) > self.data_sets:
            raise InputError(f"This server allows {self.data_sets} data sets: choose fewer.")
        if max(each.trials for each in job.plan.data) > self.trials:
            raise InputError(f"This server allows {self.trials} trials: lower the trials.")
        if job.seconds > self.estimated_seconds:
            raise InputError(
                f"This study would take about {job.seconds:,.0f} s, and this server allows "
                f"{self.estimated_seconds:,.0f} s: lower the trials, members or data sets."
            )


@dataclass(frozen=True)
class Status:
    """Where a study stands in the queue, and how far it has got."""

    active: bool  # waiting or running
    ahead: int = 0  # studies before it in the queue
    progress: Progress | None = None
    problem: str = ""  # why it stopped early, unless it was cancelled


@dataclass
class _Entry:
    plan: Plan
    owner: str
    payload: bytes
    process: "subprocess.Popen[bytes] | None" = None
    progress: Progress | None = None
    stopped: bool = False


@dataclass
class StudyQueue:
    """A server's studies. Each has a folder under `root`, named by an id that cannot be guessed."""

    root: Path
    workers: Workers
    limits: StudyLimits = field(default_factory=StudyLimits)
    _queue: dict[str, _Entry] = field(default_factory=dict)  # the first is running
    _problems: dict[str, str] = field(default_factory=dict)
    _lock: threading.RLock = field(default_factory=threading.RLock)

    def __post_init__(self) -> None:
        atexit.register(self.close)

    def start(
        self, job: Job, owner: str = "", study_id: str = "", done: Study | None = None
    ) -> str:
        """Queue a job, and return the id of its study.

        With `study_id` the job continues that study. Otherwise it gets a new folder, which starts
        with the finished trials of `done`, if given.
        """
        own = list(own_methods(job.plan.ids).values())
        folder = (
            self._owned(study_id, owner) if study_id else Folder(self.root / secrets.token_hex(16))
        )
        entry = _Entry(job.plan, owner, pickle_for_worker((job, own, folder, self.workers)))
        with self._lock:
            for queued, other in self._queue.items():
                twice = (other.plan, other.owner, other.stopped) == (job.plan, owner, False)
                if queued == study_id or (twice and not study_id):  # as after a double click
                    return queued
            self._check_limits(job, owner)
            try:
                if done is not None:
                    folder.write(ARCHIVE, pack(done))
                prepare_folder(job.plan, job.datasets, folder)
                folder.write(_OWNER, owner.encode())
            except InputError:
                if not study_id:
                    shutil.rmtree(folder.path, ignore_errors=True)
                raise
            self._queue[folder.path.name] = entry
            self._problems.pop(study_id, None)
            self._delete_oldest()
            if len(self._queue) == 1:
                threading.Thread(target=self._run_queue, daemon=True).start()
        return folder.path.name

    def studies(self, owner: str) -> list[Folder]:
        """List the folders of a visitor's studies, newest first."""
        return [Folder(path) for path in self._paths()[::-1] if self.owns(owner, path.name)]

    def owns(self, owner: str, study_id: str) -> bool:
        """Return whether `owner` started the study.

        An empty `owner` is the person at the server's own machine, who owns every study.
        """
        with suppress(OSError):
            return not owner or (self.root / study_id / _OWNER).read_bytes() == owner.encode()
        return False

    def folder(self, study_id: str) -> Folder:
        """Return a study's folder. Raise InputError if there is no study with that id."""
        if not _ID.fullmatch(study_id) or not (self.root / study_id).is_dir():
            raise InputError("This server has no study with the link's id: run it again.")
        return Folder(self.root / study_id)

    def status(self, study_id: str) -> Status:
        """Return a study's place in the queue and its progress, or why it stopped."""
        with self._lock:
            if study_id not in self._queue:
                return Status(False, problem=self._problems.get(study_id, ""))
            return Status(True, list(self._queue).index(study_id), self._queue[study_id].progress)

    def cancel(self, study_id: str, owner: str = "") -> None:
        """Stop a study, and keep its finished trials."""
        self._stop(self._owned(study_id, owner).path.name)

    def delete(self, study_id: str, owner: str = "") -> None:
        """Stop a study, and remove its folder."""
        folder = self._owned(study_id, owner)
        with self._lock:
            entry = self._queue.get(study_id)
            self._stop(study_id)
        if entry is not None and entry.process is not None:
            entry.process.wait()
        shutil.rmtree(folder.path, ignore_errors=True)

    def without_paths(self, message: str) -> str:
        """Return a message with any study's folder described in words, for a visitor to read."""
        folder = re.escape(f"{self.root}{os.sep}") + _ID.pattern
        return re.sub(
            folder, lambda found: f"{'the' if found.start() else 'The'} study's folder", message
        )

    def _owned(self, study_id: str, owner: str) -> Folder:
        folder = self.folder(study_id)
        if not self.owns(owner, study_id):
            raise InputError("Only the visitor who started a study can change it.")
        return folder

    def _stop(self, study_id: str, why: str = "") -> None:
        with self._lock:
            if (entry := self._queue.get(study_id)) is None:
                return
            entry.stopped, self._problems[study_id] = True, self.without_paths(why)
            if entry.process is not None:
                entry.process.kill()
            elif self.status(study_id).ahead:
                del self._queue[study_id]

    def close(self) -> None:
        """Stop every study, and wait for the running process to end."""
        with self._lock:
            processes = [entry.process for entry in self._queue.values() if entry.process]
            for study_id in list(self._queue):
                self._stop(study_id)
        for process in processes:  # so that nothing writes to the folders any more
            process.wait()

    def _check_limits(self, job: Job, owner: str) -> None:
        self.limits.check(job)
        own = [each for each in self._queue.values() if each.owner == owner and not each.stopped]
        if len(own) >= self.limits.per_visitor:
            raise InputError("You have a study under way: wait for it, or cancel it.")
        if len(self._queue) >= self.limits.queue:
            raise InputError(f"{self.limits.queue} studies are waiting already: try again soon.")

    def _paths(self) -> list[Path]:
        """List the studies' folders, oldest first. Any of them may be deleted meanwhile."""
        changed = {}
        for path in self.root.glob("*"):
            with suppress(OSError):
                changed[path] = path.stat().st_mtime
        return sorted(
            (path for path in changed if _ID.fullmatch(path.name)), key=changed.__getitem__
        )

    def _delete_oldest(self) -> None:
        paths = self._paths()
        idle = [each for each in paths if each.name not in self._queue]
        for old in idle[: max(0, len(paths) - self.limits.stored)]:
            shutil.rmtree(old, ignore_errors=True)
            self._problems.pop(old.name, None)

    def _run_queue(self) -> None:
        while True:
            with self._lock:
                study_id, entry = next(iter(self._queue.items()))
            try:
                self._run(study_id, entry)
            except Exception as error:  # whatever failed, the rest of the queue must still run
                self._stop(study_id, f"The study could not run. {Failure.of(error).reason}")
            with self._lock:
                del self._queue[study_id]
                if not self._queue:
                    return

    def _run(self, study_id: str, entry: _Entry) -> None:
        with self._lock:
            if entry.stopped:
                return
            process = entry.process = start_in_background(run_job)
        assert process.stdin is not None and process.stdout is not None
        most = self.limits.running_seconds
        why = f"The study was stopped at this server's limit of {duration_text(most)} a turn."
        alarm = threading.Timer(most, self._stop, (study_id, why))
        alarm.daemon = True
        alarm.start()
        with process:
            try:
                with suppress(OSError), process.stdin:  # it may be cancelled before it has read
                    process.stdin.write(entry.payload)
                for message in map(json.loads, process.stdout):
                    if "problem" in message:
                        self._stop(study_id, message["problem"])
                    else:
                        entry.progress = Progress(**message)
            except Exception:
                process.kill()  # otherwise, leaving the `with` block would wait for it
                raise
            finally:
                alarm.cancel()
        if process.returncode and not entry.stopped:
            self._stop(study_id, f"The study's process {how_it_ended(process.returncode)}.")


def run_job() -> None:
    """Run the job that arrives on standard input, and write progress to standard output.

    This is the entry point of the child process.
    """
    pipe = os.fdopen(report_pipe(), "w", buffering=1)

    def report(progress: Progress) -> None:
        print(json.dumps(asdict(progress)), file=pipe)

    try:
        # Written by the server that started us, never by a visitor.
        job, own, folder, workers = pickle.load(sys.stdin.buffer)
        for method in own:
            method.register()
        if job.repeats:
            reproduce(job.plan, job.datasets, job.repeats, folder, workers, report)
        else:
            run_plan(job.plan, job.datasets, folder, workers, report)
    except Exception as error:
        print(json.dumps({"problem": Failure.of(error).reason}), file=pipe)
