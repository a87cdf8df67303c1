"""Answer a release of the slider without a rerun, which would cost twenty times as much.

Each run of the main screen registers a callback under a random token, which the browser knows as
`offer`. On release, the browser posts the slider's value with that token. It gets back the new URL
parameters and the HTML of the page's slots, which are the elements that depend on the slider and
are not scenes. If the server declines, the browser asks for a rerun, as for any other event.
"""

import secrets
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal, NamedTuple
from weakref import WeakValueDictionary

import streamlit as st
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from ensviz._utils.errors import InputError
from ensviz.dashboard.server import streamlit_internals

# Hold this while changing a view, because a callback changes views from another thread.
VIEW_LOCK = threading.RLock()


class Answer(NamedTuple):
    """The changes that the browser makes to the page in place of a rerun."""

    link: Mapping[str, str]  # the URL's parameters to set
    slots: Mapping[str, str]  # name -> HTML


@dataclass(eq=False)
class _Callback:
    session: str
    answer: Callable[[int], Answer | None] = lambda _: None
    token: str = field(default_factory=lambda: secrets.token_hex(16))


# The callbacks, by token. The references are weak, so a callback is freed with its session.
_callbacks: WeakValueDictionary[str, _Callback] = WeakValueDictionary()


def renew() -> None:
    """Start a run with a new token, which is declined until the page has called `register`.

    The last run's callback is removed, so that it cannot change the view during this one.
    """
    old = token()
    with VIEW_LOCK:
        _callbacks.pop(old, None)
    if session := streamlit_internals.session_id():
        callback = st.session_state["shortcut"] = _Callback(session)
        _callbacks[callback.token] = callback


def register(answer: Callable[[int], Answer | None]) -> None:
    """Register `answer` as this session's slider callback until the next run.

    It is called with the slider's value outside any run, so it cannot use Streamlit. It must be
    quick, and it returns None to ask for a rerun instead.
    """
    if callback := st.session_state.get("shortcut"):
        callback.answer = answer


def token() -> str:
    """Return the token of this run's slider callback, or an empty string."""
    return getattr(st.session_state.get("shortcut"), "token", "")


def slot(name: str, html: str, width: Literal["stretch", "content"] = "stretch") -> None:
    """Show HTML that an `Answer` may replace.

    The token makes the HTML differ from run to run, so a rerun always overwrites such a
    replacement.
    """
    st.html(f'<div data-slot="{name}" data-offer="{token()}">{html}</div>', width=width)


async def _respond(request: Request) -> Response:
    answer = None
    with VIEW_LOCK, suppress(InputError, OverflowError):
        found = _callbacks.get(request.path_params["token"])
        # An expired session may linger in memory after its tab has started another.
        if found and streamlit_internals.is_connected(found.session):
            answer = found.answer(request.path_params["value"])
    return JSONResponse(answer._asdict()) if answer else Response(status_code=204)


ROUTE = Route("/{base:path}shortcut/{token}/{value:int}", _respond, methods=["POST"])
