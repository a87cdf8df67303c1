"""Estimate an experiment's time and memory from its sizes, before it starts."""

import psutil

from ensviz import training
from ensviz._utils.errors import InputError
from ensviz.experiment.spec import Experiment, trains_on
from ensviz.pruning import get_method
from ensviz.pruning.methods.refit import refit_seconds
from ensviz.tables import Dataset

# This is the peak memory per row and member. benchmarks/growth.py measures 14 bytes for one split,
# and each further pool adds 2.
_BYTES_PER_VOTE = 30
# This is the time to select at every size and score, per member, method and split.
_PRUNING_SECONDS = 1.7e-4


def estimate_seconds(experiment: Experiment, dataset: Dataset) -> float:
    """Estimate the seconds that `run` takes on one laptop core with nothing cached.

    The estimate is good to within a factor of about 3.
    """
    splits = 1 if experiment.splits == "one" else 6
    seconds = _PRUNING_SECONDS * splits * experiment.members * len(experiment.methods)
    if not trains_on(dataset):
        return seconds
    train, prune, test = experiment.shares
    shares = [train + prune] if experiment.prune_on == "training" else [train]
    if experiment.fair and experiment.prune_on != "training":
        shares.append(train + prune)
    for share in shares:
        rows = max(1, round(len(dataset.y) * share / (train + prune + test)))
        each = training.estimate_seconds(dataset, rows, experiment.spec, experiment.members)
        seconds += min(splits, 3) * each
    if any(get_method(name).needs_trees for name in experiment.methods):
        n_refits = min(splits, 3) if experiment.prune_on == "training" else splits
        seconds += n_refits * refit_seconds(leaves=len(dataset.y) / 10)
    return seconds


def check_memory(experiment: Experiment, dataset: Dataset) -> None:
    """Raise InputError if the experiment would not fit in this machine's memory.

    Otherwise the operating system would kill the process with no message.
    """
    members, rows, memory = experiment.members, len(dataset.y), psutil.virtual_memory().total
    # A soft vote keeps every leaf's probabilities, for three ensembles.
    soft = 12 * len(dataset.classes) if experiment.needs_probabilities else 0
    most = memory // ((_BYTES_PER_VOTE + soft) * rows)
    if members > most:
        raise InputError(
            f"{members:,} members on {rows:,} rows would not fit in this machine's "
            f"{memory / 1e9:.0f} GB of memory: lower members to {most:,} or fewer."
        )
