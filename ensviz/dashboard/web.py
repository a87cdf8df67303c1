"""The web server around the pages: its start-up, Plotly's script, and the `ensviz` launcher."""

import gc
import socket
import sys
import threading
import tomllib
import webbrowser
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from functools import cache
from gzip import compress
from pathlib import Path
from typing import Any

import psutil
import streamlit as st
from plotly.offline import get_plotlyjs
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from threadpoolctl import threadpool_limits

import ensviz
from ensviz.dashboard.gate import Gate
from ensviz.dashboard.main import main
from ensviz.dashboard.pages.prune import warm_up
from ensviz.dashboard.server import CLASSROOM_UPLOAD_MB, server
from ensviz.dashboard.viewer import PLOTLY_URL
from ensviz.errors import InputError

MIDDLEWARE = [Middleware(Gate)]
_EVERY_ADDRESS = ("0.0.0.0", "::")


def serve(address: str, port: int | None, open_browser: bool) -> None:
    """Serve the dashboard until it is interrupted."""
    _check_can_listen(address, port)
    config = dict(_flatten(tomllib.loads(_config_file().read_text("utf-8"))))
    config["server.address"] = address
    if port is not None:
        config["server.port"] = port
    if not open_browser:
        config["server.headless"] = True
    if server.classroom:
        config["server.maxUploadSize"] = CLASSROOM_UPLOAD_MB
    st.App(main, routes=routes(), middleware=MIDDLEWARE, lifespan=lifespan).run(config=config)


def routes() -> list[Route]:
    return [Route(f"/{{base:path}}{PLOTLY_URL}", _plotly)]


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    # Visitors share the cores, so BLAS must not spread one job over all of them.
    threadpool_limits(1)
    # A page waits this long for each turn at the interpreter while someone else trains.
    sys.setswitchinterval(0.001)
    # Streamlit collects garbage after every rerun. Frozen objects are not visited again.
    gc.freeze()
    threading.Thread(target=_start, daemon=True).start()
    yield


def links(address: str, port: int) -> list[str]:
    """Where the server can be reached, from this machine's own interfaces and with no look-up."""
    hosts = [address]
    if address in _EVERY_ADDRESS:
        found = [each for card in psutil.net_if_addrs().values() for each in card]
        hosts = [each.address for each in found if each.family == socket.AF_INET]
        hosts = [host for host in hosts if not host.startswith(("127.", "169.254."))] or hosts
    return [f"http://{f'[{host}]' if ':' in host else host}:{port}" for host in hosts]


def _start() -> None:
    found = links(st.get_option("server.address") or "0.0.0.0", st.get_option("server.port"))
    who = "Students open" if server.classroom else "ensviz is at"
    print(f"{who} {' or '.join(found)} (Ctrl-C stops it)", flush=True)
    warm_up()
    _plotly_script(zipped=True)
    gc.freeze()
    if not st.get_option("server.headless"):
        webbrowser.open(found[0])


def _plotly(request: Request) -> Response:
    zipped = "gzip" in request.headers.get("accept-encoding", "")
    headers = {"Cache-Control": "max-age=31536000, immutable", "Vary": "Accept-Encoding"}
    if zipped:
        headers["Content-Encoding"] = "gzip"
    return Response(_plotly_script(zipped=zipped), media_type="text/javascript", headers=headers)


@cache
def _plotly_script(zipped: bool) -> bytes:
    script: bytes = get_plotlyjs().encode()
    return compress(script, 4) if zipped else script


def _check_can_listen(address: str, port: int | None) -> None:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        socket.create_server((address, port or 0), family=family).close()
    except OSError as error:
        where = address if port is None else f"{address}, port {port}"
        why = (error.strerror or "").split(" (")[0].lower()
        raise InputError(f"Cannot listen on {where}: {why}.") from None


def _config_file() -> Path:
    """In the package when installed, or beside it in a checkout."""
    package = Path(ensviz.__file__).parent
    installed = package / "streamlit_config" / "config.toml"
    return installed if installed.exists() else package.parent / ".streamlit" / "config.toml"


def _flatten(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
