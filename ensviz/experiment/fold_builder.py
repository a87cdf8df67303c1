"""Build an experiment's folds, by splitting the rows and training an ensemble for each split."""

import hashlib
from dataclasses import replace

import numpy as np

from ensviz._utils.arrays import Ints
from ensviz._utils.cache import Cache
from ensviz._utils.errors import InputError
from ensviz._utils.progress import stage
from ensviz.experiment.fold import Fold
from ensviz.experiment.own_model import ModelData
from ensviz.experiment.spec import Experiment, trains_on
from ensviz.model.probabilities import Probabilities
from ensviz.tables import Dataset, vote_codes
from ensviz.training import Pool, Split, make_splits, train_pool
from ensviz.training.pool import outputs_of
from ensviz.training.splits import make_halves


def make_folds(experiment: Experiment, dataset: Dataset, cache: Cache, threads: int) -> list[Fold]:
    """Return a `Fold` for each split, reusing the splits and ensembles that `cache` holds.

    Nothing is trained for a table of predictions or a user's fitted model, whose rows are split
    only into pruning and test rows.
    """
    if dataset.holds_votes:
        votes, truth = cache.fetch(("votes", dataset.fingerprint), lambda: vote_codes(dataset))
        proba = _given_probabilities(experiment, dataset)
    else:
        truth = dataset.codes
    if trains_on(dataset):
        splits = _splits(experiment, dataset, cache)
    else:
        splits = make_halves(truth, experiment.seed, experiment.shares[1:], dataset.groups)
    splits = splits[: 1 if experiment.splits == "one" else None]

    trainings = list(dict.fromkeys(_digest(split.train) for split in splits))
    folds = []
    for index, split in enumerate(splits):
        pool = None
        if isinstance(dataset, ModelData):
            pool = _own_pool(dataset, experiment.needs_probabilities, cache)
        elif not dataset.holds_votes:
            position = trainings.index(_digest(split.train))
            with stage(
                f"Training ensemble {position + 1} of {len(trainings)}", position, len(trainings)
            ):
                pool = pool_for(experiment, dataset, split.train, cache, threads)
        if pool is not None:
            votes, proba = pool.votes, _by_code(pool, dataset)
        protocol = (experiment.seed, experiment.shares, experiment.prune_on, index)
        key = dataset.fingerprint, protocol, experiment.spec, experiment.members
        seed = int(np.random.SeedSequence([experiment.seed, index]).generate_state(1)[0])
        folds.append(Fold(key, experiment, dataset, split, seed, votes, truth, pool, proba))
    return folds


def rehearsal_folds(fold: Fold, cache: Cache, threads: int) -> list[Fold]:
    """Return folds whose test rows are held back from the pruning rows of `fold`.

    Each third is held back in turn. But if those rows also trained the members, an ensemble must be
    trained without them, and that is done only once. Raise InputError if there are too few rows.
    """
    rows, groups, experiment = fold.split.prune, fold.dataset.groups, fold.experiment
    groups = None if groups is None else groups[rows]
    thirds = make_splits(fold.truth[rows], fold.seed, prune_on="training", groups=groups)
    folds = [
        replace(
            fold,
            origin=(fold.origin, "rehearsal", index),
            split=Split(fold.split.train, rows[each.prune], rows[each.test]),
        )
        for index, each in enumerate(thirds)
    ]
    if experiment.prune_on != "training":
        return folds
    split = replace(folds[0].split, train=folds[0].split.prune)
    pool = pool_for(experiment, fold.dataset, split.train, cache, threads)
    proba = _by_code(pool, fold.dataset)
    return [replace(folds[0], split=split, predictions=pool.votes, pool=pool, probabilities=proba)]


def _by_code(pool: Pool, dataset: Dataset) -> Probabilities | None:
    """Return a pool's probabilities, if it has any, with class codes in place of labels."""
    proba = pool.probabilities
    return proba and replace(proba, classes=np.arange(len(dataset.classes)))


def _splits(experiment: Experiment, dataset: Dataset, cache: Cache) -> list[Split]:
    protocol = (experiment.seed, experiment.shares, experiment.prune_on)
    return cache.fetch(
        ("splits", dataset.fingerprint, protocol),
        lambda: make_splits(dataset.codes, *protocol, dataset.groups),
    )


def pool_for(
    experiment: Experiment, dataset: Dataset, rows: Ints, cache: Cache, threads: int
) -> Pool:
    """Return the outputs of the ensemble trained on `rows`, from the cache if possible."""
    # The key omits the number of members, so a larger cached pool is cut and a smaller one
    # extended.
    spec, members, seed = experiment.spec, experiment.members, experiment.seed
    soft = experiment.needs_probabilities
    key = ("pool", dataset.fingerprint, _digest(rows), spec, seed, soft)

    def train() -> Pool:
        start = cache.peek(key)
        return train_pool(
            dataset, rows, spec, members, seed, soft=soft, start=start, threads=threads
        )

    return cache.fetch(key, train, lambda pool: pool.n_members >= members).first(members)


def _own_pool(data: ModelData, soft: bool, cache: Cache) -> Pool:
    """Return the outputs of a user's fitted model on all the rows."""

    def predict() -> Pool:
        pool = outputs_of(data.ensemble, data.ensemble.schema.transform(data.encoded), soft)
        return replace(pool, weights=data.weights, trees=())

    return cache.fetch(("pool", data.fingerprint, soft), predict)


def _given_probabilities(experiment: Experiment, dataset: Dataset) -> Probabilities | None:
    """Return the probabilities in a table of predictions, or None if it has only labels."""
    given = dataset.probabilities
    if given is None and experiment.vote == "soft":
        raise InputError(
            "A soft vote needs probabilities, and this table holds only predicted labels."
        )
    return None if given is None else Probabilities.of(given, np.arange(given.shape[2]))


def _digest(rows: Ints) -> bytes:
    return hashlib.blake2b(rows.tobytes(), digest_size=16).digest()
