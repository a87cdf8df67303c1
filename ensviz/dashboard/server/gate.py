"""Refuse requests for unknown host names, from other sites' pages, or without the passcode."""

import hmac
import math
import os
import secrets
import time
from collections import deque
from urllib.parse import parse_qs, urlsplit

import streamlit as st
from starlette.requests import ClientDisconnect, HTTPConnection, Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from ensviz.dashboard.server import visitor
from ensviz.dashboard.server.launch import launch

_FORM = """<!doctype html><html lang="en"><meta charset="utf-8"><title>ensviz</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<form method="post" style="font: 20px/2 sans-serif; max-width: 20em; margin: 20vh auto">
<h1>ensviz</h1><label>Passcode<br>
<input name="passcode" type="password" autofocus required style="font: inherit; width: 12em">
</label> <button style="font: inherit">Enter</button><p role="alert">{}</p></form></html>"""
_RESTARTED = "The server has been restarted. Enter the passcode to go back to where you were."
# Streamlit's front end polls a server that it has lost. When the restarted server answers 401, this
# script reloads the page, which brings up the passcode form.
_RELOAD_WHEN_REFUSED = """<i id="ev-gate"></i>
<style>.stElementContainer:has(#ev-gate) { display: none; }</style><script>
window.ensvizFetch ??= window.fetch.bind(window);
window.fetch = async (...request) => {
  const response = await window.ensvizFetch(...request);
  if (response.status === 401) location.reload();
  return response;
};
</script>"""


def passcode() -> str:
    """Return the passcode from the command line or else from ENSVIZ_PASSCODE, or "" for none."""
    return launch.passcode or os.environ.get("ENSVIZ_PASSCODE", "")


def ask_again_after_restart() -> None:
    """Make the page ask for the passcode again after a restart, which invalidates all cookies."""
    if passcode():
        st.html(_RELOAD_WHEN_REFUSED, unsafe_allow_javascript=True)


class _RateLimiter:
    """Limit the wrong passcodes per minute, for each browser and for each network address.

    A whole class may share one address, so one browser's mistakes must not lock out the others. But
    a program can pose as many browsers, so the address has a higher limit of its own.
    """

    SECONDS, PER_BROWSER, PER_ADDRESS = 60, 10, 100

    def __init__(self) -> None:
        self._tries: deque[tuple[float, str, str]] = deque()

    def add(self, address: str, browser: str) -> None:
        """Record a wrong passcode from this client."""
        self._tries.append((time.monotonic(), address, browser))

    def wait(self, address: str, browser: str) -> int:
        """Return the number of seconds until this client may try again."""
        since = time.monotonic() - self.SECONDS
        while self._tries and self._tries[0][0] <= since:
            self._tries.popleft()
        from_address = [(when, who) for when, where, who in self._tries if where == address]
        from_browser = [each for each in from_address if each[1] == browser]
        limits = (from_address, self.PER_ADDRESS), (from_browser, self.PER_BROWSER)
        waits = [tries[-limit][0] - since for tries, limit in limits if len(tries) >= limit]
        return math.ceil(max(waits, default=0))


class Gate:
    """ASGI middleware that checks every request, including the websocket, uploads and downloads."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._token = secrets.token_urlsafe(24)
        self._limiter = _RateLimiter()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        connection = HTTPConnection(scope)
        allowed_origin = _is_allowed_origin(connection)
        # A second tab, or a second click, sends the form although the cookie is set by then.
        if allowed_origin and self._is_authenticated(connection) and not _is_form(connection):
            return await self._app(scope, receive, send)
        if scope["type"] == "websocket":
            return await send({"type": "websocket.close", "code": 1008})
        response: Response = PlainTextResponse("This server does not answer to that name.", 403)
        if allowed_origin:
            response = await self._ask(Request(scope, receive))
        return await response(scope, receive, send)

    def _is_authenticated(self, connection: HTTPConnection) -> bool:
        return not passcode() or _same(connection.cookies.get(_cookie_name(), ""), self._token)

    async def _ask(self, request: Request) -> Response:
        """Return the passcode form, or check a submitted passcode and set the cookie."""
        if request.method != "POST":
            return HTMLResponse(_FORM.format(_RESTARTED * (_cookie_name() in request.cookies)), 401)
        guess = await _submitted_passcode(request)
        # Uvicorn takes the address from X-Forwarded-For if, and only if, the proxy is local.
        address = request.client.host if request.client else ""
        client = address, request.cookies.get(visitor.COOKIE, "")
        # The right passcode must wait too, or the response would still reveal it to a guesser.
        if wait := self._limiter.wait(*client):
            text = _FORM.format(f"Too many wrong tries. Try again in {wait} s.")
            return HTMLResponse(text, 429, {"Retry-After": str(wait)})
        if not _same(guess, passcode()):
            self._limiter.add(*client)
            return HTMLResponse(_FORM.format("That is not the passcode."), 401)
        # The redirect is relative, since behind a proxy only the browser knows the full URL.
        response = RedirectResponse(f"?{request.url.query}", 303)
        response.set_cookie(_cookie_name(), self._token, httponly=True, samesite="lax")
        return response


def _is_form(connection: HTTPConnection) -> bool:
    """Return whether a request comes from the passcode form. Streamlit sends none of its type."""
    kind = connection.headers.get("content-type", "")
    return bool(passcode()) and kind.startswith("application/x-www-form-urlencoded")


def _cookie_name() -> str:
    """Return the cookie's name. It includes the port, because ports of one host share cookies."""
    return f"ensviz-pass-{st.get_option('server.port')}"


async def _submitted_passcode(request: Request) -> str:
    """Return the passcode in a submitted form, reading no more of the body than it could need."""
    body, limit = b"", 1024 + 12 * len(passcode())  # a letter is up to four bytes, each as %XX
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > limit:
                break
    except ClientDisconnect:
        return ""
    return parse_qs(body.decode(errors="replace")).get("passcode", [""])[0]


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode(errors="replace"))


def _is_allowed_origin(connection: HTTPConnection) -> bool:
    """Return whether the request's Host and Origin headers are allowed.

    Streamlit has a check of its own, but that would look up this machine's public address online.
    """
    host, origin = connection.headers.get("host", ""), connection.headers.get("origin")
    try:
        name, from_host = urlsplit(f"//{host}").hostname, urlsplit(origin or f"//{host}").netloc
    except ValueError:
        return False
    if from_host != host and origin not in st.get_option("server.corsAllowedOrigins"):
        return False
    allowed = st.get_option("server.allowedHosts")
    # On a local server, any other name means that a web page has pointed its own name at us.
    if not allowed and st.get_option("server.address") not in visitor.LOCAL_NAMES:
        return True
    return any(_matches(name or "", each) for each in (*visitor.LOCAL_NAMES, *allowed))


def _matches(name: str, pattern: str) -> bool:
    """Match a host name as Streamlit does: against a name, `*.` for its subdomains, or `*`."""
    name, pattern = name.rstrip("."), pattern.strip().lower().rstrip(".")
    return pattern in ("*", name) or (pattern.startswith("*.") and name.endswith(pattern[1:]))
