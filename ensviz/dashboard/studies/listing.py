"""List the visitor's running and finished studies on this server."""

import time
from collections.abc import Callable

import streamlit as st

from ensviz._utils.errors import InputError
from ensviz._utils.escape import for_markdown
from ensviz.dashboard.server.visitor import visitor_id
from ensviz.dashboard.studies import running
from ensviz.study.storage.folder import Folder
from ensviz.tables.wording import counted


def show(on_screen: Folder | None, open_study: Callable[[str], None]) -> None:
    """Draw the list, with buttons to show, cancel and delete each study."""
    folders = running.background().studies(visitor_id())
    if folders:
        with st.expander(f"Your studies ({len(folders)})", expanded=True):
            for folder in folders:
                with st.container(gap="xxsmall", key=f"listed-{folder.path.name}"):
                    _entry(folder, folder == on_screen, open_study)


def _entry(folder: Folder, on_screen: bool, open_study: Callable[[str], None]) -> None:
    study_id = folder.path.name
    status = running.background().status(study_id)
    try:
        plan = folder.read_manifest().plan
    except InputError:
        title, state = "A study that cannot be read", "Damaged"
    else:
        sets = plan.data[0].name if len(plan.data) == 1 else counted(len(plan.data), "data set")
        title = f"{sets}, {counted(len(plan.methods), 'method')}, "
        title += counted(plan.data[0].trials, "trial")
        state = "Finished" if len(folder.stored_units()) >= len(plan.units) else "Stopped"
    if status.active:
        state = "Waiting" if status.ahead else "Running"
    changed = time.strftime("%d %b, %H:%M", time.localtime(folder.path.stat().st_mtime))
    st.markdown(f"{for_markdown(title)}  \n:gray[:small[{state} · {changed}]]")
    with st.container(horizontal=True, vertical_alignment="center"):
        opening = {"on_click": open_study, "args": (study_id,), "disabled": on_screen}
        st.button("Show", f"show-{study_id}", type="tertiary", **opening)  # type: ignore[arg-type]
        if status.active:
            st.button(
                "Cancel", f"cancel-{study_id}", None, running.cancel, (study_id,), type="tertiary"
            )
        with st.popover("Delete", type="tertiary", key=f"ask-{study_id}"):
            st.button("Delete its results", f"delete-{study_id}", None, running.delete, (study_id,))
