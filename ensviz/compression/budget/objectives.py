"""Turn "predict as the teacher does" into a weighted least-squares problem for one tree.

Under a link, a row's weight is the link's slope between the two models' raw scores. That gives the
gradient of the log loss or the Poisson deviance, as a Newton step would, with a shorter step.
"""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np
from scipy.special import logit, softmax, xlogy

from ensviz._utils.arrays import Floats
from ensviz._utils.lazy import cached_property
from ensviz.model import TreeEnsemble
from ensviz.model.links import Link, predictions_from_raw, raw_from_predictions

_SMALLEST = 1e-6  # the least probability that a student is asked for, or judged on
_LONGEST_STEP = 4.0  # in raw score


class Objective(ABC):
    """What a student should predict on each row, and how much each row counts.

    A student's raw scores have the shape (outputs, rows, width). Boosting has an output for each
    class, with a width of 1. A forest has one output, whose width is that of its leaves' values.
    """

    link: ClassVar[Link] = "identity"
    is_constrained: ClassVar[bool] = False  # whether leaves must hold probabilities
    n_outputs = width = 1
    probabilities = np.zeros((0, 0), np.float32)  # the target, if the compiled loops need it

    def __init__(self, target: Floats, weight: Floats) -> None:
        """`target` holds (rows, classes) probabilities or (rows, 1) values."""
        self.target, self.weight = target, (weight / weight.mean()).astype(np.float32)
        self.mean = np.average(target, axis=0, weights=weight)[None]

    def base_score(self) -> Floats:
        """Return the (outputs,) raw score of the best constant model."""
        return np.asarray(raw_from_predictions(self.mean, self.link)[0])

    def predictions(self, raw: Floats) -> Floats:
        """Return the student's predictions, in the shape of `target`."""
        return predictions_from_raw(raw[:, :, 0].T, self.link)

    @abstractmethod
    def residuals(self, raw: Floats, output: int) -> tuple[Floats, Floats]:
        """Return the (rows, width) change that one output needs, and the (rows,) weights."""

    def losses(self, predictions: Floats, target: Floats) -> Floats:
        """Return each row's loss. By default that is twice the log loss, as a deviance is."""
        return np.asarray(-2 * (target * np.log(predictions.clip(min=_SMALLEST))).sum(axis=1))

    def loss(self, raw: Floats) -> float:
        """Return how far the student's total weighted loss is above the teacher's own."""
        ours = self.losses(self.predictions(raw), self.target)
        return float((ours - self._own_losses) @ self.weight)

    @cached_property
    def _own_losses(self) -> Floats:
        return self.losses(self.target, self.target)


class SquaredError(Objective):
    """Regression with the identity link."""

    def residuals(self, raw: Floats, output: int) -> tuple[Floats, Floats]:
        return (self.target - raw[0]).astype(np.float32), self.weight

    def losses(self, predictions: Floats, target: Floats) -> Floats:
        return np.asarray(((predictions - target) ** 2).sum(axis=1))


class PoissonDeviance(Objective):
    """Regression with the log link, in units of the mean target."""

    link = "log"

    def residuals(self, raw: Floats, output: int) -> tuple[Floats, Floats]:
        ours = np.exp(raw[0, :, 0]) / self.mean[0, 0]
        theirs = (self.target[:, 0] / self.mean[0, 0]).clip(min=_SMALLEST)
        return _secant(np.log(theirs / ours), theirs - ours, ours, self.weight)

    def losses(self, predictions: Floats, target: Floats) -> Floats:
        deviance = xlogy(target, target / predictions.clip(min=1e-300)) - target + predictions
        return np.asarray(2 * deviance[:, 0] / self.mean[0, 0])


class BinaryLogLoss(Objective):
    """Two classes under the logit link."""

    link = "logit"

    def residuals(self, raw: Floats, output: int) -> tuple[Floats, Floats]:
        return _towards(self.target[:, 1], 1 / (1 + np.exp(-raw[0, :, 0])), self.weight)


class MulticlassLogLoss(Objective):
    """Many classes under the softmax. One class's score changes while the others' stay."""

    link = "softmax"

    def __init__(self, target: Floats, weight: Floats) -> None:
        super().__init__(target, weight)
        self.n_outputs = target.shape[1]

    def residuals(self, raw: Floats, output: int) -> tuple[Floats, Floats]:
        ours = softmax(raw[:, :, 0].astype(np.float32), axis=0)[output]
        return _towards(self.target[:, output], ours.astype(float), self.weight)


class ForestProbabilities(Objective):
    """A forest's mean probabilities."""

    is_constrained = True

    def base_score(self) -> Floats:
        return np.zeros(1)

    def predictions(self, raw: Floats) -> Floats:
        return self.all_classes(raw[0])

    def all_classes(self, fitted: Floats) -> Floats:
        """Return probabilities for every class from (rows, width) fitted ones."""
        return fitted


class TwoClassForest(ForestProbabilities):
    """Only the second class's probability is fitted, by least squares."""

    # Rows on which the student is sure count for more, as under the log loss, but within limits.
    LEAST_DOUBT = 0.1

    def all_classes(self, fitted: Floats) -> Floats:
        return np.hstack([1 - fitted, fitted])

    def residuals(self, raw: Floats, output: int) -> tuple[Floats, Floats]:
        doubt = 2 * raw[0, :, 0] * (1 - raw[0, :, 0])
        weight = self.weight * self.LEAST_DOUBT / (doubt.clip(min=0) + self.LEAST_DOUBT)
        residual = self.target[:, -1:] - raw[0]
        return residual.astype(np.float32), weight.astype(np.float32)


class ClassMixture(ForestProbabilities):
    """More than two classes, which `mixture` fits by log loss."""

    def __init__(self, target: Floats, weight: Floats) -> None:
        super().__init__(target, weight)
        self.width, self.probabilities = target.shape[1], np.array(target, np.float32, order="C")

    def residuals(self, raw: Floats, output: int) -> tuple[Floats, Floats]:
        # They are measured from 0, since a small probability would be lost beside the target.
        return -raw[0].astype(np.float32), self.weight


def objective_for(model: TreeEnsemble) -> type[Objective]:
    """Return the objective under which a student has the same form as `model`."""
    if model.is_forest and model.classes is not None:
        return ClassMixture if len(model.classes) > 2 else TwoClassForest
    linked = (SquaredError, PoissonDeviance, BinaryLogLoss, MulticlassLogLoss)
    return {each.link: each for each in linked}[model.link]


def _towards(theirs: Floats, ours: Floats, weight: Floats) -> tuple[Floats, Floats]:
    """Return the change in log odds from our probabilities to theirs, and its weights."""
    theirs, ours = (each.clip(_SMALLEST, 1 - _SMALLEST) for each in (theirs.astype(float), ours))
    return _secant(logit(theirs) - logit(ours), theirs - ours, ours * (1 - ours), weight)


def _secant(step: Floats, rise: Floats, tangent: Floats, weight: Floats) -> tuple[Floats, Floats]:
    """Return the residuals and weights that move predictions by `rise`, or raw scores by `step`.

    Where the teacher is very sure, the secant is nearly flat. A leaf that mixes such rows would
    overshoot, so the slope is never less than the tangent, and no row asks for a very long step.
    """
    slope = np.divide(rise, step, out=tangent.copy(), where=np.abs(step) > 1e-6)
    slope = np.maximum(slope, np.maximum(tangent, np.abs(rise) / _LONGEST_STEP))
    return (rise / slope).astype(np.float32)[:, None], (slope * weight).astype(np.float32)
