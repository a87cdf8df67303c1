"""Compute a view's budgets for a page, within the server's limits and from its cache."""

from dataclasses import replace

from ensviz.dashboard.server.policy import server
from ensviz.dashboard.server.runner import ServerRunner
from ensviz.experiment import Screen, View
from ensviz.experiment.budgets.screen import BudgetScreen, IsReady
from ensviz.experiment.budgets.trials import Trials
from ensviz.experiment.own_model import ModelData
from ensviz.tables import Dataset

_PRUNING_METHODS = ("eigcons", "cs-omp", "unpruned")


def budget_screen(
    view: View, dataset: Dataset, is_ready: IsReady = lambda *_: True
) -> BudgetScreen:
    """Return the screen for `view`. Call this inside a job."""
    dataset = view.grouped(dataset)
    experiment = replace(view.experiment, prune_on="training", shares=(1, 1, 1))
    server.policy.check(experiment, dataset)
    source = Trials(experiment, dataset, server.cache, server.policy.threads)
    return BudgetScreen.run(view, source, is_ready)


def pruning_screen(view: View, dataset: Dataset) -> Screen:
    """Return the screen of the methods that keep whole trees, on the same ensembles and rows."""
    return Screen.run(pruning_view(view, dataset), dataset, ServerRunner(server))


def pruning_view(view: View, dataset: Dataset) -> View:
    """Return the settings of `pruning_screen`."""
    flat = view.flat()
    names = ("data", "ensemble", "depth", "members", "seed", "splits", "group", "metric", "show")
    settings = {name: flat[name] for name in names} | {"methods": _PRUNING_METHODS, "fair": False}
    if isinstance(dataset, ModelData):
        settings["vote"] = dataset.defaults(())["vote"]
    return View.of(mode="ship", **settings)
