"""Serve plotly.js from the installed package, and have browsers fetch it early.

Loading that script is the slowest part of a page's first draw.
"""

from functools import cache
from gzip import compress

import plotly
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ensviz.dashboard.server.visitor import LOCAL_NAMES
from ensviz.figures import viewer

# The URL is relative to the page. It includes the version, so browsers may cache it for ever.
URL = f"assets/plotly-{plotly.__version__}.min.js"


@cache
def script(zipped: bool) -> bytes:
    """Return the bytes of plotly.js, compressed with gzip if `zipped`."""
    return compress(viewer.plotly_file(), 4) if zipped else viewer.plotly_file()


def _serve(request: Request) -> Response:
    # Within one machine, compressing takes longer than sending.
    zipped = "gzip" in request.headers.get("accept-encoding", "")
    zipped &= request.url.hostname not in LOCAL_NAMES
    headers = {"Cache-Control": "max-age=31536000, immutable", "Vary": "Accept-Encoding"}
    if zipped:
        headers["Content-Encoding"] = "gzip"
    return Response(script(zipped), media_type="text/javascript", headers=headers)


ROUTE = Route(f"/{{base:path}}{URL}", _serve)


class Preload:
    """ASGI middleware that tells the browser to fetch plotly.js while Streamlit starts."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_link(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if headers.get("content-type", "").startswith("text/html"):
                    headers.append("Link", f"<{URL}>; rel=preload; as=script")
            await send(message)

        await self._app(scope, receive, with_link if scope["type"] == "http" else send)
