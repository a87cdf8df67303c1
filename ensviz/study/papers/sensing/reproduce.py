"""Run one study for each kind of ensemble in our design, and read the results back."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from ensviz._utils.errors import InputError
from ensviz.study.papers.reproduction import Reproduction
from ensviz.study.papers.sensing.design import ENSEMBLES, PROBLEMS, problem, sensing_plan
from ensviz.study.results import Study
from ensviz.study.running.runner import Progress, ProgressCallback, run_plan
from ensviz.study.running.workers import Workers
from ensviz.study.storage.folder import Folder, open_study

SHIPPED = Path(__file__).parent


def reproduce(
    names: Sequence[str],
    trials: int,
    folder: Folder,
    workers: Workers,
    report: ProgressCallback = lambda _: None,
) -> Reproduction:
    """Run the design on the problems `names`, or on all of them if `names` is empty.

    Each study gets a subfolder of `folder`. Trials that are already there are not repeated.
    """
    datasets = [problem(name) for name in dict.fromkeys(names or PROBLEMS)]
    plans = {name: sensing_plan(name, datasets, trials) for name in ENSEMBLES}

    def report_on(name: str, progress: Progress) -> None:
        report(replace(progress, what=f"trials of {name}"))

    with folder.locked():
        for name, plan in plans.items():
            run_plan(plan, datasets, Folder(folder.path / name), workers, partial(report_on, name))
        return from_studies({name: open_study(folder.path / name) for name in ENSEMBLES})


@cache
def shipped() -> Reproduction:
    """Return our own run, which is installed with the package."""
    return from_studies({name: open_study(SHIPPED / f"{name}.zip") for name in ENSEMBLES})


def from_studies(studies: Mapping[str, Study]) -> Reproduction:
    """Combine one study for each of ENSEMBLES. Raise InputError if any trial is missing."""
    for study in studies.values():
        if study.done < study.total:
            raise InputError(" ".join(["Some trials did not finish.", *study.problems]))
    data = next(iter(studies.values())).plan.data
    names = [each.name for each in data]
    words = [*([] if set(names) == set(PROBLEMS) else names), "--out DIR"]
    command = f"ensviz reproduce --paper sensing {' '.join(words)} --trials {data[0].trials}"
    return Reproduction(studies, command)
