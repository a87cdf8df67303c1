"""Implement naive Bayes and the perceptron, which both predict the class with the top score."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from ensviz._utils.arrays import Floats, Ints, row_blocks
from ensviz._utils.pickling import stable_name
from ensviz.model.voting import winners
from ensviz.training.learners.registry import Parameters, ProblemSize, Sample, learner
from ensviz.training.learners.unchecked import unchecked

_PERCEPTRON_EPOCHS = 10


@stable_name()
@dataclass(frozen=True, eq=False)
class Scorer:
    """Classify by the highest per-class score, x**2 @ quadratic + x @ linear + constant."""

    features: Ints  # (used,)
    quadratic: Floats  # (used, classes seen)
    linear: Floats  # (used, classes seen)
    constant: Floats  # (classes seen,)
    label: Ints  # (classes seen,)
    n_classes: int

    def predict(self, X: Floats) -> Ints:
        """Return the class code with the highest score on each row, with shape (rows,)."""
        return self.label[winners(self._scores(X))]

    def predict_proba(self, X: Floats) -> Floats:
        """Return one-hot rows of shape (rows, classes), as the scores are not probabilities."""
        return np.eye(self.n_classes)[self.predict(X)]

    def _scores(self, X: Floats) -> Floats:
        scores = np.empty((len(X), len(self.label)))
        for rows in row_blocks(len(X), len(self.features) + len(self.label)):
            x = X[rows][:, self.features].astype(float)
            scores[rows] = x**2 @ self.quadratic + x @ self.linear + self.constant
        return scores


@stable_name()
class NaiveBayes(Scorer):
    """Classify by scores that are the log posterior, up to a constant."""

    def predict_proba(self, X: Floats) -> Floats:
        """Return the posterior probabilities, with shape (rows, classes)."""
        proba = np.zeros((len(X), self.n_classes))
        proba[:, self.label] = softmax(self._scores(X), axis=1)
        return proba


def _scoring_seconds(parameters: Parameters, size: ProblemSize) -> float:
    return 5e-4 + size.n_rows * (1.5e-8 * size.n_features + 3e-8 * size.n_classes)


def _perceptron_seconds(parameters: Parameters, size: ProblemSize) -> float:
    training = size.n_classes * (1e-3 + size.n_train * (3e-7 + 1e-8 * size.n_features))
    return training + _scoring_seconds(parameters, size)


@learner(id="naive-bayes", label="Naive Bayes", seconds=_scoring_seconds)
def naive_bayes(parameters: Parameters, sample: Sample, rng: np.random.Generator) -> NaiveBayes:
    """Fit naive Bayes, with Gaussians for numbers and smoothed counts for categories.

    Each class has one extra row's worth of unit variance, so that no variance is 0.
    """
    (X, y), indicators = sample.repeated(), sample.indicators
    seen = np.unique(y)
    one_hot = np.equal(y[:, None], seen).astype(float)
    counts = one_hot.sum(axis=0)
    x = X.T.astype(float)
    sums = x @ one_hot
    mean = sums / counts
    variance = (x**2 @ one_hot - sums * mean + 1) / (counts + 1)

    quadratic, linear = -0.5 / variance, mean / variance
    constants = -0.5 * (mean * linear + np.log(variance))
    quadratic[indicators] = 0
    linear[indicators] = np.log((sums[indicators] + 1) / (counts + 2))
    constant = np.log(counts) + constants[~indicators].sum(axis=0)
    return NaiveBayes(sample.features, quadratic, linear, constant, seen, sample.n_classes)


@learner(id="perceptron", label="Perceptron", seconds=_perceptron_seconds)
def perceptron(parameters: Parameters, sample: Sample, rng: np.random.Generator) -> Scorer:
    """Fit one-vs-rest perceptrons, and return their coefficients as a `Scorer`."""
    from sklearn.linear_model import Perceptron

    X, y = sample.repeated()
    seen = np.unique(y)
    linear, constant = np.zeros((X.shape[1], 1)), np.zeros(1)
    if len(seen) > 1:
        model = Perceptron(max_iter=_PERCEPTRON_EPOCHS, tol=None, random_state=rng.integers(2**31))
        with unchecked():
            model.fit(X.astype(float), y)
        linear, constant = model.coef_.T, model.intercept_
    if len(seen) == 2:
        linear, constant = np.hstack([-linear, linear]), np.hstack([-constant, constant])
    return Scorer(sample.features, np.zeros_like(linear), linear, constant, seen, sample.n_classes)
