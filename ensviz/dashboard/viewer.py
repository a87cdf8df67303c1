"""Show scenes on a page, through a Streamlit component that wraps `ensviz.figures.viewer`."""

import json
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, Literal

import streamlit as st

from ensviz.dashboard import state
from ensviz.dashboard.server import plotly_script, shortcut
from ensviz.dashboard.server.policy import server
from ensviz.figures import viewer
from ensviz.figures.scene import Packed, Scene
from ensviz.teaching.glossary import IN_FIGURES


@dataclass(frozen=True)
class Event:
    """What the user did in a scene. It comes from the browser, so check it before use."""

    value: int | None  # the slider's value
    choice: str | None = None  # the option picked in the scene's menu
    option: str | None = None  # the option picked in a panel's own menu
    panel: str | None = None  # the id of the clicked panel; the fields below describe the point
    trace: Any = None  # the trace's `meta`
    x: Any = None
    y: Any = None
    custom: Any = None  # the point's `customdata`


def cached(key: Hashable, build: Callable[[], Scene]) -> Packed:
    """Return the packed scene from the cache that all visitors share, building it if need be.

    `key` must hold everything that `build` depends on.
    """
    return server.cache.fetch(("scene", key), lambda: build().pack())


def show(
    scene: Scene | Packed,
    key: str,
    value: int | None = None,
    on_event: Callable[[Event], None] | None = None,
    role: Literal["leader", "follower"] | None = None,
) -> None:
    """Draw `scene` with its slider at `value`, or wherever the user left it if that is None.

    `on_event` runs before the next rerun, when the slider is released or something is picked. The
    charts stay in place across reruns for as long as `key` and the place on the page do. The
    slider of a "follower" moves as one with that of the page's "leader", which reports for both.
    """
    packed = scene.pack() if isinstance(scene, Scene) else scene
    # For each viewer, remember the last scene sent, the last run that showed it, and the last event
    # received. A scene that the browser already has is not sent again.
    record = st.session_state.setdefault(f"{key}/record", {"session": time.time()})
    browser_has_scene = (
        record.get("id") == packed.id and record.get("run", 0) >= state.run_number() - 1
    )
    record.update(id=packed.id, run=state.run_number())

    def receive_event() -> None:
        event = st.session_state[key].get("event") or {}
        record["heard"] = event.get("token")
        if on_event is not None:
            click = event.get("click") or {}
            point = {name: click.get(name) for name in ("panel", "trace", "x", "y", "custom")}
            on_event(Event(event.get("value"), event.get("choice"), event.get("option"), **point))

    head = {
        "id": packed.id,
        "value": value,
        "role": role,
        "session": record["session"],
        "heard": record.get("heard"),
        "offer": shortcut.token() if role == "leader" else "",
        "scale": 1.3 if state.presenting() else 1,
        "plotly": plotly_script.URL,
        "glossary": IN_FIGURES,
    }
    # Send bytes, because Streamlit would serialise a scene inside JSON twice more per visitor.
    data = f"{json.dumps(head)}\n{'' if browser_has_scene else packed.text}".encode()
    _component()(
        key=key,
        data=data,
        on_event_change=receive_event,
        on_missing_change=lambda: record.pop("id", None),
    )


def drawn_for(value: int) -> None:
    """Record that the page so far is drawn for this value of its slider.

    Call this after the last download button. Once the slider moves elsewhere, the buttons are
    disabled until a later run has got here, so that none gives a file for the wrong value.
    """
    st.html(f'<span data-drawn-for="{value}" data-run="{state.run_number()}"></span>')


@cache
def _component() -> Any:
    glue = files("ensviz.dashboard").joinpath("viewer.js").read_text("utf-8")
    # Styles are not isolated, because Plotly puts its own in the head of the document.
    return st.components.v2.component(
        "ensviz_viewer", js=viewer.script(glue), css=viewer.stylesheet(), isolate_styles=False
    )
