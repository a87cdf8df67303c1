"""Define the problems, ensembles and methods on which the compressed-sensing paper is tested.

docs/compressed-sensing.md says which of these choices are the paper's and which are ours.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ensviz._utils.errors import unknown
from ensviz.experiment import Experiment, View
from ensviz.study.plan import Plan
from ensviz.tables import Dataset, load_dataset
from ensviz.training import KINDS, LEARNERS

CITATION = (
    "Li, Stolkin, Jiao, Liu and Wang (2014), A compressed sensing approach for efficient ensemble "
    "learning, Pattern Recognition 47"
)
SOLVERS = ("cs-omp", "cs-fista", "cs-sparsa", "cs-pfp")
RIVALS = ("oo", "reduce-error", "gasen", "sdp", "rse")  # two greedy, then three global
TRIALS = 4
# Every bundled set with two classes, then the 15 others whose two largest classes have most rows.
# The mfeat sets are left out: they are six views of the same digits.
PROBLEMS = (
    *("breast-cancer", "breast-w", "clean1", "credit-g", "diabetes", "ionosphere", "promoters"),
    *("sonar", "tic-tac-toe", "vote"),
    *("splice", "letter", "cmc", "anneal", "segment", "balance-scale", "vehicle", "digits"),
    *("auto-mpg", "dermatology", "soybean", "vowel", "machine", "glass", "lymph"),
)
# The learner and the ensemble method of each study, by the name of the study's folder.
ENSEMBLES = {
    f"{learner}-{ensemble}": (learner, ensemble)
    for learner in ("c45", "naive-bayes")
    for ensemble in ("bagging", "random-subspace")
}


def problem(name: str) -> Dataset:
    """Return a two-class problem: the rows of a bundled set's two largest classes.

    Between classes of equal size, the one with the lowest label is taken.
    """
    if name not in PROBLEMS:
        raise unknown("problem of this paper", name, sorted(PROBLEMS))
    dataset = load_dataset(name)
    rows = np.isin(dataset.codes, np.argsort(-np.bincount(dataset.codes), kind="stable")[:2])
    X, y = dataset.X[rows].reset_index(drop=True), dataset.y[rows].reset_index(drop=True)
    return Dataset(name, X, y)


def ensemble_label(name: str) -> str:
    """Return the label of one of ENSEMBLES, such as "C4.5 tree with bagging"."""
    learner, ensemble = ENSEMBLES[name]
    return f"{LEARNERS[learner]} with {KINDS[ensemble].lower()}"


def sensing_plan(name: str, datasets: Sequence[Dataset], trials: int) -> Plan:
    """Return the plan for one of ENSEMBLES. Each method selects once, asked for 30 of 100."""
    learner, ensemble = ENSEMBLES[name]
    methods = (*SOLVERS, *RIVALS)
    experiment = Experiment(
        ensemble=ensemble, learner=learner, members=100, fair=False, methods=methods
    )
    plan = Plan.of(experiment, [(each, trials) for each in datasets], 0.3)
    return replace(plan, every_size=False)


def diagrams_view() -> View:
    """Return the settings of a large ensemble, for which the paper says its diagram is clearer."""
    large = {"data": "diabetes", "learner": "c45", "members": 500, "splits": "one", "fair": False}
    return View.of(**large, methods=["cs-omp"], ratio=1.0)
