"""Run what every page shares: the navigation, the style, and the display of an InputError."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.resources import files
from typing import Any

import streamlit as st

from ensviz._utils.errors import InputError
from ensviz._utils.escape import for_markdown
from ensviz.dashboard.server import startup
from ensviz.dashboard.server.gate import ask_again_after_restart

# Each entry names a module in `pages`, which is also the page's URL path, and gives its title. The
# first entry is the main screen.
PAGES = (
    ("prune", "Prune"),
    ("data", "Data"),
    ("playground", "Playground"),
    ("lessons", "Lessons"),
    ("study", "Study"),
    ("paper", "Paper"),
)  # fmt: skip


def main() -> None:
    """Draw the page that the visitor has opened. Streamlit calls this once per run."""
    startup.wait_until_ready()
    from ensviz.dashboard import state

    is_plain_link = state.run_number() == 0 and not st.query_params
    st.logo(_asset("logo.svg"))
    state.begin_run()
    pages = [
        st.Page(_page(name), title=title, url_path=name, default=name == PAGES[0][0])
        for name, title in PAGES
    ]
    st.session_state["pages"] = {name: page for (name, _), page in zip(PAGES, pages, strict=True)}
    opened = st.navigation(pages, position="top")
    # This is set once in a run, because the sidebar would open and close again on each change.
    sidebar: Any = "collapsed" if state.presenting() and opened is pages[0] else 280
    st.set_page_config("ensviz", _asset("logo.svg"), "wide", initial_sidebar_state=sidebar)
    larger = "html { font-size: 19px !important; }" if state.presenting() else ""
    st.html(f"<style>{_asset('page.css')}{larger}</style>")
    ask_again_after_restart()
    with st.container(key="present", width="content"):
        st.toggle("Present", **state.presentation.bind("present"))
    if not (is_plain_link and opened is pages[0]):  # only that page is ready without training
        startup.import_learners()
    try:
        opened.run()
    except InputError as error:
        st.error(for_markdown(error))
    state.end_run()


def _page(name: str) -> Callable[[], None]:
    """Return a function that imports and draws a page, so that unopened pages cost no time."""
    return lambda: import_module(f"ensviz.dashboard.pages.{name}").page()


@cache
def _asset(name: str) -> str:
    return files("ensviz.dashboard").joinpath(name).read_text("utf-8")
