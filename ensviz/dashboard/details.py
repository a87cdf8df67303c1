"""Draw the tabs under the main screen's charts. Only the open tab is computed."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from html import escape

import pandas as pd
import streamlit as st

from ensviz._utils.escape import for_markdown
from ensviz.dashboard import controls, pins, state, viewer, widgets
from ensviz.dashboard.server import shortcut
from ensviz.dashboard.server.policy import server
from ensviz.experiment import Screen, View
from ensviz.experiment.optimum import MAX_SDP_MEMBERS, optimum_table
from ensviz.experiment.own_model import ModelData
from ensviz.experiment.viewing.changes import Changes, about_changes
from ensviz.experiment.viewing.summary import (
    ABOUT_INTERVALS,
    about_member,
    keep_text,
    member_table,
    over_splits,
    readable_columns,
    subject,
)
from ensviz.figures.changes import changes_panels
from ensviz.figures.live import scene_sizes
from ensviz.figures.members import map_panel
from ensviz.figures.ratios import ratio_panels
from ensviz.figures.scene import Panel, Scene, Slider
from ensviz.figures.tree import tree_panel
from ensviz.model import Ensemble
from ensviz.pruning import Method, all_methods
from ensviz.reports.table_files import html_table
from ensviz.tables import Dataset
from ensviz.teaching.glossary import GLOSSARY

MOST_LISTED_ROWS = 1000  # the download has them all


# Given the screen at another size, this returns the HTML of the open tab's slots by name, or
# None if the tab needs a rerun.
Refresh = Callable[[Screen], Mapping[str, str] | None]


def show(screen: Screen) -> Refresh | None:
    """Draw the tab bar and the open tab, and return how that follows the slider without a rerun."""
    views: dict[str, Callable[[Screen], Refresh | None]] = {
        "Table": _table,
        **({"Side by side": pins.show} if state.pins.view.pins else {}),
        "What changed": _changes,
        "Members": _members,
        "Ratios": _ratios,
        "Optimum": _optimum,
        "About the methods": _cards,
        "Downloads": _downloads,
    }
    return widgets.lazy_tabs("details", views, screen)


def _no_slots(_: Screen) -> Mapping[str, str]:
    return {}


def _follower(
    screen: Screen,
    name: str,
    build: Callable[[Sequence[int]], Scene],
    on_event: Callable[[viewer.Event], None] | None = None,
) -> None:
    """Draw the scene that `build` makes for the main slider's sizes, with a twin of that slider."""
    sizes = scene_sizes(screen)

    def with_slider() -> Scene:
        scene = build(sizes)
        panels = [replace(each, waits_for_rest=True) for each in scene.panels]
        slider = Slider("Size", sizes, [keep_text(screen, size) for size in sizes])
        return replace(scene, panels=panels, slider=slider)

    ignored = () if name == "members" else ("member",)
    scene = viewer.cached((name, screen.key("ratio", *ignored), sizes), with_slider)
    viewer.show(scene, name, screen.view.size, on_event, "follower")


def _scene(screen: Screen, panels: list[Panel]) -> Scene:
    return Scene(panels, subject=subject(screen))


def table_slots(screen: Screen) -> dict[str, str]:
    """Return the HTML of the parts of the Table tab that depend on the ratio, by slot name.

    `server.shortcut` sends these to the browser when the slider is released.
    """

    def build() -> dict[str, str]:
        kept, why = escape(keep_text(screen, screen.view.size)), escape(GLOSSARY["pruning ratio"])
        splits = escape(over_splits(len(screen.folds), screen.dataset))
        return {
            "kept": f'<b title="{why}">Keep {kept}</b>, {splits}',
            "table": html_table(readable_columns(screen)),
        }

    return server.tables.fetch(screen.key(), build)


def _table(screen: Screen) -> Refresh:
    view, slots = screen.view, table_slots(screen)
    with st.container(horizontal=True, vertical_alignment="center"):
        shortcut.slot("kept", slots["kept"], width="content")
        pins.buttons(screen)
        if screen.methods:
            why = (
                "Repeats this data, ensemble and these methods many times, in the paper's protocol."
            )
            asked = state.main.view.replaced(members=screen.experiment.members)
            study_button(asked, screen.dataset, why)
    shortcut.slot("table", slots["table"])
    if view.rows == "pruning":
        st.caption(
            "The headline and the charts are scored on the pruning rows, which chose the members. "
            "What to expect on new data is in the test column."
        )
    st.caption(f"{ABOUT_INTERVALS} Pruning time is for the whole curve on one split.")
    return table_slots


def study_button(view: View, dataset: Dataset, why: str) -> None:
    """Offer to fill the Study page's form from `view`. A study trains, so not for a model."""
    if isinstance(dataset, ModelData):
        return
    if is_grouped := view.group is not None:
        why = "The Study page cannot keep a bundled set's rows together."
    if st.button("Repeat in a study", help=why, disabled=is_grouped):
        from ensviz.dashboard.studies import setup

        setup.start_from(view)
        st.switch_page(st.session_state["pages"]["study"])


def _changes(screen: Screen) -> Refresh | None:
    if (method := screen.focus) is None:
        return None

    def build(sizes: Sequence[int]) -> Scene:
        steps = [each.summary() for each in Changes.along(screen, method.id, sizes)]
        words = [about_changes(screen, method, *each) for each in zip(sizes, steps, strict=True)]
        return replace(_scene(screen, changes_panels(steps)), headlines=words)

    _follower(screen, "changes", build)
    listing = st.expander("The rows that it spoils and mends", key="changed", on_change="rerun")
    if not listing.open:
        return _no_slots
    from ensviz.dashboard import downloads

    with listing:
        st.dataframe(Changes.of(screen, method.id).rows().head(MOST_LISTED_ROWS), hide_index=True)
        downloads.offer_changed_rows(screen, method.id)
    return None


def _members(screen: Screen) -> Refresh | None:
    view = screen.view

    def pick(event: viewer.Event) -> None:
        if isinstance(event.x, int | float):
            member = round(event.x)
            state.main.change(member=None if member == view.member else member)

    _follower(screen, "members", lambda sizes: _scene(screen, [map_panel(screen, sizes)]), pick)
    member = view.member
    choice, words = st.columns([1, 5], vertical_alignment="bottom")
    with choice:
        controls.number("member", "Member", maximum=view.experiment.members - 1, placeholder="None")
    if member is not None:
        words.markdown(for_markdown(about_member(screen, member)))
        _tree(screen, member)
    listing = st.expander("Errors and weights as numbers", key="weights", on_change="rerun")
    if listing.open:
        listing.dataframe(member_table(screen), hide_index=True)
    return _no_slots if member is None and not listing.open else None


def _tree(screen: Screen, member: int) -> None:
    """Draw a member's tree from the last subtree that the visitor opened."""
    fold, key = screen.fold, ("tree", screen.key())
    if st.session_state.get("opened-in") != key:
        st.session_state.update({"opened-in": key, "opened": []})
    opened: list[int] = st.session_state["opened"]
    if fold.pool is None or fold.pool.nodes is None:
        return

    def build() -> Scene:
        model = _member(screen, member)
        top = opened[-1] if opened and opened[-1] in range(model.trees[0].n_nodes) else 0
        return _scene(screen, [tree_panel(model, top)])

    def go_deeper(event: viewer.Event) -> None:
        if isinstance(event.custom, int):
            opened.append(event.custom)

    def go_up() -> None:
        del opened[-1:]

    viewer.show(viewer.cached((key, *opened[-1:]), build), "tree", on_event=go_deeper)
    if opened:
        st.button("Go back up", icon=":material/arrow_upward:", on_click=go_up)


def _member(screen: Screen, member: int) -> Ensemble:
    """Return one member as an ensemble, refitted if the method in focus has refitted it."""
    kept = screen.focus and screen.selection(screen.focus.id)
    if kept and kept.refitted and member in kept.members:
        return kept.refitted.take([member])
    return screen.fold.ensemble([member])


def _ratios(screen: Screen) -> Refresh:
    view, methods = screen.view, screen.methods

    def take(event: viewer.Event) -> None:
        if event.y in range(len(methods)) and isinstance(event.custom, int):
            state.main.change(show=methods[int(event.y)].id, ratio=view.ratio_for(event.custom))

    _follower(screen, "ratios", lambda sizes: _scene(screen, ratio_panels(screen, sizes)), take)
    return _no_slots


def _optimum_key(screen: Screen) -> Hashable:
    return "optimum", screen.key("member", "pin", "show")


def _optimum_slots(screen: Screen) -> Mapping[str, str] | None:
    """Return the table only if it is cached, since its bound is too slow for the shortcut."""
    table = server.cache.peek(_optimum_key(screen))
    return {"optimum": table} if table else None


def _optimum_html(screen: Screen) -> str:
    table = optimum_table(screen)
    columns: dict[str, Iterable[str]] = {
        "Method": table["method"],
        "Size": table["members"].map(str),
        "Objective": table["objective"].map("{:,.3f}".format),
        "Lower bound": table["bound"].map("{:,.3f}".format),
        "Above the optimum by at most": [
            "" if pd.isna(gap) else f"{gap:.2%}" for gap in table["gap"]
        ],
    }
    return "" if table.empty else html_table(columns)


def _optimum(screen: Screen) -> Refresh | None:
    table = server.cache.fetch(_optimum_key(screen), lambda: _optimum_html(screen))
    if not table:
        st.info(
            "There is nothing to show: the objective covers only unchanged members with equal "
            "weights, and no chosen method keeps those here. Add EigCons, SDP or OO."
        )
        return None
    source = "SDP's" if screen.experiment.members <= MAX_SDP_MEMBERS else "EigCons's"
    st.markdown(
        "EigCons and SDP minimise $w^\\top T w$: the members' errors plus the errors that they "
        "share. No set of the same size can score below the bound, which comes from the dual of "
        f"{source} relaxation. These are split {screen.split + 1}'s pruning rows.",
        help=GLOSSARY["lower bound"],
    )
    shortcut.slot("optimum", table)
    st.caption(
        "Selections with unequal weights are left out, as the objective does not cover them. "
        "A lower objective does not promise a lower test error."
    )
    return _optimum_slots


def _cards(screen: Screen) -> Refresh:
    st.caption(
        "In the formulas, $m$ members vote on $n$ pruning rows, and the set $S$ of $k$ is kept. "
        "$s_t$ is +1 where member $t$ is right and −1 elsewhere, $T$ holds error rates and shared "
        "errors, $F$ the votes, $v$ a row's vote counts, $w$ the weights, and $H_S$ the kept "
        "members' vote."
    )
    every = st.toggle("Show every method")
    methods = [m for m in all_methods() if every or m.id in screen.view.experiment.methods]
    for start in range(0, len(methods), 2):
        for column, method in zip(st.columns(2), methods[start : start + 2], strict=False):
            with column.container(border=True, height="stretch"):
                _card(method)
    return _no_slots


def _card(method: Method) -> None:
    st.markdown(f"**{for_markdown(method.label)}** `{method.id}` :gray[{method.family}]")
    st.markdown(for_markdown(method.idea))
    if method.formula:
        st.latex(method.formula)
    if method.our_choice:
        st.markdown(f"**Our choice.** {for_markdown(method.our_choice)}")
    st.caption(for_markdown(method.citation))


def _downloads(screen: Screen) -> None:
    from ensviz.dashboard import downloads

    downloads.show(screen)
