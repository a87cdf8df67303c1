"""Draw the main screen: the score curves and both kappa-error diagrams, under one slider."""

from collections.abc import Hashable
from dataclasses import replace

import streamlit as st

from ensviz._utils.errors import InputError
from ensviz._utils.escape import for_markdown
from ensviz.dashboard import controls, details, pins, state, viewer, widgets
from ensviz.dashboard.server import shortcut
from ensviz.dashboard.server.policy import server
from ensviz.dashboard.server.runner import ServerRunner
from ensviz.dashboard.server.scheduler import SlowParts
from ensviz.dashboard.server.streamlit_internals import Container
from ensviz.experiment import Screen, View
from ensviz.experiment.budgets.applicability import can_compress
from ensviz.experiment.viewing.notes import imbalance_note, notes_on, warnings_on
from ensviz.experiment.viewing.view import ANY_BUDGET
from ensviz.figures.live import live_scene, scene_sizes
from ensviz.figures.scene import Packed
from ensviz.pruning import get_method
from ensviz.tables import shared_dataset


def page() -> None:
    """Draw the controls, and then the screen for a budget or for whole members."""
    view = state.main.sync()
    pins.sync()
    controls.mode()
    controls.sidebar()
    # Every run makes the same containers, because a chart that moves is redrawn from blank.
    progress = st.container(key="progress").empty()
    alerts, imbalance, charts, below = st.empty(), st.empty(), st.container(), st.container()
    if view.max_bytes is None:
        _members_screen(progress, alerts, imbalance, charts, below)
    else:
        from ensviz.dashboard.budgets import screen

        screen.show(progress, alerts, imbalance, charts, below)


def _members_screen(
    progress: Container,
    alerts: Container,
    imbalance: Container,
    charts: Container,
    below: Container,
) -> None:
    """Draw the results that are ready, then compute one slow part, if any is left, and rerun."""
    slow = SlowParts(server.scheduler)
    runner = ServerRunner(server, slow)
    try:
        with widgets.scheduled_job("Drawing", progress):
            screen = Screen.run(state.main.view, state.dataset(), runner, recommends=True)
            scene = _scene(screen, state.presenting())
    except InputError as error:
        widgets.alert(alerts, state.main, str(error))
        return
    empty = "" if screen.view.experiment.methods else "Pick a method in the sidebar."
    widgets.alert(alerts, state.main, *state.pins.notices, empty, *warnings_on(screen))
    widgets.offer_fitter_metrics(imbalance, imbalance_note(screen))
    # The session keeps callbacks, which must not keep the large screen object alive.
    view = screen.view
    with charts:
        viewer.show(scene, "live", view.size, lambda event: _on_event(view, event), "leader")
    with below:
        for note in notes_on(screen):
            st.info(for_markdown(note))
        with widgets.scheduled_job("Drawing", progress):
            if refresh := details.show(screen):
                _register_shortcut(screen, refresh)
        viewer.drawn_for(view.size)
    widgets.compute_next_and_rerun(slow, progress)


def warm_up(view: View, presenting: bool = False) -> None:
    """Compute and cache the main screen for `view` before any visitor asks for it."""
    if view.max_bytes is not None:
        from ensviz.dashboard.budgets import screen

        screen.warm_up(view, shared_dataset(view.experiment.data), presenting)
        return
    while True:
        slow = SlowParts(server.scheduler)
        _scene(Screen.run(view, runner=ServerRunner(server, slow), recommends=True), presenting)
        if not slow.pending:
            return
        slow.run_next()


def _scene(screen: Screen, beside: bool = False) -> Packed:
    return viewer.cached(("live", _scene_key(screen), beside), lambda: live_scene(screen, beside))


def _scene_key(screen: Screen) -> Hashable:
    return screen.key("ratio"), scene_sizes(screen)


def _register_shortcut(screen: Screen, refresh: details.Refresh) -> None:
    """Let the slider skip the rerun for any size that needs no new work and no new scene."""
    asked, shown, dataset, key = state.main.view, screen.view, screen.dataset, _scene_key(screen)
    set_view = state.main.setter_between_runs()

    def answer(size: int) -> shortcut.Answer | None:
        ratio = shown.ratio_for(size)
        view = asked.changed(ratio=ratio)
        experiment = view.to_run(dataset, recommends=True)
        if (result := ServerRunner(server).cached_result(experiment, dataset)) is None:
            return None
        moved = Screen(**vars(result), view=replace(shown, ratio=ratio))
        slots = refresh(moved) if _scene_key(moved) == key else None
        if slots is None or (link := set_view(view)) is None:
            return None
        return shortcut.Answer(link, slots)

    shortcut.register(answer)


def _on_event(view: View, event: viewer.Event) -> None:
    """Update the settings after a slider move, a menu choice, or a click on a read-out or curve."""
    size, show = event.value, event.choice or state.main.view.show
    if event.panel == "curve" and event.trace in view.experiment.methods:
        show = event.trace
        if isinstance(event.custom, list) and not get_method(show).own_size:
            size = event.custom[0]
    has_budgets = view.mode == "ship" and can_compress(view.experiment, state.dataset())
    if event.option == "bytes" and has_budgets:
        state.main.change(max_bytes=st.session_state.pop(state.LAST_BUDGET, None) or ANY_BUDGET)
        return
    axis = event.option or state.main.view.axis
    if isinstance(size, int | float):
        state.main.change(ratio=view.ratio_for(round(size)), show=show, axis=axis)
