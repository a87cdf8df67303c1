"""Build the site's Paper page, with every tab and choice of each article."""

import re
from collections.abc import Iterator, Sequence
from html import escape

from ensviz.reports import blocks
from ensviz.reports.html import block_html, from_markdown
from ensviz.reports.papers import PAPERS
from ensviz.reports.site.choice_tree import FIGURE, DataFile, Leaf, LinkedScene, Pick, control
from ensviz.reports.table_files import html_table
from ensviz.study.papers.verdicts import NO, ON_THE_EDGE, OPEN, PARTLY, YES, Claim

BODY = f"<div class='toolbar'>{control('paper', 'Paper', 'tabs')}</div><div data-leaf></div>"
RESETS = {"paper": ["tab", "choice"], "tab": ["choice"]}
_BADGES = {YES: "yes", PARTLY: "partly", NO: "no", OPEN: "open"}


def leaves(paper: str) -> Iterator[Leaf]:
    """Yield a state for each tab of a paper's article, and for each option of a tab's choice."""
    label, build = PAPERS[paper]
    article = build()
    head = f"<h1>{escape(article.title)}</h1>{from_markdown(article.lead)}"
    head += control("tab", "Part", "tabs")
    for tab, part in article.parts.items():
        for picks, shown in _variants(part()):
            scenes = (
                LinkedScene(b.build(), b.value) for b in shown if isinstance(b, blocks.Figure)
            )
            html = f"<div class='article'>{head}{''.join(map(_html, shown))}</div>"
            path = [Pick("paper", paper, label), _pick("tab", tab), *picks]
            yield Leaf("paper", path, DataFile.of(html, *scenes))


def _variants(part: Sequence[blocks.Block]) -> Iterator[tuple[list[Pick], list[blocks.Block]]]:
    """Yield a tab's blocks once for each option of its `Choice`, with that option filled in."""
    choice = next((each for each in part if isinstance(each, blocks.Choice)), None)
    if choice is None:
        yield [], list(part)
        return
    after = part.index(choice) + 1
    for name, option in choice.options.items():
        yield [_pick("choice", name)], [*part[:after], *option(), *part[after:]]


def _pick(parameter: str, label: str) -> Pick:
    return Pick(parameter, re.sub(r"\W+", "-", label.lower()).strip("-"), label)


def _html(block: blocks.Block) -> str:
    """Return a block as HTML. The site has controls and styles that an offline report lacks."""
    match block:
        case blocks.Table(cells, note):
            table = html_table(cells, blocks.verdict_css)
            return f"<div class='scrolls' tabindex='0'>{table}</div>{_caption(note)}"
        case blocks.Figure(note=note):
            return FIGURE + _caption(note)
        case blocks.Claims(judged):
            return "".join(map(_claim, judged))
        case blocks.Choice(label, _, help):
            return control("choice", label) + _caption(help)
        case _:
            return block_html(block)


def _caption(text: str | None) -> str:
    return block_html(blocks.Caption(text)) if text else ""


def _claim(claim: Claim) -> str:
    edge = f"<p><span class='edge'>{ON_THE_EDGE}</span> {escape(claim.edge)}</p>"
    return (
        f"<div class='claim'><span class='badge {_BADGES[claim.verdict]}'>{claim.verdict}</span>"
        f"{from_markdown(f'**{claim.claim}**')}"
        f"<div>{from_markdown(claim.evidence)}{edge if claim.edge else ''}</div>"
        f"<p class='caption rule'><strong>Rule.</strong> {escape(claim.rule)}</p></div>"
    )
