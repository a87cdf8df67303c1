"""Keep a visitor's settings for one page in step with the URL and with the page's widgets."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import streamlit as st

from ensviz._utils.errors import InputError
from ensviz.dashboard.server.shortcut import VIEW_LOCK
from ensviz.experiment.viewing.links import PageView

V = TypeVar("V", bound=PageView)

# For this long after the URL is changed, a browser may still send the previous one.
_URL_LAG_SECONDS = 2.0


@dataclass
class _Binding:
    """What a session remembers about one bound widget."""

    name: str
    value: Any  # what it was last drawn with
    replacements: int = 0
    has_reported: bool = False  # the user has changed it since it was last drawn

    @property
    def key(self) -> str:
        return f"{self.name}--{self.replacements}" if self.replacements else self.name


def bind(name: str, value: Any, on_change: Callable[[Any], None]) -> dict[str, Any]:
    """Return the keyword arguments that make a widget show `value` and report any change.

    A browser sends every widget's value with each request. One that is sent before the page has
    been redrawn carries the old value, which would pass for a change back. So when anything but the
    widget itself changes `value`, a widget with a new key replaces it, and the old one is ignored.
    """
    session = st.session_state
    binding = session.setdefault("bindings", {}).setdefault(name, _Binding(name, value))
    if binding.value != value and not binding.has_reported:
        session.pop(binding.key, None)
        binding.replacements += 1
    key, binding.value, binding.has_reported = binding.key, value, False
    # Setting an unchanged value would wipe out what the user is typing.
    if key not in session or session[key] != value:
        session[key] = value

    def report() -> None:
        if key == binding.key:
            binding.has_reported = True
            on_change(st.session_state[key])

    # Streamlit sends a persisted value again until the browser has it, even if a run is cut short.
    return {"key": key, "on_change": report, "persist_state": "session"}


@dataclass
class _Stored(Generic[V]):
    """What one visitor's session stores for one page."""

    view: V
    notices: list[str] = field(default_factory=list)
    changed: bool = False  # a widget has changed the view since the last `sync`
    url_is_stale: bool = False  # the address bar differs from the query that Streamlit reports
    # Each query that was recently written to the URL, with its time.
    written: list[tuple[dict[str, str], float]] = field(default_factory=list)


@dataclass(frozen=True)
class PageState(Generic[V]):
    """A handle on one page's settings, which are a frozen `PageView` of the class `kind`.

    All visitors share the handle, but the view is stored in each visitor's own session under
    `name`. A change by a widget takes precedence over a newly opened link, and that over the
    previous view.
    """

    name: str
    kind: type[V]

    @property
    def _stored(self) -> _Stored[V]:
        if self.name not in st.session_state:
            st.session_state[self.name] = _Stored(self._start())
        stored: _Stored[V] = st.session_state[self.name]
        return stored

    @property
    def view(self) -> V:
        """Return the visitor's current settings for this page."""
        return self._stored.view

    @property
    def notices(self) -> list[str]:
        """Return sentences that say what was wrong with the link or with the last change."""
        return self._stored.notices

    def change(self, **changes: Any) -> None:
        """Change some settings. If the result is invalid, keep the old view and add a notice."""
        stored = self._stored
        stored.notices, stored.changed = [], True
        try:
            with VIEW_LOCK:
                stored.view = stored.view.changed(**changes)
        except InputError as error:
            stored.notices = [str(error)]

    def adjust(self, view: V) -> None:
        """Replace the view by one that the page can show, and keep any notices."""
        with VIEW_LOCK:
            self._stored.view, self._stored.changed = view, True

    def setter_between_runs(self) -> Callable[[V], dict[str, str] | None]:
        """Return a function that sets the view between runs and returns its URL parameters.

        The function changes nothing and returns None if a widget has changed the view in the
        meantime, or if a notice is showing.
        """
        stored = self._stored

        def set_view(view: V) -> dict[str, str] | None:
            if stored.changed or stored.notices:
                return None
            stored.view, stored.url_is_stale = view, True
            return view.to_query()

        return set_view

    def bind(self, name: str) -> dict[str, Any]:
        """Return the keyword arguments that tie a widget to the setting called `name`."""
        value = self.view.flat()[name]
        return bind(f"{self.name}-{name}", value, lambda new: self.change(**{name: new}))

    def sync(self) -> V:
        """Follow any newly opened link, write the view to the URL, and return the view.

        A page calls this once per run, before it reads its settings.
        """
        stored, now, names = self._stored, time.monotonic(), self.view.flat()
        query = {name: text for name, text in st.query_params.items() if name in names}
        # A query that we wrote is not taken for a newly opened link until a little after the next
        # one has replaced it.
        while len(stored.written) > 1 and now - stored.written[1][1] > _URL_LAG_SECONDS:
            del stored.written[0]
        if query and not stored.changed and all(query != link for link, _ in stored.written):
            stored.view, stored.notices = self._open(query)
        link, stored.changed = stored.view.to_query(), False
        if not stored.written or link != stored.written[-1][0]:
            stored.written.append((link, now))
        if link != query or stored.url_is_stale:
            stored.url_is_stale = False
            others = {name: text for name, text in st.query_params.items() if name not in names}
            st.query_params.from_dict(link | others)
        return stored.view

    def _start(self) -> V:
        return self.kind.start()

    def _open(self, query: dict[str, str]) -> tuple[V, list[str]]:
        return self.kind.from_query(query)
