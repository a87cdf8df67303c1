"""Wrap everything that the dashboard's Python code uses of Streamlit beyond its public API.

A release of Streamlit may remove any of these without notice. Each function then returns a neutral
value, so that an extra is lost and the pages still run:

- Without `session_id` or `is_connected`, releasing the slider reruns the page.
- Without `session_id` or `previous_session_id`, a tab loses its upload when its session expires.
- Without `release_upload`, Streamlit holds a copy of each upload until the session ends.
- Without `skip_check_for_a_prompt`, the first page takes a tenth of a second longer.

Each import stands inside its function, so that importing this module cannot fail.
"""

from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeAlias

import streamlit as st

if TYPE_CHECKING:
    from streamlit.delta_generator import DeltaGenerator
else:
    DeltaGenerator = Any

# What `st.container` and `st.empty` return. Only type annotations use it.
Container: TypeAlias = DeltaGenerator

# What a removed module, a removed attribute and a changed signature raise.
_MISSING = ImportError, AttributeError, TypeError


def session_id() -> str | None:
    """Return the id of the session whose page is running, or None if it cannot be found."""
    with suppress(*_MISSING):
        return str(_run_context().session_id)
    return None


def previous_session_id() -> str:
    """Return the id of the session that this tab had before it reconnected.

    The browser sends it as the last of its websocket's subprotocols. If it sends none, the result
    matches no session.
    """
    return st.context.headers.get("sec-websocket-protocol", "").rpartition(",")[2].strip()


def is_connected(session: str) -> bool:
    """Return whether a browser tab is known to be connected to the session with this id."""
    with suppress(*_MISSING):
        from streamlit.runtime import get_instance

        return get_instance().is_active_session(session)
    return False


def release_upload(file: Any) -> None:
    """Free Streamlit's own copy of a file that `st.file_uploader` returned."""
    with suppress(*_MISSING):
        context = _run_context()
        context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)


def is_bare_script() -> bool:
    """Return whether Python is known to be running the app directly, with no Streamlit runtime."""
    with suppress(*_MISSING):
        from streamlit.runtime import exists

        return not exists()
    return False


def skip_check_for_a_prompt() -> None:
    """Keep the first element from asking whether Python is interactive, which is slow."""
    with suppress(*_MISSING):
        from streamlit import delta_generator

        delta_generator._use_warning_has_been_displayed = True


def _run_context() -> Any:
    from streamlit.runtime.scriptrunner import get_script_run_ctx

    return get_script_run_ctx()
