"""Show on standard error how far a long piece of work has come."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from ensviz._utils.progress import listening

_SECONDS_BETWEEN_LINES = 10  # in a log, which cannot redraw a bar


class Bar:
    """Draw a bar in a terminal. In a log, write a line now and then, and none for quick work."""

    def __init__(self) -> None:
        console = Console(file=sys.__stderr__)
        columns = BarColumn(), TextColumn("{task.description}")
        self._bar = Progress(*columns, console=console, transient=True)
        self._task = self._bar.add_task("Starting", total=None)
        self._is_drawn, self._last_line = console.is_terminal, time.monotonic()

    def __enter__(self) -> Self:
        if self._is_drawn:  # in a log, even a disabled bar of rich 13 leaves an empty line
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_drawn:
            self._bar.stop()

    def show(self, text: str, done: float, total: float = 1, always_log: bool = False) -> None:
        """Show that `done` of `total` is finished, with `text` beside the bar."""
        self._bar.update(self._task, description=text, completed=done, total=total)
        is_due = always_log or time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES
        if is_due and not self._is_drawn:
            self._last_line = time.monotonic()
            print(text, file=sys.stderr, flush=True)


@contextmanager
def showing_checkpoints() -> Iterator[None]:
    """Show the progress that the work in this block reports through `checkpoint`."""
    farthest = 0.0

    def show(label: str, done: float) -> None:
        nonlocal farthest
        farthest = max(farthest, done) if label else farthest
        bar.show(f"{label or 'Checking the model'}: {farthest:.0%}", farthest)

    with Bar() as bar, listening(show):
        yield
