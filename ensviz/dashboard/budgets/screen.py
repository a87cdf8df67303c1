"""Draw the curve of score against bytes and what changed, under one slider, and then the tabs."""

from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from ensviz._utils.errors import InputError
from ensviz.dashboard import state, viewer, widgets
from ensviz.dashboard.budgets import tabs
from ensviz.dashboard.budgets.running import budget_screen, pruning_screen
from ensviz.dashboard.server import shortcut
from ensviz.dashboard.server.policy import server
from ensviz.dashboard.server.scheduler import SlowPart, SlowParts
from ensviz.dashboard.server.streamlit_internals import Container
from ensviz.experiment import View
from ensviz.experiment.budgets.applicability import ROUND_BUDGETS, can_prune
from ensviz.experiment.budgets.screen import BudgetScreen
from ensviz.experiment.budgets.summary import warnings_on
from ensviz.experiment.budgets.trials import Trials
from ensviz.figures.budgets import budget_scene
from ensviz.figures.scene import Packed
from ensviz.tables import Dataset


def show(
    progress: Container,
    alerts: Container,
    imbalance: Container,
    charts: Container,
    below: Container,
) -> None:
    """Draw the results that are ready, then compute one slow part, if any is left, and rerun."""
    view, dataset, slow = state.main.view, state.dataset(), SlowParts(server.scheduler)
    try:
        with widgets.scheduled_job("Compressing", progress):
            screen, scene = _compute(view, dataset, slow, state.presenting())
    except InputError as error:
        widgets.alert(alerts, state.main, str(error))
        if can_prune(view.experiment, dataset):
            whole_trees = partial(state.main.change, max_bytes=None)
            charts.button("Choose among whole trees instead", on_click=whole_trees)
        return
    widgets.alert(alerts, state.main, *state.pins.notices, *warnings_on(screen))
    note = screen.majority.note(screen.view.metric) if screen.majority else ""
    widgets.offer_fitter_metrics(imbalance, note)
    with charts:
        viewer.show(scene, "live", screen.budget, partial(_on_event, screen.budgets), "leader")
    with below:
        with widgets.scheduled_job("Drawing", progress):
            if tabs.show(screen) and not slow.pending:
                _register_shortcut(screen.budgets)
        viewer.drawn_for(screen.budget)
    widgets.compute_next_and_rerun(slow, progress)


def warm_up(view: View, dataset: Dataset, presenting: bool) -> None:
    """Compute and cache the screen for `view` before any visitor asks for it."""
    while True:
        _compute(view, dataset, slow := SlowParts(server.scheduler), presenting)
        if not slow.pending:
            return
        slow.run_next()


def _compute(
    view: View, dataset: Dataset, slow: SlowParts, presenting: bool
) -> tuple[BudgetScreen, Packed]:
    def is_ready(label: str, work: Callable[[], object]) -> bool:
        trials = Trials(view.experiment, view.grouped(dataset), server.cache)
        return slow.is_ready(SlowPart(label, (label, trials.key), work))

    screen = budget_screen(view, dataset, is_ready)
    pruning = partial(pruning_screen, view, dataset)
    has_lines = can_prune(view.experiment, dataset) and is_ready("Pruning", pruning)
    has_lines &= len(screen.trials) == len(screen.source.splits)
    key = "budgets", screen.key, has_lines, presenting
    return screen, viewer.cached(
        key, lambda: budget_scene(screen, pruning() if has_lines else None, presenting)
    )


def _register_shortcut(budgets: Sequence[int]) -> None:
    """Let the slider skip the rerun when it moves from one round budget to another."""
    asked, set_view = state.main.view, state.main.setter_between_runs()
    # The user's own budget is on the slider only for as long as it is the chosen one.
    is_round = not asked.max_bytes or (
        asked.max_bytes in ROUND_BUDGETS and asked.max_bytes in budgets
    )

    def answer(budget: int) -> shortcut.Answer | None:
        if not (is_round and budget in budgets):
            return None
        link = set_view(asked.changed(max_bytes=budget))
        return None if link is None else shortcut.Answer(link, {})

    shortcut.register(answer)


def _on_event(budgets: Sequence[int], event: viewer.Event) -> None:
    """Update the settings after a slider move, a click on the curve, or the switch to trees."""
    budget = event.x if event.trace == "budget" else event.value
    if event.option == "members":
        st.session_state[state.LAST_BUDGET] = state.main.view.max_bytes
        state.main.change(max_bytes=None, axis="members")
    elif budget in budgets:
        state.main.change(max_bytes=int(budget or 0))
