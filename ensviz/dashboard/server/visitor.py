"""Identify a visitor by a cookie that all the tabs of their browser share."""

import hashlib
import secrets

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ensviz.dashboard.server.launch import launch

LOCAL_NAMES = ("127.0.0.1", "localhost", "::1")
COOKIE = "ensviz-visitor"
_A_YEAR = 365 * 24 * 3600


def is_remotely_reachable() -> bool:
    """Return whether other machines can reach this server, directly or through a proxy."""
    local = st.get_option("server.address") in LOCAL_NAMES
    proxied = st.get_option("server.allowedHosts") or st.get_option("server.corsAllowedOrigins")
    return launch.classroom or not local or bool(proxied)


def visitor_id() -> str:
    """Return an id for the visitor's browser, which marks the studies that they own.

    On a purely local server the id is empty, so that its one user owns every study from any
    browser.
    """
    if not is_remotely_reachable():
        return ""
    # For a browser that refuses cookies.
    own = st.session_state.setdefault("visitor", secrets.token_hex(16))
    return hashlib.sha256(ascii(st.context.cookies.get(COOKIE) or own).encode()).hexdigest()


class VisitorCookie:
    """ASGI middleware that gives each browser a random id along with its first page."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if headers.get("content-type", "").startswith("text/html"):
                    rules = f"Max-Age={_A_YEAR}; Path=/; HttpOnly; SameSite=Lax"
                    headers.append("set-cookie", f"{COOKIE}={secrets.token_hex(16)}; {rules}")
            await send(message)

        is_new = scope["type"] == "http" and COOKIE not in HTTPConnection(scope).cookies
        await self._app(scope, receive, send_with_cookie if is_new else send)
