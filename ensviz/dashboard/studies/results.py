"""Draw a study's results: the tabs that `reports.studies.layout` defines, and their controls."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import streamlit as st

from ensviz._utils.escape import for_markdown
from ensviz.dashboard import article, viewer, widgets
from ensviz.dashboard.page_state import bind
from ensviz.dashboard.server.policy import server
from ensviz.dashboard.studies.links import STUDY, StudyView
from ensviz.experiment import View
from ensviz.reports.blocks import Block
from ensviz.reports.studies import layout
from ensviz.study.analysis import tables
from ensviz.study.analysis.summary import Summary
from ensviz.study.results import Study


def show(source: Hashable, study: Study) -> None:
    """Draw the headline and the tabs. `source` is a cache key that changes when the study does."""
    asked, plan = STUDY.view, study.plan
    size = min(asked.size or plan.size, plan.members)
    reference = asked.reference if asked.reference in plan.labels else None
    summary = Summary.of(study, size, reference, asked.test, asked.metric)
    cache_key = ("study", source, summary.metric)
    headline, evidence = server.cache.fetch(
        (*cache_key, size, reference, summary.test), lambda: tables.headline(summary)
    )
    words, choice = st.columns([5, 1])
    words.markdown(f"##### {for_markdown(headline)}\n{for_markdown(evidence)}", anchors=False)
    names = View.CHOICES["metric"].__getitem__
    choice.selectbox("Show", study.metrics, format_func=names, **_bound("metric", summary.metric))
    tabs = {name: partial(_draw_tab, tab, cache_key) for name, tab in layout.TABS.items()}
    widgets.lazy_tabs("study-tabs", tabs, summary)


def _draw_tab(tab: layout.Tab, cache_key: tuple[Hashable, ...], summary: Summary) -> None:
    def fetch_table(build: Callable[[Summary], Block]) -> Block:
        key = (*cache_key, build.__name__, summary.size, summary.reference, summary.test)
        return server.cache.fetch(key, partial(build, summary))

    controls = {"size": _size, "reference": _reference, "test": _test}
    if tab.settings:
        with st.container(horizontal=True, gap="medium"):
            for setting in tab.settings:
                controls[setting](summary)
    article.draw(tab.blocks(summary, fetch_table), cache_key, "study", _follow_slider)


def _follow_slider(event: viewer.Event) -> None:
    if isinstance(event.value, int) and event.value > 0:
        STUDY.change(size=event.value)


def _size(summary: Summary) -> None:
    members = summary.study.plan.members
    label = f"Members kept, of {members}"
    st.number_input(label, 1, members, summary.size, width=170, **_bound("size", summary.size))


def _reference(summary: Summary) -> None:
    labels, bound = summary.study.plan.labels, _bound("reference", summary.reference)
    st.selectbox(
        "Compare all with", list(labels), format_func=labels.__getitem__, width=200, **bound
    )


def _test(summary: Summary) -> None:
    names = StudyView.CHOICES["test"]
    st.segmented_control(
        "t-test",
        list(names),
        format_func=names.__getitem__,
        required=True,
        help=layout.TEST_HELP,
        **_bound("test", summary.test),
    )


def _bound(name: str, value: object) -> dict[str, Any]:
    """Return the arguments that make a widget show `value` and write changes to the URL."""
    return bind(f"study-{name}", value, lambda new: STUDY.change(**{name: new}))
