"""Keep a visitor's pinned runs, and draw their buttons and the tab that sets them side by side."""

from collections.abc import Callable
from typing import TypeVar

import streamlit as st

from ensviz._utils.errors import InputError
from ensviz._utils.escape import for_markdown
from ensviz.dashboard import state, viewer
from ensviz.dashboard.server.policy import server
from ensviz.dashboard.server.runner import ServerRunner
from ensviz.experiment import Screen
from ensviz.experiment.viewing.comparison import comparison_columns, run_letter
from ensviz.experiment.viewing.links import SERVED, UPLOAD
from ensviz.experiment.viewing.pins import MAX_PINS, Pin
from ensviz.figures.scene import Scene
from ensviz.figures.side_by_side import side_by_side_panels
from ensviz.reports.table_files import html_table
from ensviz.tables import Dataset, shared_dataset

T = TypeVar("T")

_FINGERPRINT_DIGITS = 12


def sync() -> None:
    """Follow the link's pins, and add the main screen's own `pin` to them, with its whole run."""
    pins, own = state.pins.sync().pins, _own_pin()
    if own is not None and own not in pins and len(pins) < MAX_PINS:
        state.pins.change(pins=(*pins, own))
        pins = state.pins.sync().pins
    # An upload is kept for as long as a pin needs it, even after another has replaced it.
    files = st.session_state.get(state.PINNED_FILES, {}) | _uploads()
    needed = {pin.file for pin in pins} & files.keys()
    st.session_state[state.PINNED_FILES] = {name: files[name] for name in needed}


def buttons(screen: Screen) -> None:
    """Draw the buttons that pin the method in focus, and that remove the main screen's pin."""
    if (focus := screen.focus) is not None:
        button(
            f"Pin {for_markdown(focus.label)} at this size",
            lambda: state.main.change(pin=(focus.id, state.main.view.ratio)),
        )
    if (own := _own_pin()) is not None:
        st.button("Unpin", on_click=_remove, args=(own,))


def button(label: str, on_click: Callable[[], None]) -> None:
    """Draw a button that adds a pin, unless there is no room for one."""
    is_full = len(state.pins.view.pins) >= MAX_PINS
    st.button(
        label,
        help=f"There are {MAX_PINS} pins already: remove one in the tab Side by side."
        if is_full
        else "It keeps this whole run, so that you can change anything and compare.",
        disabled=is_full,
        on_click=on_click,
    )


def show(screen: Screen) -> None:
    """Draw every pinned run, and then the present one, in a table and on shared axes."""
    present = [] if screen.focus is None else [_pin_here(screen.focus.id, screen.view.ratio)]
    if screens := run_all(present, lambda pin: _run(pin, screen)):
        st.html(html_table(comparison_columns(screens)))
        key = ("pins", *((each.key(), each.dataset.title) for each in screens))
        viewer.show(viewer.cached(key, lambda: Scene(side_by_side_panels(screens))), "runs")


def run_all(present: list[Pin], run: Callable[[Pin], T]) -> list[T]:
    """Run the pins and then any `present` run, and draw a button to remove each pin."""
    pins, screens = list(state.pins.view.pins), []
    with st.container(horizontal=True, vertical_alignment="center"):
        for pin in dict.fromkeys([*pins, *present]):
            try:
                screens.append(run(pin))
                name = run_letter(len(screens) - 1)
            except InputError as error:
                st.warning(for_markdown(f"A pin is left out. {error}"))
                name = "that pin"
            if pin in pins:
                st.button(f"Remove {name}", f"unpin-{pin}", on_click=_remove, args=(pin,))
            else:
                st.caption(f"{name} is the present run, which is not pinned.")
    return screens


def _run(pin: Pin, screen: Screen) -> Screen:
    """Run a pin's own experiment, and score it by the present screen's metric and kappa."""
    if pin.view.max_bytes is not None:
        raise InputError("It has a budget, so it shows in the view “As you would ship it”.")
    view = pin.view.replaced(metric=screen.view.metric, kappa=screen.view.kappa, fair=False)
    found = Screen.run(view, dataset_of(pin), ServerRunner(server))
    if not found.methods:
        raise InputError(" ".join(found.refusals.values()))
    return found


def dataset_of(pin: Pin) -> Dataset:
    """Return a pin's data set. Raise InputError if it is a file that this visitor lacks."""
    name = pin.view.experiment.data
    if name not in (UPLOAD, SERVED):
        return shared_dataset(name)
    if name == SERVED and server.served is not None:
        return server.served.dataset
    files: dict[str, Dataset] = st.session_state[state.PINNED_FILES] | _uploads()
    if pin.file not in files:
        raise InputError("Its file does not travel in the link: upload that on the Data page.")
    return files[pin.file]


def _uploads() -> dict[str, Dataset]:
    """Return the visitor's present upload, if any, under the name by which a pin knows it."""
    upload = state.upload()
    return {} if upload is None else {upload.fingerprint[:_FINGERPRINT_DIGITS]: upload}


def present_file() -> str:
    """Return the name by which a pin knows the present data set, if that is an upload."""
    return next(iter(_uploads()), "") if state.main.view.experiment.data == UPLOAD else ""


def _pin_here(method: str, ratio: float) -> Pin:
    return Pin.of(state.main.view, method, ratio, present_file())


def _own_pin() -> Pin | None:
    pin = state.main.view.pin
    return None if pin is None else _pin_here(*pin)


def _remove(pin: Pin) -> None:
    if pin == _own_pin():
        state.main.change(pin=None)
    state.pins.change(pins=tuple(each for each in state.pins.view.pins if each != pin))
