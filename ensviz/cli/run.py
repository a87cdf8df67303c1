"""The `ensviz run` command, which prints one experiment's results, and `ensviz methods`."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ensviz.cli.plugins import Plugins, load_plugins
from ensviz.cli.reading import Reading, reading_flags
from ensviz.cli.settings import Settings, settings_flags, view_from_flags

if TYPE_CHECKING:
    from ensviz.experiment import Screen


@reading_flags()
@settings_flags()
def run(
    data: Annotated[str, Argument(metavar="DATA", help="A bundled data set's name, or a file.")],
    as_json: Annotated[
        bool, Option("--json", help="Print JSON, with the score at every size.")
    ] = False,
    plugin: Plugins = None,
    *,
    settings: Settings,
    reading: Reading,
) -> None:
    """Train, prune and score on one data set."""
    load_plugins(plugin)

    from ensviz import experiment
    from ensviz._utils.errors import InputError
    from ensviz.tables import is_bundled, open_data

    # For a bundled set the group counts as a setting, as on the dashboard, so that the settings
    # that --json prints are enough to repeat the run.
    group = reading.pop("group", None) if is_bundled(data) else None
    view, dataset = view_from_flags(settings, data=data, group=group), open_data(data, **reading)
    with progress_bar():
        runner = partial(experiment.run, threads=min(4, os.cpu_count() or 1))
        screen = experiment.Screen.run(view, dataset, runner, recommends=True)
    if not screen.curves:
        raise InputError(" ".join(screen.refusals.values()))
    _print(screen, as_json)


def methods(plugin: Plugins = None) -> None:
    """List the pruning methods."""
    load_plugins(plugin)

    from ensviz.pruning import METHODS

    for name, description in METHODS.items():
        print(f"{name:<16} {description}")


@contextmanager
def progress_bar() -> Iterator[None]:
    """Show the progress of the work inside the block, if standard error is a terminal."""
    from rich.console import Console
    from rich.progress import Progress, TextColumn

    from ensviz._utils.progress import listening

    console = Console(file=sys.__stderr__)
    if not console.is_terminal:
        yield
        return
    columns = TextColumn("{task.description}", markup=False), *Progress.get_default_columns()[1:3]
    with Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task("", total=1)
        with listening(lambda label, done: bar.update(task, description=label, completed=done)):
            yield


def _print(screen: "Screen", as_json: bool) -> None:
    from ensviz.experiment.viewing.notes import imbalance_note, notes_on, warnings_on
    from ensviz.experiment.viewing.summary import (
        keep_text,
        over_splits,
        readable_table,
        tolerance_text,
    )
    from ensviz.reports.record import record

    notes = (*warnings_on(screen), imbalance_note(screen), *notes_on(screen))
    for note in filter(None, (*screen.dataset.notes, *notes)):
        print(f"Note: {note}", file=sys.stderr)
    if as_json:
        print(json.dumps(record(screen), allow_nan=False))
        return
    kept = keep_text(screen, screen.view.size)
    print(
        f"{screen.dataset.title}: keep {kept}, {over_splits(len(screen.folds), screen.dataset)}\n"
    )
    print(readable_table(screen).to_string(index=False))
    if sizes := [f"{m.label} {k}" for m in screen.methods if (k := screen.recommended_size(m.id))]:
        loss = tolerance_text(screen.metric, screen.view.tolerance)
        print(f"\nRecommended sizes, to lose at most {loss}: {', '.join(sizes)}.")
