"""Compute the dashboard's numbers and figures in a notebook or a script."""

import os
import warnings
from dataclasses import replace
from functools import partial
from typing import Any

import plotly.graph_objects as go

from ensviz._utils.cache import Cache
from ensviz._utils.errors import InputError
from ensviz.experiment import Screen, View, run
from ensviz.experiment.own_model import SEEN_ROWS
from ensviz.figures.curve import curve_panel
from ensviz.figures.kappa import diagram_panels
from ensviz.figures.members import map_panel
from ensviz.figures.ratios import ratio_panels
from ensviz.reports.tables import on_screen
from ensviz.tables import Dataset, open_data, table_from_frame

# Trained ensembles are kept, so that a second call with another ratio or method trains nothing.
_cache = Cache(max_bytes=300e6)


def compare(
    data: Any, *, target: str | None = None, model: Any = None, **settings: Any
) -> dict[str, Any]:
    """Train an ensemble, prune it with several methods and score them, as the dashboard does.

    Parameters
    ----------
    data : str, path, DataFrame or Dataset
        A bundled set's name, a file, a pandas, Polars or pyarrow table, or what `load_dataset`
        or `read_table` gave. For any other choice in reading a table, use `read_table`.
    target : str, optional
        The class column of a file or a table. By default it is guessed, as `read_table` does.
    model : fitted scikit-learn ensemble, optional
        A forest, bagging, AdaBoost or voting classifier, alone or at the end of a Pipeline or a
        search. Nothing is then trained: half of `data` prunes it, and half tests it. The default
        `mode` becomes "ship", and a warning says if the rows look like its training rows.
    **settings
        The dashboard's settings, by their names in its URL, such as `methods`, `members`,
        `ratio`, `learner` and `seed`.

    Returns
    -------
    dict
        The same keys that `ensviz run --json` prints, and the dashboard's `headline` and `table`.

    Examples
    --------
    >>> import ensviz
    >>> wine = ensviz.load_dataset("wine")
    >>> frame = wine.X.assign(grape=wine.y)
    >>> found = ensviz.compare(frame, target="grape", members=10, methods=["oo"], fair=False)
    >>> found["methods"]["oo"]["size"]
    3
    """
    return on_screen(_run(data, target, model, settings, recommends=True))


def plot(
    data: Any, *, target: str | None = None, model: Any = None, **settings: Any
) -> dict[str, go.Figure]:
    """Draw the dashboard's charts as Plotly figures.

    Parameters
    ----------
    data, target, model, **settings
        These are the same as for `compare`. The setting `show` names the method that is drawn in
        the two kappa-error diagrams. By default it is the first method that gives its members
        weights, because the two diagrams differ only for such a method.

    Returns
    -------
    dict of plotly.graph_objects.Figure
        Under the keys "curve", "standard", "roulette", "members" and "ratios".

    Examples
    --------
    >>> import ensviz
    >>> figures = ensviz.plot("iris", members=10, show="oo", fair=False)
    >>> figures["standard"].layout.title.text
    'Standard kappa-error diagram: OO keeps 3'
    """
    screen = _run(data, target, model, settings, recommends=False)
    for reason in screen.refusals.values():
        warnings.warn(reason, stacklevel=2)
    sizes, drawn = [screen.view.size], screen.focus
    if screen.view.show is None and screen.view.mode == "paper":
        weighted = (each for each in screen.methods if each.weighted and not each.own_size)
        drawn = next(weighted, drawn)
    panels = [
        curve_panel(screen, sizes),
        *([] if drawn is None else diagram_panels(screen, drawn, sizes)),
        map_panel(screen),
        ratio_panels(screen)[0],
    ]
    return {panel.id: panel.at() for panel in panels}


def _check_data(data: Any, target: str | None) -> None:
    if not (isinstance(data, str | os.PathLike | Dataset) or hasattr(data, "__arrow_c_stream__")):
        raise InputError(
            "The data must be a bundled set's name, a file, a DataFrame or the result of "
            f"read_table, not a {type(data).__name__}."
        )
    if isinstance(data, Dataset) and target not in (None, data.y.name):
        raise InputError(f"This data set's class is {data.y.name}: give target= to read_table.")


def _run(
    data: Any, target: str | None, model: Any, given: dict[str, Any], recommends: bool
) -> Screen:
    _check_data(data, target)
    options = {} if target is None else {"target": target}
    dataset: Dataset
    if model is not None:
        from ensviz.experiment.read_model import read_model

        dataset = own = read_model(model, data, **options)
        view = View.for_model(own, data=own.name, **given)
        if own.looks_seen:
            warnings.warn(SEEN_ROWS, stacklevel=3)
    else:
        read = open_data if isinstance(data, str | os.PathLike) else table_from_frame
        # A Dataset is copied, since its cached fingerprint is stale if its table has been edited.
        dataset = replace(data) if isinstance(data, Dataset) else read(data, **options)
        view = View.of(data=dataset.name, **given)
    runner = partial(run, cache=_cache, threads=min(4, os.cpu_count() or 1))
    screen = Screen.run(view, dataset, runner, recommends)
    if not screen.methods:
        raise InputError(" ".join(screen.refusals.values()))
    return screen
