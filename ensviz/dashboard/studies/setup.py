"""Draw the Study page's forms, which describe a study to run or open a finished one."""

import hashlib
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from ensviz._utils.errors import InputError
from ensviz.dashboard import state, widgets
from ensviz.dashboard.page_state import bind
from ensviz.dashboard.server.policy import server
from ensviz.dashboard.server.visitor import is_remotely_reachable
from ensviz.experiment import Experiment, View
from ensviz.experiment.viewing.links import UPLOAD
from ensviz.pruning import all_methods
from ensviz.study.background import Job
from ensviz.study.plan import SETTINGS, Plan
from ensviz.study.results import Study
from ensviz.study.storage.archive import unpack
from ensviz.study.storage.folder import open_study
from ensviz.tables import Dataset, catalogue, shared_dataset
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
    if st.session_state.get("studies/shown", "") != on_screen:
        before = st.session_state.get("studies/form", _DEFAULTS)
        st.session_state["studies/shown"] = on_screen
        st.session_state["studies/form"] = dict(_values(on_screen) if on_screen else before)
    asked: dict[str, Any] = st.session_state["studies/form"]
    asked.update(st.session_state.pop("studies/carried", {}))
    _controls(asked)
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


def _values(plan: Plan) -> dict[str, Any]:
    upload = state.upload()
    own = [
        e.name for e in plan.data if upload is not None and upload.has_fingerprint(e.fingerprint)
    ]
    data = [UPLOAD if each.name in own else each.name for each in plan.data]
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
        choose("Metric", "metric", View.CHOICES["metric"])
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


def extension_job(plan: Plan, trials: int) -> Job:
    """Return the job that extends a stored plan to `trials`, with the current data and methods."""
    datasets = [_stored_dataset(each.name, each.fingerprint) for each in plan.data]
    data = [(each, trials) for each in datasets]
    return Job(Plan.of(plan.experiment(), data, plan.ratio, plan.metric), datasets)


def _stored_dataset(name: str, fingerprint: str) -> Dataset:
    upload = state.upload()
    if upload is not None and upload.name == name and upload.has_fingerprint(fingerprint):
        return upload
    if name not in catalogue():
        raise InputError(f"To carry on, upload {name} again on the Data page.")
    return shared_dataset(name)


def open_finished() -> OpenedStudy | None:
    """Draw the form for opening a finished study, and return that study once it is submitted."""
    shared = is_remotely_reachable()
    with st.form("open-study", clear_on_submit=True, border=False):
        path = "" if shared else st.text_input("Its folder on this computer").strip()
        label = "Its study.zip" if shared else "Or its study.zip"
        file = st.file_uploader(label, "zip", max_upload_size=server.policy.upload.megabytes)
        if not st.form_submit_button("Open", width="stretch"):
            return None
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
