"""See ensemble pruning. The names in `__all__` are public; everything else is internal."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ensviz import _aliases  # noqa: F401
from ensviz._version import __version__ as __version__

if TYPE_CHECKING:
    from ensviz._utils.errors import InputError
    from ensviz.api.notebook import compare, plot
    from ensviz.api.studies import run_study
    from ensviz.compression.api import compress
    from ensviz.estimator import PrunedEnsembleClassifier
    from ensviz.evaluation.models import compare_models
    from ensviz.formats.saved import load_model, save_model
    from ensviz.pruning import METHODS, prune, prune_path
    from ensviz.pruning.custom import register_method
    from ensviz.pruning.diversity import kappa_error, roulette_kappa_error
    from ensviz.pruning.votes import Selection
    from ensviz.tables import Dataset, load_dataset, read_table
    from ensviz.training.c45.classifier import C45Classifier

__all__ = [
    "METHODS",
    "C45Classifier",
    "Dataset",
    "InputError",
    "PrunedEnsembleClassifier",
    "Selection",
    "compare",
    "compare_models",
    "compress",
    "kappa_error",
    "load_dataset",
    "load_model",
    "plot",
    "prune",
    "prune_path",
    "read_table",
    "register_method",
    "roulette_kappa_error",
    "run_study",
    "save_model",
]

# Imported on first use, so that `ensviz --help` does not wait for scikit-learn.
_HOMES = {
    "METHODS": "pruning",
    "C45Classifier": "training.c45.classifier",
    "Dataset": "tables",
    "InputError": "_utils.errors",
    "PrunedEnsembleClassifier": "estimator",
    "Selection": "pruning.votes",
    "compare": "api.notebook",
    "compare_models": "evaluation.models",
    "compress": "compression.api",
    "kappa_error": "pruning.diversity",
    "load_dataset": "tables",
    "load_model": "formats.saved",
    "plot": "api.notebook",
    "prune": "pruning",
    "prune_path": "pruning",
    "read_table": "tables",
    "register_method": "pruning.custom",
    "roulette_kappa_error": "pruning.diversity",
    "run_study": "api.studies",
    "save_model": "formats.saved",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ensviz' has no attribute {name!r}")
    return getattr(import_module(f"ensviz.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
