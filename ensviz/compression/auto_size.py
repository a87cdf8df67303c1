"""Support `size="auto"`: the fewest trees that stay close to the whole, on rows held back."""

from collections.abc import Callable

import numpy as np

from ensviz._utils.arrays import Floats, Ints
from ensviz._utils.errors import InputError
from ensviz.compression.blending import Blender
from ensviz.compression.rows import Rows
from ensviz.compression.teacher import Teacher
from ensviz.model import TreeEnsemble

# The bound on the mean squared distance between two models' probabilities, within each class. For
# a regressor, it is a share of the variance of the whole model's predictions.
MAX_DISTANCE = 0.005
_LEAST_ROWS = 25
_ONE_IN = 5
_MOST_HELD = 2000
_BLENDS_PER_ROW = 9


class Judge:
    """Holds some rows back, and judges small models on those and on new blends of them.

    `used` are the other rows, on which the small models may be fitted. Training rows alone would
    overstate the distance threefold, since only the whole forest knows them by heart.
    """

    def __init__(self, teacher: Teacher, rows: Rows, rng: np.random.Generator) -> None:
        self._teacher = teacher
        blender = Blender(teacher, rows, teacher.narrow_model.predict, rng)
        likeliest = blender.predictions.argmax(axis=1)
        held = hold_out(likeliest, rng)
        self.used = blender.copies_of(np.setdiff1d(np.arange(len(likeliest)), held))
        # A class that is too rare to spare a row is judged on blends of the rows that it has.
        seeds = np.append(held, np.flatnonzero(~np.isin(likeliest, likeliest[held])))
        self._sample = blender.blend(held, seeds.repeat(_BLENDS_PER_ROW), rng)

    def is_close(self, model: TreeEnsemble) -> bool:
        """Tell whether `model` keeps within the bound, for every class."""
        X, whole, _ = self._sample
        predictions = model.map_trees(self._teacher.narrowed).predict(X)
        distances: Floats = ((predictions - whole) ** 2).sum(axis=1)
        if model.classes is None:
            return bool(distances.mean() <= MAX_DISTANCE * whole.var())
        likeliest = whole.argmax(axis=1)
        sums, counts = np.bincount(likeliest, distances), np.bincount(likeliest)
        return bool((sums <= MAX_DISTANCE * counts).all())


def hold_out(likeliest: Ints, rng: np.random.Generator) -> Ints:
    """Return the rows to judge on: a fifth of each class, and fewer of the common ones if many."""
    order = rng.permutation(len(likeliest))
    order = order[np.argsort(likeliest[order], kind="stable")]
    rank = np.arange(len(order)) - np.searchsorted(likeliest[order], likeliest[order])
    is_spare = rank % _ONE_IN == _ONE_IN - 1
    held: Ints = order[is_spare][np.argsort(rank[is_spare], kind="stable")][:_MOST_HELD]
    if len(order) < _LEAST_ROWS or len(held) < 2:
        raise InputError(
            f"size='auto' holds some rows back, and {len(order)} distinct rows are too few: give "
            "more, or a size."
        )
    return held


def fewest_trees(is_close: Callable[[int], bool], n_trees: int) -> int:
    """Double, then bisect, to find the size that passes where the one below it fails."""
    fails, passes = 0, 1
    while passes < n_trees and not is_close(passes):
        fails, passes = passes, min(2 * passes, n_trees)
    while passes - fails > 1:
        middle = (fails + passes) // 2
        fails, passes = (fails, middle) if is_close(middle) else (middle, passes)
    return passes
