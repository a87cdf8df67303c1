"""Compile C4.5 and the compression kernels while the server is idle, before a class needs them."""

import time

from ensviz._utils.processes import start_in_background
from ensviz.compression.precompile import use_every_kernel
from ensviz.dashboard.server.launch import launch
from ensviz.dashboard.server.policy import server

_IDLE_SECONDS = 3


def compile_when_idle() -> None:
    """Have every kernel compiled and loaded, without slowing down any page.

    Compiling holds Python's global lock for much of the time. So a process of low priority does it
    and fills numba's cache on disk, from which the server then loads the code in a moment.
    """
    _wait_until_idle()
    process = start_in_background(use_every_kernel)
    launch.on_stop.callback(process.wait)
    launch.on_stop.callback(process.kill)
    process.communicate()
    _wait_until_idle()
    use_every_kernel()


def _wait_until_idle() -> None:
    since = time.monotonic()
    while time.monotonic() - since < _IDLE_SECONDS:
        time.sleep(0.1)
        if server.scheduler.n_jobs:
            since = time.monotonic()
