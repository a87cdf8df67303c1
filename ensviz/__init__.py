"""See ensemble pruning. The names in `__all__` are public; everything else is internal."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ensviz.diversity import kappa_error, roulette_kappa_error
    from ensviz.pruning import METHODS, prune, prune_path
    from ensviz.tables import load_dataset

__version__ = "0.1.0"

__all__ = [
    "METHODS",
    "kappa_error",
    "load_dataset",
    "prune",
    "prune_path",
    "roulette_kappa_error",
]

# Imported on first use, so that `ensviz --help` does not wait for scikit-learn.
_HOMES = {
    "METHODS": "pruning",
    "kappa_error": "diversity",
    "load_dataset": "tables",
    "prune": "pruning",
    "prune_path": "pruning",
    "roulette_kappa_error": "diversity",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ensviz' has no attribute {name!r}")
    return getattr(import_module(f"ensviz.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
