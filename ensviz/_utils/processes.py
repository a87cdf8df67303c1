"""Start helper processes, and make sure that none outlives the process that started it."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

import psutil

# At this niceness, pages get 90% of a busy core. At 19, the helper would almost stop.
_NICE = 10


def start_in_background(function: Callable[[], None]) -> "subprocess.Popen[bytes]":
    """Call a module-level function in a new process of low priority, and return the process.

    The caller writes to the process's standard input, and reads what it sends to `report_pipe`.
    """
    program = (
        f"from {__name__} import end_with_parent; end_with_parent({os.getpid()}); "
        f"from {function.__module__} import {function.__name__} as main; main()"
    )
    process = subprocess.Popen(
        [sys.executable, "-P", "-c", program],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
        creationflags=getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0),
    )
    if sys.platform != "win32":
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, process.pid, max(_NICE, os.nice(0)))
    return process


def report_pipe() -> int:
    """Return a file descriptor that leads to the parent, and keep `print` from writing to it."""
    pipe = os.dup(1)
    os.dup2(2, 1)
    return pipe


def how_it_ended(returncode: int) -> str:
    """Say why a process failed, in words that follow "The process"."""
    # The system ends a process that runs out of memory by signal 9.
    if returncode == -9:
        return "was killed, perhaps for lack of memory"
    return f"ended with status {returncode}"


def end_with_parent(parent: int) -> None:
    """Exit this process as soon as the process `parent` has died, even if that was killed."""

    def watch() -> None:
        # `os.getppid` would not do: on Windows an orphan keeps its dead parent's id.
        with suppress(psutil.Error):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
