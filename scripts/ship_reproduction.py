"""Replace the results that the Paper page shows with those of a run of `ensviz reproduce`.

    python -m scripts.ship_reproduction {eigcons,sensing} DIR

The run in DIR need not have finished. It is cut back to the trials that every data set has done.
For the EigCons paper, this also rewrites the findings in docs/reproduction.md.
"""

import argparse
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ensviz._utils.errors import InputError
from ensviz.study.papers.eigcons import reproduce as eigcons
from ensviz.study.papers.eigcons.data import paper_sets
from ensviz.study.papers.reproduction import Reproduction
from ensviz.study.papers.sensing import reproduce as sensing
from ensviz.study.papers.sensing.design import ENSEMBLES
from ensviz.study.results import Study
from ensviz.study.storage.archive import ARCHIVE, pack
from ensviz.study.storage.folder import Folder
from scripts.findings import PAGE, with_findings


def ship_eigcons(source: Path, target: Path = eigcons.SHIPPED) -> Reproduction:
    """Store the run in `source` under `target`, in the subfolder for its learner."""
    run = eigcons.open_reproduction(source)
    names = {each.name for each in run.study.plan.data}
    # The data sets of the paper's figures may have more trials than the others.
    in_figures = names.intersection(paper_sets(figures_only=True))
    trials: dict[str, int] = {}
    for group in filter(None, (in_figures, names - in_figures)):
        trials |= dict.fromkeys(group, _finished_trials([run.study], group))
    study = _cut_back(Folder(source), trials)
    folder = Folder(target / study.plan.settings.learner)
    folder.write(ARCHIVE, pack(study))
    eigcons.write_solver_runs(run.solver_runs, folder)
    return eigcons.from_study(study, run.solver_runs)


def ship_sensing(source: Path, target: Path = sensing.SHIPPED) -> Reproduction:
    """Store the run in `source` under `target`, as one archive for each kind of ensemble."""
    folders = {name: Folder(source / name) for name in ENSEMBLES}
    whole = [folder.load() for folder in folders.values()]
    names = {each.name for study in whole for each in study.plan.data}
    trials = dict.fromkeys(names, _finished_trials(whole, names))
    run = sensing.from_studies({name: _cut_back(each, trials) for name, each in folders.items()})
    for name, study in run.studies.items():
        Folder(target).write(f"{name}.zip", pack(study))
    return run


def _finished_trials(studies: Iterable[Study], names: set[str]) -> int:
    """Count the trials, from trial 0 up to the first gap, that all studies have on these sets."""
    finished = [
        set(study.records[name].trials.tolist()) if name in study.records else set()
        for study in studies
        for name in names
    ]
    everywhere = set.intersection(*finished)
    if 0 not in everywhere:
        raise InputError("The run has not yet finished its first trial on every data set.")
    return min(set(range(len(everywhere) + 1)) - everywhere)


def _cut_back(folder: Folder, trials: dict[str, int]) -> Study:
    """Load the first trials of a study. Keep only the errors, since other metrics are bulky."""
    study = folder.load(folder.read_manifest().plan.with_trials(trials))
    records = {name: replace(each, other_metrics={}) for name, each in study.records.items()}
    return Study(replace(study.plan, metric="error"), records, study.versions, failures={})


def main() -> None:
    """Ship the run that the command line names."""
    papers = {"eigcons": ship_eigcons, "sensing": ship_sensing}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("paper", choices=papers)
    parser.add_argument("folder", type=Path, metavar="DIR")
    arguments = parser.parse_args()
    try:
        run = papers[arguments.paper](arguments.folder)
    except InputError as error:
        parser.exit(1, f"{error}\n")
    print(f"Shipped the results of: {run.command}")
    if arguments.paper == "eigcons":
        PAGE.write_text(with_findings(PAGE.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    main()
