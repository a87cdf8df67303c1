"""Hold the Playground page's settings, and draw the controls that change them."""

from typing import Any

import streamlit as st

from ensviz.dashboard import state
from ensviz.dashboard.page_state import PageState, bind
from ensviz.teaching.glossary import GLOSSARY
from ensviz.teaching.playground.problem import TEST_POINTS
from ensviz.teaching.playground.scenes import methods_of
from ensviz.teaching.playground.view import (
    OPTIONS,
    POINTS_UNIT,
    RANGES,
    STEP_VIEWS,
    PlaygroundView,
)
from ensviz.training import learners_for

_HELP = {
    "noise": "How far the points are scattered: the standard deviation, on a plane 2.5 wide.",
    "label_noise": "The share of all points, test points included, that are given a wrong class.",
    "points": "This many points train the trees, and as many again prune them. "
    f"Another {TEST_POINTS:,} test them.",
    "depth": "The most questions that a tree may ask. Shallow trees are weak, and err alike.",
    "learner": "C4.5, the papers' learner, prunes its own branches, so it has no depth to set.",
    "members": GLOSSARY["member"],
    "seed": GLOSSARY["seed"],
    "ensemble": f"{GLOSSARY['ensemble']} Bagging: {GLOSSARY['bagging']}",
    "dots": "  \n".join(f"**{r.title()}**: {GLOSSARY[f'{r} rows']}" for r in OPTIONS["dots"]),
}


page = PageState("playground", PlaygroundView)


def set_size(size: int) -> None:
    """Set the pruning ratio so that `size` trees are kept."""
    page.change(ratio=round(size / page.view.members, 4))


def sidebar(choices: PlaygroundView) -> None:
    """Draw the Playground page's sidebar, with fewer controls in presentation mode."""
    with st.sidebar, st.container(gap="small"):
        _views(choices)
        (_menu if state.presenting() else _pills)("shape", "Data")
        if choices.view in STEP_VIEWS:
            _size_slider(choices)
        if not state.presenting():
            _problem_controls(choices)
        elif choices.view not in STEP_VIEWS:
            _slider("noise", "Noise", step=0.02)


def _views(choices: PlaygroundView) -> None:
    with st.container(horizontal=True, gap="xsmall"):
        for view, title in OPTIONS["view"].items():
            if view not in STEP_VIEWS:
                kind: Any = "primary" if choices.view == view else "secondary"
                st.button(title, type=kind, width="stretch", on_click=_open, args=(view,))
    st.pills(
        "Step by step",
        STEP_VIEWS,
        format_func=OPTIONS["view"].__getitem__,
        **bind("playground-view", choices.view if choices.view in STEP_VIEWS else None, _open),
    )


def _open(view: str | None) -> None:
    """Switch to a view, or to the default for None. The method stays if that view can show it."""
    view, method = view or PlaygroundView.view, page.view.method
    page.change(view=view, method=method if method in methods_of(view) else None)


def _size_slider(choices: PlaygroundView) -> None:
    bound = bind("playground-keep", choices.size, set_size)
    st.slider("Trees to keep", 1, choices.members, help=GLOSSARY["pruning ratio"], **bound)


def _problem_controls(choices: PlaygroundView) -> None:
    noise, label_noise = st.columns(2)
    with noise:
        _slider("noise", "Noise", step=0.02)
    with label_noise:
        _slider("label_noise", "Label noise", step=0.02, format="percent")
    points, depth = st.columns(2)
    with points:
        _slider("points", "Size", step=POINTS_UNIT)
    with depth:
        _slider("depth", "Tree depth", disabled=choices.grows_c45)
    with st.expander("More"):
        _menu("ensemble", "Ensemble")
        if "c45" in learners_for(choices.ensemble):
            _pills("learner", "Trees")
        for column, name in zip(st.columns(2), ("members", "seed"), strict=True):
            column.number_input(name.title(), *RANGES[name], **_bound_with_help(name))
        if choices.view == "regions":
            _pills("dots", "Points drawn")


def _bound_with_help(name: str) -> dict[str, Any]:
    return page.bind(name) | {"help": _HELP.get(name)}


def _menu(name: str, label: str) -> None:
    options = OPTIONS[name]
    st.selectbox(label, options, format_func=options.__getitem__, **_bound_with_help(name))


def _pills(name: str, label: str) -> None:
    options = OPTIONS[name]
    st.pills(
        label, options, format_func=options.__getitem__, required=True, **_bound_with_help(name)
    )


def _slider(name: str, label: str, **extra: Any) -> None:
    low, high = RANGES[name]
    st.slider(label, low, high, **extra, **_bound_with_help(name))
