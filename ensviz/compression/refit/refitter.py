"""Refit a few of a forest's trees: blend rows once, then choose and change trees for any size."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ensviz._utils.arrays import Floats, Ints
from ensviz.compression.blending import Blender
from ensviz.compression.refit import sharpening
from ensviz.compression.refit.forest import choose_trees, error_gram, mean_values
from ensviz.compression.refit.leaves import refit_leaves
from ensviz.compression.refit.reshape import Reshaper
from ensviz.compression.rows import Rows
from ensviz.compression.teacher import Teacher
from ensviz.model import Tree
from ensviz.model.prediction import find_leaves


@dataclass(frozen=True)
class _Effort:
    rows_per_leaf: int  # synthetic rows, for each leaf of a mean tree
    rows: tuple[int, int]  # the least and the usual most
    rows_for_large_trees: int
    visits: int  # to reshape a tree, shared among the trees
    passes: tuple[int, int]

    def count_rows(self, n_leaves: float, n_real: int) -> int:
        """Return how many rows to blend. Large trees go past the usual most, to get a third."""
        wanted = self.rows_per_leaf * n_leaves
        large = min(wanted / 3, max(self.rows_for_large_trees, 3 * n_real))
        return int(max(np.clip(wanted, *self.rows), large))

    def count_passes(self, size: int, rows_per_leaf: float) -> int:
        """Return how many passes to make. With few rows, more would only learn them by heart."""
        least, most = self.passes
        useful = most * min(1, rows_per_leaf / self.rows_per_leaf)
        return max(least, round(min(self.visits / size, useful)))


_QUICK = _Effort(40, (4000, 40_000), 40_000, visits=20, passes=(1, 3))
_THOROUGH = _Effort(300, (20_000, 120_000), 400_000, visits=60, passes=(2, 6))
# With fewer real rows than this for each leaf, moving splits forgets more than it learns.
_ROWS_TO_RESHAPE = 1.5
# Splits are still moved if those few rows reach this share of a tree's leaves.
_LEAVES_REACHED = 0.9


class Refitter:
    """Refits a forest of classifiers or regressors. `notes` say where it does less than it could.

    `labels` are the rows' class codes. `out_of_bag` holds some rows' probabilities from trees that
    never saw them, and their codes. Only the rows `among` are used, if it is given. With
    `only_choose`, trees are chosen and left as they are.
    """

    def __init__(
        self,
        teacher: Teacher,
        rows: Rows,
        seed: int,
        *,
        thorough: bool = True,
        only_choose: bool = False,
        labels: Ints | None = None,
        out_of_bag: tuple[Floats, Ints] | None = None,
        among: Ints | None = None,
    ) -> None:
        self._teacher, self._seed, self._only_choose = teacher, seed, only_choose
        self._effort = _THOROUGH if thorough else _QUICK
        forest, rng = teacher.narrow_model, np.random.default_rng(seed)
        self._is_classifier = forest.classes is not None
        # Regression values are standardised, since the refit works in single precision.
        self._centre, self._scale = (0.0, 1.0) if self._is_classifier else _moments(forest.trees[0])
        forest = forest.map_trees(self._standardised)

        def predict(X: Floats) -> Floats:
            return mean_values(forest.trees, X, forest.n_outputs)

        blender = Blender(teacher, rows, predict, rng, among)
        count = self._effort.count_rows(teacher.mean_leaves, len(blender.real))
        self._X, self._whole, _ = blender.sample(count, rng)
        self._gram = error_gram(forest, self._X, self._whole)
        self._power = 1.0
        if self._is_classifier:
            own = None if labels is None else (blender.predictions, labels[blender.among])
            self._power = sharpening.choose_power(self._gram, self._whole, own, out_of_bag)
        self._rows_per_real_row = len(self._X) / len(blender.real)
        self.notes = [] if only_choose else list(_shortcomings(teacher, blender))
        reshapes = teacher.is_binary and not (self.notes or only_choose)
        self._reshaper = Reshaper(teacher, self._X) if reshapes else None

    def refit(self, size: int) -> tuple[Ints, list[Tree]]:
        """Return the indices of the `size` trees that were chosen, and what they have become."""
        teacher, effort = self._teacher, self._effort
        indices = choose_trees(self._gram, size)
        trees = [teacher.model.trees[index] for index in indices]
        if self._only_choose:
            return indices, trees
        trees, target = [self._standardised(teacher.narrowed(t)) for t in trees], self._whole
        if self._is_classifier:
            power = sharpening.faded(self._power, size, len(self._gram))
            target = sharpening.sharpened(target, power)
        if self._reshaper is None:
            ridge = self._rows_per_real_row
            trees = refit_leaves(trees, self._X, target, ridge, self._is_classifier)
        else:
            passes = effort.count_passes(size, len(self._X) / teacher.mean_leaves)
            rng = np.random.default_rng([self._seed, size])
            trees = self._reshaper.fit(trees, target, passes, rng)
        restored = (replace(tree, value=tree.value * self._scale + self._centre) for tree in trees)
        return indices, [teacher.widened(tree) for tree in restored]

    def _standardised(self, tree: Tree) -> Tree:
        if self._is_classifier:
            return tree
        return replace(tree, value=(tree.value - self._centre) / self._scale)


def _moments(tree: Tree) -> tuple[float, float]:
    """Return the mean and the standard deviation of a regression tree's leaves."""
    values = tree.value[tree.is_leaf]
    return float(values.mean()), float(values.std()) or 1.0


def _shortcomings(teacher: Teacher, blender: Blender) -> Iterator[str]:
    """Yield the reason why the real rows show too little of the forest to rebuild its trees."""
    first, n_rows = teacher.narrowed(teacher.model.trees[0]), len(blender.real)
    n_leaves, trained_on, proba = teacher.mean_leaves, first.rows[0] or np.inf, blender.predictions
    likeliest = np.bincount(proba.argmax(axis=1), minlength=proba.shape[1])
    absent = (likeliest == 0) & (proba.mean(axis=0) < teacher.mean_root_value / 4)
    is_few = n_rows < min(_ROWS_TO_RESHAPE * n_leaves, trained_on / 2)
    if is_few and len(set(find_leaves(first, blender.real))) < _LEAVES_REACHED * first.n_leaves:
        yield (
            f"Only the leaves were refitted, as trees of about {n_leaves:,.0f} leaves need more "
            f"than the {n_rows:,} distinct rows that were used to move their splits."
        )
    elif absent.any():
        yield (
            f"Only the leaves were refitted, as the rows seem to lack {absent.sum()} of the "
            f"{len(absent)} classes, which moving the splits would forget: add rows of each class."
        )
