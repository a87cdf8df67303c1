"""Draw the Paper page: each paper's claims beside our results.

The text and figures come from `ensviz.reports.papers`.
"""

import streamlit as st

from ensviz._utils.errors import InputError
from ensviz._utils.escape import for_markdown
from ensviz.dashboard import article, widgets
from ensviz.dashboard.server.policy import server
from ensviz.dashboard.studies import running
from ensviz.dashboard.studies.links import PAPER
from ensviz.reports.papers import PAPERS, eigcons
from ensviz.study.background import Job
from ensviz.study.papers.eigcons.data import paper_data, paper_sets
from ensviz.study.papers.eigcons.reproduce import open_reproduction, paper_plan
from ensviz.study.storage.folder import Folder

_LINK = "rerun"
_RERUN_REPEATS = 5


def page() -> None:
    """Draw the chosen paper's article, from the shipped results or from the visitor's own rerun."""
    paper = PAPER.sync().paper
    progress = st.container(key="progress").empty()
    st.segmented_control(
        "Paper",
        list(PAPERS),
        format_func=lambda name: PAPERS[name][0],
        required=True,
        label_visibility="collapsed",
        **PAPER.bind("paper"),
    )
    head, top, body = st.container(), st.container(), st.container()
    with top, widgets.scheduled_job("Opening", progress), running.hiding_paths():
        rerun = _own_rerun() if paper == "eigcons" else None
    source = paper if rerun is None else rerun.revision()
    with head, widgets.scheduled_job("Comparing", progress), running.hiding_paths():
        shown = server.cache.fetch(
            ("article", source),
            PAPERS[paper][1]
            if rerun is None
            else lambda: eigcons.article(open_reproduction(rerun.path)),
        )
        st.subheader(shown.title, anchor=False)
        st.markdown(("" if rerun is None else "**Your smaller rerun.** ") + shown.lead)
    with body, widgets.scheduled_job("Drawing", progress):
        article.show(shown, source, "paper")


def _own_rerun() -> Folder | None:
    """Draw the rerun's controls, and return its folder once it has finished a trial."""
    folder = running.current(_LINK)
    with st.container(horizontal=True, vertical_alignment="center"):
        if folder is None:
            if st.button("Rerun it smaller"):
                _rerun()
            st.caption("One trial on the data sets of the figures, on this server.")
            return None
        if not running.show_progress(folder):
            st.button("Back to the shipped results", on_click=running.leave, args=(_LINK,))
    return folder if server.cache.fetch(("study", folder.revision()), folder.load).records else None


def _rerun() -> None:
    datasets = paper_data(paper_sets(figures_only=True), "c45")
    job = Job(paper_plan(datasets, "c45", 1), datasets, _RERUN_REPEATS)
    try:
        running.start(_LINK, job)
    except InputError as error:
        st.error(for_markdown(error))
    else:
        st.rerun()
