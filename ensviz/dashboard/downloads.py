"""Draw the Downloads tab. A file is built when its button is clicked, and the charts stay."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import cast

import streamlit as st

from ensviz._utils.errors import InputError
from ensviz._utils.escape import for_markdown
from ensviz.dashboard import state
from ensviz.dashboard.server.policy import server
from ensviz.dashboard.server.runner import ServerRunner
from ensviz.experiment import Screen
from ensviz.experiment.own_model import AnyModelData
from ensviz.reports.downloads import (
    MODEL_GROUP,
    ModelDownload,
    about_model,
    changed_rows,
    files,
    why_not_offered,
)
from ensviz.reports.origin import Origin
from ensviz.reports.table_files import Download
from ensviz.tables import Dataset
from ensviz.tables.schema.own_rows import own_rows

_Finder = Callable[[], Download]
_FinderByLabel = Callable[[str], Download]


def show(screen: Screen) -> None:
    """Draw a column of buttons for each group. For shipping, fold away all but the models."""
    offered = files(screen, state.origin())
    find = partial(_find, _rebuilder(screen), state.origin())
    models = [file for file in offered if isinstance(file, ModelDownload)]
    if screen.view.mode != "ship" or not models:
        _groups(screen, offered, find)
        return
    _model_group(screen, models, find)
    if (more := st.expander("More files", key="more-files", on_change="rerun")).open:
        with more:
            _groups(screen, [file for file in offered if file not in models], find)


def _model_group(screen: Screen, offered: Sequence[Download], find: _FinderByLabel) -> None:
    """Say which model the files hold and how to pass it rows, and draw their buttons."""
    assert screen.focus is not None
    st.markdown(for_markdown(about_model(screen, screen.focus)))
    shown = how_to_read(screen.dataset)
    for file in offered:
        _button(file, find, shown)
    if reason := why_not_offered(screen):
        st.caption(for_markdown(reason))


def _button(file: Download, find: _FinderByLabel, shown: tuple[str, ...] = ()) -> None:
    """Draw a file's button and, for a model, any cautions that have not been `shown`."""
    found = partial(find, file.label)
    button = Download(file.name, file.about, partial(_build, found), file.label)
    if isinstance(file, ModelDownload):
        _model_button(button, tuple(each for each in file.cautions() if each not in shown), found)
    else:
        download_button(button)


def _groups(screen: Screen, offered: Sequence[Download], find: _FinderByLabel) -> None:
    groups = sorted(dict.fromkeys(file.group for file in offered), key=lambda g: g != MODEL_GROUP)
    for group, column in zip(groups, st.columns(3, gap="large"), strict=False):
        own = [file for file in offered if file.group == group]
        with column:
            st.markdown(f"**{group}**")
            if any(isinstance(file, ModelDownload) for file in own):
                _model_group(screen, own, find)
            else:
                for file in own:
                    _button(file, find)
    st.caption(
        "For a figure, use SVG or PNG at the top right of its chart. It is saved as you see it, "
        "on a white background."
    )


def offer_changed_rows(screen: Screen, method: str) -> None:
    """Draw the button for the file of rows that a method's selection spoils and mends."""
    rebuild, file = _rebuilder(screen), changed_rows(screen, method)
    download_button(replace(file, write=partial(_build, lambda: changed_rows(rebuild(), method))))


def how_to_read(dataset: Dataset) -> tuple[str, ...]:
    """Show how the user's file must be read for any model, and return the cautions shown."""
    if isinstance(dataset, AnyModelData):
        return ()
    rows = own_rows(dataset, before_reading=server.scheduler.claim)
    if rows.call:
        st.caption("Each model takes your file as this call reads it:")
        st.code(rows.call, wrap_lines=True)
    for note in rows.notes:
        st.warning(for_markdown(note))
    return rows.notes


def _rebuilder(screen: Screen) -> Callable[[], Screen]:
    """Return a function that fetches the screen from the cache.

    A closed tab's buttons stay in memory for a while, so they must not hold the screen itself.
    """
    ran, dataset, view, refusals = screen.experiment, screen.dataset, screen.view, screen.refusals

    def rebuild() -> Screen:
        result = replace(ServerRunner(server)(ran, dataset), refusals=refusals)
        return Screen(**vars(result), view=view)

    return rebuild


def download_button(file: Download, reruns: bool = False) -> bool:
    """Draw a file's button and caption. With `reruns`, return whether it has just been clicked."""
    with st.container(gap="xxsmall"):
        is_clicked = st.download_button(
            file.label,
            cast(Callable[[], bytes], file.write),
            file.name,
            file.mime,
            key=f"download-{file.label}",
            on_click="rerun" if reruns else "ignore",
            icon=":material/download:",
        )
        st.caption(for_markdown(file.about))
    return is_clicked


@st.fragment
def _model_button(file: Download, cautions: tuple[str, ...], find: _Finder) -> None:
    """Draw a model's button and, after a click, whatever the check of its file found.

    Streamlit builds a download outside the page, and hides the reason if that fails. So a click
    also reruns this fragment, which makes the same check where it can show the outcome.
    """
    is_clicked = download_button(file, reruns=True)
    for caution in cautions:
        st.warning(for_markdown(caution))
    if is_clicked:
        try:
            with server.scheduler.job():
                model = find()
                assert isinstance(model, ModelDownload)
                notes = model.export().notes
        except InputError as error:
            st.error(for_markdown(str(error)))
        else:
            for note in notes:
                st.info(for_markdown(note))


def _find(screen: Callable[[], Screen], origin: Origin | None, label: str) -> Download:
    """Return the file with this label, once the current job has its turn to build it."""
    (file,) = (each for each in files(screen(), origin) if each.label == label)
    server.scheduler.claim()
    return file


def _build(find: _Finder) -> bytes:
    """Build a file. Streamlit calls this outside any run of the page, so it starts its own job."""
    with server.scheduler.job():
        return find().build()
