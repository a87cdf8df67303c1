"""Implement the 3-nearest-neighbours base learner."""

from dataclasses import dataclass

import numpy as np

from ensviz._utils.arrays import Floats, Ints, row_blocks
from ensviz._utils.pickling import stable_name
from ensviz.model.voting import vote_shares
from ensviz.training.learners.registry import Parameters, Sample, learner


@stable_name()
@dataclass(frozen=True, eq=False)
class Neighbours:
    """Classify by the three nearest training points, in Euclidean distance."""

    features: Ints  # (used,)
    points: Floats  # (points, used)
    label: Ints  # (points,)
    n_classes: int

    def predict(self, X: Floats) -> Ints:
        """Return the neighbours' majority class code, or the nearest one's if all differ."""
        near = self._nearest_labels(X)
        return np.asarray(near[0] if len(near) < 3 else np.where(near[1] == near[2], *near[1::-1]))

    def predict_proba(self, X: Floats) -> Floats:
        """Return the fraction of the neighbours in each class, as (rows, classes)."""
        near = self._nearest_labels(X)
        return vote_shares(near.T, np.full(len(near), 1 / len(near)), self.n_classes)

    def _nearest_labels(self, X: Floats) -> Ints:
        """Return the neighbours' classes, nearest first, with shape (neighbours, rows)."""
        points = self.points.astype(float)
        lengths, doubled = (points**2).sum(axis=1), -2 * points.T
        nearest = np.empty((min(3, len(points)), len(X)), dtype=np.intp)
        for rows in row_blocks(len(X), 4 * sum(points.shape)):
            # |x - p|^2, less the |x|^2 that all points share.
            distances = X[rows][:, self.features].astype(float) @ doubled
            distances += lengths
            for found in nearest[:, rows]:
                found[:] = distances.argmin(axis=1)
                distances[np.arange(len(found)), found] = np.inf
        return self.label[nearest]


@learner(
    id="knn",
    label="Nearest neighbours",
    seconds=lambda _, size: 4e-4 + size.n_rows * size.n_train * (2.5e-9 + 1e-10 * size.n_features),
    caution="Nearest neighbours hold their training rows, so share it as you would the data.",
)
def knn(parameters: Parameters, sample: Sample, rng: np.random.Generator) -> Neighbours:
    """Store the sample's rows, each repeated by its weight, as a nearest-neighbours member."""
    return Neighbours(sample.features, *sample.repeated(), sample.n_classes)
