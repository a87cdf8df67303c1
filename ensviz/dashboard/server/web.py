"""Configure, start and stop the web server that serves the pages.

Nothing here may import pandas or SciPy, so that the server answers at once. `startup` imports them.
"""

import asyncio
import os
import signal
import socket
import sys
import threading
import tomllib
import webbrowser
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import psutil
import streamlit as st
from starlette.middleware import Middleware

import ensviz
from ensviz._utils.errors import InputError
from ensviz.dashboard.main import main
from ensviz.dashboard.server import memory, plotly_script, shortcut, startup, streamlit_internals
from ensviz.dashboard.server.gate import Gate, passcode
from ensviz.dashboard.server.launch import CLASSROOM_UPLOAD_MEGABYTES, launch
from ensviz.dashboard.server.visitor import VisitorCookie, is_remotely_reachable

ROUTES = [plotly_script.ROUTE, shortcut.ROUTE]
MIDDLEWARE = [Middleware(each) for each in (VisitorCookie, Gate, plotly_script.Preload)]
_PACKAGE = Path(ensviz.__file__).resolve().parent
_EVERY_ADDRESS = ("0.0.0.0", "::")
_OPEN_FILES = 8192


def serve(address: str, port: int | None, open_browser: bool) -> None:
    """Serve the dashboard until it is interrupted."""
    _check_can_listen(address, port)
    config = dict(_flatten(tomllib.loads(_config_file().read_text("utf-8"))))
    config["server.address"] = address
    if port is not None:
        config["server.port"] = port
    if not open_browser:
        config["server.headless"] = True
    if launch.classroom:
        config["server.maxUploadSize"] = CLASSROOM_UPLOAD_MEGABYTES
    st.App(main, routes=ROUTES, middleware=MIDDLEWARE, lifespan=lifespan).run(config=config)


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    """Set up the process when the server starts, and clean up when it stops."""
    # Streamlit puts the launcher's folder on the path, which for `python -m ensviz` is the package.
    # Our subpackages would then hide others of their name, such as Python's own `compression`.
    sys.path[:] = [each for each in sys.path if Path(each).resolve() != _PACKAGE]
    # While another visitor's job trains, a page waits this long for each turn at the GIL.
    sys.setswitchinterval(0.001)
    # In the environment, so that the processes for studies and sites get the limits too.
    os.environ.setdefault("ENSVIZ_C45_LIMITS", "1")
    streamlit_internals.skip_check_for_a_prompt()
    startup.begin()
    threading.Thread(target=_announce, daemon=True).start()
    _stop_on_hangup()
    _allow_many_files()
    # atexit would not run: after stopping for a signal, uvicorn lets that signal end the process.
    with launch.on_stop:
        launch.on_stop.callback(asyncio.create_task(memory.free_memory_periodically()).cancel)
        yield


def _stop_on_hangup() -> None:
    """Make closing the terminal stop the server as SIGTERM does, unless it runs under nohup."""
    can = sys.platform != "win32" and threading.current_thread() is threading.main_thread()
    if can and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))


def _allow_many_files() -> None:
    """Raise the limit on open files. Each tab takes four, and the usual limit is 256 or 1,024."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
        if 0 < soft < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def server_urls(address: str, port: int) -> list[str]:
    """Return the server's URLs, found from this machine's network interfaces with no look-up."""
    hosts = [address]
    if address in _EVERY_ADDRESS:
        found = [each for interface in psutil.net_if_addrs().values() for each in interface]
        hosts = [each.address for each in found if each.family == socket.AF_INET]
        hosts = [host for host in hosts if not host.startswith(("127.", "169.254."))] or hosts
    return [f"http://{f'[{host}]' if ':' in host else host}:{port}" for host in hosts]


def _announce() -> None:
    found = server_urls(st.get_option("server.address") or "0.0.0.0", st.get_option("server.port"))
    who = "Students open" if launch.classroom else "ensviz is at"
    print(f"{who} {' or '.join(found)} (Ctrl-C stops it)")
    anyone = ": anyone who can reach this server gets in" * is_remotely_reachable()
    print("It asks for the passcode." if passcode() else f"No passcode is set{anyone}.", flush=True)
    if not st.get_option("server.headless"):
        webbrowser.open(found[0])


def _check_can_listen(address: str, port: int | None) -> None:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        socket.create_server((address, port or 0), family=family).close()
    except OSError as error:
        where = address if port is None else f"{address}, port {port}"
        why = (error.strerror or "").split(" (")[0].lower()
        raise InputError(f"Cannot listen on {where}: {why}.") from None


def _config_file() -> Path:
    """Return the path of Streamlit's configuration, in an installed package or in a checkout."""
    installed = _PACKAGE / "streamlit_config" / "config.toml"
    return installed if installed.exists() else _PACKAGE.parent / ".streamlit" / "config.toml"


def _flatten(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
