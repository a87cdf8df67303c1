"""Build a site for the dashboard in a process of its own, which no rerun of a page can disturb."""

import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress

from ensviz._utils.processes import how_it_ended, report_pipe, start_in_background
from ensviz._utils.progress import listening
from ensviz.reports.site.build import Published, build
from ensviz.reports.site.settings import Site
from ensviz.study.running.workers import Failure


class SiteBuilder:
    """Build one site at a time, and keep the last one that was finished."""

    def __init__(self) -> None:
        self.building: Site | None = None
        self.fraction_done = 0.0
        self.finished: tuple[Site, Published] | None = None
        self.problem = ""  # why the latest build failed
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()

    def start(self, site: Site, workers: int) -> None:
        """Start to build `site`, unless a build is under way or this site is the finished one."""
        with self._lock:
            self.problem = ""
            if self.building or (self.finished and self.finished[0].is_same_as(site)):
                return
            process = self._process = start_in_background(_build_for_parent)
            self.building, self.fraction_done = site, 0.0
        threading.Thread(target=self._follow, args=(process, site, workers), daemon=True).start()

    def cancel(self) -> None:
        """Stop the build that is under way, if there is one."""
        with self._lock:
            if self._process is not None:
                self._process.kill()
            self._process = self.building = None

    def _follow(self, process: "subprocess.Popen[bytes]", site: Site, workers: int) -> None:
        assert process.stdin is not None and process.stdout is not None
        message: object = 0.0
        # The pipes break if the process is cancelled or dies.
        with suppress(OSError, EOFError, pickle.UnpicklingError), process:
            with process.stdin:
                pickle.dump((site, workers), process.stdin)
            while isinstance(message := pickle.load(process.stdout), float):
                if process is self._process:
                    self.fraction_done = max(self.fraction_done, message)
        with self._lock:
            if process is not self._process:
                return
            if isinstance(message, Published):
                self.finished = site, message
            elif isinstance(message, Failure):
                self.problem = message.reason
            else:
                self.problem = f"The process that builds the site {how_it_ended(process.wait())}."
            self._process = self.building = None


def _build_for_parent() -> None:
    """Build the site that arrives on standard input. Send fractions done, and then the outcome."""
    with os.fdopen(report_pipe(), "wb") as pipe:

        def send(message: float | Published | Failure) -> None:
            pickle.dump(message, pipe)
            pipe.flush()

        try:
            with listening(lambda _, fraction_done: send(float(fraction_done))):
                # Written by the server that started us, never by a visitor.
                send(build(*pickle.load(sys.stdin.buffer)))
        except Exception as error:
            send(Failure.of(error))
