"""Draw the main screen's controls. Each shows and changes one setting in `state.main`."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from ensviz._utils.escape import for_markdown
from ensviz.dashboard import state, widgets
from ensviz.dashboard.page_state import bind
from ensviz.dashboard.server.policy import server
from ensviz.experiment import Experiment, View
from ensviz.experiment.budgets.applicability import (
    IN_TARGET_UNITS,
    ROUND_BUDGETS,
    can_prune,
    metrics_for,
)
from ensviz.experiment.spec import trains_on
from ensviz.experiment.viewing.summary import difference_scale
from ensviz.experiment.viewing.view import ANY_BUDGET
from ensviz.pruning import all_methods
from ensviz.tables import catalogue
from ensviz.teaching.glossary import GLOSSARY
from ensviz.training import KINDS, LEARNERS, learners_for
from ensviz.training.spec import ALL_KINDS, GRADIENT_BOOSTING

PRESETS: Mapping[str, Callable[[], tuple[str, ...]]] = {
    "Default": lambda: View.start(state.main.view.mode).experiment.methods,
    "The EigCons paper": lambda: ("eigcons", "sdp", "oo", "epic", "unpruned"),
    "The four sparse solvers": lambda: ("cs-omp", "cs-fista", "cs-sparsa", "cs-pfp"),
    "All": lambda: tuple(method.id for method in all_methods()),
}
CHOICES = {**Experiment.CHOICES, **View.CHOICES}
RANGES = {**Experiment.RANGES, **View.RANGES}
_SHARES = ((1, 1, 1), (2, 1, 1), (3, 1, 1), (1, 2, 1), (2, 2, 1), (8, 1, 1))


def sidebar() -> None:
    """Draw the main screen's sidebar, with fewer controls in presentation mode."""
    view, experiment = state.main.view, state.main.view.experiment
    trains = trains_on(state.dataset())
    with st.sidebar:
        _data_set()
        if trains and not state.presenting():
            _menu("ensemble", "Ensemble", _ensembles(view), GLOSSARY["ensemble"])
        if trains:
            _c45()
            members, seed = st.columns(2)
            with members:
                number("members", "Members", maximum=server.policy.members, step=25)
            with seed:
                number("seed", "Seed", help=GLOSSARY["seed"])
        else:
            number("seed", "Seed", help=GLOSSARY["seed"])
        if view.max_bytes is not None:
            _budget_controls(trains)
            return
        _methods(experiment)
        if not state.presenting():
            _tolerance()
            _section("Diagrams", _diagrams)
            _section("Advanced", lambda: _advanced(experiment, trains))


def _ensembles(view: View) -> Mapping[str, str]:
    """Return the kinds of ensemble that the view can show."""
    if view.max_bytes is not None:
        return {kind: name for kind, name in ALL_KINDS.items() if kind != "adaboost"}
    return ALL_KINDS if view.mode == "ship" else KINDS


def _budget_controls(trains: bool) -> None:
    _metric()
    if state.presenting():
        return
    _tolerance()
    budget = state.main.view.max_bytes
    own = budget / 1000 if budget and budget not in ROUND_BUDGETS else None
    st.number_input(
        "A budget of your own, in kB",
        0.1,
        RANGES["max_bytes"][1] / 1000,
        None,
        step=10.0,
        format="%g",
        placeholder="Such as 64",
        help="The slider stops at round sizes. This adds one of yours. A kB is 1,000 bytes.",
        **bind("budget", own, lambda new: state.main.change(max_bytes=round(1000 * (new or 0)))),
    )

    def advanced() -> None:
        splits = {"six": "All", "one": "The first"}
        _choice("splits", "Splits", "With all of them, every row is tested once.", splits)
        _group()
        if trains:
            number("depth", "Tree depth", placeholder="No limit")

    _section("Advanced", advanced)


def _switch_mode(mode: str) -> None:
    changes: dict[str, Any] = {"mode": mode, "max_bytes": ANY_BUDGET if mode == "ship" else None}
    if state.main.view.experiment.ensemble == GRADIENT_BOOSTING:
        changes["ensemble"] = Experiment.ensemble
    state.main.change(**changes)


def mode() -> None:
    """Draw the switch between the paper's protocol and the shipping one.

    On a wide screen it sits in the header, so it stays within reach while the sidebar is collapsed.
    """
    modes = list(CHOICES["mode"]) if can_prune(Experiment(), state.dataset()) else ["ship"]
    with st.container(key="mode", width="content"):
        st.segmented_control(
            "Protocol",
            modes,
            format_func=CHOICES["mode"].__getitem__,
            required=True,
            label_visibility="collapsed",
            **bind("setting-mode", state.main.view.mode, _switch_mode),
        )


def _c45() -> None:
    view = state.main.view
    is_on = view.experiment.learner == "c45"
    if "c45" in LEARNERS and (view.mode == "paper" or is_on):
        help_text = "The EigCons paper bags C4.5 trees. Otherwise they are scikit-learn's CART."
        st.toggle("The paper's C4.5 trees", help=help_text, **bind("c45", is_on, _use_c45))


def _use_c45(on: bool) -> None:
    kind = state.main.view.experiment.ensemble
    learner = "c45" if on else "tree"
    state.main.change(
        learner=learner, ensemble=kind if learner in learners_for(kind) else "bagging"
    )


def _section(title: str, fill: Callable[[], None]) -> None:
    """Draw an expander, and call `fill` only if it is open, which keeps reruns short."""
    section = st.expander(title, key=f"section-{title}", on_change="rerun")
    if section.open:
        with section:
            fill()


def _data_set() -> None:
    _menu("data", "Data set", widgets.data_titles(with_regression=True))
    dataset = state.dataset()
    columns = "members" if dataset.holds_votes else "features"
    rows, features = dataset.X.shape
    about = catalogue(with_regression=True).get(state.main.view.experiment.data)
    task = "a number to predict" if dataset.is_regression else f"{len(dataset.classes)} classes"
    st.caption(
        f"{rows:,} rows, {features:,} {columns}, {task}"
        + ("" if about else f". The target is {for_markdown(dataset.y.name)}.")
        + " A link does not hold your file." * (dataset is state.upload()),
        help=for_markdown(about.description) if about else None,
    )
    if not state.presenting():
        noted = not about and dataset.notes
        words = "See the notes on how it was read" if noted else "See it, or upload your own"
        st.page_link(st.session_state["pages"]["data"], label=f":primary[{words}]")


def _methods(experiment: Experiment) -> None:
    methods = all_methods()
    labels = {method.id: method.label for method in methods}
    st.multiselect(
        "Methods",
        list(labels),
        format_func=labels.__getitem__,
        select_all=False,
        wrap=True,
        **bind(
            "setting-methods", list(experiment.methods), lambda new: state.main.change(methods=new)
        ),
    )
    browser = st.popover("Presets and families", width="stretch", key="browse", on_change="rerun")
    if not browser.open:
        return
    with browser:
        with st.container(horizontal=True):
            for name, preset in PRESETS.items():
                st.button(name, on_click=state.main.change, kwargs={"methods": preset()})
        for family in dict.fromkeys(method.family for method in methods):
            _family(family, {m.id: m.label for m in methods if m.family == family})


def _family(family: str, labels: dict[str, str]) -> None:
    chosen = state.main.view.experiment.methods

    def changed(picked: list[str]) -> None:
        kept = [name for name in chosen if name in picked or name not in labels]
        state.main.change(methods=(*kept, *picked))

    st.pills(
        family,
        list(labels),
        selection_mode="multi",
        format_func=lambda name: for_markdown(labels[name]),
        **bind(f"family-{family}", [name for name in labels if name in chosen], changed),
    )


def _tolerance() -> None:
    view = state.main.view
    factor, _ = difference_scale(metric := metrics_for(state.dataset())[view.metric])
    unit = "points" if metric.percent else metric.name
    if view.metric in IN_TARGET_UNITS:
        factor, unit = 100, f"% of the {metric.name}"
    st.number_input(
        f"Loss that you can bear, in {unit}",
        min_value=0.0,
        step=0.005 * factor,
        format="%g",
        help="The mark on the slider is the smallest size that should lose no more than this.",
        **bind(
            "setting-tolerance",
            round(view.tolerance * factor, 9),
            lambda new: state.main.change(tolerance=round(new / factor, 11)),
        ),
    )


def _diagrams() -> None:
    _choice("kappa", "Kappa of", f"{GLOSSARY['kappa']} Right/wrong adds Kuncheva's bound.")
    _choice("pair_error", "Pair error in the wheel", "Weighted as the two members vote, or not.")
    spins, split = st.columns(2)
    with spins:
        number("spins", "Spins", step=50, help=GLOSSARY["spins"])
    with split:
        number("split", "Split", help=GLOSSARY["split"])


def _metric() -> None:
    names = {key: CHOICES["metric"][key] for key in metrics_for(state.dataset())}
    _menu(
        "metric",
        "Metric",
        names,
        _glossary_help(*(n for n in names.values() if n.lower() in GLOSSARY)),
    )


def _group() -> None:
    if groups := state.group_columns(state.main.view):
        help_text = "Rows that share a value here stay in one part, and no member sees the column."
        st.selectbox(
            "Keep together",
            groups,
            None,
            placeholder="No groups",
            help=f"{help_text} Try SpeakerNumber on Vowel.",
            **state.main.bind("group"),
        )


def _advanced(experiment: Experiment, trains: bool) -> None:
    _metric()
    _choice("vote", "Vote", _glossary_help("Hard vote", "Soft vote"))
    _choice("rows", "Score on", "The pruning rows chose the members, so their score flatters.")
    _choice("splits", "Splits", "With 6, each third of the rows takes each role. 1 misleads.")
    _group()
    shares = {each: ":".join(map(str, each)) for each in (*_SHARES, experiment.shares)}
    if trains:
        _menu("shares", "Training : pruning : test", shares)
        _choice(
            "prune_on",
            "Rows to prune on",
            "With training rows, all but the test rows do both jobs.",
        )
        learners = {name: LEARNERS[name] for name in learners_for(experiment.ensemble)}
        _menu("learner", "Base learner", learners)
        if experiment.spec.base.has_depth:
            number("depth", "Tree depth", placeholder="No limit")
        _switch("fair", "Fair baseline", GLOSSARY["fair baseline"])
    else:
        halves = {each: text.partition(":")[2] for each, text in shares.items() if each[0] == 1}
        _menu(
            "shares", "Pruning : test", halves | {experiment.shares: shares[experiment.shares][2:]}
        )
    _switch("auto_size", "Mark automatic sizes", "Cross-validated on the pruning rows alone.")
    _choice("solver", "EigCons solver", "The paper's Algorithm 1 iterates for each size.")


def _glossary_help(*terms: str) -> str:
    return "\n\n".join(f"**{term}:** {GLOSSARY[term.lower()]}" for term in terms)


def _menu(name: str, label: str, options: Mapping[Any, str], help_text: str | None = None) -> None:
    st.selectbox(
        label,
        list(options),
        format_func=options.__getitem__,
        help=help_text,
        **state.main.bind(name),
    )


def _choice(
    name: str, label: str, help_text: str, options: Mapping[str, str] | None = None
) -> None:
    options = options or CHOICES[name]
    st.segmented_control(
        label,
        list(options),
        format_func=options.__getitem__,
        required=True,
        help=help_text,
        width="stretch",
        **state.main.bind(name),
    )


def _switch(name: str, label: str, help_text: str) -> None:
    st.toggle(label, help=help_text, **state.main.bind(name))


def number(name: str, label: str, maximum: int | None = None, **extra: Any) -> None:
    """Draw a number box for the setting `name`. `maximum` replaces the setting's usual maximum."""
    low, high = RANGES[name]
    value = state.main.view.flat()[name]
    # A link may ask for more than this server allows. The page says so, and the box must hold it.
    high = max(maximum or high, value or low)
    start: Any = None if View().flat()[name] is None else "min"
    st.number_input(label, low, high, start, **extra, **state.main.bind(name))
