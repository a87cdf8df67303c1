"""Keep a tab's upload after Streamlit drops its session, as it does when a laptop sleeps."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import streamlit as st

from ensviz._utils.cache import footprint
from ensviz.dashboard.server import streamlit_internals
from ensviz.dashboard.server.policy import server

KEPT_SECONDS = 30 * 60


@dataclass
class _Kept:
    """The saved entries of one session. Their size is measured when the tab disconnects."""

    values: dict[str, Any]
    disconnected_at: float | None = None
    bytes: int = 0


# The saved entries, by session id. Making Streamlit keep sessions for longer would not do: it holds
# 128 whatever their size, so a class's reloads would push an upload out, and the uploads of closed
# tabs would fill the memory.
_kept: dict[str, _Kept] = {}


def keep(keys: Iterable[str]) -> None:
    """Save these entries of the session's state, so that they outlive the session."""
    if session := streamlit_internals.session_id():
        values = {key: st.session_state[key] for key in keys if key in st.session_state}
        _kept[session] = _Kept(values)


def restore() -> None:
    """Copy into a new session whatever was saved from the same tab's previous session."""
    if kept := _kept.pop(streamlit_internals.previous_session_id(), None):
        st.session_state.update(kept.values)
        keep(kept.values)


def drop_expired(is_connected: Callable[[str], bool]) -> None:
    """Drop the saved entries of tabs that have been disconnected for too long.

    If the rest are over the server's memory limit, the most recently disconnected tabs are kept
    first.
    """
    now, disconnected = time.monotonic(), []
    for session, kept in list(_kept.items()):
        if is_connected(session):
            kept.disconnected_at = None
            continue
        if kept.disconnected_at is None:
            kept.disconnected_at, kept.bytes = now, footprint(kept.values)
        disconnected.append((kept.disconnected_at, kept.bytes, session))
    room = server.policy.disconnected_bytes
    for since, size, session in sorted(disconnected, reverse=True):
        if size > room or now - since > KEPT_SECONDS:
            _kept.pop(session, None)
        else:
            room -= size
