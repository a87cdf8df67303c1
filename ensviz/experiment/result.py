"""Define `Result`, which holds every method's scores at every size on every split."""

from collections.abc import Mapping
from dataclasses import dataclass

from ensviz.experiment.fold import Fold
from ensviz.experiment.paths import Curve
from ensviz.experiment.recommendation import Rehearsal
from ensviz.experiment.spec import Experiment
from ensviz.pruning import Method, get_method
from ensviz.tables import Dataset

FULL_LABEL, FAIR_LABEL = "Full ensemble", "Fair baseline"


@dataclass(frozen=True, eq=False)
class Result:
    """Hold what `run` computes. Equal experiments on equal data give equal results.

    The fair baseline is a full ensemble that is trained on the pruning rows too, since an ensemble
    that is not pruned has no need to set those rows aside.
    """

    experiment: Experiment
    dataset: Dataset
    folds: tuple[Fold, ...]
    full: Curve  # the whole ensemble: a curve of one size
    curves: Mapping[str, Curve]  # by method id
    auto: Mapping[str, Curve]  # each method at size="auto", where asked for: one size each
    fair: Curve | None  # the fair baseline, on the same test rows: a curve of one size
    refusals: Mapping[str, str]  # the reason why a method could not run, by its id
    rehearsals: Mapping[str, Rehearsal]  # by method id, where a size could be recommended

    @property
    def methods(self) -> list[Method]:
        """Return the experiment's methods that ran without being refused."""
        return [get_method(name) for name in self.experiment.methods if name in self.curves]
