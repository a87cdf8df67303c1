"""Write one run as an offline HTML report, with a working slider."""

from dataclasses import replace
from functools import partial

import pandas as pd

from ensviz.experiment import Screen
from ensviz.experiment.viewing.changes import Changes, about_changes
from ensviz.experiment.viewing.notes import imbalance_note, notes_on, warnings_on
from ensviz.experiment.viewing.summary import (
    ABOUT_INTERVALS,
    data_title,
    keep_text,
    over_splits,
    readable_table,
    subject,
)
from ensviz.figures.changes import changes_panels
from ensviz.figures.data.about import credit, shape_text
from ensviz.figures.live import live_scene
from ensviz.figures.members import map_panel
from ensviz.figures.ratios import ratio_panels
from ensviz.figures.scene import Scene
from ensviz.reports.blocks import Block, Figure, Table, section
from ensviz.reports.html import html_page
from ensviz.reports.origin import Origin
from ensviz.reports.script import libraries, settings_in_use
from ensviz.reports.tables import STAMP
from ensviz.tables import catalogue


def report(screen: Screen, origin: Origin | None = None) -> bytes:
    """Return the HTML report of a run. It holds results, and none of the data's rows.

    `origin` says which file the data came from, and is None for a bundled data set.
    """
    view, dataset = screen.view, screen.dataset
    entry = catalogue().get(screen.experiment.data)
    about = [f"{shape_text(dataset)}.", *dataset.notes]
    if entry is not None:
        about = [entry.description, *about, credit(entry)]
    elif origin is not None:
        options = "".join(f", {k}={v!r}" for k, v in origin.options.keywords().items())
        about.insert(0, f"Read from {origin.file_name}{options}. The file is not in this report.")
    notes = [*warnings_on(screen), *filter(None, [imbalance_note(screen)]), *notes_on(screen)]
    kept = f"Keep {keep_text(screen, view.size)}, {over_splits(len(screen.folds), screen.dataset)}"
    still = f"This table and the figures below stay at this ratio. {ABOUT_INTERVALS}"
    document = [
        Figure("live", partial(live_scene, screen), view.size),
        *(section("Notes", *notes) if notes else []),
        *section(kept, Table(readable_table(screen), still)),
        *_what_changed(screen),
        *section("Members and ratios", Figure("members", partial(_still_scene, screen))),
        *section("The data", *about),
        *section("The methods", *(f"{m.label}: {m.idea} {m.citation}" for m in screen.methods)),
        *section("Settings", f"{STAMP}, with {libraries()}.", Table(_settings_table(screen))),
    ]
    return html_page(f"Ensemble pruning on {data_title(screen)}", document).encode()


def _what_changed(screen: Screen) -> list[Block]:
    if screen.focus is None:
        return []
    summary = Changes.of(screen, screen.focus.id).summary()
    charts = Figure("changes", lambda: Scene(changes_panels([summary]), subject=subject(screen)))
    words = about_changes(screen, screen.focus, screen.view.size, summary)
    return section("What changed", words, charts)


def _still_scene(screen: Screen) -> Scene:
    panels = [map_panel(screen), *ratio_panels(screen)]
    # A click needs the server, so captions must not invite one.
    still = [replace(each, caption=each.caption.partition(" Click ")[0]) for each in panels]
    return Scene(still, subject=subject(screen))


def _settings_table(screen: Screen) -> pd.DataFrame:
    rows = [
        (name, ", ".join(map(str, value)) if isinstance(value, tuple) else str(value))
        for name, value in settings_in_use(screen).items()
    ]
    return pd.DataFrame(rows, columns=["Setting", "Value"])
