"""Start, follow, cancel and delete a visitor's background studies.

A `link` argument names the URL parameter that holds the study's id: "study" on the Study page, and
"rerun" on the Paper page.
"""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import streamlit as st

from ensviz._utils.errors import InputError
from ensviz._utils.escape import for_markdown
from ensviz._utils.files import expanded
from ensviz.dashboard.server.launch import launch
from ensviz.dashboard.server.policy import server
from ensviz.dashboard.server.visitor import visitor_id
from ensviz.dashboard.studies.links import LINKS
from ensviz.study.background import Job, StudyQueue
from ensviz.study.results import Study
from ensviz.study.running.workers import Workers
from ensviz.study.storage.folder import Folder
from ensviz.tables.wording import counted

_SECONDS_BETWEEN_DRAWS = 3
_creation_lock = threading.Lock()


def background() -> StudyQueue:
    """Return the server's queue of background studies, creating it on first use."""
    with _creation_lock:
        return _background(server.policy.classroom)


@cache
def _background(classroom: bool) -> StudyQueue:
    if classroom:
        scratch = TemporaryDirectory(prefix="ensviz-", ignore_cleanup_errors=True)
        root = launch.on_stop.enter_context(scratch)
        studies = StudyQueue(Path(root), Workers(jobs=1), server.policy.studies)
    else:
        root = os.environ.get("ENSVIZ_STUDIES") or "~/.ensviz/studies"
        studies = StudyQueue(expanded(Path(root)), Workers())
    return launch.on_stop.enter_context(closing(studies))


@contextmanager
def hiding_paths() -> Iterator[None]:
    """Keep the server's paths out of any InputError that the block raises about a study."""
    try:
        yield
    except InputError as error:
        raise InputError(background().without_paths(str(error))) from None


def current(link: str) -> Folder | None:
    """Return the folder of the study that the page has open, or None.

    That is the study in the URL, or else the one that was open before the visitor changed page.
    """
    study_id = LINKS[link].sync().flat()[link]
    if not study_id:
        return None
    try:
        return background().folder(study_id)
    except InputError as error:
        leave(link)
        st.warning(for_markdown(error))
        return None


def start(link: str, job: Job, study_id: str = "", done: Study | None = None) -> None:
    """Start `job` in the background and open its study. Raise InputError if it is over a limit.

    With `study_id`, the job adds to that stored study. With `done`, a new study starts from those
    results.
    """
    for dataset in job.datasets:
        server.policy.check(job.plan.experiment(), dataset)
    with hiding_paths():
        started = background().start(job, visitor_id(), study_id, done)
    if started != study_id:
        follow(link, started)


def follow(link: str, study_id: str) -> None:
    """Open another study, and reset the page's other settings, which belonged to the last one."""
    state = LINKS[link]
    state.change(**state.kind.start().flat() | {link: study_id})
    state.sync()


def leave(link: str) -> None:
    """Close the open study. It keeps running."""
    follow(link, "")


def is_owned_by_visitor(folder: Folder) -> bool:
    """Return whether the study in `folder` belongs to the current visitor."""
    return background().owns(visitor_id(), folder.path.name)


def cancel(study_id: str) -> None:
    """Stop one of the visitor's studies, keeping the trials that it has finished."""
    with suppress(InputError):  # it has been deleted in another tab
        background().cancel(study_id, visitor_id())


def delete(study_id: str) -> None:
    """Delete one of the visitor's studies, and close it on any page that has it open."""
    with suppress(InputError):
        background().delete(study_id, visitor_id())
    for link, state in LINKS.items():
        if state.view.flat()[link] == study_id:
            state.change(**{link: ""})


def show_progress(folder: Folder) -> bool:
    """Show the study's progress, rerun as results arrive, and return whether it is still active."""
    status = background().status(folder.path.name)
    if status.active:
        _progress(folder, folder.revision(), time.monotonic())
    elif status.problem:
        st.warning(for_markdown(status.problem))
    return status.active


@st.fragment(run_every=1)
def _progress(folder: Folder, drawn: object, drawn_at: float) -> None:
    status = background().status(folder.path.name)
    due = time.monotonic() - drawn_at > _SECONDS_BETWEEN_DRAWS
    if not status.active or (due and folder.revision() != drawn):
        st.rerun()
    share, text = 0.0, "Starting…"
    if status.ahead:
        text = f"Waiting for a turn: {counted(status.ahead, 'other')} ahead of you"
    elif status.progress:
        share, text = status.progress.done / status.progress.total, str(status.progress)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(share, text)
        if is_owned_by_visitor(folder):
            st.button("Cancel", on_click=cancel, args=(folder.path.name,))
