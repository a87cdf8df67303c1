"""The `ensviz reproduce` command, which reruns a paper's experiments and checks its claims."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from ensviz._utils.errors import InputError, unknown
from ensviz._utils.files import expanded
from ensviz.cli.flags import alternatives
from ensviz.cli.study import Jobs, Out, Scheduler

if TYPE_CHECKING:
    from ensviz.study.plan import Plan
    from ensviz.study.running.workers import Workers
    from ensviz.tables import Dataset

_EIGCONS_TRIALS = 50  # as in the paper


def reproduce(
    out: Out,
    data: Annotated[
        list[str] | None,
        Argument(metavar="[DATA...]", help="Some of the paper's data sets. Default: all bundled."),
    ] = None,
    paper: Annotated[
        str, Option(metavar="ID", help="eigcons, or sensing for the compressed-sensing paper.")
    ] = "eigcons",
    trials: Annotated[
        int | None,
        Option(
            metavar="N",
            help="How many trials of 6 splits to run. Default: {trials}, or "
            "{sensing_trials} for sensing.",
        ),
    ] = None,
    figure_trials: Annotated[
        int | None,
        Option(metavar="N", help="Another number of trials for the data sets in Figures 1 and 2."),
    ] = None,
    repeats: Annotated[
        int | None,
        Option(
            metavar="N",
            help="How often to repeat Table I. Default: {repeats}. Tables II and III are repeated "
            "at most {large_repeats} times.",
        ),
    ] = None,
    learner: Annotated[
        str | None,
        Option(
            metavar="ID",
            help="The base learner: {learners}. The paper uses C4.5. Default: {learner}.",
        ),
    ] = None,
    files: Annotated[
        Path | None,
        Option(
            metavar="DIR", help="A folder with the data sets that are not bundled: {unbundled}."
        ),
    ] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Rerun a paper's experiments, and check its claims."""
    from ensviz.study.running.workers import Workers

    workers, out = Workers(jobs, scheduler), expanded(out)
    if paper == "eigcons":
        from ensviz.experiment import Experiment
        from ensviz.study.papers.eigcons.data import paper_data
        from ensviz.study.papers.eigcons.reproduce import paper_plan
        from ensviz.study.papers.eigcons.solvers import TABLE_1_REPEATS

        learner = learner or Experiment.learner
        files = files and expanded(files)
        datasets = paper_data(data or [], learner, files)
        _protect_data_files(out, files)
        plan = paper_plan(datasets, learner, _given_or(trials, _EIGCONS_TRIALS), figure_trials)
        _reproduce_eigcons(out, plan, datasets, _given_or(repeats, TABLE_1_REPEATS), workers)
    elif paper != "sensing":
        raise unknown("paper", paper, ["eigcons", "sensing"])
    elif (figure_trials, repeats, learner, files) != (None,) * 4:
        raise InputError(
            "--figure-trials, --repeats, --learner and --files are for the EigCons paper."
        )
    else:
        _reproduce_sensing(out, data or [], trials, workers)


def reproduce_help() -> dict[str, Any]:
    """Return the defaults and choices that the help of `ensviz reproduce` quotes."""
    from ensviz.experiment import Experiment
    from ensviz.study.papers.eigcons.data import UNBUNDLED
    from ensviz.study.papers.eigcons.reproduce import LEARNERS
    from ensviz.study.papers.eigcons.solvers import TABLE_1_REPEATS, TABLE_2_REPEATS
    from ensviz.study.papers.sensing.design import TRIALS

    return {
        "trials": _EIGCONS_TRIALS,
        "sensing_trials": TRIALS,
        "repeats": TABLE_1_REPEATS,
        "large_repeats": TABLE_2_REPEATS,
        "learners": alternatives(f"{name} ({label})" for name, label in LEARNERS.items()),
        "learner": Experiment.learner,
        "unbundled": ", ".join(UNBUNDLED),
    }


def _protect_data_files(out: Path, files: Path | None) -> None:
    """Raise InputError if a file that the run writes in `out` is a link to a file in `files`."""
    from ensviz.api.studies import STUDY_FILES, study_folder

    written = (*STUDY_FILES, "solvers.json")
    # The two folders may be the same, and then our own earlier results are not an input.
    inputs = [each for each in files.glob("*") if each.name not in written] if files else []
    study_folder(out, inputs, written)


def _given_or(given: int | None, default: int) -> int:
    return default if given is None else given


def _reproduce_eigcons(
    out: Path,
    plan: "Plan",
    datasets: "list[Dataset]",
    repeats: int,
    workers: "Workers",
) -> None:
    from ensviz.cli import study_output as output
    from ensviz.reports.studies.files import write_result_files
    from ensviz.study.papers.eigcons import reproduce as paper
    from ensviz.study.storage.folder import Folder

    folder = Folder(out)
    with output.showing_progress() as report:
        paper.reproduce(plan, datasets, repeats, folder, workers, report)
        summary = write_result_files(folder, "corrected")
    output.print_reproduction(paper.open_reproduction(out))
    output.print_outcome(summary, folder)


def _reproduce_sensing(out: Path, data: list[str], trials: int | None, workers: "Workers") -> None:
    from ensviz.cli import study_output as output
    from ensviz.reports.papers import sensing
    from ensviz.study.papers.sensing import claims, design
    from ensviz.study.papers.sensing import reproduce as paper
    from ensviz.study.storage.folder import Folder

    with output.showing_progress() as report:
        found = paper.reproduce(
            data, _given_or(trials, design.TRIALS), Folder(out), workers, report
        )
        sensing.write(found, Folder(out))
    output.show(claims.describe_run(found), claims.method_table(found.pooled))
    output.show(claims.pair_table(found.pooled), claims.PAIRS_NOTE)
    output.print_claims(claims.claims(found), claims.OTHER_CASES)
    output.note(f"Wrote report.html, and a study for each kind of ensemble, to {out}.")
