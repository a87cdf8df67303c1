"""Read the data, and any fitted model, that `ensviz serve` was started with.

Only the command line can name them, since opening a pickle runs whatever code it holds.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ensviz.experiment import View
from ensviz.experiment.budgets.applicability import fitted_to
from ensviz.experiment.own_model import ModelData
from ensviz.experiment.viewing.links import SERVED
from ensviz.experiment.viewing.view import ANY_BUDGET
from ensviz.reports.origin import Origin
from ensviz.reports.script import skops_types
from ensviz.tables import ContinuousTargetError, Dataset, ReadOptions, open_data


@dataclass(frozen=True)
class Served:
    """Hold the data set that every visitor can use, and where it came from."""

    dataset: Dataset
    origin: Origin
    view: View  # the settings that a visitor starts with


def read_served(data: str, model: str | None, trust: Collection[str], **reading: Any) -> Served:
    """Open the files named on the command line. `reading` holds the options of `read_table`."""
    if model is None:
        try:
            dataset = open_data(data, **reading)
        except ContinuousTargetError:
            dataset = open_data(data, **(reading := reading | {"regression": True}))
        origin = Origin(Path(data).name, ReadOptions(**reading))
        return Served(dataset, origin, fitted_to(View.of(data=SERVED), dataset))

    from ensviz.experiment.read_model import read_any_model
    from ensviz.formats.model_files import ENDINGS, load_model_file

    own = read_any_model(load_model_file(model, trust), data, **reading)
    if (ending := Path(model).suffix.lower()) in ENDINGS:
        own = replace(own, file_ending=ending)
    origin = Origin(Path(data).name, ReadOptions(**reading), Path(model).name)
    view = View.of(data=SERVED, mode="ship")
    if isinstance(own, ModelData):
        view = View.for_model(own, data=SERVED, members=len(own.ensemble.voters))
    view = fitted_to(view.replaced(max_bytes=ANY_BUDGET), own)
    return Served(own, replace(origin, skops_types=skops_types(model)), view)
