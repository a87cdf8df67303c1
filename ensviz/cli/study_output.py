"""Print a study's progress and results, for `ensviz study` and `ensviz reproduce`.

Results go to standard output, and everything else goes to standard error.
"""

import sys
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

import pandas as pd
import typer

from ensviz.cli.progress import Bar
from ensviz.study.analysis import tables
from ensviz.study.analysis.summary import Summary
from ensviz.study.papers.eigcons.claims import (
    OTHER_CASES,
    added_method_notes,
    claims,
    verdict_counts,
)
from ensviz.study.papers.eigcons.comparison import SOLVER_NOTES, Comparison
from ensviz.study.papers.reproduction import Reproduction
from ensviz.study.papers.verdicts import HOW_JUDGED, ON_THE_EDGE, Claim
from ensviz.study.plan import Plan
from ensviz.study.running.runner import Progress, ProgressCallback
from ensviz.study.storage.folder import Folder
from ensviz.tables import Dataset, is_bundled


def note(text: str) -> None:
    """Print a message on standard error."""
    print(text, file=sys.stderr, flush=True)


@contextmanager
def showing_progress() -> Iterator[ProgressCallback]:
    """Yield a callback that shows a study's progress. On Ctrl-C, say how to resume and exit."""
    is_first = True

    def report(progress: Progress) -> None:
        nonlocal is_first
        is_last = progress.done == progress.total
        bar.show(str(progress), progress.done, progress.total, always_log=is_first or is_last)
        is_first = False

    try:
        with Bar() as bar:
            yield report
    except KeyboardInterrupt:
        note("Stopped. Finished trials are kept, and the same command resumes.")
        raise typer.Exit(130) from None


def print_warnings(plan: Plan, datasets: Mapping[str, Dataset]) -> None:
    """Print how each file was read, and warn if there are too few data sets for significance."""
    for source, dataset in datasets.items():
        if not is_bundled(source):
            for line in (f"The target is {dataset.y.name}.", *dataset.notes):
                note(f"{dataset.name}: {line}")
    if warning := tables.too_few_sets(len(plan.data), len(plan.labels)):
        note(warning)


def print_study(summary: Summary) -> None:
    """Print a study's scores, comparisons, best ratios and mean ranks."""
    show(tables.describe(summary.study), *tables.headline(summary))
    show(tables.score_table(summary), tables.score_note(summary))
    if not summary.comparisons.empty:
        show(tables.comparison_table(summary), tables.comparison_note(summary))
    if not summary.best.empty:
        show(tables.best_table(summary), tables.BEST_NOTE)
    if ranking := summary.ranking:
        ranks = zip(ranking.names, ranking.ranks, strict=True)
        listed = ", ".join(f"{summary.labels[name]} {rank:.2f}" for name, rank in ranks)
        show(f"Mean ranks: {listed}.", tables.ranking_note(summary))


def print_reproduction(reproduction: Reproduction) -> None:
    """Print our versions of the EigCons paper's tables, and a verdict on each of its claims."""
    comparison = Comparison(reproduction)
    show(comparison.describe_run())
    solvers = (comparison.table_1(), comparison.tables_2_and_3())
    for (title, about), table in zip(SOLVER_NOTES.items(), solvers, strict=True):
        show(title, table, about)
    show("Table V", comparison.table_5(comparison.plain), comparison.table_5_note(comparison.plain))
    print_claims(claims(comparison), OTHER_CASES)
    show(verdict_counts(comparison), *added_method_notes(comparison))


def print_claims(judged: Iterable[Claim], other_cases: str) -> None:
    """Print each verdict with its evidence and rule, and then the paper's `other_cases`."""
    for each in judged:
        edge = [f"{ON_THE_EDGE}. {each.edge}"] if each.edge else []
        show(f"{each.verdict}: {each.claim}", each.evidence, *edge, f"Rule. {each.rule}")
    show(f"{HOW_JUDGED} {other_cases}")


def print_outcome(summary: Summary, folder: Folder) -> None:
    """Print any problems and where the files are. Exit with status 1 if a trial has failed."""
    for problem in summary.study.problems:
        note(problem)
    note(f"Wrote results.csv, report.html and the rest to {folder.path}.")
    if summary.study.failures:
        raise typer.Exit(1)


def show(*parts: str | pd.DataFrame) -> None:
    """Print paragraphs and tables on standard output, followed by an empty line."""
    for part in parts:
        text = textwrap.fill(part, 100) if isinstance(part, str) else part.to_string(index=False)
        print(text)
    print()
