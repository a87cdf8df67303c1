"""Make the model to download, at full effort on all the rows, and gather the evidence for it.

No row is left to judge that model. So its evidence comes from the very same recipe, repeated on
each split and judged on the split's test rows.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ensviz._utils.arrays import Ints
from ensviz._utils.errors import InputError
from ensviz._utils.progress import stage
from ensviz.compression.api import Compression, shrink
from ensviz.evaluation.intervals import Change
from ensviz.evaluation.models import Measured, measure_costs, row_values
from ensviz.experiment.budgets.applicability import metrics_for
from ensviz.experiment.budgets.original import Original, targets_of
from ensviz.experiment.budgets.screen import BudgetScreen
from ensviz.experiment.budgets.trials import Trial, Trials, candidate_of
from ensviz.experiment.own_model import SEEN_ROWS, AnyModelData
from ensviz.experiment.shipping import Shipment, SizePoint
from ensviz.experiment.spec import trains_on
from ensviz.formats.user_model import UserModel
from ensviz.tables.dataset import with_dates
from ensviz.tables.schema.inputs import take_rows
from ensviz.training.estimators import one_openmp_thread

_SIZE_NOTE = (
    "The full model here was trained on all the rows, so it is larger than the one on the page."
)
_CURVE_NOTE = "The other sizes on the curve are the page's, which were compressed with less effort."


@dataclass(frozen=True, eq=False)
class FinalModel:
    """The checked files of one compressed model."""

    contents: bytes
    onnx: bytes | str  # the reason, if it cannot be written as ONNX
    costs: dict[str, Any]  # from `measure_costs`
    notes: list[str]


def final_model(source: Trials, budget: int) -> FinalModel:
    """Train on all the rows unless the model is the user's, and compress it at full effort."""
    return source.cache.fetch((source.key, "final", budget), partial(_final_model, source, budget))


def at_full_effort(screen: BudgetScreen) -> BudgetScreen:
    """Return the screen of the final model's recipe, on every split and at the chosen budget."""
    source, budget, trials = screen.source, screen.budget, []
    for index in range(len(source.splits)):
        with stage(f"Repeating the recipe on split {index + 1}", index, len(source.splits)):
            key = source.key, "full effort", budget, index
            trials.append(source.cache.fetch(key, partial(_repeat_recipe, source, budget, index)))
    return replace(screen, trials=trials, rehearsal=None)


def shipment_of(screen: BudgetScreen) -> Shipment:
    """Return the final model's file with its evidence, as a report takes them."""
    data, budget = screen.dataset, screen.budget
    with stage(None, 0, 2):
        final = final_model(screen.source, budget)
    with stage(None, 1, 2):
        repeated = at_full_effort(screen)
    judged, tested = _comparison(repeated, budget), repeated.tested
    shown = with_dates(data.X)
    for changed in judged["changed_rows"]:
        row = int(tested[changed["row"]])
        number = row if data.row_numbers is None else int(data.row_numbers[row])
        changed.update(row=number, values=row_values(shown, row))
    is_seen = isinstance(data, AnyModelData) and data.looks_seen
    notes = [*[SEEN_ROWS] * is_seen, *final.notes, *[_SIZE_NOTE] * trains_on(data)]
    context = {"measured_on": "splits", "looks_trained_on": is_seen, "notes": [*notes, _CURVE_NOTE]}
    curve = [
        SizePoint(len(final.contents), judged, True)
        if each == budget
        else SizePoint(round(screen.compressed(each).n_bytes), _comparison(screen, each), False)
        for each in screen.budgets
    ]
    curve.sort(key=lambda point: point.n_bytes)
    return Shipment(final.contents, final.costs | judged | context, curve)


def _comparison(screen: BudgetScreen, budget: int) -> dict[str, Any]:
    """Return what `compare_predictions` gives, but with the page's own scores and intervals."""
    found, data = screen.changes(budget).comparison, screen.dataset
    for metric in metrics_for(data):
        if (key := metric.replace("-", "_")) in found["scores"]:
            scored = replace(screen, view=screen.view.replaced(metric=metric))
            *_, after, change, margin = scored.compressed(budget)
            low, high = (None, None) if margin is None else (change - margin, change + margin)
            found["scores"][key] = Change(
                before=scored.full.score,
                after=after,
                change=change,
                change_low=low,
                change_high=high,
            )
    # A class's own intervals count rows, which are not independent within a group.
    for scores in found["classes"].values() if data.groups is not None else ():
        for each in filter(None, (scores["recall"], scores["average_precision"])):
            each.update(change_low=None, change_high=None)
    return found


def _compress(source: Trials, rows: Ints, budget: int) -> tuple[Original, Compression]:
    with stage(None, 0, 2):
        original = source.original(rows)
    sample = take_rows(original.given, rows), targets_of(source.dataset)[rows]
    settings: dict[str, Any] = {"max_bytes": budget, "random_state": source.experiment.seed}
    with stage("Compressing at full effort", 1, 2):
        model = original.user_model.model
        return original, shrink(model, *sample, **settings, measure=original.n_bytes)


def _final_model(source: Trials, budget: int) -> FinalModel:
    with one_openmp_thread():
        original, result = _compress(source, np.arange(len(source.dataset.y)), budget)
        file, whole = original.file(result.model), original.user_model
        notes = [*result.notes, *file.notes]
        onnx: bytes | str
        try:
            written = original.file(result.model, as_onnx=True)
            onnx, notes = written.contents, notes + written.notes
        except InputError as error:
            onnx = str(error)
        before = Measured(whole, original.n_bytes(whole.model), whole.model)
        after = Measured(UserModel.of(result.model), len(file.contents), result.model)
        return FinalModel(file.contents, onnx, measure_costs(before, after, original.given), notes)


def _repeat_recipe(source: Trials, budget: int, index: int) -> Trial:
    split, quick = source.splits[index], source.trial(index, budget)
    with one_openmp_thread():
        original, result = _compress(source, split.prune, budget)
        found = candidate_of(
            original, result.model, UserModel.of(result.model).ensemble, split.test
        )
    return replace(quick, compressed={budget: found})
