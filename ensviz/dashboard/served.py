"""Read the data, and any fitted model, that `ensviz serve` was started with.

Only the command line can name them, since opening a pickle runs whatever code it holds.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ensviz.experiment import View
from ensviz.experiment.viewing.links import SERVED
from ensviz.reports.origin import Origin
from ensviz.reports.script import skops_types
from ensviz.tables import Dataset, ReadOptions, open_data


@dataclass(frozen=True)
class Served:
    """Hold the data set that every visitor can use, and where it came from."""

    dataset: Dataset
    origin: Origin
    view: View  # the settings that a visitor starts with


def read_served(data: str, model: str | None, trust: Collection[str], **reading: Any) -> Served:
    """Open the files named on the command line. `reading` holds the options of `read_table`."""
    origin = Origin(Path(data).name, ReadOptions(**reading), model and Path(model).name)
    if model is None:
        return Served(open_data(data, **reading), origin, View.of(data=SERVED))

    from ensviz.experiment.read_model import read_model
    from ensviz.formats.model_files import load_model_file

    own = read_model(load_model_file(model, trust), data, **reading)
    origin = replace(origin, skops_types=skops_types(model))
    return Served(own, origin, View.for_model(own, data=SERVED, members=len(own.ensemble.voters)))
