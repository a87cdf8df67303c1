"""Run the units of a plan that its folder does not hold yet, and report progress."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ensviz._utils.errors import InputError
from ensviz.experiment.cost import estimate_seconds
from ensviz.pruning.custom import OwnMethod, own_methods
from ensviz.pruning.metrics import METRICS
from ensviz.study.plan import Plan
from ensviz.study.results import Record
from ensviz.study.running.resume import prepare_folder
from ensviz.study.running.trial import package_versions, run_unit
from ensviz.study.running.workers import Failure, Workers
from ensviz.study.storage.folder import Folder
from ensviz.tables import Dataset

_OTHER_ENSEMBLES = Failure(
    "The ensembles trained now differ from the stored trial's, perhaps under other package "
    "versions, so nothing can be added to it."
)


@dataclass(frozen=True)
class Progress:
    """How much of a run is done, and an estimate of the time left."""

    done: int
    total: int
    seconds_left: float | None = None  # unknown until something has finished
    what: str = "trials"

    def __str__(self) -> str:
        count = f"{self.done:,} of {self.total:,} {self.what}"
        if self.seconds_left is None or self.done == self.total:
            return count
        return f"{count}, about {duration_text(self.seconds_left)} left"


ProgressCallback = Callable[[Progress], None]


def duration_text(seconds: float) -> str:
    """Format a duration in seconds, minutes or hours, such as "12 min"."""
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def run_plan(
    plan: Plan,
    datasets: Sequence[Dataset],
    folder: Folder,
    workers: Workers,
    report: ProgressCallback = lambda _: None,
) -> None:
    """Run each unit that `folder` lacks, and store it as soon as it finishes.

    A unit that fails is listed in the manifest, and is tried again by the next run.
    """
    with folder.locked():
        study, total = prepare_folder(plan, datasets, folder), len(plan.units)
        data = {dataset.name: dataset for dataset in datasets}
        tasks = _tasks(plan, data, folder)
        # Data sets differ a hundredfold in cost, so the count does not tell the time left.
        costs = {name: estimate_seconds(plan.experiment(), each) for name, each in data.items()}
        left = Counter(name for name, _ in tasks)
        spent, start = 0.0, time.monotonic()
        report(Progress(total - left.total(), total))
        with closing(workers.run(tasks)) as outcomes:
            for (name, trial), outcome in outcomes:
                failure = (
                    outcome
                    if isinstance(outcome, Failure)
                    else _store(plan, name, outcome[0], folder)
                )
                if failure is not None:
                    failures = {**study.failures, f"{name}, trial {trial}": failure.reason}
                    study = replace(study, failures=failures)
                    folder.write_manifest(study)
                if not spent and not isinstance(outcome, Failure):
                    start = time.monotonic() - outcome[1]  # leave out the workers' start-up time
                left[name] -= 1
                spent += costs[name]
                to_come = sum(costs[each] * count for each, count in left.items())
                seconds = (time.monotonic() - start) * to_come / spent
                report(Progress(total - left.total(), total, seconds))


def _tasks(
    plan: Plan, data: dict[str, Dataset], folder: Folder
) -> dict[tuple[str, int], Callable[[], tuple[Record, float]]]:
    """Return a task for each unfinished unit. A stored unit runs only the methods it lacks."""
    work = partial(_work, list(own_methods(plan.ids).values()), package_versions())
    tasks: dict[tuple[str, int], Callable[[], tuple[Record, float]]] = {}
    for name, trial in plan.units:
        stored = folder.read_unit(plan, name, trial)
        if methods := plan.ids if stored is None else stored.pending_methods(plan.metric):
            # An added method needs every metric that the others have, or the unit would lose it.
            costly = [
                each
                for each in (stored.metrics if stored else ())
                if METRICS[each].of_probabilities
            ]
            asked = replace(plan, metric=costly[0]) if costly else plan
            tasks[name, trial] = partial(work, partial(run_unit, asked, data[name], trial, methods))
    return tasks


def _work(
    own: Sequence[OwnMethod], versions: dict[str, str], unit: Callable[[], Record]
) -> tuple[Record, float]:
    """Run one unit in a worker, and return its record and how long it took.

    The worker may be on another machine, so its package versions are checked, and the user's own
    methods are registered there.
    """
    for name, mine in package_versions().items():
        if mine != versions[name]:
            raise InputError(f"A worker has {name} {mine}, and the study uses {versions[name]}.")
    for method in own:
        method.register()
    start = time.monotonic()
    return unit(), time.monotonic() - start


def _store(plan: Plan, name: str, record: Record, folder: Folder) -> Failure | None:
    """Merge a new record into the stored unit. Return a Failure if their ensembles differ."""
    stored = folder.read_unit(plan, name, int(record.trials[0]))
    if stored is not None:
        # Paired tests need every method to have pruned the same ensembles.
        if not np.array_equal(stored.baseline_wrong[..., 0], record.baseline_wrong[..., 0]):
            return _OTHER_ENSEMBLES
        if record.pending_methods(plan.metric):
            record = stored.updated(record)
    folder.write_units(plan, name, record)
    return None
