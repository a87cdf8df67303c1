"""Grow a student that is too large, and shrink it step by step to the budget."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ensviz._utils.progress import stage
from ensviz._utils.threads import map_in_threads
from ensviz.compression.budget.elimination import eliminate
from ensviz.compression.budget.sizing import Measure, SizeModel
from ensviz.compression.budget.student import Student

_START_RATIO = 3.0  # the first student has this many times the leaves that the budget allows
_MOST_SPARE_LEAVES = 3000  # the most leaves that the first student has beyond the budget
_SHRINK_RATIO = 0.8  # each step keeps this share of the leaves
_FINAL_PASSES = 6  # at the budget itself, where new splits compete with old ones
_GROWTH = 0.25  # in one pass, a tree may gain this share of its leaves
_LEARNING_RATE = 0.5
_TREE_LEAVES = 12  # of a first tree, unless there would then be too many trees
_NEW_TREES = 2  # offered in each pass
# A split that lowers the loss by less than this share of a constant model's is not worth having.
_NEGLIGIBLE = 1e-7
_FOREST_TREES = (0.5, 1.0)  # a forest tries these multiples of (leaves per class) ** 0.4 trees
_ROUNDS = 0.5  # where classes need equally many trees, this multiple of their leaves ** 0.7


class BudgetSearch:
    """Finds students of any size. `blank` has no trees yet, and is never changed."""

    def __init__(self, blank: Student, measure: Measure, most_trees: int) -> None:
        self._blank, self._measure, self._most_trees = blank, measure, most_trees
        self._is_forest = blank.objective.is_constrained
        constant = self._planted(1, 1)
        self._least_price = _NEGLIGIBLE * constant.loss()
        self.smallest_size = measure(constant.to_ensemble())
        examples = [constant, self._planted(2, 2), self._planted(3, 2), self._planted(2, 8)]
        if len(blank.trees) > 1:
            examples.append(self._planted(2, 2))
            examples[-1].add_tree(0, 2, 0.0)
        self._sizes = SizeModel.fit(examples, measure)

    @property
    def smallest_useful_size(self) -> float:
        """The size of a model that has a few leaves more than a constant."""
        return self.smallest_size + 4 * self._sizes.per_leaf + self._sizes.per_tree

    def next_on_curve(self, larger: Student | None, budget: int) -> Student:
        """Return a student for `budget` with little effort, starting from a `larger` one if any."""
        if larger is None:
            return self.fit(budget, passes=1, start=1.25)
        return self.shrink(larger.copy(), budget, passes=2)

    def fit(self, budget: int, passes: int = _FINAL_PASSES, start: float = _START_RATIO) -> Student:
        """Return the best student found whose estimated size is at most `budget`.

        The search begins with `start` times the leaves that the budget allows.
        """
        n_leaves = max((budget - self._sizes.fixed) / self._sizes.per_leaf, 2)
        n_outputs = len(self._blank.trees)
        n_start = min(start * n_leaves, n_leaves + _MOST_SPARE_LEAVES) / n_outputs
        if self._is_forest:
            # A mean of probabilities limits what each tree can do, so the best count varies.
            # Each tree must tell all the classes apart, so more classes call for larger trees.
            # Those are slow to fit, so a curve tries only the middle count.
            per_class = n_leaves / self._blank.objective.width
            is_hurried = self._is_hurried_mixture(passes)
            multiples = [np.mean(_FOREST_TREES)] if is_hurried else _FOREST_TREES
            counts = [each * per_class**0.4 for each in multiples]
        elif self._sizes.per_padding:
            per_class = n_leaves / n_outputs / (1 + self._sizes.leaves_per_tree / _TREE_LEAVES)
            counts = [min(_ROUNDS * per_class**0.7, self._most_trees / n_outputs)]
        else:
            counts = [max(2, min(n_start / _TREE_LEAVES, self._most_trees / n_outputs))]
        starts = sorted({max(1, round(count)) for count in counts})
        found = map_in_threads(partial(self._fit_from, budget, passes, n_start), starts)
        return min(found, key=Student.loss)

    def larger(self, budget: int) -> list[Student]:
        """Return students of four times and twice the budget, which get less effort."""
        largest = self.next_on_curve(None, 4 * budget)
        return [largest, self.next_on_curve(largest, 2 * budget)]

    def smaller(self, student: Student, budget: int) -> Iterator[Student]:
        """Yield students of a half, a quarter, ... of the room that `budget` leaves for trees."""
        room = (budget - self.smallest_size) / 2
        while self.smallest_size + room >= self.smallest_useful_size:
            student = self.next_on_curve(student, int(self.smallest_size + room))
            yield student
            room /= 2

    def shrink(self, student: Student, budget: int, passes: int = _FINAL_PASSES) -> Student:
        """Bring the estimated size down to `budget`, with `passes` more passes once it is there."""
        sizes = self._corrected(student)
        room = max(budget - sizes.fixed, sizes.per_leaf)
        excess = max((sizes.estimate(*student.counts()) - sizes.fixed) / room, 1)
        n_steps = int(np.ceil(np.log(excess) / -np.log(_SHRINK_RATIO)))
        ratios = [*np.geomspace(excess, 1, n_steps + 1)[1:], *[1.0] * passes]
        best, least, price = student, np.inf, self._least_price
        # A mixture's prices overstate the loss, by up to its number of trees. At the full price a
        # pass drops whole branches, and a hurried search has no time to grow them again.
        discount = len(student.trees[0]) if self._is_hurried_mixture(passes) else 1
        for done, ratio in enumerate(ratios):
            with stage(None, done, len(ratios)):
                if done:
                    self._improve(student, price / discount)
                sizes = self._corrected(student) if done == n_steps > 0 else sizes
                limit = budget + (ratio - 1) * room
                # If nothing had to go, there is room to spare, and splits should come cheaper.
                price = max(eliminate(student, sizes, limit) or price / 2, self._least_price)
                if self._is_forest:
                    student.refit_leaves()
                if done >= n_steps and (loss := student.loss()) < least:
                    best, least = student.copy(), loss
        return best

    def within(self, student: Student, budget: int) -> Student:
        """Remove splits until the true size fits. At worst, that leaves a constant model."""
        while (size := self._measure(student.to_ensemble())) > budget:
            n_leaves, n_trees = student.counts()
            if n_leaves == n_trees.sum():
                return self._planted(1, 1)
            eliminate(student, self._sizes.corrected(student, size), budget)
        return student

    def _is_hurried_mixture(self, passes: int) -> bool:
        return passes < _FINAL_PASSES and self._blank.objective.width > 1

    def _fit_from(self, budget: int, passes: int, n_leaves: float, n_trees: int) -> Student:
        with stage("Growing new trees", 0, 2):
            student = self._planted(n_trees, max(2, round(n_leaves / n_trees)), self._least_price)
        if self._is_forest or self._sizes.per_padding:
            student.fixed_trees = n_trees
        with stage("Shrinking them to the budget", 1, 2):
            return self.shrink(student, budget, passes)

    def _planted(self, n_trees: int, n_leaves: int, price: float = 0.0) -> Student:
        student = self._blank.copy()
        student.plant(n_trees, n_leaves, price, _LEARNING_RATE)
        return student

    def _improve(self, student: Student, price: float) -> None:
        student.rework(price, _GROWTH)
        for output, trees in enumerate(student.trees):
            for _ in range(min(_NEW_TREES, (student.fixed_trees or self._most_trees) - len(trees))):
                student.add_tree(output, _TREE_LEAVES, price)

    def _corrected(self, student: Student) -> SizeModel:
        return self._sizes.corrected(student, self._measure(student.to_ensemble()))
