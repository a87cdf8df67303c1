"""Fit a student to a teacher's predictions on real and blended rows, and perhaps to labels too."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from operator import call

import numpy as np

from ensviz._utils.arrays import Floats, Ints
from ensviz._utils.errors import InputError
from ensviz._utils.progress import stage
from ensviz._utils.threads import map_in_threads
from ensviz.compression.blending import Blender
from ensviz.compression.budget.binning import BinnedRows
from ensviz.compression.budget.mixture import MixtureStudent
from ensviz.compression.budget.objectives import objective_for
from ensviz.compression.budget.search import BudgetSearch
from ensviz.compression.budget.sizing import Measure
from ensviz.compression.budget.student import Student
from ensviz.compression.budget.tuning import Tuning, tune
from ensviz.compression.imagined_rows import imagine_rows
from ensviz.compression.rows import Rows
from ensviz.compression.teacher import Teacher
from ensviz.model import TreeEnsemble


@dataclass(frozen=True)
class _Effort:
    """How many synthetic rows a student is fitted to, and how many trees it may start with."""

    rows_per_leaf: int
    least_rows: int
    least_multiclass_rows: int  # each pair of classes has a boundary that needs rows near it
    most_rows: int
    most_trees: int  # each visit to a tree has a fixed cost, which few rows do not outweigh
    tuning_rows: int  # the most real rows on which a forest is tuned

    def count_rows(self, n_leaves: float, n_outputs: int) -> int:
        least = self.least_multiclass_rows if n_outputs > 2 else self.least_rows
        return int(np.clip(self.rows_per_leaf * n_leaves, least, self.most_rows))


_QUICK = _Effort(10, 3000, 3000, 20_000, 32, 1500)
_THOROUGH = _Effort(100, 40_000, 100_000, 250_000, 160, 10_000)
_ABSENT = 0.05  # the rows lack a class if the teacher gives none of them this probability
_MOST_REAL_ROWS = 100_000
# Labels are tried with these shares of the total weight, and judged on rows that they leave out.
_LABEL_SHARES = (0.3, 0.8)
_JUDGING_SHARE, _MOST_JUDGING_ROWS, _LEAST_JUDGING_ROWS = 0.2, 4000, 40
_LABEL_TRUST = 0.9  # the rest of a labelled row's target is the teacher's, so that it is not 0 or 1
_LABEL_PASSES = 3
_STANDARD_ERRORS = 1.645  # how clear the labels' gain must be: a one-sided test at 5%
_SIZE_PASSES = 5
_RESTART_RATIO = 3


class Distiller:
    """Prepares the rows once, for a student of about `n_leaves`.

    Only the rows `among` are used, if it is given. If `distrusts_rows`, rows are drawn from the
    teacher's own trees in their place, and some are added if the rows lack a class.
    `labels` has the shape of the teacher's predictions. With those and the forest's `bags`, its
    predictions are tuned before they are copied.
    """

    def __init__(
        self,
        teacher: Teacher,
        rows: Rows,
        among: Ints | None,
        distrusts_rows: bool,
        labels: Floats | None,
        seed: int,
        n_leaves: float,
        thorough: bool = True,
        bags: Sequence[Ints] | None = None,
    ) -> None:
        self._teacher, self._tuning = teacher, Tuning()
        rng = np.random.default_rng(seed)
        self._effort = _THOROUGH if thorough else _QUICK
        count = self._effort.count_rows(n_leaves, teacher.model.n_outputs)
        among = rng.permutation(rows.matrix.shape[0] if among is None else among)[:_MOST_REAL_ROWS]
        with stage("Asking the model about synthetic rows", 0, 2):
            blender = Blender(teacher, rows, self._predict, rng, among)
            self._labels = None if labels is None else blender.mean_labels(labels)
            if bags is not None and self._labels is not None:
                first = slice(self._effort.tuning_rows)  # the real rows are in random order
                unseen = (blender.absent_from(bag)[first] for bag in bags)
                judged = blender.real[first], self._labels[first]
                self._tuning = tune(teacher.narrow_model, *judged, unseen)
            if distrusts_rows:
                X = imagine_rows(teacher, min(count, blender.room), rng)
                target, weight, self._real = self._predict(X), np.ones(len(X)), among[:0]
            else:
                X, target, self._real = blender.sample(count, rng)
                weight = np.ones(len(X))
                weight[self._real] = blender.repeats
        self.absent_classes = (
            0 if rows.is_calibrated else _count_absent_classes(blender.predictions)
        )
        if self.absent_classes and not distrusts_rows:
            imagined = imagine_rows(teacher, len(X) // 4, rng)
            X, target = np.vstack([X, imagined]), np.vstack([target, self._predict(imagined)])
            weight = np.append(weight, np.ones(len(imagined)))
        objective = objective_for(teacher.model)(target, weight)
        kind = MixtureStudent if objective.width > 1 else Student
        self._blank = kind(teacher, BinnedRows.of(teacher, X), objective, rng)

    def to_budget(
        self, budget: int, measure: Measure, unit: str, with_curve: bool = False
    ) -> tuple[TreeEnsemble, list[TreeEnsemble]]:
        """Return a model whose measure is at most `budget`, and others of other sizes if asked."""
        search = BudgetSearch(self._blank, measure, self._effort.most_trees)
        if budget < search.smallest_size:
            raise InputError(
                f"No model of this kind fits in {budget:,} {unit}: the smallest possible, which "
                f"predicts a constant, takes {search.smallest_size:,}."
            )

        def chosen_and_smaller() -> list[Student]:
            student = self._with_labels(
                search.fit(budget), lambda each: search.shrink(each, budget, _LABEL_PASSES)
            )
            student = search.within(student, budget)
            if not with_curve:
                return [student]
            with stage("Fitting other sizes for the curve"):
                return [student, *search.smaller(student, budget)]

        def larger() -> list[Student]:
            return search.larger(budget) if with_curve else []

        with stage(None, 1, 2):
            (student, *below), above = map_in_threads(call, [chosen_and_smaller, larger])
        return student.to_ensemble(), [each.to_ensemble() for each in (*above, *below)]

    def along_budgets(
        self, budgets: Sequence[int], measure: Measure
    ) -> Iterator[tuple[int, TreeEnsemble]]:
        """Yield each of the descending `budgets` that can be met, with a model that meets it."""
        search = BudgetSearch(self._blank, measure, self._effort.most_trees)
        possible = [each for each in budgets if each >= search.smallest_useful_size]
        student, started_at = None, np.inf
        for done, budget in enumerate(possible):
            room = budget - search.smallest_size
            with stage("Shrinking new trees to each budget", done, len(possible)):
                # A student that cannot drop trees soon has too many for its budget.
                if student is None or (student.fixed_trees and room < started_at / _RESTART_RATIO):
                    student, started_at = search.next_on_curve(None, budget), room
                    if self._tuning == Tuning():  # or the labels have had their main effect
                        refit = partial(search.shrink, budget=budget, passes=1)
                        student = self._with_labels(student, refit)
                else:
                    student = search.shrink(student, budget, passes=1)
                student = search.within(student, budget)
            yield budget, student.to_ensemble()

    def to_size(self, n_trees: int) -> TreeEnsemble:
        """Return `n_trees` for each output, none with more leaves than the teacher's mean."""
        n_leaves = max(2, int(self._teacher.mean_leaves))

        def reworked(student: Student) -> Student:
            for done in range(_SIZE_PASSES):
                with stage("Reworking the new trees", done, _SIZE_PASSES):
                    student.rework(0.0, 1.0, n_leaves)
                    student.refit_leaves()
            return student

        student = self._blank.copy()
        student.plant(n_trees, n_leaves, 0.0, 0.5)
        return self._with_labels(reworked(student), reworked).to_ensemble()

    def _predict(self, X: Floats) -> Floats:
        return self._tuning.predict(self._teacher.narrow_model, X)

    def _with_labels(self, student: Student, refit: Callable[[Student], Student]) -> Student:
        """Refit with the labels counting too, and keep that if rows held out clearly favour it."""
        n_judging = min(int(_JUDGING_SHARE * len(self._real)), _MOST_JUDGING_ROWS)
        if self._labels is None or n_judging < _LEAST_JUDGING_ROWS:
            return student
        labels = self._labels  # the real rows are in random order

        def losses(each: Student) -> Floats:
            predictions = each.objective.predictions(each.raw[:, self._real[:n_judging]])
            return each.objective.losses(predictions, labels[:n_judging])

        with stage("Trying the labels"):
            starts = list(self._labelled(student, self._real[n_judging:], labels[n_judging:]))
            best = min(map_in_threads(refit, starts), key=lambda each: losses(each).sum())
        gains = losses(student) - losses(best)
        if gains.mean() <= _STANDARD_ERRORS * gains.std() / np.sqrt(n_judging):
            return student
        return best

    def _labelled(self, student: Student, indices: Ints, labels: Floats) -> Iterator[Student]:
        """Yield copies of `student` that aim at the labels of these rows, with more weight."""
        objective = student.objective
        target = objective.target.copy()
        target[indices] += _LABEL_TRUST * (labels - target[indices])
        for share in _LABEL_SHARES:
            weight = objective.weight.astype(float)
            labelled = weight[indices].sum()
            weight[indices] *= share / (1 - share) * (weight.sum() - labelled) / labelled
            twin = student.copy()
            twin.objective = type(objective)(target, weight)
            yield twin


def _count_absent_classes(predictions: Floats) -> int:
    return 0 if predictions.shape[1] == 1 else int(np.sum(predictions.max(axis=0) < _ABSENT))
