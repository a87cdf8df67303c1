"""Compose the article that sets our reproduction of the EigCons paper beside its own results."""

from functools import partial

from ensviz.figures.scene import Scene
from ensviz.figures.study.curves import curves_scene
from ensviz.figures.study.published import agreement_scene
from ensviz.figures.study.ranks import ranks_panel
from ensviz.figures.study.ratios import ratios_panel
from ensviz.reports.blocks import (
    Article,
    Block,
    Caption,
    Choice,
    Claims,
    Code,
    Figure,
    Markdown,
    StudyDownloads,
    Table,
    bullets,
)
from ensviz.reports.studies.layout import TEST_HELP
from ensviz.study.analysis.summary import Summary
from ensviz.study.papers.eigcons import claims, learners, published
from ensviz.study.papers.eigcons.comparison import SOLVER_NOTES, Comparison
from ensviz.study.papers.eigcons.reproduce import shipped
from ensviz.study.papers.reproduction import Reproduction
from ensviz.study.papers.verdicts import HOW_JUDGED


def article(reproduction: Reproduction) -> Article:
    """Return the Paper page's article about a reproduction of the EigCons paper."""
    comparison = Comparison(reproduction)
    is_c45 = comparison.learner == "c45"
    parts = {
        "Claims": _claims,
        "Tables I to III": _solvers,
        "Table V": _table_5,
        "Figures 1 and 2": _figures,
        **({"What the learner changes": _learners} if is_c45 else {"Beyond the paper": _beyond}),
        "How we ran it": _how,
    }
    return Article(
        f"Does the EigCons paper reproduce{'' if is_c45 else ' with another learner'}?",
        f"**{claims.verdict_counts(comparison)}** {comparison.describe_run()}",
        {name: partial(part, comparison) for name, part in parts.items()},
    )


def _claims(comparison: Comparison) -> list[Block]:
    return [Claims(claims.claims(comparison)), Caption(f"{HOW_JUDGED} {claims.OTHER_CASES}")]


def _solvers(comparison: Comparison) -> list[Block]:
    tables = (comparison.table_1(), comparison.tables_2_and_3())
    blocks: list[Block] = []
    for (title, note), table in zip(SOLVER_NOTES.items(), tables, strict=True):
        blocks += [Markdown(f"**{title}**"), Table(table, note)]
    return blocks


def _table_5(comparison: Comparison) -> list[Block]:
    def table(ours: Summary) -> list[Block]:
        return [Table(comparison.table_5(ours), comparison.table_5_note(ours))]

    tests = {
        "Plain": lambda: table(comparison.plain),
        "Corrected": lambda: table(comparison.corrected),
    }
    return [
        Figure("agreement", partial(agreement_scene, comparison)),
        Choice("Our t-test", tests, TEST_HELP),
    ]


def _figures(comparison: Comparison) -> list[Block]:
    summary = comparison.on_figure_sets
    return [
        Figure("curves", partial(curves_scene, summary), summary.size),
        Caption(
            "The paper gives its curves only as pictures, so these are ours alone. "
            "Its “Bagging” curve is our “First k”."
        ),
        Figure("ratios", lambda: Scene([ratios_panel(summary, ["eigcons", "oo", "epic"])])),
    ]


def _learners(comparison: Comparison) -> list[Block]:
    cart = Comparison(shipped("tree"))
    return [
        Markdown(learners.distance_line(comparison, cart)),
        Table(learners.verdict_table(comparison, cart)),
        Table(learners.error_table(comparison, cart)),
        Caption(
            "Test error in %. The two learners differ most in the first rows. To C4.5 "
            "mfeat-pixel's columns are nominal, as in Weka's file, and to CART they are numbers. "
            + cart.describe_run()
        ),
    ]


def _beyond(comparison: Comparison) -> list[Block]:
    return [
        Markdown(
            "The paper's full ensemble never learns from the pruning third, which the pruned ones "
            "use. The **fair baseline** trains it on both thirds. We also add two sparse, weighted "
            "methods. Auto was designed on half of these data sets, which may flatter it."
        ),
        bullets(claims.added_method_notes(comparison)),
        Figure("ranks", lambda: Scene([ranks_panel(comparison.plain)])),
    ]


def _how(comparison: Comparison) -> list[Block]:
    return [
        Markdown(f"The paper is {published.citation()}. These results come from:"),
        Code(comparison.reproduction.command),
        Markdown("Bear in mind:"),
        bullets(comparison.caveats()),
        StudyDownloads(comparison.corrected),
    ]
