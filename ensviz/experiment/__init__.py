"""Settings -> Result: the one path that the dashboard, the command line and studies all call."""

from ensviz.experiment.folds import Fold
from ensviz.experiment.limits import WorkLimits
from ensviz.experiment.paths import Curve, Path
from ensviz.experiment.result import Outcome, Result
from ensviz.experiment.runner import run

__all__ = ["Curve", "Fold", "Outcome", "Path", "Result", "WorkLimits", "run"]
