"""Draw the Study page's forms, which describe a study to run or open a finished one."""

import hashlib
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from ensviz._utils.errors import InputError
from ensviz._utils.escape import for_markdown
from ensviz.dashboard import state, widgets
from ensviz.dashboard.page_state import bind
from ensviz.dashboard.server.policy import server
from ensviz.dashboard.server.visitor import is_remotely_reachable
from ensviz.experiment import Experiment, View
from ensviz.pruning import all_methods
from ensviz.pruning.metrics import METRICS
from ensviz.study.background import Job
from ensviz.study.plan import SETTINGS, Plan, PlannedData
from ensviz.study.results import Study
from ensviz.study.storage.archive import unpack
from ensviz.study.storage.folder import open_study
from ensviz.tables import Dataset, catalogue, shared_dataset
from ensviz.tables.wording import listed, quoted
from ensviz.training import KINDS, LEARNERS

_DEFAULTS = {
    "data": ["autos", "balance-scale", "glass", "lymph", "sonar", "tae", "vehicle", "wine"],
    "methods": ["eigcons", "oo", "epic", "cs-omp"],
    "trials": 3,
    **{name: View().flat()[name] for name in (*SETTINGS, "ratio", "metric")},
}


@dataclass(frozen=True, eq=False)
class OpenedStudy:
    """A study that is open on the page, with the key under which its figures are cached."""

    key: Hashable  # two studies have the same key only if they have the same contents
    study: Study


def form(on_screen: Plan | None) -> Job:
    """Draw the form and return the job that it describes. It starts from the open study's plan."""
    asked = _follow(on_screen)
    asked.update(st.session_state.pop("studies/carried", {}))
    _controls(asked)
    if on_screen is not None and (absent := _absent_data(on_screen)):
        st.caption(f":orange[:material/warning:] {for_markdown(absent)}")
    datasets = [_dataset(name) for name in asked["data"]]
    view = View.of(**{name: asked[name] for name in (*SETTINGS, "methods", "ratio", "metric")})
    data = [(each, asked["trials"]) for each in datasets]
    return Job(Plan.of(view.experiment, data, view.ratio, view.metric), datasets)


def start_from(view: View) -> None:
    """Have the form show the main screen's data and settings when it is next drawn."""
    settings = view.flat()
    lists = {"data": [settings["data"]], "methods": list(settings["methods"])}
    carried = {name: settings[name] for name in (*SETTINGS, "metric")}
    st.session_state["studies/carried"] = carried | lists | {"ratio": float(view.ratio)}


def _follow(plan: Plan | None) -> dict[str, Any]:
    """Return the form's values, after bringing them up to date with the plan on screen."""
    asked: dict[str, Any] = st.session_state.setdefault("studies/form", dict(_DEFAULTS))
    old_plan, old = st.session_state.get("studies/shown", (None, {}))
    new = _values(plan) if plan else {}
    if plan is not None and (plan, new) != (old_plan, old):
        # If the study has only grown, perhaps in another tab, what was entered here still holds.
        has_grown = old_plan is not None and not old_plan.differences(plan)
        entered = {name: asked[name] for name in old if has_grown and asked[name] != old[name]}
        for name in entered.keys() & {"data", "methods"}:
            added = (each for each in asked[name] if each not in (*old[name], *new[name]))
            entered[name] = [*new[name], *added]
        entered["trials"] = max(entered.get("trials", 0), new["trials"])
        asked.update(new | entered)
    st.session_state["studies/shown"] = plan, new
    return asked


def _values(plan: Plan) -> dict[str, Any]:
    data = [name for name in map(_find, plan.data) if name is not None]
    trials = min(max(each.trials for each in plan.data), server.policy.studies.trials)
    members = min(plan.members, server.policy.members)
    lists = {"data": data, "methods": plan.ids}
    return (
        plan.protocol
        | lists
        | {"trials": trials, "members": members, "metric": plan.metric, "ratio": float(plan.ratio)}
    )


def _controls(asked: dict[str, Any]) -> None:
    # Each widget gets its value as its default too, for a browser that draws it late.
    def bound(name: str) -> dict[str, Any]:
        return bind(f"new-study-{name}", asked[name], partial(asked.__setitem__, name))

    def number(label: str, name: str, low: int | float, high: int | float, **more: Any) -> None:
        st.number_input(label, low, high, asked[name], **more | bound(name))

    def choose(label: str, name: str, options: Mapping[str, str]) -> None:
        index = list(options).index(asked[name])
        st.selectbox(label, list(options), index, options.__getitem__, **bound(name))

    def pick(label: str, name: str, options: Mapping[str, str], why: str) -> None:
        asked[name] = [each for each in asked[name] if each in options]
        more: dict[str, Any] = {"help": why, "select_all": False, "wrap": True} | bound(name)
        st.multiselect(label, list(options), asked[name], options.__getitem__, **more)

    own_file = "Add your own file, or a table of predictions, on the Data page."
    pick("Data sets", "data", widgets.data_titles(), own_file)
    labels = {method.id: method.label for method in all_methods()}
    pick("Methods", "methods", labels, "The first is tested against the rest.")
    left, right = st.columns(2)
    with left:
        number("Trials", "trials", 1, server.policy.studies.trials, help="Each is 6 splits.")
    with right:
        number("Members", "members", 2, server.policy.members, step=25)
    with st.expander("Advanced"):
        number("Share kept", "ratio", 0.0, 1.0, step=0.05)
        choose("Metric", "metric", {name: View.CHOICES["metric"][name] for name in METRICS})
        choose("Vote", "vote", Experiment.CHOICES["vote"])
        choose("Ensemble", "ensemble", KINDS)
        choose("Base learner", "learner", LEARNERS)
        number("Depth", "depth", *Experiment.RANGES["depth"], placeholder="No limit")
        number("Seed", "seed", *Experiment.RANGES["seed"])
        why = "The full ensemble, trained on the pruning rows too. It doubles the time."
        st.toggle("Fair baseline", asked["fair"], help=why, **bound("fair"))


def _dataset(name: str) -> Dataset:
    own = state.user_datasets()
    return own[name][0] if name in own else shared_dataset(name)


def _find(planned: PlannedData) -> str | None:
    """Return the form's name for a study's data set, or None if this visitor does not have it.

    The contents must match as well as the name, since a user's file may be named as a bundled set.
    """
    bundled = [planned.name] if planned.name in catalogue() else []
    for name in (*state.user_datasets(), *bundled):
        dataset = _dataset(name)
        if dataset.name == planned.name and dataset.has_fingerprint(planned.fingerprint):
            return name
    return None


def _absent_data(plan: Plan) -> str:
    """Say which of the plan's data sets this visitor does not have, or return ""."""
    absent = [each for each in plan.data if _find(each) is None]
    if not absent:
        return ""
    said = f"This study ran on its own copy of {listed(each.name for each in absent)}."
    target = f", with the target {quoted(absent[0].target)}" * bool(absent[0].target)
    return f"{said} To carry on, upload that again on the Data page{target}."


def extension_job(study: Study, trials: int, asked: Job | None) -> Job:
    """Return the job that takes a study to `trials`, with anything that the form adds to it.

    `asked` is the form's job. Raise InputError if the visitor lacks one of the study's data sets.
    """
    plan = study.plan
    if absent := _absent_data(plan):
        raise InputError(absent)
    if asked is not None:
        counts = {each.name: max(each.trials, trials) for each in asked.plan.data}
        if (job := Job(asked.plan.with_trials(counts), asked.datasets)).adds_to(study):
            return job
    datasets = [_dataset(name) for name in _values(plan)["data"]]
    data = [(each, trials) for each in datasets]
    return Job(Plan.of(plan.experiment(), data, plan.ratio, plan.metric), datasets)


def open_finished() -> OpenedStudy | None:
    """Draw the form for opening a finished study, and return that study once it is submitted."""
    shared = is_remotely_reachable()
    # The form keeps its contents, because a second click ends the run that the first one began.
    with st.form("open-study", border=False):
        path = "" if shared else st.text_input("Its folder on this computer").strip()
        label = "Its study.zip" if shared else "Or its study.zip"
        file = st.file_uploader(label, "zip", max_upload_size=server.policy.upload.megabytes)
        if not st.form_submit_button("Open", width="stretch"):
            return None
    if file is not None and path:
        raise InputError("There is both a folder and a file to open: clear one of them.")
    if file is not None:
        return _uploaded(file.getvalue(), file.name)
    if not path:
        raise InputError("Choose a study to open.")
    # Use a new key each time, since the folder may have changed.
    return OpenedStudy(object(), open_study(Path(path)))


def _uploaded(content: bytes, name: str) -> OpenedStudy:
    limits = server.policy.studies
    study = unpack(content, name, limits.unpacked_bytes)
    if len(study.plan.data) * len(study.plan.methods) > limits.curves:
        raise InputError(f"{name} has over {limits.curves} curves, this server's limit.")
    return OpenedStudy(hashlib.sha256(content).digest(), study)
