"""Keep what follows a visitor between pages: their settings, upload and presentation mode.

A "run" is one execution of the page by Streamlit, which reruns it after every interaction.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import streamlit as st

from ensviz.dashboard.page_state import PageState
from ensviz.dashboard.server import reconnect, shortcut
from ensviz.dashboard.server.policy import server
from ensviz.experiment import Experiment, View
from ensviz.experiment.budgets.applicability import fitted_to
from ensviz.experiment.viewing.links import SERVED, UPLOAD, PageView, read_switch, reset_note
from ensviz.experiment.viewing.pins import Pins
from ensviz.reports.origin import Origin
from ensviz.tables import Dataset, catalogue, shared_dataset

# These session keys hold the latest attempt to read an upload, and the last one that succeeded.
READING, READING_IN_USE = "reading", "reading-in-use"
# This one holds the uploads that pins refer to, by the start of their fingerprints.
PINNED_FILES = "pinned-files"
# This one holds the budget to return to, after a look at whole trees.
LAST_BUDGET = "last-budget"


@dataclass(frozen=True)
class _Presentation(PageView):
    present: bool = False

    READERS: ClassVar[Mapping[str, Callable[[str], Any]]] = {"present": read_switch}


class _MainState(PageState[View]):
    """The main screen's settings, checked against the data sets that this visitor can use."""

    def sync(self) -> View:
        view = super().sync()
        fitted = fitted_to(view, dataset())
        if fitted.member is not None and (
            fitted.max_bytes is not None or fitted.member >= fitted.experiment.on(dataset()).members
        ):
            fitted = fitted.replaced(member=None)
        if fitted == view:
            return view
        self.adjust(fitted)
        return super().sync()

    def _start(self) -> View:
        return View() if server.served is None else server.served.view

    def _open(self, query: dict[str, str]) -> tuple[View, list[str]]:
        if server.served is not None and "data" not in query:
            # A typed link, such as ?metric=auc, changes only what it names.
            start = {"data": SERVED} if "mode" in query else server.served.view.to_query()
            query = start | query
        view, notes = super()._open(query)
        if view.experiment.data not in (*user_datasets(), *catalogue(with_regression=True)):
            view = view.changed(data=Experiment.data)
            notes.append(
                "This link was made with someone's own file, and files never travel in links. "
                "Upload it on the Data page to see the same numbers."
            )
        if view.group not in (None, *group_columns(view)):
            notes.append(reset_note("group", str(view.group)))
            view = view.replaced(group=None)
        return view, notes


main = _MainState("setting", View)
pins = PageState("pins", Pins)
presentation = PageState("presentation", _Presentation)


def begin_run() -> None:
    """Prepare the visitor's session for a new run. Call this before drawing any page."""
    if run_number() == 0:
        reconnect.restore()
    shortcut.renew()
    st.session_state["runs"] = run_number() + 1
    presentation.sync()


def end_run() -> None:
    """Save the visitor's upload in case their session expires. The URL holds everything else."""
    if upload() is not None:
        reconnect.keep((main.name, "upload", "origin", READING, READING_IN_USE, PINNED_FILES))


def run_number() -> int:
    """Return how many runs this session has started."""
    return int(st.session_state.get("runs", 0))


def presenting() -> bool:
    """Return whether the visitor has switched on presentation mode."""
    return presentation.view.present


def upload() -> Dataset | None:
    """Return the data set that the visitor uploaded, or None."""
    dataset: Dataset | None = st.session_state.get("upload")
    return dataset


def use_upload(dataset: Dataset, origin: Origin) -> None:
    """Make the visitor's upload the current data set. Only their own session holds it."""
    st.session_state.update(upload=dataset, origin=origin)
    main.change(data=UPLOAD, member=None)
    # Labels cannot be refitted or averaged.
    if dataset.holds_votes and dataset.probabilities is None:
        main.change(mode="paper", vote="hard")


def user_datasets() -> dict[str, tuple[Dataset, Origin]]:
    """Return the served and the uploaded data set, if any, by their `data` value in a URL."""
    own = {} if server.served is None else {SERVED: (server.served.dataset, server.served.origin)}
    if (uploaded := upload()) is not None:
        own[UPLOAD] = uploaded, st.session_state["origin"]
    return own


def origin() -> Origin | None:
    """Return the file that the current data set was read from, or None for a bundled set."""
    own = user_datasets().get(main.view.experiment.data)
    return None if own is None else own[1]


def group_columns(view: View) -> list[str]:
    """Return the columns that can be chosen for grouping rows in this view.

    Only a bundled set offers any. The groups of a user's file are chosen when it is read.
    """
    name = view.experiment.data
    return list(shared_dataset(name).X.columns) if name in catalogue(with_regression=True) else []


def dataset() -> Dataset:
    """Return the data set that the visitor has selected."""
    name, own = main.view.experiment.data, user_datasets()
    return own[name][0] if name in own else shared_dataset(name)
