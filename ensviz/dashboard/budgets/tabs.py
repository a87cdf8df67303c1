"""Draw the tabs under the curve of budgets. Only the open tab is computed."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import streamlit as st

from ensviz._utils.errors import InputError
from ensviz.dashboard import pins, state, viewer, widgets
from ensviz.dashboard.budgets import downloads
from ensviz.dashboard.budgets.running import budget_screen, pruning_screen, pruning_view
from ensviz.dashboard.details import MOST_LISTED_ROWS, study_button
from ensviz.dashboard.server.policy import server
from ensviz.experiment.budgets import summary
from ensviz.experiment.budgets.applicability import can_prune, metrics_for
from ensviz.experiment.budgets.screen import BudgetScreen
from ensviz.experiment.viewing.pins import Pin
from ensviz.experiment.viewing.summary import ABOUT_INTERVALS
from ensviz.figures.budgets import pinned_curves_panel
from ensviz.figures.live import live_scene
from ensviz.figures.scene import Scene
from ensviz.figures.side_by_side import full_model_diagrams
from ensviz.reports.table_files import html_table


def show(screen: BudgetScreen) -> bool:
    """Draw the tab bar and the open tab, and return whether that is the same at every budget."""
    has_members = can_prune(screen.view.experiment, screen.dataset)
    views: dict[str, Callable[[BudgetScreen], bool | None]] = {
        "Table": _table,
        **({"Side by side": _side_by_side} if state.pins.view.pins else {}),
        "Changed rows": _changed_rows,
        **({"Diagrams": _diagrams} if has_members else {}),
        "Downloads": downloads.show,
    }
    return bool(widgets.lazy_tabs("budget-details", views, screen))


def _table(screen: BudgetScreen) -> bool:
    shown = screen.budget

    def add_pin() -> None:
        view = state.main.view  # the slider may have moved since this was drawn
        pin = Pin.at_budget(view, view.max_bytes or shown, pins.present_file())
        state.pins.change(pins=tuple(dict.fromkeys((*state.pins.view.pins, pin))))

    with st.container(horizontal=True):
        pins.button("Pin this budget", add_pin)
        if can_prune(screen.view.experiment, screen.dataset):
            why = (
                "A study has no budgets. It repeats the methods that keep whole trees, many times."
            )
            study_button(pruning_view(screen.view, screen.dataset), screen.dataset, why)
    table = server.tables.fetch(screen.key, lambda: html_table(summary.readable_columns(screen)))
    st.container(key="budget-table").html(table)
    st.caption(
        f"{ABOUT_INTERVALS} These models were compressed with less effort than the one under "
        "Downloads, so that the whole curve comes quickly."
    )
    return True


def _side_by_side(screen: BudgetScreen) -> None:
    def run(pin: Pin) -> BudgetScreen:
        dataset, metric = pins.dataset_of(pin), screen.view.metric
        if pin.view.max_bytes is None:
            raise InputError("It keeps whole members, so it shows in the view “As in the paper”.")
        if metric not in metrics_for(dataset):
            raise InputError(f"Its target cannot be scored by {screen.metric.name}.")
        return budget_screen(pin.view.replaced(metric=metric), dataset)

    present = Pin.at_budget(screen.view, screen.budget, pins.present_file())
    if screens := pins.run_all([present], run):
        st.html(html_table(summary.comparison_columns(screens)))
        key = ("pins", *((each.key, each.budget) for each in screens))
        viewer.show(viewer.cached(key, lambda: _runs_scene(screens)), "runs")


def _runs_scene(screens: Sequence[BudgetScreen]) -> Scene:
    """Return the runs' curves, and a kappa-error diagram for each run whose trees vote."""
    names = summary.run_names(screens)
    voting = [
        pruning_screen(each.view.replaced(group=None), each.dataset)
        if can_prune(each.view.experiment, each.dataset)
        else None
        for each in screens
    ]
    return Scene([pinned_curves_panel(screens, names), *full_model_diagrams(voting, names)])


def _changed_rows(screen: BudgetScreen) -> None:
    changes = screen.changes(screen.budget)
    rows = changes.rows()
    st.markdown(changes.summary().sentence or "The rows whose error grew most come first.")
    st.dataframe(rows.head(MOST_LISTED_ROWS), hide_index=True)
    downloads.offer_changed_rows(screen)


def _diagrams(screen: BudgetScreen) -> bool:
    st.caption(
        "A kappa-error diagram is of members that vote, and a compressed model has none. So these "
        "are for the methods that keep whole trees, under a slider of their own."
    )
    pruning = pruning_screen(screen.view, state.dataset())

    def build() -> Scene:
        scene = live_scene(pruning)
        return replace(scene, panels=scene.panels[1:])

    def focus(event: viewer.Event) -> None:
        if event.choice:
            state.main.change(show=event.choice)

    scene = viewer.cached(("diagrams", pruning.key()), build)
    is_new = "diagrams" not in st.session_state
    viewer.show(scene, "diagrams", pruning.view.size if is_new else None, focus)
    return True
