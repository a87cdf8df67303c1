"""List the visitor's running and finished studies on this server."""

import time
from collections.abc import Callable, Hashable
from functools import lru_cache

import streamlit as st

from ensviz._utils.errors import InputError
from ensviz._utils.escape import for_markdown
from ensviz.dashboard.server.visitor import visitor_id
from ensviz.dashboard.studies import running
from ensviz.study.plan import Plan
from ensviz.study.storage.folder import Folder
from ensviz.tables.wording import counted, listed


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
        plan, changed_at = folder.read_manifest().plan, folder.path.stat().st_mtime
        title = _title(plan)
        if status.active:
            state = "Waiting" if status.ahead else "Running"
        else:
            state = "Finished" if _is_finished(folder, plan, folder.revision()) else "Stopped"
        state += time.strftime(" · %d %b, %H:%M", time.localtime(changed_at))
    except (InputError, OSError):
        title, state = "A study that cannot be read", "Damaged"
    st.markdown(f"{for_markdown(title)}  \n:gray[:small[{state}]]")
    with st.container(horizontal=True, vertical_alignment="center"):
        opening = {"on_click": open_study, "args": (study_id,), "disabled": on_screen}
        st.button("Show", f"show-{study_id}", type="tertiary", **opening)  # type: ignore[arg-type]
        if status.active:
            st.button(
                "Cancel", f"cancel-{study_id}", None, running.cancel, (study_id,), type="tertiary"
            )
        with st.popover("Delete", type="tertiary", key=f"ask-{study_id}"):
            st.button("Delete its results", f"delete-{study_id}", None, running.delete, (study_id,))


def _title(plan: Plan) -> str:
    sets, trials = [each.name for each in plan.data], max(each.trials for each in plan.data)
    return f"{listed(sets, 3)}: {counted(len(plan.methods), 'method')}, {counted(trials, 'trial')}"


@lru_cache(1000)
def _is_finished(folder: Folder, plan: Plan, revision: Hashable) -> bool:
    """Read the study's units only once for each `revision`, since every run lists every study."""
    return folder.is_finished(plan)
