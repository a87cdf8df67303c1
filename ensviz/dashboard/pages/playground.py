"""Draw the Playground page: pruning on two-dimensional data, and the methods step by step."""

from functools import partial

import streamlit as st

from ensviz._utils.errors import InputError
from ensviz.dashboard import playground_controls as controls
from ensviz.dashboard import viewer, widgets
from ensviz.dashboard.server.policy import server
from ensviz.figures.scene import Packed
from ensviz.teaching.playground.scenes import problem_for, scene_choices, scene_of
from ensviz.teaching.playground.view import PlaygroundView


def page() -> None:
    """Draw the playground's sidebar and the scene of the chosen view."""
    choices = controls.page.sync()
    controls.sidebar(choices)
    # Every run makes the same containers, because a chart that moves is redrawn from blank.
    progress = st.container(key="progress").empty()
    alerts, charts = st.empty(), st.container()
    try:
        with widgets.scheduled_job("Drawing", progress):
            scene, why = prepare(choices)
    except InputError as error:
        widgets.alert(alerts, controls.page, str(error))
        return
    widgets.alert(alerts, controls.page, why)
    if why:  # the settings follow what is shown, or no control could clear the warning
        controls.page.change(method=None, step=choices.step)
    with charts:
        value = choices.size if choices.view == "regions" else choices.step
        # Each view has its own viewer, so that one view's slider never moves another's.
        viewer.show(
            scene, f"playground-scene-{choices.view}", value, partial(_on_event, choices.view)
        )


def prepare(choices: PlaygroundView) -> tuple[Packed, str]:
    """Return the scene for these settings from the server's cache, and any notice for the user."""
    problem, why = problem_for(choices, server.cache)
    return viewer.cached(("playground", scene_choices(problem)), lambda: scene_of(problem)), why


def _on_event(view: str, event: viewer.Event) -> None:
    """Update the settings after a slider move, a choice of method, or a click on a chart."""
    if view != controls.page.view.view:
        return
    value, point = event.value, event.custom if isinstance(event.custom, list) else []
    if event.panel == "curve" and point:
        value = point[0]
    if isinstance(value, int | float) and view == "regions":
        controls.set_size(round(value))
    elif isinstance(value, int):
        controls.page.change(step=value)
    if event.panel == "standard" and len(point) > 1:
        controls.page.change(pair=(round(point[0]), round(point[1])))
    if event.choice is not None:
        controls.page.change(method=event.choice)
