"""Show on standard error how far a long piece of work has come."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from ensviz._utils.progress import listening

_SECONDS_BETWEEN_LINES = 10  # in a log, which cannot redraw a bar


@contextmanager
def showing_checkpoints() -> Iterator[None]:
    """Draw a bar in a terminal. In a log, write a line now and then, and none for quick work."""
    console, last_line, farthest = Console(file=sys.__stderr__), time.monotonic(), 0.0
    columns = BarColumn(), TextColumn("{task.description}")
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    task = bar.add_task("Starting", total=1)

    def show(label: str, done: float) -> None:
        nonlocal last_line, farthest
        farthest = max(farthest, done) if label else farthest
        text = f"{label or 'Checking the model'}: {farthest:.0%}"
        bar.update(task, description=text, completed=farthest)
        if bar.disable and time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            print(text, file=sys.stderr, flush=True)

    with bar, listening(show):
        yield
