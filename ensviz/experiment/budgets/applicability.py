"""Say what applies to a model: pruning, budgets or both, and which metrics."""

from collections.abc import Mapping

from ensviz.evaluation.scores import Metric
from ensviz.experiment.own_model import AnyModelData, ModelData
from ensviz.experiment.spec import Experiment
from ensviz.experiment.viewing.view import ANY_BUDGET, REGRESSION_METRICS, View
from ensviz.pruning.metrics import METRICS
from ensviz.tables import Dataset
from ensviz.training.spec import GRADIENT_BOOSTING

# A tolerance in these metrics is a share of the full model's score, so it suits any target.
IN_TARGET_UNITS = ("rmse", "mae")
ROUND_BUDGETS = tuple(
    step * 10**power for power in range(2, 9) for step in (10, 15, 20, 30, 50, 70)
)


def can_prune(experiment: Experiment, dataset: Dataset) -> bool:
    """Return whether the model is a classifier whose members vote."""
    if isinstance(dataset, AnyModelData):
        return isinstance(dataset, ModelData)
    is_boosting = experiment.ensemble == GRADIENT_BOOSTING and not dataset.holds_votes
    return not (dataset.is_regression or is_boosting)


def can_compress(experiment: Experiment, dataset: Dataset) -> bool:
    """Return whether the model is made of trees that `compress` takes."""
    if isinstance(dataset, AnyModelData):
        return dataset.has_budgets
    spec = experiment.spec
    return spec.learner == "tree" and not (spec.is_boosted or dataset.holds_votes)


def metrics_for(dataset: Dataset) -> Mapping[str, Metric]:
    """Return the metrics that apply to a data set by their ids, with the default first."""
    return REGRESSION_METRICS if dataset.is_regression else METRICS


def fitted_to(view: View, dataset: Dataset) -> View:
    """Return the nearest view that can be shown for `dataset`, which is often `view` itself."""
    if view.metric not in (metrics := metrics_for(dataset)):
        view = view.replaced(metric=next(iter(metrics)))
    if can_prune(view.experiment, dataset):
        has_budget = view.mode == "ship" and can_compress(view.experiment, dataset)
        return view if has_budget or view.max_bytes is None else view.replaced(max_bytes=None)
    if not can_compress(view.experiment, dataset):
        view = view.replaced(ensemble=Experiment.ensemble, learner=Experiment.learner)
    return view.changed(mode="ship", max_bytes=view.max_bytes or ANY_BUDGET)
