"""Draw the document blocks of `reports.blocks` with Streamlit."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial

import pandas as pd
import streamlit as st

from ensviz._utils.escape import for_markdown
from ensviz.dashboard import viewer, widgets
from ensviz.dashboard.server.policy import server
from ensviz.reports import blocks
from ensviz.reports.studies.files import downloads
from ensviz.study.analysis.summary import Summary
from ensviz.study.papers.verdicts import NO, ON_THE_EDGE, OPEN, PARTLY, YES, Claim

_CacheKey = tuple[Hashable, ...]
_OnSlide = Callable[[viewer.Event], None] | None
_BADGES = {
    YES: ":green-badge[:material/check: {}]",
    PARTLY: ":orange-badge[:material/contrast: {}]",
    NO: ":red-badge[:material/close: {}]",
    OPEN: ":gray-badge[:material/question_mark: {}]",
}


def show(article: blocks.Article, source: Hashable, page: str) -> None:
    """Draw an article's tabs. Each tab is computed once, and shared by all visitors.

    `source` is a cache key that changes when the article does. `page` starts the widgets' keys.
    """
    tabs = {name: partial(_draw_part, part, name, page) for name, part in article.parts.items()}
    widgets.lazy_tabs(f"{page}-tabs", tabs, ("article", source))


def draw(
    document: Iterable[blocks.Block], cache_key: _CacheKey, page: str, on_slide: _OnSlide = None
) -> None:
    """Draw the blocks in order, and cache their figures under `cache_key`.

    `page` starts the widgets' keys. `on_slide` is called when a figure's slider is released.
    """
    for block in document:
        match block:
            case blocks.Table(cells, note):
                _draw_table(cells)
                _draw_caption(note)
            case blocks.Figure(name, build, value, note, depends_on):
                scene = viewer.cached((*cache_key, name, depends_on), build)
                viewer.show(scene, f"{page}-{name}", value, None if value is None else on_slide)
                _draw_caption(note)
            case blocks.Claims(judged):
                _draw_claims(judged)
            case blocks.StudyDownloads(summary):
                _draw_downloads(summary)
            case blocks.Choice(label, options, help):
                names = list(options)
                name = st.segmented_control(
                    label, names, default=names[0], required=True, help=help
                )
                _draw_part(options[name], name, page, cache_key)
            case _:
                _draw_text(block)


def _draw_part(part: blocks.Part, name: str, page: str, parent_key: _CacheKey) -> None:
    cache_key = (*parent_key, name)
    draw(server.cache.fetch(cache_key, part), cache_key, page)


def _draw_text(
    block: blocks.Heading | blocks.Paragraph | blocks.Markdown | blocks.Caption | blocks.Code,
) -> None:
    match block:
        case blocks.Heading(text):
            st.markdown(f"##### {for_markdown(text)}", anchors=False)
        case blocks.Paragraph(text):
            st.markdown(for_markdown(text))
        case blocks.Markdown(source):
            st.markdown(source)
        case blocks.Caption(text):
            _draw_caption(text)
        case blocks.Code(text):
            st.code(text, None, wrap_lines=True)


def _draw_caption(text: str) -> None:
    if text:
        st.caption(for_markdown(text))


def _draw_table(cells: pd.DataFrame) -> None:
    coloured = cells.style.map(blocks.verdict_css)
    first = {cells.columns[0]: st.column_config.TextColumn(pinned=True)}
    st.dataframe(coloured, hide_index=True, height="content", column_config=first)


def _draw_claims(judged: Sequence[Claim]) -> None:
    for each in judged:
        with st.container(border=True):
            verdict, claim, evidence = st.columns([1.7, 3.3, 6], vertical_alignment="center")
            verdict.markdown(_BADGES[each.verdict].format(each.verdict))
            claim.markdown(f"**{each.claim}**")
            evidence.markdown(each.evidence)
            if each.edge:
                evidence.markdown(f":violet-badge[{ON_THE_EDGE}] {each.edge}")
            st.caption(f"**Rule.** {each.rule}")


def _draw_downloads(summary: Summary) -> None:
    rows = sum(record.wrong.size for record in summary.study.records.values())
    for file in downloads(summary):
        if file.name == "results.csv" and rows > server.policy.studies.csv_rows:
            st.caption("results.csv is too large for this shared server. study.zip holds the same.")
            continue
        with st.container(horizontal=True, vertical_alignment="center"):
            name = file.name
            st.download_button(name, file.build, name, file.mime, on_click="ignore", width=150)
            st.markdown(file.about)
