"""Run a study from Python. `ensviz study` is built from the same steps."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ensviz._utils.errors import InputError, unknown
from ensviz._utils.files import PathName, expanded, refuse_to_overwrite
from ensviz.experiment import Experiment, View
from ensviz.experiment.fields import check_range
from ensviz.reports.studies.files import write_result_files
from ensviz.study.analysis import tables
from ensviz.study.analysis.statistics import check_test
from ensviz.study.analysis.summary import Summary
from ensviz.study.plan import SETTINGS, Plan
from ensviz.study.running.runner import ProgressCallback, run_plan
from ensviz.study.running.workers import Workers
from ensviz.study.storage.folder import Folder
from ensviz.tables import Dataset, ReadOptions, is_bundled, open_data, table_from_frame

DEFAULT_TRIALS, DEFAULT_TEST = 10, "corrected"
# What a study writes in its folder, apart from one file for each trial.
STUDY_FILES = (
    ".lock",
    "best.csv",
    "comparisons.csv",
    "report.html",
    "results.csv",
    "study.json",
    "study.zip",
    "summary.csv",
    "table.tex",
    "timings.csv",
)


def run_study(
    data: Any,
    out: str | os.PathLike[str],
    methods: Sequence[str] = Experiment.methods,
    *,
    trials: int = DEFAULT_TRIALS,
    ratio: float = View.ratio,
    metric: str = View.metric,
    test: str = DEFAULT_TEST,
    size: int | None = None,
    reference: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Compare pruning methods over many trials and data sets, and test the differences.

    It writes the same files as `ensviz study`. A second call with the same folder runs only what
    is missing there: more trials, another method or another data set.

    Parameters
    ----------
    data : str, path, Dataset or DataFrame, or a list or dict of them
        The data sets: names of bundled ones, files, or tables. A dict's keys become their names.
    out : str or path
        The study's folder.
    methods : list of str
        Ids from `ensviz.METHODS`. The first is tested against the rest.
    trials : int, default=10
        How many times each data set is divided into new thirds. The thirds take turns as training,
        pruning and test rows, so each trial has 6 splits.
    ratio : float, default=0.3
        The fraction of the members that is kept for the scores in the tables.
    metric : str, default="error"
        The metric in the tables and figures. "error", "balanced-error" and "macro-f1" are always
        stored, and "log-loss", "brier" and "auc" if one of those is asked for.
    test : {"corrected", "plain"}, default="corrected"
        The t-test used on each data set: Nadeau and Bengio's corrected one, or a plain paired one.
    size : int, optional
        The number of members for the scores in the tables, in place of the ratio's. Unlike the
        ratio, it may change between calls with the same folder.
    reference : str, optional
        The method, or "full" or "fair", that is tested against the rest, in place of the first.
    jobs : int, optional
        The number of worker processes. By default there is one per core.
    scheduler : str, optional
        The address of a Dask scheduler to run on.
    **options
        The ensemble's settings, as in `compare`: `members`, `seed`, `ensemble`, `learner`, `depth`,
        `vote` and `fair`, which is False here. Any keyword of `read_table`, such as `target` or
        `votes`, applies to every file and DataFrame.

    Returns
    -------
    dict
        "headline" is the result in words, and "problems" lists what could not run. "summary",
        "comparisons" and "best" are DataFrames with the columns of the CSV files of those names.
        "ranks" maps each method to its mean rank, best first.

    Examples
    --------
    >>> import tempfile, ensviz
    >>> with tempfile.TemporaryDirectory() as out:
    ...     study = ensviz.run_study("iris", out, ["oo", "epic"], trials=1, members=5, jobs=1)
    >>> study["summary"]["method"].tolist()
    ['full', 'oo', 'epic']
    """
    check_test(test)
    workers, reading = Workers(jobs, scheduler), vars(ReadOptions()).keys()
    for name in sorted(options.keys() - reading - set(SETTINGS)):
        raise unknown("setting", name, [*SETTINGS, *reading])
    folder = study_folder(out, _file_names(data))
    datasets = open_datasets(data, {name: options.pop(name) for name in reading if name in options})
    plan = make_plan(datasets, trials, methods=methods, ratio=ratio, metric=metric, **options)
    if warning := tables.too_few_sets(len(plan.data), len(plan.labels)):
        warnings.warn(warning, stacklevel=2)
    summary = run_and_report(plan, datasets, folder, workers, test, size=size, reference=reference)
    for problem in summary.study.problems:
        warnings.warn(problem, stacklevel=2)
    ranking = summary.ranking
    return {
        "headline": " ".join(tables.headline(summary)).strip(),
        "summary": summary.table,
        "comparisons": summary.comparisons,
        "best": summary.best,
        "ranks": dict(zip(ranking.names, ranking.ranks.tolist(), strict=True)) if ranking else {},
        "problems": summary.study.problems,
    }


def study_folder(
    out: PathName, inputs: Iterable[PathName], files: Iterable[str] = STUDY_FILES
) -> Folder:
    """Return the folder `out`. Raise InputError if writing `files` there would replace an input."""
    folder = Folder(expanded(out))
    refuse_to_overwrite([*(folder.path / name for name in files), *folder.stored_units()], inputs)
    return folder


def _file_names(data: Any) -> list[PathName]:
    sources = list(data.values()) if isinstance(data, Mapping) else _as_list(data)
    return [each for each in sources if isinstance(each, str | os.PathLike)]


def _as_list(data: Any) -> list[Any]:
    return list(data) if isinstance(data, list | tuple) else [data]


def open_datasets(data: Any, reading: Mapping[str, Any]) -> list[Dataset]:
    """Open the data sets that `data` names or holds, in any form that `run_study` accepts.

    `reading` holds keywords of `read_table`, which apply to every file and DataFrame. Only `group`
    applies to a bundled set.
    """
    if isinstance(data, Mapping):
        return [replace(_open(each, reading), name=str(name)) for name, each in data.items()]
    return [_open(each, reading) for each in _as_list(data)]


def _open(source: Any, reading: Mapping[str, Any]) -> Dataset:
    if isinstance(source, Dataset):
        return replace(source)  # a copy, as the cached fingerprint is stale if X was edited
    if not isinstance(source, str | os.PathLike):
        return table_from_frame(source, **reading)
    if not is_bundled(source):
        return open_data(source, **reading)
    if reading.get("votes"):
        raise InputError(f"{source} is a bundled data set, and not a table of predictions.")
    return open_data(source, **{name: reading[name] for name in reading if name == "group"})


def make_plan(datasets: Sequence[Dataset], trials: int, **settings: Any) -> Plan:
    """Return the plan of a study. It has no fair baseline unless `settings` asks for one."""
    view = View.of(**{"fair": False} | settings)
    return Plan.of(view.experiment, [(each, trials) for each in datasets], view.ratio, view.metric)


def run_and_report(
    plan: Plan,
    datasets: Sequence[Dataset],
    folder: Folder,
    workers: Workers,
    test: str,
    report: ProgressCallback = lambda _: None,
    size: int | None = None,
    reference: str | None = None,
) -> Summary:
    """Run the trials that `folder` lacks, write the result files there, and return the summary.

    `test`, `size` and `reference` change only the summary. The folder stays locked throughout, so
    that no other run can change it in between.
    """
    if size is not None:
        check_range("size", size, 1, plan.members)
    if reference is not None and reference not in plan.labels:
        raise unknown("reference", reference, plan.labels)
    with folder.locked():
        run_plan(plan, datasets, folder, workers, report)
        return write_result_files(folder, test, size, reference)
