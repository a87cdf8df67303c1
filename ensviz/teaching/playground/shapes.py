"""Generate two-dimensional toy data sets, such as moons and spirals."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from ensviz._utils.arrays import Floats, Ints
from ensviz.tables import Dataset

HALF_WIDTH = 1.25  # the plots show the plane this far from the origin, along both axes
_BLOB_CENTRES = np.array([[-0.62, 0.3], [0.22, 0.66], [0.62, -0.26], [-0.2, -0.6]])

# A shape places each point from its class and two numbers drawn evenly from 0 to 1.
Shape = Callable[[Ints, Floats, Floats], Floats]


def _polar(radius: Floats, turns: Floats) -> Floats:
    angle = 2 * np.pi * turns
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def _moons(label: Ints, u: Floats, v: Floats) -> Floats:
    arc = _polar(0.62 + 0.1 * v, u / 2) - [0.33, 0.17]
    return np.asarray(arc * [1, 1.5] * (1 - 2 * label)[:, None])


def _circles(label: Ints, u: Floats, v: Floats) -> Floats:
    return _polar(np.where(label == 0, 0.5 * np.sqrt(v), 0.75 + 0.25 * v), u)


def _spirals(label: Ints, u: Floats, v: Floats) -> Floats:
    along = np.sqrt(u)  # spreads the points evenly along the arm
    return _polar(0.06 + 0.95 * along + 0.06 * v, 1.1 * along + label / 2)


def _xor(label: Ints, u: Floats, v: Floats) -> Floats:
    x = 2 * u - 1
    return np.column_stack([x, v * np.sign(x) * (1 - 2 * label)])


def _blobs(label: Ints, u: Floats, v: Floats) -> Floats:
    return np.asarray(_BLOB_CENTRES[label] + _polar(0.45 * np.sqrt(v), u))


SHAPES: Mapping[str, tuple[str, int, Shape]] = {  # id -> name, classes, shape
    "moons": ("Moons", 2, _moons),
    "circles": ("Circles", 2, _circles),
    "spirals": ("Spirals", 2, _spirals),
    "xor": ("XOR", 2, _xor),
    "blobs": ("Blobs", len(_BLOB_CENTRES), _blobs),
}


def make_points(shape: str, rows: int, noise: float, label_noise: float, seed: int) -> Dataset:
    """Return `rows` points of a shape, with Gaussian noise of standard deviation `noise`.

    The share `label_noise` of them get a wrong class. The random numbers do not depend on either
    noise level, so raising one disturbs the same points more.
    """
    name, classes, place = SHAPES[shape]
    rng = np.random.default_rng(seed)
    label = np.arange(rows) % classes
    points = place(label, rng.random(rows), rng.random(rows))
    points = points + noise * rng.standard_normal((rows, 2))
    other = (label + rng.integers(1, classes, rows)) % classes
    label = np.where(rng.random(rows) < label_noise, other, label)
    return Dataset(name, pd.DataFrame(points, columns=["x", "y"]), pd.Series(label, name="class"))
