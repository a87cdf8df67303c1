"""Draw the form that builds the lessons as a static site and offers it as a zip file."""

import streamlit as st

from ensviz._utils.errors import InputError
from ensviz._utils.escape import for_markdown
from ensviz.dashboard import state, widgets
from ensviz.dashboard.server.policy import server
from ensviz.experiment.viewing.links import SERVED, UPLOAD
from ensviz.reports.site import Published, Site, build
from ensviz.teaching.lessons.markup import TABS
from ensviz.teaching.playground.view import OPTIONS


def show() -> None:
    """Draw the form, build the site on request, and offer the downloads."""
    st.caption(
        "A site that needs no server and no Python: unpack it, then open index.html or upload the "
        "folder to any file host. It comes with a lab sheet and a notebook."
    )
    try:
        site = _site_form()
        for sentence in site.disclosures():
            st.info(for_markdown(sentence))
        if st.button("Build the site", type="primary"):
            st.caption("This can take a few minutes. Leave the page as it is until then.")
            with widgets.scheduled_job("Building the site"):
                server.scheduler.claim()
                st.session_state["published"] = vars(site), build(site, server.policy.threads)
    except InputError as error:
        st.error(for_markdown(error))
        return
    built_from, published = st.session_state.get("published", (None, None))
    if built_from == vars(site):
        _downloads(published)


def _site_form() -> Site:
    titles, shapes, own = widgets.data_titles(), OPTIONS["shape"], state.upload()
    titles.pop(SERVED, None)  # the site trains its own ensembles
    left, right = st.columns([3, 1])
    title = left.text_input("Title", Site.title)
    seed = right.number_input("Seed", 0, value=Site.seed, help="Each seed gives another lab.")
    lessons = st.multiselect("Lessons", TABS, Site.lessons, format_func=TABS.__getitem__)
    data = st.multiselect("Data sets", titles, Site.data, format_func=titles.__getitem__)
    drawn = st.multiselect("Playground", shapes, Site.shapes, format_func=shapes.__getitem__)
    paper = st.checkbox("The Paper page", Site.paper)
    sets = [own if name == UPLOAD and own is not None else name for name in data]
    return Site(title, lessons, sets, drawn, paper, seed)


def _downloads(published: Published) -> None:
    offers = (
        ("The site, as a zip", published.zipped, "ensviz-site.zip", "application/zip"),
        ("The teacher's key", lambda: published.key, "ensviz-site-key.html", "text/html"),
    )
    with st.container(horizontal=True):
        for offer in offers:
            st.download_button(*offer, on_click="ignore", icon=":material/download:")
    st.caption("The key is not in the zip. Keep it to yourself.")
