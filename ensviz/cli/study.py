"""The `ensviz study` command, which compares methods over many trials and data sets."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ensviz.cli.flags import alternatives
from ensviz.cli.plugins import Plugins, load_plugins
from ensviz.cli.reading import Reading, reading_flags
from ensviz.cli.settings import SINGLE_RUN_SETTINGS, Settings, settings_flags, settings_help

Out = Annotated[
    Path,
    Option(
        "--out", metavar="DIR", help="The study's folder. The same command resumes or adds to it."
    ),
]
Trials = Annotated[
    int | None,
    Option(
        metavar="N",
        help="How many times to divide each data set into new thirds, which give 6 splits. A "
        "larger number extends an existing study. Default: {trials}.",
    ),
]
Jobs = Annotated[
    int | None, Option(metavar="N", help="How many worker processes to use. Default: one per core.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
]


@reading_flags()
@settings_flags(without=SINGLE_RUN_SETTINGS)
def study(
    data: Annotated[
        list[str], Argument(metavar="DATA...", help="Bundled data sets' names, or files.")
    ],
    out: Out,
    trials: Trials = None,
    test: Annotated[
        str | None, Option(metavar="NAME", help="The t-test: {tests}. Default: {test}.")
    ] = None,
    size: Annotated[
        int | None,
        Option(metavar="N", help="Show the tables at this many members. Default: the ratio's."),
    ] = None,
    reference: Annotated[
        str | None,
        Option(
            metavar="ID",
            help="Test this method, or `full` or `fair`, against the rest. Default: the first.",
        ),
    ] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    plugin: Plugins = None,
    *,
    settings: Settings,
    reading: Reading,
) -> None:
    """Compare methods over many trials and data sets.

    The first method is tested for a significant difference from each of the others.
    """
    from ensviz.api import studies
    from ensviz.cli import study_output as output
    from ensviz.study.analysis.statistics import check_test
    from ensviz.study.running.workers import Workers

    load_plugins(plugin)
    trials = studies.DEFAULT_TRIALS if trials is None else trials
    test = studies.DEFAULT_TEST if test is None else test
    check_test(test)
    workers, names = Workers(jobs, scheduler), [*dict.fromkeys(data)]
    folder = studies.study_folder(out, inputs=[*names, *(plugin or ())])
    datasets = studies.open_datasets(names, reading)
    plan = studies.make_plan(datasets, trials, **settings)
    output.print_warnings(plan, dict(zip(names, datasets, strict=True)))
    with output.showing_progress() as report:
        summary = studies.run_and_report(
            plan, datasets, folder, workers, test, report, size, reference
        )
    output.print_study(summary)
    output.print_outcome(summary, folder)


def study_help() -> dict[str, Any]:
    """Return the defaults and choices that the help of `ensviz study` quotes."""
    from ensviz.api.studies import DEFAULT_TEST, DEFAULT_TRIALS
    from ensviz.study.analysis.statistics import TESTS

    return {
        **settings_help(),
        "trials": DEFAULT_TRIALS,
        "test": DEFAULT_TEST,
        "tests": alternatives(TESTS),
    }
