"""Implement size="auto", which chooses the number of members by cross-validation.

The error on the rows that chose the members is far too low, and lowest where the method has most
room to overfit. So in each fold the members are chosen on most of the pruning rows, and scored on
the rest.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ensviz._utils.arrays import Bools, Floats, Ints
from ensviz._utils.errors import NotApplicableError
from ensviz._utils.progress import checkpoint, stage
from ensviz.model.voting import TIE, vote_shares, winners
from ensviz.pruning.registry import Method
from ensviz.pruning.votes import Selection, Votes

FOLDS = 5
_MAX_CANDIDATE_SIZES = 24
# A smaller size wins if its held-out loss is within this of the best.
_LOSS_TOLERANCE = 0.001
_UNLABELLED_LOSS_TOLERANCE = 0.0025


def choose_size(method: Method, votes: Votes, seed: int, **options: Any) -> int:
    """Return the smallest size whose cross-validated loss is close to the best size's."""
    if method.own_size:
        return len(method.run(votes, [votes.n_members], seed, **options)[0])
    if votes.n_rows < 2:
        raise NotApplicableError("Too few rows: choosing a size needs at least 2, and there is 1.")
    sizes = candidate_sizes(method, votes.n_members)
    labelled = method.needs_labels and votes.known_truth is not None
    folds = stratified_folds(votes.truth if labelled else np.zeros(votes.n_rows, dtype=int), seed)
    losses = np.zeros(len(sizes))
    for index, held_out in enumerate(folds):
        with stage(None, index, len(folds)):
            selections = _run_feasible_sizes(method, votes.take(~held_out), sizes, seed, options)
            sizes = sizes[: len(selections)]
            losses = losses[: len(sizes)] + _losses(votes, held_out, selections, labelled)
    losses /= votes.n_rows
    tolerance = _LOSS_TOLERANCE if labelled else _UNLABELLED_LOSS_TOLERANCE
    return sizes[int(np.argmax(losses <= losses.min() + tolerance + TIE))]


def candidate_sizes(method: Method, n_members: int) -> list[int]:
    """Return the sizes to try: the method's own grid, or else geometrically spaced sizes."""
    if method.grid or n_members <= _MAX_CANDIDATE_SIZES:
        return method.curve_sizes(n_members)
    return sorted(
        {round(size) for size in np.geomspace(1, n_members, _MAX_CANDIDATE_SIZES).tolist()}
    )


def stratified_folds(strata: Ints, seed: int) -> list[Bools]:
    """Return a mask of shape (rows,) for the held-out rows of each fold.

    The rows of each stratum are shuffled and assigned to the folds in turn, so a stratum may have
    fewer rows than there are folds.
    """
    shuffled = np.random.default_rng(seed).permutation(len(strata))
    order = shuffled[np.argsort(strata[shuffled], kind="stable")]
    fold = np.argsort(order) % FOLDS
    return [fold == index for index in range(min(FOLDS, len(strata)))]


def _run_feasible_sizes(
    method: Method, votes: Votes, sizes: Sequence[int], seed: int, options: dict[str, Any]
) -> list[Selection]:
    """Run the method, dropping the largest sizes until it no longer refuses the work."""
    try:
        return method.run(votes, sizes, seed, **options)
    except NotApplicableError:
        # With one size left there is no choice to make, so the method's refusal stands.
        if len(sizes) <= 2:
            raise
    return _run_feasible_sizes(method, votes, sizes[:-1], seed, options)


def _losses(votes: Votes, held_out: Bools, selections: list[Selection], labelled: bool) -> Floats:
    """Return each selection's loss, summed over the held-out rows, with shape (selections,).

    With labels, the loss is half the Brier score of the vote shares. That equals the error for one
    member, and is less noisy than the error for several. Without labels, the full ensemble's vote
    shares serve as class probabilities, and the loss is the expected drop in accuracy.
    """
    codes, rows = votes.codes[held_out], np.arange(held_out.sum())

    def shares(selection: Selection) -> Floats:
        checkpoint()
        return vote_shares(codes[:, selection.members], selection.weights, votes.n_classes)

    if labelled:
        truth = votes.truth[held_out]
        each = (np.sum(s**2) - 2 * s[rows, truth].sum() for s in map(shares, selections))
        return np.asarray((np.fromiter(each, float) + len(rows)) / 2)
    full = shares(votes.first(votes.n_members))
    kept = [full[rows, winners(shares(selection))].sum() for selection in selections]
    return np.asarray(full.max(axis=1).sum() - np.array(kept))
