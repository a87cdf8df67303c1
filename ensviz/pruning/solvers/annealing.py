"""Cluster points by deterministic annealing (Rose 1998), given only their Gram matrix K.

Point t belongs to centre j in proportion to exp(-beta |x_t - c_j|^2), and each centre is the mean
of what belongs to it. A cluster holds together until beta reaches 1 / (2 variance) along its main
axis. So raising beta splits the clusters one by one, and a single run passes through every count.
A centre is stored as its weights on the points.
"""

from collections.abc import Iterator

import numpy as np

from ensviz._utils.arrays import Floats
from ensviz._utils.progress import checkpoint

_NOISE = 1e-9
_UPDATES_PER_SPLIT = 10
_POWER_ITERATIONS = 15
# Just past the critical beta a cluster splits very slowly, so beta is raised by this factor.
_OVERSHOOT = 3.0


def annealed_distances(K: Floats) -> Iterator[Floats]:
    """Yield the squared distances for 1, 2, ... centres, until no cluster can split.

    Each array has shape (centres, points).
    """
    membership: Floats = np.ones((1, len(K)))
    centres, beta = membership / len(K), 0.0
    for _ in range(len(K)):
        distances = squared_distances(K, centres)
        yield distances
        scatter = (membership * distances).sum(axis=1)
        if scatter.max() < _NOISE:
            return
        widest = _first_largest(scatter)
        step, variance = _main_axis(K, centres[widest], distances[widest])
        beta = max(beta, _OVERSHOOT / (2 * variance))
        centres = np.vstack([centres, centres[widest] - step])
        centres[widest] += step
        for _ in range(_UPDATES_PER_SPLIT):
            checkpoint()
            membership = soft_assignment(squared_distances(K, centres), beta)
            centres = membership / membership.sum(axis=1, keepdims=True)


def squared_distances(K: Floats, centres: Floats) -> Floats:
    """Return the squared distance from each centre to each point, as (centres, points)."""
    products = centres @ K
    lengths = np.einsum("ij,ij->i", products, centres)
    return np.asarray(lengths[:, None] - 2 * products + K.diagonal())


def soft_assignment(distances: Floats, beta: float) -> Floats:
    """Return each point's membership in each cluster, with shape (centres, points)."""
    # The floor keeps every centre's total above 0.
    shares = np.exp(np.maximum(-beta * (distances - distances.min(axis=0)), -60))
    return np.asarray(shares / shares.sum(axis=0))


def _main_axis(K: Floats, centre: Floats, distances: Floats) -> tuple[Floats, float]:
    """Return one standard deviation along a cluster's principal axis, and the variance there.

    The step is expressed as weights on the points. Power iteration starts from the point that adds
    most scatter, so that the sign is repeatable.
    """
    axis = -centre
    axis[_first_largest(centre * distances)] += 1
    for _ in range(_POWER_ITERATIONS):
        projections = K @ axis
        projections = (projections - centre @ projections) / np.sqrt(axis @ projections)
        axis = centre * projections
    variance = float(axis @ projections)
    return axis / np.sqrt(variance), variance


def _first_largest(values: Floats) -> int:
    return int(np.argmax(values >= values.max() * (1 - _NOISE)))
