"""Report the progress of long computations, and let the caller pause or cancel them.

Long loops call `checkpoint`, and `stage` divides a job into labelled parts. The code that starts
the job may install a listener with `listening`. The listener is called at every checkpoint, where
it may update a progress bar, block to let another visitor's job run, or raise to cancel the job.
Without a listener, a checkpoint does nothing.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace

Listener = Callable[[str, float], None]


@dataclass
class _Span:
    """The current stage, which covers the fraction of the job from `start` to `start + width`."""

    listener: Listener
    label: str = ""
    start: float = 0.0
    width: float = 1.0
    done: float = 0.0
    # Seconds spent in the listener. A list, so that all the stages of a job share it.
    paused: list[float] = field(default_factory=lambda: [0.0])


_current: ContextVar[_Span | None] = ContextVar("progress", default=None)


@contextmanager
def _within(span: _Span | None) -> Iterator[None]:
    token = _current.set(span)
    try:
        yield
    finally:
        _current.reset(token)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Call `listener(label, fraction done)` at each checkpoint of this thread inside the block."""
    with _within(_Span(listener)):
        yield


@contextmanager
def stage(label: str | None, index: int = 0, count: int = 1) -> Iterator[None]:
    """Mark the block as part number `index`, from 0, of `count` equal parts of the current stage.

    `label` tells the user what is happening. If it is None, the enclosing stage's label is kept.
    """
    span = _current.get()
    if span is not None:
        width = span.width / count
        start = span.start + index * width
        span = replace(span, label=label or span.label, start=start, width=width, done=0.0)
    with _within(span):
        yield


def checkpoint(done: float | None = None) -> None:
    """Report progress to the listener, if there is one. It may pause the job here, or raise.

    `done` is the fraction of the current stage that is finished, if that is known.
    """
    span = _current.get()
    if span is not None:
        if done is not None:
            span.done = done
        began = time.perf_counter()
        span.listener(span.label, min(1.0, span.start + span.done * span.width))
        span.paused[0] += time.perf_counter() - began


def work_clock() -> float:
    """Return a time in seconds, like `time.perf_counter`, but without the time spent paused."""
    span = _current.get()
    return time.perf_counter() - (span.paused[0] if span else 0.0)
