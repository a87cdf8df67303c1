"""Arrange a study's figures and tables as blocks, for the Study page and the HTML report."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

from ensviz.figures.scene import Panel, Scene
from ensviz.figures.study.curves import curves_scene
from ensviz.figures.study.ranks import ranks_panel
from ensviz.figures.study.ratios import ratios_panel
from ensviz.figures.study.timing import timing_panel
from ensviz.reports.blocks import Block, Figure, Paragraph, StudyDownloads, Table, section
from ensviz.study.analysis import tables
from ensviz.study.analysis.summary import Summary

TEST_HELP = (
    "Splits reuse rows, so a plain paired t-test finds differences that are not there. "
    "Nadeau and Bengio's correction allows for that."
)
_COMMAND_NOTE = (
    "Fill in the paths of your own files. Add any flags for reading such as --group, and any "
    "--plugin."
)


def curves(summary: Summary) -> Figure:
    """Return the figure of mean score against size, with its slider at the summary's size."""
    return Figure("curves", partial(curves_scene, summary), summary.size)


def scores(summary: Summary) -> Table:
    """Return the table of each method's score on each data set."""
    return Table(tables.score_table(summary), tables.score_note(summary))


def ranks(summary: Summary) -> Figure:
    """Return the figure of the methods' mean ranks."""
    return _at_size("ranks", summary, ranks_panel)


def timing(summary: Summary) -> Figure:
    """Return the figure of each method's score against its pruning time."""
    return _at_size("timing", summary, timing_panel)


def _at_size(name: str, summary: Summary, panel: Callable[[Summary], Panel]) -> Figure:
    return Figure(name, lambda: Scene([panel(summary)]), depends_on=summary.size)


def _comparisons(summary: Summary) -> Block:
    """Return the tests across data sets, or a sentence on why there are none."""
    note = tables.comparison_note(summary)
    if summary.comparisons.empty:
        return Paragraph(note)
    return Table(tables.comparison_table(summary), note)


def _ratios(summary: Summary) -> Figure:
    return Figure("ratios", lambda: Scene([ratios_panel(summary)]))


def _best_ratios(summary: Summary) -> Table:
    return Table(tables.best_table(summary))


# Calls a function that makes a table from the summary, or returns its cached result.
FetchTable = Callable[[Callable[[Summary], Block]], Block]


def _ranks_tab(summary: Summary, fetch: FetchTable) -> list[Block]:
    # With one data set, the figure's own caption says that two are needed.
    return [fetch(_comparisons), ranks(summary)] if len(summary.scores) > 1 else [ranks(summary)]


@dataclass(frozen=True)
class Tab:
    """One tab of the Study page. Tables are slow to compute, so they go through `FetchTable`."""

    blocks: Callable[[Summary, FetchTable], Sequence[Block]]
    settings: Sequence[str] = ()  # the fields of Summary that get a control above the blocks


# Each of these is also a section of the report.
_RESULT_TABS = {
    "Curves": Tab(lambda summary, _: [curves(summary)]),
    "Table": Tab(lambda _, fetch: [fetch(scores)], ["size", "reference", "test"]),
    "Best ratio": Tab(lambda summary, fetch: [_ratios(summary), fetch(_best_ratios)]),
    "Ranks": Tab(_ranks_tab, ["size", "reference"]),
    "Time": Tab(lambda summary, _: [timing(summary)], ["size"]),
}
TABS: Mapping[str, Tab] = _RESULT_TABS | {
    "Downloads": Tab(lambda summary, _: [StudyDownloads(summary)])
}


def report(summary: Summary) -> list[Block]:
    """Return the tabs' figures and tables as one document, with the command that repeats it."""
    study = summary.study
    opening = [" ".join(tables.headline(summary)), tables.describe(study), *study.problems]
    versions = [", ".join(f"{k} {v}" for k, v in each.items()) for each in study.versions]
    sections = (
        section(name, *tab.blocks(summary, lambda build: build(summary)))
        for name, tab in _RESULT_TABS.items()
    )
    return [
        *map(Paragraph, opening),
        *chain.from_iterable(sections),
        *section("To run it again", *_how_to_repeat(summary), *versions),
    ]


def _how_to_repeat(summary: Summary) -> list[str]:
    """Return the command whose tables are this summary's, and a note on it."""
    plan = replace(summary.study.plan, metric=summary.metric)
    if not plan.every_size:
        learner = plan.settings.learner
        return [f"This is a paper's experiment: see ensviz reproduce --learner {learner}."]
    shown = {"size": summary.size, "reference": summary.reference, "test": summary.test}
    return [plan.command(**shown), _COMMAND_NOTE]
