"""Offer the final model and its evidence. Both are made on the first click, and then cached."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import streamlit as st

from ensviz._utils.errors import InputError
from ensviz._utils.escape import for_markdown
from ensviz.dashboard import state, widgets
from ensviz.dashboard.budgets.running import budget_screen
from ensviz.dashboard.downloads import download_button, how_to_read
from ensviz.dashboard.server.policy import server
from ensviz.experiment.budgets.final import at_full_effort, final_model
from ensviz.experiment.budgets.screen import BudgetScreen
from ensviz.experiment.budgets.summary import about_final
from ensviz.experiment.spec import trains_on
from ensviz.experiment.viewing.summary import bytes_text
from ensviz.reports import budget_downloads
from ensviz.reports.budget_downloads import BudgetFile
from ensviz.reports.table_files import Download

_Rebuilder = Callable[[], BudgetScreen]


def show(screen: BudgetScreen) -> None:
    """Draw the three main downloads, and fold the rest away."""
    source = "trained on" if trains_on(screen.dataset) else "your own, compressed with"
    st.markdown(
        f"**The final model** is {source} all {len(screen.dataset.y):,} rows, and made to fit "
        f"{bytes_text(screen.budget)} at full effort. The first click starts that work."
    )
    main, more = budget_downloads.files(screen)
    _main_files(main, _rebuilder(screen))
    how_to_read(screen.dataset)
    section = st.expander("More files", key="more-files", on_change="rerun")
    for file in more if section.open else ():
        with section:
            download_button(_download(file, _rebuilder(screen)))


def offer_changed_rows(screen: BudgetScreen) -> None:
    """Draw the button for the file of rows that compression spoils and mends."""
    download_button(_download(budget_downloads.changed_rows(screen), _rebuilder(screen)))


def _rebuilder(screen: BudgetScreen) -> _Rebuilder:
    """Return a function that fetches the screen from the cache, so that no button holds it."""
    return partial(budget_screen, screen.view.replaced(max_bytes=screen.budget), state.dataset())


def _download(file: BudgetFile, rebuild: _Rebuilder) -> Download:
    def build() -> bytes:
        with server.scheduler.job():  # Streamlit calls this outside any run of the page
            return replace(download, write=partial(file.write, rebuild())).build()

    download = Download(file.name, file.about, build, file.label)
    return download


@st.fragment
def _main_files(files: list[BudgetFile], rebuild: _Rebuilder) -> None:
    """Draw the buttons and, after a click, the progress and then what the checks found.

    Streamlit builds a download outside the page, and hides the reason if that fails. So a click
    also reruns this fragment, which waits for the same work where it can show the outcome.
    """
    clicked = []
    for file, column in zip(files, st.columns(3, gap="large"), strict=False):
        with column:
            clicked += [file] * download_button(_download(file, rebuild), reruns=True)
    if not clicked:
        return
    try:
        with widgets.scheduled_job("Making the final model"):
            screen = rebuild()
            clicked[0].write(screen)
            final = final_model(screen.source, screen.budget)
        for note in final.notes:
            st.info(for_markdown(note))
        with widgets.scheduled_job("Judging its recipe"):
            evidence = about_final(at_full_effort(screen))
    except InputError as error:
        st.error(for_markdown(str(error)))
    else:
        st.success(for_markdown(f"The model's file has {len(final.contents):,} bytes. {evidence}"))
