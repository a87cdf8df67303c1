"""A verdict states its rule, and is on the edge exactly when a small change would turn it."""

import pytest

from ensviz.cli.study_output import print_reproduction
from ensviz.reports.blocks import Claims
from ensviz.reports.html import block_html
from ensviz.reports.papers import PAPERS
from ensviz.study.papers.eigcons.reproduce import shipped
from ensviz.study.papers.verdicts import (
    NO,
    OPEN,
    PARTLY,
    SIGNIFICANCE,
    YES,
    by_share,
    judged,
    margin,
    one_case,
)


@pytest.mark.parametrize(
    ("count", "enough", "verdict", "edge"),
    [
        (12, 1, YES, ""),
        (11, 1, PARTLY, f"It would be “{YES}” if it held for one set more."),
        (10, 0.75, YES, ""),
        (9, 0.75, YES, f"It would be “{PARTLY}” if it held for one set fewer."),
        (7, 0.75, PARTLY, ""),
        (6, 0.75, PARTLY, f"It would be “{NO}” if it held for one set fewer."),
        (4, 0.75, NO, ""),
    ],
)
def test_a_count_is_on_the_edge_if_one_case_turns_it(count, enough, verdict, edge):
    claim = judged("", "", "", lambda shift: by_share(count, 12, enough, shift), one_case("set"))
    assert (claim.verdict, claim.edge) == (verdict, edge)


def test_each_threshold_is_moved_alone_and_every_turn_is_named():
    def verdict(level, allowed, p=0.03, gap=2.5):
        return OPEN if p >= level else YES if gap <= allowed else NO

    claim = judged("", "", "", verdict, SIGNIFICANCE, margin(3, "we allowed {:.0f}".format))
    assert claim.verdict == YES
    assert claim.edge == (
        f"It would be “{OPEN}” if the significance level were 1%. "
        f"It would be “{NO}” if we allowed 2."
    )


@pytest.mark.parametrize(
    ("paper", "on_the_edge"),
    [
        ("eigcons", ["Bagged trees have", "The best ratio"]),
        ("eigcons-cart", ["EigCons's curve lies", "The best ratio"]),
        ("sensing", ["It is significantly"]),
    ],
)
def test_each_shipped_verdict_has_its_rule_and_the_close_ones_are_marked(paper, on_the_edge):
    claims = PAPERS[paper][1]().parts["Claims"]()[0].judged
    assert all("ours" in each.rule or each.verdict == OPEN for each in claims)
    marked = [each for each in claims if each.edge]
    assert [" ".join(each.claim.split()[:3]) for each in marked] == on_the_edge
    assert marked[0].edge in block_html(Claims(claims))


def test_the_command_prints_all_that_the_page_says_of_each_claim(capsys):
    claims, caption = PAPERS["eigcons"][1]().parts["Claims"]()
    print_reproduction(shipped("c45"))
    printed = "".join(capsys.readouterr().out.split())
    texts = [text for each in claims.judged for text in vars(each).values()]
    assert [text for text in (*texts, caption.text) if "".join(text.split()) not in printed] == []
    assert printed.count("Ontheedge.") == 2
