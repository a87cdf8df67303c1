"""Draw the Study page, which runs many trials on many data sets in the background."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from ensviz._utils.errors import InputError
from ensviz._utils.escape import for_markdown
from ensviz.dashboard import widgets
from ensviz.dashboard.server.policy import server
from ensviz.dashboard.server.streamlit_internals import Container
from ensviz.dashboard.server.visitor import is_remotely_reachable
from ensviz.dashboard.studies import listing, results, running, setup
from ensviz.dashboard.studies.setup import OpenedStudy
from ensviz.study.analysis import tables
from ensviz.study.background import Job
from ensviz.study.papers.eigcons.reproduce import shipped
from ensviz.study.storage.folder import Folder
from ensviz.tables.wording import counted

_LINK = "study"
_OPENED = "studies/opened"


def page() -> None:
    """Draw the form for a new study, the list of studies, and the results of the open one."""
    # Every run makes the same containers, so that the charts stay in place as results arrive.
    progress = st.container(key="progress").empty()
    alerts, top, body = st.container(), st.container(), st.container()
    folder, opened, active = None, None, False
    with top, widgets.scheduled_job("Opening", progress), _showing_errors(alerts):
        folder, opened = running.current(_LINK), st.session_state.get(_OPENED)
        if folder is not None:
            active, revision = running.show_progress(folder), folder.revision()
            opened = OpenedStudy(revision, server.cache.fetch(("study", revision), folder.load))
    with st.sidebar, widgets.scheduled_job("Opening", progress):
        asked = _controls(opened, folder, active, alerts)
        listing.show(folder, _show)
        with st.expander("Open a finished study"), _showing_errors(alerts):
            if chosen := setup.open_finished():
                _open(chosen)
                st.rerun()
        if server.policy.classroom:
            st.caption(str(server.policy.studies))
    if opened is not None and not active:
        with top, _showing_errors(alerts):
            _offer_to_continue(opened, folder, asked)
    with body, widgets.scheduled_job("Drawing", progress):
        if opened is None:
            _introduce()
            return
        if opened.study.problems:
            alerts.warning("  \n".join(map(for_markdown, opened.study.problems)))
        if opened.study.records:
            results.show(opened.key, opened.study)
        else:
            st.info("Results appear here as soon as a trial has finished.")
        st.caption(for_markdown(tables.describe(opened.study) + _location_note(folder)))


def _controls(
    opened: OpenedStudy | None, folder: Folder | None, active: bool, alerts: Container
) -> Job | None:
    """Draw the form with its button, and return the job that it describes, if it is valid."""
    # Pressing the button takes the focus from a control, which may change that control's height
    # and the button's label. So it stands above them all, and has one key whatever its label.
    button, job = st.container(), None
    try:
        job = setup.form(opened.study.plan if opened else None)
        if warning := tables.too_few_sets(len(job.plan.data), len(job.plan.labels)):
            st.caption(f":orange[:material/warning:] {warning}")
    except InputError as error:
        st.error(for_markdown(error))
    study = None if opened is None or active else opened.study
    adds = job is not None and study is not None and job.adds_to(study)
    label = "Add to this study" if adds else "Run study"
    if button.button(label, "run-study", type="primary", width="stretch") and job is not None:
        with _showing_errors(alerts):
            if adds or (study is not None and job.plan == study.plan):  # as after a second click
                _start(job, opened, folder)
            else:
                _start(job)
    return job


def _start(job: Job, opened: OpenedStudy | None = None, folder: Folder | None = None) -> None:
    """Start the job. If it extends an uploaded study or another visitor's, work on a copy."""
    if folder is not None and running.is_owned_by_visitor(folder):
        running.start(_LINK, job, folder.path.name)
    else:
        running.start(_LINK, job, done=opened.study if opened else None)
    st.session_state.pop(_OPENED, None)
    st.rerun()


def _show(study_id: str) -> None:
    st.session_state.pop(_OPENED, None)
    running.follow(_LINK, study_id)


def _open(opened: OpenedStudy) -> None:
    running.leave(_LINK)
    st.session_state[_OPENED] = opened


def _offer_to_continue(opened: OpenedStudy, folder: Folder | None, asked: Job | None) -> None:
    """Offer to resume a study that was stopped, or to extend one that has finished."""
    study = opened.study
    trials = max(each.trials for each in study.plan.data)
    if study.done < study.total:
        text, action = f"Stopped after {study.done} of {study.total} trials.", "Resume"
    else:
        more = min(2 * trials, server.policy.studies.trials)
        text = f"Finished: {counted(study.total, 'trial')} in all."
        trials, action = more, f"Extend to {more} trials each" if more > trials else ""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(text, width="content")
        # Only the Paper page can run a plan that leaves out some sizes.
        if action and study.plan.every_size and st.button(action):
            _start(setup.extension_job(study, trials, asked), opened, folder)


def _introduce() -> None:
    st.subheader("Is this method really better, and at which ratio?", anchor=False)
    st.markdown(
        "One run is an anecdote: two splits of the same data differ as much as two methods do. "
        "A study repeats the experiment. Each **trial** cuts the rows afresh into thirds for "
        "training, pruning and testing, and has 6 splits: each third takes each role.\n\n"
        "Choose data sets and methods in the sidebar, and press **Run study**. You get mean "
        "curves, a table with significance tests, the best ratio for each data set, and a ranking "
        "across them. The page fills in as the study runs, and its link brings you back to it.",
        width=760,
    )
    st.button(
        "See a finished study",
        on_click=lambda: _open(OpenedStudy("shipped", shipped("tree").study)),
    )


def _location_note(folder: Folder | None) -> str:
    return "" if folder is None or is_remotely_reachable() else f" Stored in {folder.path}."


@contextmanager
def _showing_errors(alerts: Container) -> Iterator[None]:
    """Show any InputError in `alerts`, and leave the controls and the open study as they were."""
    try:
        with running.hiding_paths():
            yield
    except InputError as error:
        alerts.error(for_markdown(error))
