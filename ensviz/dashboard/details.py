"""Draw the tabs under the main screen's charts. Only the open tab is computed."""

from collections.abc import Callable, Iterable, Mapping
from html import escape

import pandas as pd
import streamlit as st

from ensviz._utils.escape import for_markdown
from ensviz.dashboard import controls, pins, state, viewer, widgets
from ensviz.dashboard.server import shortcut
from ensviz.dashboard.server.policy import server
from ensviz.experiment import Screen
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
from ensviz.figures.members import map_panel
from ensviz.figures.ratios import ratio_panels
from ensviz.figures.scene import Panel, Scene
from ensviz.figures.tree import tree_panel
from ensviz.model import Ensemble
from ensviz.pruning import Method, all_methods
from ensviz.reports.table_files import html_table
from ensviz.teaching.glossary import GLOSSARY

_MOST_LISTED_ROWS = 1000  # the download has them all


def show(screen: Screen) -> None:
    """Draw the tab bar and the contents of the open tab."""
    views: dict[str, Callable[[Screen], None]] = {
        "Table": _table,
        **({"Side by side": pins.show} if state.pins.view.pins else {}),
        "What changed": _changes,
        "Members": _members,
        "Ratios": _ratios,
        "Optimum": _optimum,
        "About the methods": _cards,
        "Downloads": _downloads,
    }
    widgets.lazy_tabs("details", views, screen)


def _scene(screen: Screen, panels: list[Panel]) -> Scene:
    return Scene(panels, subject=subject(screen))


def _text_table(columns: Mapping[str, Iterable[str]]) -> None:
    """Draw a table as plain HTML, because st.table makes the browser load a table library."""
    st.html(html_table(columns))


def table_slots(screen: Screen) -> dict[str, str]:
    """Return the HTML of the parts of the Table tab that depend on the ratio, by slot name.

    `server.shortcut` sends these to the browser when the slider is released.
    """

    def build() -> dict[str, str]:
        kept, why = escape(keep_text(screen, screen.view.size)), escape(GLOSSARY["pruning ratio"])
        return {
            "kept": f'<b title="{why}">Keep {kept}</b>, {escape(over_splits(screen))}',
            "table": html_table(readable_columns(screen)),
        }

    return server.tables.fetch(screen.key(), build)


def _table(screen: Screen) -> None:
    view, slots = screen.view, table_slots(screen)
    with st.container(horizontal=True, vertical_alignment="center"):
        shortcut.slot("kept", slots["kept"], width="content")
        pins.buttons(screen)
        _study_button(screen)
    shortcut.slot("table", slots["table"])
    if view.rows == "pruning":
        st.caption(
            "The headline and the charts are scored on the pruning rows, which chose the members. "
            "What to expect on new data is in the test column."
        )
    st.caption(f"{ABOUT_INTERVALS} Pruning time is for the whole curve on one split.")


def _study_button(screen: Screen) -> None:
    """Offer to fill the Study page's form from this run. A study trains, so not for a model."""
    if isinstance(screen.dataset, ModelData) or not screen.methods:
        return
    why = "Repeats this data, ensemble and these methods many times, in the paper's protocol."
    if is_grouped := screen.view.group is not None:
        why = "The Study page cannot keep a bundled set's rows together."
    if st.button("Repeat in a study", help=why, disabled=is_grouped):
        from ensviz.dashboard.studies import setup

        setup.start_from(state.main.view.replaced(members=screen.experiment.members))
        st.switch_page(st.session_state["pages"]["study"])


def _changes(screen: Screen) -> None:
    if (method := screen.focus) is None:
        return
    changes = Changes.of(screen, method.id)
    st.markdown(for_markdown(about_changes(screen, method, changes)))
    key = ("changes", screen.key("member", "pin", "tolerance"))
    viewer.show(viewer.cached(key, lambda: _scene(screen, changes_panels(changes))), "changes")
    listing = st.expander("The rows that it spoils and mends", key="changed", on_change="rerun")
    if listing.open:
        from ensviz.dashboard import downloads

        with listing:
            st.dataframe(changes.rows().head(_MOST_LISTED_ROWS), hide_index=True)
            downloads.offer_changed_rows(screen, method.id)


def _members(screen: Screen) -> None:
    view = screen.view

    def pick(event: viewer.Event) -> None:
        if isinstance(event.x, int | float):
            member = round(event.x)
            state.main.change(member=None if member == view.member else member)

    scene = viewer.cached(("members", screen.key()), lambda: _scene(screen, [map_panel(screen)]))
    viewer.show(scene, "members", on_event=pick)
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


def _ratios(screen: Screen) -> None:
    view, methods = screen.view, screen.methods

    def take(event: viewer.Event) -> None:
        if event.y in range(len(methods)) and isinstance(event.custom, int):
            state.main.change(show=methods[int(event.y)].id, ratio=view.ratio_for(event.custom))

    key = ("ratios", screen.key("member"))
    viewer.show(
        viewer.cached(key, lambda: _scene(screen, ratio_panels(screen))), "ratios", on_event=take
    )


def _optimum(screen: Screen) -> None:
    key = ("optimum", screen.key("member", "pin", "show"))
    table = server.cache.fetch(key, lambda: optimum_table(screen))
    if table.empty:
        st.info(
            "There is nothing to show: the objective covers only unchanged members with equal "
            "weights, and no chosen method keeps those here. Add EigCons, SDP or OO."
        )
        return
    source = "SDP's" if screen.experiment.members <= MAX_SDP_MEMBERS else "EigCons's"
    st.markdown(
        "EigCons and SDP minimise $w^\\top T w$: the members' errors plus the errors that they "
        "share. No set of the same size can score below the bound, which comes from the dual of "
        f"{source} relaxation. These are split {screen.split + 1}'s pruning rows.",
        help=GLOSSARY["lower bound"],
    )
    gaps = ["" if pd.isna(gap) else f"{gap:.2%}" for gap in table["gap"]]
    columns: dict[str, Iterable[str]] = {
        "Method": table["method"],
        "Size": table["members"].map(str),
        "Objective": table["objective"].map("{:,.3f}".format),
        "Lower bound": table["bound"].map("{:,.3f}".format),
        "Above the optimum by at most": gaps,
    }
    _text_table(columns)
    st.caption(
        "Selections with unequal weights are left out, as the objective does not cover them. "
        "A lower objective does not promise a lower test error."
    )


def _cards(screen: Screen) -> None:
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
