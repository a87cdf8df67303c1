"""Provide the widgets that several pages share."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

import streamlit as st

from ensviz._utils.escape import for_markdown
from ensviz.dashboard import state
from ensviz.dashboard.page_state import PageState
from ensviz.dashboard.server.policy import server
from ensviz.dashboard.server.scheduler import Job, SlowParts
from ensviz.dashboard.server.streamlit_internals import Container
from ensviz.pruning.metrics import METRICS
from ensviz.tables import catalogue

T = TypeVar("T")
R = TypeVar("R")

_SECONDS_BETWEEN_UPDATES = 0.25


@contextmanager
def scheduled_job(label: str, place: Container | None = None) -> Iterator[None]:
    """Run the `with` block as a job of the server's scheduler, with a progress bar in `place`.

    Put anything that may miss the cache inside it. Quick work shows no bar at all. Streamlit ends a
    superseded or abandoned run by raising from its next element, so updating the bar is also what
    cancels the job when its visitor moves on.
    """
    bar = place or st.empty()
    shown_at, drawn = time.monotonic(), False

    def update_bar(job: Job) -> None:
        nonlocal shown_at, drawn
        if time.monotonic() - shown_at >= _SECONDS_BETWEEN_UPDATES:
            shown_at, drawn = time.monotonic(), True
            text = job.waiting_text or f"{for_markdown(job.label or label)}…"
            bar.progress(job.fraction_done, text)

    try:
        with server.scheduler.job(update_bar):
            yield
    finally:
        if drawn:
            bar.empty()


def compute_next_and_rerun(slow: SlowParts, place: Container) -> None:
    """If any slow part is pending, compute one with a progress bar in `place`, and rerun."""
    if slow.pending:
        with scheduled_job(slow.pending[0].label, place):
            slow.run_next()
        st.rerun()


def data_titles(with_regression: bool = False) -> dict[str, str]:
    """Return the titles of the data sets that a visitor can pick, by name, their own first."""
    entries = sorted(catalogue(with_regression).values(), key=lambda entry: entry.title.lower())
    own = {
        name: f"Your model: {origin.model_file}"
        if origin.model_file
        else f"Your file: {data.title}"
        for name, (data, origin) in state.user_datasets().items()
        if with_regression or not data.is_regression
    }
    return own | {each.name: each.title + " (regression)" * (not each.classes) for each in entries}


def alert(place: Container, page: PageState[Any], *sentences: str) -> None:
    """Show what was wrong with the link or the last change, and any further `sentences`."""
    if said := [*state.presentation.notices, *page.notices, *filter(None, sentences)]:
        place.warning("  \n".join(map(for_markdown, said)))


def lazy_tabs(key: str, parts: Mapping[str, Callable[[T], R]], subject: T) -> R | None:
    """Draw one tab per entry of `parts`, and return the open tab's function of `subject`."""
    tabs = st.tabs(list(parts), key=key, on_change="rerun")
    for tab, fill in zip(tabs, parts.values(), strict=True):
        if tab.open:
            with tab:
                return fill(subject)
    return None


def offer_fitter_metrics(place: Container, note: str) -> None:
    """Show a note that the classes are imbalanced, if there is one, and offer other metrics."""
    if not note:
        return
    with place.container(horizontal=True, vertical_alignment="center", key="imbalance"):
        st.markdown(f":orange[:material/balance:] {for_markdown(note)}", width="content")
        for name in ("balanced-error", "average-precision"):
            label = f":primary[Show {METRICS[name].name}]"
            st.button(label, type="tertiary", on_click=state.main.change, kwargs={"metric": name})
