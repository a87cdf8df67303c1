"""Run an experiment: split the data, train ensembles, prune them, and score the selections.

The dashboard, the command line and studies all call `run`, which turns an `Experiment` (the
settings) into a `Result`:

1. `fold_builder` splits the rows and trains an ensemble for each split, which gives a `Fold`.
2. `paths` runs one pruning method on one fold at many sizes, which gives a `Path`. A `Curve` holds
   that method's paths on all the folds.
3. `runner` repeats this for every method, and caches each piece.

`viewing/` adds display settings (`View`) and summarises a result under them (`Screen`). `own_model`
and `read_model` let a user's fitted model take the place of training.

Nothing here changes when a learner or a pruning method is added. Those go in
`ensviz.training.learners` and `ensviz.pruning.methods`.
"""

from ensviz.experiment.fold import Fold
from ensviz.experiment.paths import Curve, Path
from ensviz.experiment.result import Result
from ensviz.experiment.runner import run
from ensviz.experiment.spec import Experiment
from ensviz.experiment.viewing.screen import Outcome, Screen
from ensviz.experiment.viewing.view import View

__all__ = ["Curve", "Experiment", "Fold", "Outcome", "Path", "Result", "Screen", "View", "run"]
