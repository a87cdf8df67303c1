"""Studies small enough to run in a test, and made-up ones with known answers."""

import time

import numpy as np

from ensviz.experiment import Experiment, View
from ensviz.reports.studies.files import downloads
from ensviz.study.analysis.summary import Summary
from ensviz.study.plan import Plan, PlannedData, PlannedMethod
from ensviz.study.results import Record, Study
from ensviz.study.running.runner import run_plan
from ensviz.study.running.workers import Workers
from ensviz.study.storage.folder import Folder
from ensviz.tables import load_dataset

ALONE = Workers(jobs=1)


def planned(data=("wine", "iris"), trials=2, **changes):
    """A plan and its data sets."""
    datasets = [load_dataset(each) if isinstance(each, str) else each for each in data]
    view = View.of(**{"members": 6, "fair": False, "methods": ("eigcons", "random")} | changes)
    return Plan.of(
        view.experiment, [(each, trials) for each in datasets], view.ratio, view.metric
    ), datasets


def carry_out(path, workers=ALONE, report=lambda _: None, **plan):
    run_plan(*planned(**plan), Folder(path), workers, report)
    return Folder(path).load()


def results_csv(study, metric=None):
    return exported("results.csv", Summary.of(study, metric=metric))


def exported(name, summary):
    return next(each for each in downloads(summary) if each.name == name).build()


def made_up(wrong, full):
    """A study with 100 test rows a split, from {data set: {method: (trials, 6, members)}}."""
    records = {}
    for name, by_method in wrong.items():
        methods = tuple(sorted(by_method))
        counts = np.stack([by_method[each] for each in methods], axis=2)
        trials, _, _, m = counts.shape
        whole = np.stack([np.broadcast_to(each, (trials, 6)) for each in (full, -1)], axis=2)
        kept = np.broadcast_to(np.arange(1, m + 1), counts.shape)
        tested, seconds = np.full((trials, 6), 100), np.full((trials, len(methods)), 0.01)
        records[name] = Record(methods, np.arange(trials), tested, whole, counts, kept, seconds, {})
    data = tuple(PlannedData(name, "", trials) for name in records)
    about = tuple(PlannedMethod(each, each.upper(), False, "") for each in by_method)
    settings = Experiment(members=m, fair=False, methods=())
    return Study(Plan(data, about, settings, 0.5), records, (), {})


def wait_until(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
