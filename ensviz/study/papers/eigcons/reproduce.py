"""Run the EigCons paper's experiments in a folder, and read the results back."""

import json
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict, replace
from functools import cache, partial
from pathlib import Path

from ensviz._utils.errors import InputError, unknown
from ensviz.experiment import Experiment
from ensviz.study.papers.eigcons.data import UNBUNDLED, paper_sets
from ensviz.study.papers.eigcons.solvers import count_repeats, problems, solve
from ensviz.study.papers.reproduction import Reproduction, SolverRun
from ensviz.study.plan import MAX_TRIALS, Plan
from ensviz.study.results import Study
from ensviz.study.running.resume import prepare_folder
from ensviz.study.running.runner import Progress, ProgressCallback, run_plan
from ensviz.study.running.workers import Failure, Workers
from ensviz.study.storage.archive import ARCHIVE
from ensviz.study.storage.encoding import check_format, reading
from ensviz.study.storage.folder import Folder, open_study
from ensviz.tables import Dataset

# The learners that can be used, with the paper's own first, and the methods that each one runs.
LEARNERS = {"c45": "C4.5", "tree": "CART"}
_METHODS = {
    "c45": ("eigcons", "oo", "epic", "unpruned"),
    "tree": ("eigcons", "oo", "epic", "cs-omp", "auto", "unpruned"),
}
SHIPPED = Path(__file__).parent / "shipped"
_SOLVERS = "solvers.json"


def paper_plan(
    datasets: Sequence[Dataset], learner: str, trials: int, figure_trials: int | None = None
) -> Plan:
    """Return the plan of the study behind the paper's Table V and its figures.

    With C4.5 it runs only what the paper ran, which keeps 50 trials affordable. With CART it adds
    two methods, the fair baseline, and curves on every data set.
    """
    if learner not in LEARNERS:
        raise unknown("learner for the paper", learner, LEARNERS)
    figures, extended = paper_sets(figures_only=True), learner == "tree"
    special = {} if figure_trials is None else dict.fromkeys(figures, figure_trials)
    experiment = Experiment(methods=_METHODS[learner], learner=learner, members=100, fair=extended)
    plan = Plan.of(experiment, [(d, special.get(d.name, trials)) for d in datasets], ratio=0.3)
    return replace(plan, every_size=extended, curves_on=tuple(figures))


def reproduce(
    plan: Plan,
    datasets: Sequence[Dataset],
    repeats: int,
    folder: Folder,
    workers: Workers,
    report: ProgressCallback = lambda _: None,
) -> None:
    """Run the solver comparisons of Tables I to III, then the study, and store both in `folder`.

    Work that the folder already holds is not repeated.
    """
    if not 1 <= repeats <= MAX_TRIALS:
        raise InputError(f"Repeats must be from 1 to {MAX_TRIALS:,}, not {repeats}.")
    with folder.locked():
        prepare_folder(plan, datasets, folder)
        wanted, solved = problems(repeats), _read_solver_runs(folder.path)
        known = {(each.members, each.repeat) for each in solved}
        tasks = {
            key: partial(solve, plan.settings.learner, *key) for key in wanted if key not in known
        }
        with closing(workers.run(tasks)) as outcomes:
            for done, (_, outcome) in enumerate(outcomes, len(wanted) - len(tasks) + 1):
                if isinstance(outcome, Failure):
                    raise InputError(f"Tables I to III could not be run. {outcome.reason}")
                solved += outcome
                write_solver_runs(solved, folder)
                report(Progress(done, len(wanted), what="problems of Tables I to III"))
        run_plan(plan, datasets, folder, workers, report)


def open_reproduction(path: Path) -> Reproduction:
    """Read the folder that `reproduce` wrote. Raise InputError if it holds another study."""
    study = Folder(path).load()
    methods = _METHODS.get(study.plan.settings.learner, ())
    if set(study.plan.ids) != set(methods) or not (path / _SOLVERS).exists():
        raise InputError(f"{path} was not written by ensviz reproduce.")
    return from_study(study, _read_solver_runs(path))


@cache
def shipped(learner: str) -> Reproduction:
    """Return our own run with that learner, which is installed with the package."""
    return from_study(open_study(SHIPPED / learner / ARCHIVE), _read_solver_runs(SHIPPED / learner))


def from_study(study: Study, solver_runs: Sequence[SolverRun]) -> Reproduction:
    """Combine the study of Table V with the solver runs of Tables I to III."""
    command = _command(study.plan, count_repeats(solver_runs))
    return Reproduction({study.plan.settings.learner: study}, command, solver_runs)


def _command(plan: Plan, repeats: int) -> str:
    trials = {each.name: each.trials for each in plan.data}
    in_figures = {trials[name] for name in paper_sets(True) if name in trials}
    others = {trials[name] for name in trials if name not in paper_sets(True)} or in_figures
    is_default = set(trials) in (set(paper_sets()), {*paper_sets(), *UNBUNDLED})
    words = [*([] if is_default else trials), "--out", "DIR"]
    if plan.settings.learner != Experiment.learner:
        words += ["--learner", plan.settings.learner]
    if set(trials) & set(UNBUNDLED):
        words += ["--files", "FOLDER"]
    words += ["--trials", str(max(others))]
    if in_figures - others:
        words += ["--figure-trials", str(max(in_figures))]
    return " ".join(["ensviz reproduce", *words, "--repeats", str(repeats)])


def _read_solver_runs(path: Path) -> list[SolverRun]:
    if not (path / _SOLVERS).exists():
        return []
    with reading(str(path / _SOLVERS)):
        stored = json.loads((path / _SOLVERS).read_bytes())
        check_format(stored, str(path / _SOLVERS))
        return [SolverRun(**each) for each in stored["solved"]]


def write_solver_runs(solved: Sequence[SolverRun], folder: Folder) -> None:
    """Write the results of Tables I to III to solvers.json in `folder`."""
    rows = [asdict(each) for each in sorted(solved, key=lambda each: (each.members, each.repeat))]
    folder.write(_SOLVERS, [json.dumps({"format": 1, "solved": rows}).encode()])
