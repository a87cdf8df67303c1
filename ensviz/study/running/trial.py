"""Run one trial on one data set, and pack its scores into a `Record`."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np

from ensviz._utils.errors import InputError, NotApplicableError
from ensviz._version import __version__
from ensviz.experiment import Curve, Fold, Path, Result, run
from ensviz.pruning import Method, get_method
from ensviz.pruning.metrics import METRICS
from ensviz.study.plan import SPLITS, Plan
from ensviz.study.results import ABSENT, Record
from ensviz.tables import Dataset


@cache
def package_versions() -> dict[str, str]:
    """Return the installed versions of the packages that can change a result."""
    others = ("numpy", "scipy", "scikit-learn", "pandas")
    return {"ensviz": __version__} | {name: version(name) for name in others}


def run_unit(plan: Plan, dataset: Dataset, trial: int, methods: Sequence[str]) -> Record:
    """Run one trial with some of the plan's methods, and return its record.

    The fair baseline is trained only when all the methods run. Otherwise the stored unit has it
    already.
    """
    experiment = plan.experiment(trial)
    fair = experiment.fair and len(methods) == len(plan.methods)
    if plan.every_size or dataset.name in plan.curves_on:
        wall, busy = time.perf_counter(), time.process_time()
        result = run(replace(experiment, methods=tuple(methods), fair=fair).at(plan.size), dataset)
        # On a crowded machine, the time spent waiting for a core is not the method's fault.
        share = min(1.0, (time.process_time() - busy) / (time.perf_counter() - wall))
    else:
        trained = run(replace(experiment.unpruned, fair=fair), dataset)
        result, share = _select_once(trained, methods, plan.size), 1.0
    record = _record(result, trial, tuple(sorted(methods)), share).with_methods(plan.ids)
    if plan.metric not in record.metrics:
        raise InputError(f"The {METRICS[plan.metric].name} is not defined on every split.")
    return record


def _select_once(trained: Result, methods: Sequence[str], size: int) -> Result:
    curves, refusals = {}, {}
    for name in methods:
        try:
            curves[name] = Curve(tuple(_timed(get_method(name), f, size) for f in trained.folds))
        except NotApplicableError as error:
            refusals[name] = str(error)
    return replace(trained, curves=curves, refusals=refusals)


def _timed(method: Method, fold: Fold, size: int) -> Path:
    """Run a method at one size, and measure its processor time.

    Whole curves use wall time, scaled by the trial's share of a core. One selection is too short
    for that average to hold.
    """
    seconds = []

    def select(*arguments: Any) -> Any:
        start = time.process_time()
        selections = method.select(*arguments)
        seconds.append(time.process_time() - start)
        return selections

    return replace(Path.find(replace(method, select=select), fold, [size]), seconds=sum(seconds))


def _record(result: Result, trial: int, methods: tuple[str, ...], core_share: float) -> Record:
    tested = np.array([[len(fold.split.test) for fold in result.folds]])
    shape = (1, SPLITS, len(methods), result.experiment.members)
    kept, seconds = np.full(shape, ABSENT, dtype=np.int32), np.zeros((1, len(methods)))
    for name, curve in result.curves.items():
        kept[0, :, methods.index(name)][:, curve.sizes - 1] = curve.kept
        mean = np.mean([path.seconds for path in curve.paths])
        seconds[0, methods.index(name)] = round(mean * core_share, 6)
    scores = {}
    for metric in METRICS:
        whole, curves = np.full((1, SPLITS, 2), float(ABSENT)), np.full(shape, float(ABSENT))
        whole[0, :, 0] = result.full.scores(metric)[:, 0]
        if result.fair is not None:
            whole[0, :, 1] = result.fair.scores(metric)[:, 0]
        for name, curve in result.curves.items():
            curves[0, :, methods.index(name)][:, curve.sizes - 1] = curve.scores(metric)
        if np.isfinite(whole).all() and np.isfinite(curves).all():
            scores[metric] = whole, curves
    whole_wrong, wrong = (
        np.where(errors == ABSENT, ABSENT, np.rint((errors.T * tested.T).T)).astype(np.int32)
        for errors in scores.pop("error")
    )
    refusals = dict(result.refusals)
    trials = np.array([trial])
    return Record(methods, trials, tested, whole_wrong, wrong, kept, seconds, refusals, scores)
