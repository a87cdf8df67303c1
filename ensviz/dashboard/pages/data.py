"""Draw the Data page, where a visitor uploads a file or inspects a data set before pruning."""

import streamlit as st

from ensviz._utils.errors import InputError
from ensviz._utils.escape import for_markdown
from ensviz.dashboard import state, upload, viewer, widgets
from ensviz.dashboard.page_state import bind
from ensviz.dashboard.reading import with_control_names
from ensviz.dashboard.server.policy import server
from ensviz.dashboard.server.runner import ServerRunner
from ensviz.experiment.budgets.applicability import can_prune
from ensviz.figures.data.about import credit, preview, shape_text
from ensviz.figures.data.counts import balance_panel, missing_panel, target_panel
from ensviz.figures.data.features import distribution_panels, how_to_read, rank_features
from ensviz.figures.data.projection import class_panel, project, wrong_panel
from ensviz.figures.scene import Packed, Scene
from ensviz.tables import Dataset, catalogue

_FIRST_FEATURES, _MAX_FEATURES = 6, 12
_COLOURS = {"class": "Class", "wrong": "Members wrong"}


def page() -> None:
    """Draw the data set picker, the uploader, a preview and the data set's charts."""
    progress = st.container(key="progress").empty()
    with widgets.scheduled_job("Reading", progress):
        upload.read_pending()
    state.main.sync()
    dataset = state.dataset()
    # Every run makes the same containers, because a chart that moves is redrawn from blank.
    alerts, top, reading = st.empty(), st.container(), st.container()
    widgets.alert(alerts, state.main)
    about, uploader = top.columns([3, 2], gap="large")
    with about:
        _picker()
        _about(dataset)
    with uploader:
        upload.uploader()
    with reading:
        upload.controls()
        if dataset.notes:
            notes = "".join(
                f"\n- {for_markdown(with_control_names(note))}" for note in dataset.notes
            )
            st.info(f"**Notes on {for_markdown(dataset.name)}**\n{notes}")

    table, extent = preview(dataset)
    with st.container(gap="xxsmall"):
        st.dataframe(table, height=215, row_height=28, placeholder="missing")
        st.caption(extent)
    with widgets.scheduled_job("Drawing", progress):
        _counts(dataset)
        if dataset.is_regression:
            st.caption("Below, the target is cut into ranges, which are drawn as classes.")
        _projection(dataset.as_classes, can_prune(state.main.view.experiment, dataset))
        _distributions(dataset.as_classes)


def _picker() -> None:
    titles = widgets.data_titles(with_regression=True)

    def picked(name: str) -> None:
        upload.drop_failure()
        state.main.change(data=name)

    bound = bind("data-set", state.main.view.experiment.data, picked)
    # Set the value on every run, or the browser would keep showing the previous file's title.
    st.session_state[bound["key"]] = state.main.view.experiment.data
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox("Data set", list(titles), format_func=titles.__getitem__, **bound)
        is_off = upload.has_problem()
        if st.button(
            "Prune on this data",
            type="primary",
            icon=":material/arrow_forward:",
            disabled=is_off,
            help="Settle the question below, or discard the change." if is_off else None,
        ):
            st.switch_page(st.session_state["pages"]["prune"])


def _about(dataset: Dataset) -> None:
    entry = catalogue(with_regression=True).get(state.main.view.experiment.data)
    words = f"The target is {dataset.y.name}." if entry is None else entry.description
    st.markdown(f"**{shape_text(dataset)}.** {for_markdown(words)}")
    if entry is not None:
        st.caption(for_markdown(credit(entry)))


def _counts(dataset: Dataset) -> None:
    def build() -> Scene:
        target = target_panel(dataset) if dataset.is_regression else balance_panel(dataset)
        return Scene([target, missing_panel(dataset)], subject=dataset.title)

    viewer.show(viewer.cached(("counts", dataset.fingerprint, dataset.title), build), "counts")


def _projection(dataset: Dataset, has_members: bool) -> None:
    if not has_members:
        viewer.show(_projected(dataset, by_class=True), "projection")
        return
    colour = st.segmented_control(
        "Colour the rows by",
        list(_COLOURS),
        default="class",
        required=True,
        format_func=_COLOURS.__getitem__,
        help="The members are those of the ensemble on the Prune page.",
        key="colour",
        persist_state="session",
    )
    alert = st.empty()
    try:
        scene = _projected(dataset, by_class=colour == "class")
    except InputError as error:
        alert.warning(f"{for_markdown(error)} The ensemble is set on the Prune page.")
        scene = _projected(dataset, by_class=True)
    viewer.show(scene, "projection")


def _projected(dataset: Dataset, by_class: bool) -> Packed:
    key = ("projection", dataset.fingerprint, dataset.title)
    projection = server.cache.fetch(key, lambda: project(dataset))
    if by_class:
        return viewer.cached(
            key, lambda: Scene([class_panel(dataset, projection)], subject=dataset.title)
        )
    folds = ServerRunner(server)(state.main.view.experiment.on(dataset).unpruned, dataset).folds
    return viewer.cached(
        (key, tuple(fold.key for fold in folds)),
        lambda: Scene([wrong_panel(dataset, projection, folds)], subject=dataset.title),
    )


def _distributions(dataset: Dataset) -> None:
    ranked = server.cache.fetch(("telling", dataset.fingerprint), lambda: rank_features(dataset))
    chosen = st.multiselect(
        f"{'Members' if dataset.holds_votes else 'Features'} by class",
        ranked,
        ranked[:_FIRST_FEATURES],
        max_selections=_MAX_FEATURES,
        select_all=False,
        help="Listed by how strongly each goes with the class, on a sample of the rows.",
        key=f"features-{dataset.fingerprint}",
    )
    names = tuple(name for name in chosen if name in ranked)[:_MAX_FEATURES]
    key = ("distributions", dataset.fingerprint, dataset.title, names)
    viewer.show(
        viewer.cached(
            key, lambda: Scene(distribution_panels(dataset, names), subject=dataset.title)
        ),
        "features",
    )
    st.caption(how_to_read(dataset))
