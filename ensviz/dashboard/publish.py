"""Draw the form that builds the lessons as a static site and offers it as a zip file."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import streamlit as st

from ensviz._utils.errors import InputError
from ensviz._utils.escape import for_markdown
from ensviz.dashboard import state, widgets
from ensviz.dashboard.page_state import bind
from ensviz.dashboard.server.policy import server
from ensviz.experiment.viewing.links import SERVED, UPLOAD
from ensviz.reports.site import Published, Site
from ensviz.reports.site.background import SiteBuilder
from ensviz.teaching.lessons.markup import TABS
from ensviz.teaching.playground.view import OPTIONS

# Only a server with one user shows this form, so all of its tabs share one build.
builder = SiteBuilder()
_CHOICES = "publish/choices"
_OTHER_CHOICES = "with other choices than those above"


def show() -> None:
    """Draw the form, the progress of any build, and the downloads of the last finished site."""
    st.caption(
        "A site that needs no server and no Python: unpack it, then open index.html or upload the "
        "folder to any file host. It comes with a lab sheet and a notebook."
    )
    choices = _form()
    # Whatever comes and goes stands below the button, which must not move while it is clicked.
    pressed = st.button("Build the site", "publish-build", type="primary")
    try:
        site = Site(**choices)
    except InputError as error:
        site = None
        st.error(for_markdown(error))
    if site is not None:
        if pressed:
            builder.start(site, server.policy.threads)
        for sentence in site.disclosures():
            st.info(for_markdown(sentence))
    if building := builder.building:
        _progress("Building the site" + f" {_OTHER_CHOICES}" * (not building.is_same_as(site)))
    elif builder.problem:
        st.error(for_markdown(builder.problem))
    if finished := builder.finished:
        if not finished[0].is_same_as(site):
            st.caption(f":orange[:material/warning:] These files were built {_OTHER_CHOICES}.")
        _downloads(finished[1])


def _form() -> dict[str, Any]:
    """Draw the controls, and return the fields of the `Site` that they describe."""
    # Streamlit forgets a widget that is not drawn, so the session keeps the choices itself.
    asked: dict[str, Any] = st.session_state.setdefault(_CHOICES, _latest_choices())

    def bound(name: str) -> dict[str, Any]:
        return bind(f"publish-{name}", asked[name], partial(asked.__setitem__, name))

    def pick(label: str, name: str, options: Mapping[str, str]) -> None:
        asked[name] = [each for each in asked[name] if each in options]
        st.multiselect(label, list(options), asked[name], options.__getitem__, **bound(name))

    titles = widgets.data_titles()
    titles.pop(SERVED, None)  # the site trains its own ensembles
    left, right = st.columns([3, 1])
    left.text_input("Title", asked["title"], **bound("title"))
    why = "Each seed gives another lab."
    right.number_input("Seed", 0, value=asked["seed"], help=why, **bound("seed"))
    pick("Lessons", "lessons", TABS)
    pick("Data sets", "data", titles)
    pick("Playground", "shapes", OPTIONS["shape"])
    st.checkbox("The Paper page", asked["paper"], **bound("paper"))
    return asked | {"data": [state.upload() if each == UPLOAD else each for each in asked["data"]]}


def _latest_choices() -> dict[str, Any]:
    """Return the choices that a new tab starts from: the latest build's, or else the defaults."""
    site = builder.building or (builder.finished[0] if builder.finished else Site())
    return vars(site) | {"data": [each if isinstance(each, str) else UPLOAD for each in site.data]}


@st.fragment(run_every=1)
def _progress(text: str) -> None:
    if not builder.building:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(builder.fraction_done, f"{text}. It goes on if you leave this page.")
        st.button("Cancel", "publish-cancel", on_click=builder.cancel)


def _downloads(published: Published) -> None:
    offers = (
        ("The site, as a zip", published.zipped, "ensviz-site.zip", "application/zip"),
        ("The teacher's key", lambda: published.key, "ensviz-site-key.html", "text/html"),
    )
    with st.container(horizontal=True):
        for offer in offers:
            st.download_button(*offer, on_click="ignore", icon=":material/download:")
    st.caption("The key is not in the zip. Keep it to yourself.")
