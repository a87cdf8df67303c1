"""Build the site's Prune page: the main screen in both modes, with each method in focus."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from html import escape

from ensviz._utils.cache import Cache
from ensviz.experiment import Screen, View, run
from ensviz.experiment.viewing.links import UPLOAD
from ensviz.experiment.viewing.notes import imbalance_note, notes_on
from ensviz.figures.data.about import credit, shape_text
from ensviz.figures.live import live_scene, scene_sizes
from ensviz.reports.site.choice_tree import FIGURE, DataFile, Leaf, LinkedScene, Pick, control
from ensviz.tables import Dataset, Entry, catalogue, shared_dataset

BODY = (
    f"<div class='toolbar'>{control('mode', 'View', 'tabs')}"
    f"{control('data', 'Data set', 'select')}</div><div data-leaf></div>"
)
RESETS = {"mode": ["show", "ratio", "axis"]}


def leaves(data: str | Dataset, number: int, seed: int) -> Iterator[Leaf]:
    """Yield every state of the main screen for one data set.

    A teacher's own table is called "table-`number`" in links.
    """
    if isinstance(data, str):
        dataset, entry, name = shared_dataset(data), catalogue()[data], data
        pick = Pick("data", data, catalogue()[data].title)
    else:
        dataset, entry, name = data, None, UPLOAD
        pick = Pick("data", f"table-{number}", data.title)
    runner, names = partial(run, cache=Cache()), View.CHOICES
    # A table of predictions has no trees to ship.
    for mode in ["paper"] if dataset.holds_votes else names["mode"]:
        whole = Screen.run(
            View.of(data=name, mode=mode, seed=seed), dataset, runner, recommends=True
        )
        html = FIGURE + _about(whole, entry)
        for method in whole.methods:
            for axis in names["axis"] if mode == "ship" else ["members"]:
                screen = replace(whole, view=whole.view.replaced(show=method.id, axis=axis))
                picks = [
                    pick,
                    Pick("mode", mode, names["mode"][mode]),
                    Pick("show", method.id, method.label),
                    Pick("axis", axis, ""),
                ]
                yield Leaf("prune", picks, DataFile.of(html, _shown(screen)))


def _shown(screen: Screen) -> LinkedScene:
    scene, view = live_scene(screen), screen.view
    if view.mode != "ship":
        scene = replace(scene, panels=[replace(each, menu=None) for each in scene.panels])
    ratios = [view.ratio_for(size) for size in scene_sizes(screen)]
    return LinkedScene(scene, view.size, "ratio", ratios, menu="show", panel_menu="axis")


def _about(screen: Screen, entry: Entry | None) -> str:
    """Describe the methods and the data. Notes on reading a file are left out: they quote cells."""
    data = [f"{shape_text(screen.dataset)}."]
    data = data if entry is None else [entry.description, *data, credit(entry)]
    notes = filter(None, (*screen.refusals.values(), imbalance_note(screen), *notes_on(screen)))
    cards = (
        f"<article class='card' style='--colour: {each.colour}'><h3>{escape(each.label)}</h3>"
        f"<p>{escape(each.idea)}</p><p class='caption'>{escape(each.citation)} "
        f"{escape(each.our_choice)}</p></article>"
        for each in screen.methods
    )
    return (
        "".join(f"<p class='note'>{escape(note)}</p>" for note in notes)
        + f"<h2>The methods</h2><div class='cards'>{''.join(cards)}</div><h2>The data</h2>"
        + "".join(f"<p class='prose'>{escape(text)}</p>" for text in data)
    )
