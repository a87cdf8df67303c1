"""Project leaf values onto the probability simplex, where a classification forest's must lie."""

import numpy as np

from ensviz._utils.arrays import Floats


def onto_simplex(points: Floats) -> Floats:
    """Return the probabilities that are nearest to each row of `points`."""
    tops = np.cumsum(np.sort(points, axis=1)[:, ::-1], axis=1)
    counts = np.arange(1, points.shape[1] + 1, dtype=points.dtype)
    return np.asarray(np.maximum(points - ((tops - 1) / counts).max(axis=1, keepdims=True), 0))
