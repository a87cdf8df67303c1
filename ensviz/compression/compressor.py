"""The one driver behind `compress` and the dashboard's `refit`: a TreeEnsemble in, a smaller out.

It checks the rows, and then picks one of two ways. A forest that is to keep whole trees has some of
its own refitted (`refit`). Anything else gets new trees (`budget`). Both are compiled with numba,
so they are imported only when they are needed.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ensviz._utils.arrays import Floats, Ints
from ensviz._utils.errors import InputError
from ensviz._utils.lazy import cached_property
from ensviz.compression import auto_size
from ensviz.compression.rows import Rows
from ensviz.compression.teacher import Teacher
from ensviz.evaluation.shift import labels_contradict, looks_unlike_training
from ensviz.model import Tree, TreeEnsemble

if TYPE_CHECKING:
    from ensviz.compression.budget.distiller import Distiller
    from ensviz.compression.refit.refitter import Refitter

_CHECKED_ROWS = 1500
# A budget that holds this many of a forest's own trees is better spent on those than on new ones.
_WHOLE_TREES = 12


class Compressor:
    """Shrinks `model` with the help of `rows`. `notes` collects what its user should know.

    `labels` has the shape of the model's predictions: one-hot classes, or one column of values.
    `out_of_bag` holds some rows' probabilities from trees that never saw them, and their class
    codes. Without `thorough`, a refit uses fewer rows and passes, to be quick enough for a page.
    With `only_choose`, a forest's trees are chosen and not changed.
    """

    def __init__(
        self,
        model: TreeEnsemble,
        rows: Rows,
        seed: int,
        labels: Floats | None = None,
        out_of_bag: tuple[Floats, Ints] | None = None,
        *,
        thorough: bool = True,
        only_choose: bool = False,
    ) -> None:
        self.model, self._teacher, self._rows, self._seed = model, Teacher(model), rows, seed
        self._labels, self._out_of_bag, self._thorough = labels, out_of_bag, thorough
        self._among: Ints | None = None
        self._keeps_trees = model.is_forest and not (model.n_categories.any() or rows.is_calibrated)
        self.notes: list[str] = []
        self.distrusts_rows = self._check_rows()
        self._only_choose = only_choose or self.distrusts_rows or model.monotonic is not None
        if model.monotonic is not None and not self._keeps_trees:
            raise _monotonic_error()

    @property
    def full_size(self) -> int:
        """The model's number of trees, or of boosting rounds if it grows a tree for each class."""
        return _size_of(self.model)

    def to_size(self, size: int) -> tuple[Ints | None, TreeEnsemble]:
        """Return a model of `size` trees, and the indices of those it started from, if any."""
        if size == self.full_size and not self._rows.is_calibrated:
            return np.arange(len(self.model.trees)), self.model
        if not self._keeps_trees:
            distiller = self._distiller(size * self.model.n_outputs * self._teacher.mean_leaves)
            return None, distiller.to_size(size)
        indices, trees = self._refitter.refit(size)
        return indices, self._forest_of(trees)

    def other_sizes(self, small: TreeEnsemble) -> list[TreeEnsemble]:
        """Return models with twice, a half, a quarter and an eighth of the trees of `small`."""
        sizes = {int(_size_of(small) * ratio) for ratio in (2, 1 / 2, 1 / 4, 1 / 8)}
        return [self.to_size(k)[1] for k in sorted(sizes, reverse=True) if 0 < k < self.full_size]

    def to_auto_size(self) -> TreeEnsemble:
        """Return the very model that was judged: it is not refitted on the rows held back."""
        best = {}
        if not self.distrusts_rows:
            judge = auto_size.Judge(self._teacher, self._rows, np.random.default_rng(self._seed))
            self._among = judge.used

            def is_close(size: int) -> bool:
                model = next(filter(judge.is_close, self._candidates(size)), None)
                if model is not None:
                    best[size] = model
                return model is not None

            auto_size.fewest_trees(is_close, self.full_size)
        if best:
            return best[min(best)]
        self.notes.append(
            "No fewer trees could be shown to stay close to the whole model in every class, so all "
            "were kept: give more rows, or give a size or a budget and check what it costs."
        )
        return self.to_size(self.full_size)[1]

    def to_budget(
        self, budget: int, measure: Callable[[TreeEnsemble], int], unit: str, with_curve: bool
    ) -> tuple[TreeEnsemble, list[TreeEnsemble]]:
        """Return a model whose measure is at most `budget`, and others of other sizes if asked."""
        model, (fixed, per_leaf) = self.model, size_terms(self.model, measure)
        n_leaves = max(budget - fixed, 0) / per_leaf
        may_fit = 2 * n_leaves >= self._teacher.n_leaves and not self._rows.is_calibrated
        if may_fit and measure(model) <= budget:
            self.notes.append("The model is within the budget already, so its trees were kept.")
            return model, []
        if (small := self._whole_trees_within(budget, n_leaves, measure)) is not None:
            return small, self.other_sizes(small) if with_curve else []
        if model.monotonic is not None:
            raise _monotonic_error()
        distiller = self._distiller(n_leaves, self._bags())
        return distiller.to_budget(budget, measure, unit, with_curve)

    def along_budgets(
        self, budgets: Iterable[int], measure: Callable[[TreeEnsemble], int]
    ) -> dict[int, TreeEnsemble]:
        """Return a model within each budget that can be met, for drawing a curve.

        This is much quicker than `to_budget` for each, since one student shrinks through them all.
        """
        (fixed, per_leaf), found = size_terms(self.model, measure), {}
        leaves = {budget: max(budget - fixed, 0) / per_leaf for budget in budgets}
        for budget, n_leaves in leaves.items():
            if (small := self._whole_trees_within(budget, n_leaves, measure)) is not None:
                found[budget] = small
        rest = sorted(leaves.keys() - found.keys(), reverse=True)
        if rest and self.model.monotonic is None:
            distiller = self._distiller(leaves[rest[0]], self._bags())
            found.update(distiller.along_budgets(rest, measure))
        return dict(sorted(found.items()))

    def _whole_trees_within(
        self, budget: int, n_leaves: float, measure: Callable[[TreeEnsemble], int]
    ) -> TreeEnsemble | None:
        """Refit as many of a forest's own trees as fit, or return None if new ones are better."""
        size = int(n_leaves / self._teacher.mean_leaves)
        if not (self._keeps_trees and (size >= _WHOLE_TREES or self.model.monotonic is not None)):
            return None
        sizes = range(min(size + 1, self.full_size - 1), 0, -1)
        models = (self.to_size(fewer)[1] for fewer in sizes)
        return next((each for each in models if measure(each) <= budget), None)

    def _candidates(self, size: int) -> Iterator[TreeEnsemble]:
        """Yield the model of `size` trees and, for a forest, its chosen trees as they were.

        Many unchanged trees can stay closer than a refit on a class that has few rows.
        """
        indices, refitted = self.to_size(size)
        yield refitted
        if indices is not None:
            yield self._forest_of([self.model.trees[index] for index in indices])

    def _forest_of(self, trees: list[Tree]) -> TreeEnsemble:
        return replace(self.model, trees=trees, weights=np.full(len(trees), 1 / len(trees)))

    @cached_property
    def _refitter(self) -> "Refitter":
        from ensviz.compression.refit.refitter import Refitter

        refitter = Refitter(
            self._teacher,
            self._rows,
            self._seed,
            thorough=self._thorough,
            only_choose=self._only_choose,
            labels=None if self._labels is None else self._labels.argmax(axis=1),
            out_of_bag=self._out_of_bag,
            among=self._among,
        )
        self.notes += refitter.notes
        if self.model.monotonic is not None:
            self.notes.append(
                "The trees were chosen and not refitted, so that monotonic_cst still holds."
            )
        return refitter

    def _bags(self) -> list[Ints] | None:
        find = self._rows.find_bags
        return None if find is None or self._labels is None else find()

    def _distiller(self, n_leaves: float, bags: list[Ints] | None = None) -> "Distiller":
        from ensviz.compression.budget.distiller import Distiller

        rows = self._rows, self._among, self.distrusts_rows
        distiller = Distiller(
            self._teacher, *rows, self._labels, self._seed, n_leaves, self._thorough, bags
        )
        if distiller.absent_classes and not self.distrusts_rows:
            self.notes.append(
                f"The rows seem to lack {distiller.absent_classes} of the model's classes, so the "
                "small model knows those only roughly: add rows of each class."
            )
        return distiller

    def _check_rows(self) -> bool:
        """Tell whether fitting to the rows would do harm. If so, add a note and drop the labels."""
        n_rows = self._rows.matrix.shape[0]
        checked = np.arange(0, n_rows, -(-n_rows // _CHECKED_ROWS))
        X, model = self._teacher.narrow(self._rows.matrix[checked]), self._teacher.narrow_model
        predictions = model.predict(X)
        if looks_unlike_training(model, X, predictions):
            problem = "These rows are unlike those that the model was trained on"
            remedy = "check their scaling, their units and the order of their columns"
        elif self._labels is not None and labels_contradict(predictions, self._labels[checked]):
            problem = "The model does worse on these labels than a constant would"
            remedy = "check that they are the right labels, and that the columns are in order"
        else:
            return False
        if self._rows.is_calibrated:
            raise InputError(
                f"{problem}, and a calibrated model cannot be compressed without them."
            )
        self._labels = self._out_of_bag = None
        self.notes.append(
            f"{problem}, so nothing was fitted to them: {remedy}. With the right rows, the small "
            "model would be better."
        )
        return True


def size_terms(model: TreeEnsemble, measure: Callable[[TreeEnsemble], int]) -> tuple[float, float]:
    """Estimate a model's fixed size and its size for each leaf, without writing all of it."""
    per_round = 1 if model.tree_outputs is None else model.n_outputs
    one, more = (model.first(rounds * per_round) for rounds in (1, 4))
    size, extra_leaves = measure(one), max(more.n_leaves - one.n_leaves, 1)
    per_leaf = max((measure(more) - size) / extra_leaves, 1)
    return size - per_leaf * one.n_leaves, per_leaf


def _size_of(model: TreeEnsemble) -> int:
    outputs = model.tree_outputs
    return len(model.trees) if outputs is None else int(np.bincount(outputs, minlength=1).max())


def _monotonic_error() -> InputError:
    return InputError(
        "The model has monotonic constraints, which new trees would break: only a forest can be "
        "compressed with them, by keeping at least one of its own trees whole."
    )
