"""Fair turns at heavy work, so that one visitor's huge job cannot freeze the others."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from ensviz.errors import InputError


@dataclass(eq=False)
class _Ticket:
    on_wait: Callable[[int], None]
    arrived: float = field(default_factory=time.monotonic)
    used: float = 0.0
    working_since: float | None = None

    def rank(self, quantum: float) -> tuple[float, float]:
        now = 0.0 if self.working_since is None else time.monotonic() - self.working_since
        return (self.used + now) // quantum, self.arrived


class WorkQueue:
    """At most `slots` jobs work at once, first come first served.

    A job that has had `quantum` seconds goes behind those that have had less, at its next
    checkpoint. Work runs in the visitor's own thread, so it ends when their page run does.
    """

    def __init__(self, slots: int = 2, quantum: float = 5.0, most_waiting: int = 200) -> None:
        self._slots, self._quantum, self._most_waiting = slots, quantum, most_waiting
        self._working: set[_Ticket] = set()
        self._waiting: set[_Ticket] = set()
        self._changed = threading.Condition()
        self._ticket: ContextVar[_Ticket | None] = ContextVar("ticket", default=None)

    @property
    def jobs(self) -> int:
        return len(self._working) + len(self._waiting)

    @contextmanager
    def job(self, on_wait: Callable[[int], None]) -> Iterator[None]:
        """One visitor's job. While it waits, `on_wait(jobs ahead)` is called, and may raise."""
        self.release()  # an enclosing job must not hold a slot while this one waits for it
        token = self._ticket.set(_Ticket(on_wait))
        try:
            yield
        finally:
            self.release()
            self._ticket.reset(token)

    def claim(self) -> None:
        """Wait for a slot, and keep it until the job ends or gives way."""
        ticket = self._ticket.get()
        if ticket is None or ticket in self._working:
            return
        with self._changed:
            if not ticket.used and len(self._waiting) >= self._most_waiting:
                raise InputError("The server has too much work waiting: try again in a moment.")
            self._waiting.add(ticket)
        try:
            while (ahead := self._try_to_start(ticket)) is not None:
                ticket.on_wait(ahead)
        finally:
            with self._changed:
                self._waiting.discard(ticket)
                self._changed.notify_all()

    def release(self) -> None:
        ticket = self._ticket.get()
        if ticket is not None and ticket.working_since is not None:
            with self._changed:
                ticket.used += time.monotonic() - ticket.working_since
                ticket.working_since = None
                self._working.remove(ticket)
                self._changed.notify_all()

    def give_way(self) -> None:
        """At a checkpoint: step aside if a waiting job outranks this one."""
        ticket = self._ticket.get()
        if ticket is None or ticket not in self._working or not self._waiting:
            return
        with self._changed:
            outranked = self._ahead_of(ticket) > 0
        if outranked:
            self.release()
            self.claim()

    def _try_to_start(self, ticket: _Ticket) -> int | None:
        """None once the ticket has a slot. Otherwise, after a short wait, the jobs ahead of it."""
        with self._changed:
            if not self._changed.wait_for(
                lambda: len(self._working) + self._ahead_of(ticket) < self._slots, timeout=0.3
            ):
                return len(self._working) + self._ahead_of(ticket)
            self._waiting.remove(ticket)
            self._working.add(ticket)
            ticket.working_since = time.monotonic()
            return None

    def _ahead_of(self, ticket: _Ticket) -> int:
        rank = ticket.rank(self._quantum)
        return sum(other.rank(self._quantum) < rank for other in self._waiting)
