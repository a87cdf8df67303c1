"""Make synthetic rows, each from the cells of a real row and its neighbours.

The idea is MUNGE's (Buciluă, Caruana and Niculescu-Mizil, 2006). No value is invented: a cell
always holds what its column holds in some real row.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from ensviz._utils.arrays import Bools, Floats, Ints, row_blocks
from ensviz._utils.progress import checkpoint
from ensviz.compression.rows import Rows
from ensviz.compression.teacher import Teacher

_NEIGHBOURS = 20
_PARENTS = 3  # the seed row and two of its neighbours
# On average this share of the cells comes from a random row. A forest is too sure of its own
# training rows, and of blends that stay close to them.
_RANDOM_SHARE = 0.05
# Neighbours are sought within blocks of similar rows, so the time does not grow with their square.
_BLOCK_ROWS = 2048
_DISTANCE_FEATURES = 256
# The share of the synthetic rows that is set aside for classes, equally, however rare.
_CLASS_SHARE = 0.2
# Real and synthetic rows hold at most this many numbers, or four times as many as the real ones.
_MOST_CELLS = 50_000_000


class Sample(NamedTuple):
    """Real and synthetic rows in random order, with the teacher's predictions for them."""

    X: Floats  # the teacher's narrow matrix
    predictions: Floats
    real_indices: Ints  # where the real rows lie in X


class Blender:
    """The distinct real rows, in random order, from which synthetic ones are blended.

    `predict` gives the teacher's predictions for a narrow matrix. Only the rows `among` are used,
    if it is given.
    """

    def __init__(
        self,
        teacher: Teacher,
        rows: Rows,
        predict: Callable[[Floats], Floats],
        rng: np.random.Generator,
        among: Ints | None = None,
    ) -> None:
        self._teacher, self._rows, self._predict = teacher, rows, predict
        among = np.arange(rows.matrix.shape[0]) if among is None else among
        width = len(teacher.features) + 3 * teacher.model.n_outputs
        most = max(_MOST_CELLS, 4 * rows.matrix.size) // width  # a sparse size counts stored values
        self._drawn = rng.permutation(among)[: max(most // 2, 1)]
        drawn = teacher.narrow(rows.matrix[self._drawn])
        # A repeated row would have only its own copies for neighbours.
        self._copy_of = _identical_rows(drawn)
        _, first, self.repeats = np.unique(self._copy_of, return_index=True, return_counts=True)
        self.among, self.real = self._drawn[first], drawn[first]
        self.room = most - len(first)  # for synthetic rows
        self.predictions = predict(self.real)

    def copies_of(self, distinct: Ints) -> Ints:
        """Return the numbers in `Rows` of these distinct rows and all their copies."""
        return np.sort(self._drawn[np.isin(self._copy_of, distinct)])

    def absent_from(self, numbers: Ints) -> Bools:
        """Tell, for each distinct row, whether none of its copies has one of these `numbers`."""
        is_listed = np.bincount(numbers, minlength=self._rows.matrix.shape[0]) > 0
        return np.asarray(np.bincount(self._copy_of, is_listed[self._drawn]) == 0)

    def mean_labels(self, labels: Floats) -> Floats:
        """Return each distinct row's mean over its copies, from (all rows, outputs) `labels`."""
        return np.asarray(pd.DataFrame(labels[self._drawn]).groupby(self._copy_of).mean())

    def sample(self, count: int, rng: np.random.Generator) -> Sample:
        """Return the real rows and `count` synthetic ones, or as many as memory allows."""
        chances = seed_chances(self.predictions, self.repeats)
        seeds = rng.choice(len(self.real), min(count, self.room), p=chances)
        return self.blend(np.arange(len(self.real)), seeds, rng)

    def blend(self, kept: Ints, seeds: Ints, rng: np.random.Generator) -> Sample:
        """Return the real rows `kept`, and one synthetic row for each of `seeds`, shuffled."""
        teacher, rows, count = self._teacher, self._rows, len(seeds)
        near = neighbours(self.real, teacher.importance, rng)
        groups = rows.groups if rows.assemble else rows.groups[teacher.features]
        distinct, groups = np.unique(groups, return_inverse=True)
        X = np.empty((len(kept) + count, self.real.shape[1]), self.real.dtype)
        indices = rng.permutation(len(X))
        X[indices[count:]], calibrated = self.real[kept], []
        for block in row_blocks(count, max(len(groups), rows.matrix.size // rows.matrix.shape[0])):
            sources = donors(seeds[block], near, len(distinct), rng)[:, groups]
            if rows.assemble:
                matrix, predictions = rows.assemble(self.among[sources])
                X[indices[:count][block]] = teacher.narrow(matrix)
                calibrated.append(predictions)
            else:
                X[indices[:count][block]] = np.take_along_axis(self.real, sources, axis=0)
        if not (rows.is_calibrated and rows.assemble):
            return Sample(X, self._predict(X), indices[count:])
        own = np.broadcast_to(self.among[kept, None], (len(kept), len(groups)))
        predictions = np.vstack([*calibrated, rows.assemble(own)[1]])
        return Sample(X, predictions[np.argsort(indices)], indices[count:])


def _identical_rows(X: Floats) -> Ints:
    """Number the distinct rows of X in order of appearance, and return each row's number."""
    return pd.factorize(pd.util.hash_pandas_object(pd.DataFrame(X), index=False))[0]


def neighbours(X: Floats, importance: Floats, rng: np.random.Generator) -> Ints:
    """Return each row's neighbours, nearest first. A feature counts by its `importance`."""
    chosen = np.argsort(-importance, kind="stable")[:_DISTANCE_FEATURES]
    points = np.empty((len(X), len(chosen)), np.float32)
    for index, feature in enumerate(chosen):
        points[:, index] = (
            _standardised(X[:, feature]) * (importance[feature] / importance.max()) ** 0.5
        )
    count = max(1, min(_NEIGHBOURS, len(X) - 1))
    found = np.empty((len(X), count), np.int32)
    for rows in _blocks(points, np.arange(len(X)), rng):
        checkpoint()
        block = points[rows]
        distances = (block**2).sum(axis=1) - 2 * block @ block.T
        np.fill_diagonal(distances, np.inf)
        nearest = np.argpartition(distances, count - 1, axis=1)[:, :count]
        ranks = np.take_along_axis(distances, nearest, axis=1).argsort(axis=1)
        found[rows] = rows[np.take_along_axis(nearest, ranks, axis=1)]
    return found


def _standardised(values: Floats) -> Floats:
    known = values[~np.isnan(values)].astype(float)
    if len(known) == 0 or (deviation := known.std()) == 0:
        return np.zeros(len(values))
    return np.asarray(np.nan_to_num((values - known.mean()) / deviation))


def _blocks(points: Floats, rows: Ints, rng: np.random.Generator) -> Iterator[Ints]:
    """Halve the rows across their main axis until few enough are left."""
    if len(rows) <= _BLOCK_ROWS:
        yield rng.permutation(rows)  # so that the order of a file does not settle ties
        return
    sample = points[rng.choice(rows, 512)]
    sample -= sample.mean(axis=0)
    axis = np.linalg.eigh(sample.T @ sample)[1][:, -1]
    for half in np.array_split(rows[np.argsort(points[rows] @ axis)], 2):
        yield from _blocks(points, half, rng)


def seed_chances(predictions: Floats, repeats: Ints) -> Floats:
    """Return how likely each real row is to start a blend. Rare classes are favoured."""
    likeliest = predictions.argmax(axis=1)
    counts = np.bincount(likeliest, repeats)
    floor = _CLASS_SHARE / np.count_nonzero(counts) / counts[likeliest]
    chances = repeats * np.maximum(1 / repeats.sum(), floor)
    return np.asarray(chances / chances.sum())


def donors(seeds: Ints, near: Ints, n_groups: int, rng: np.random.Generator) -> Ints:
    """Return the (seeds, groups) real row that gives each group of cells to a new row."""
    # Ranks are log-uniform: the nearest neighbours come most often, and the far ones sometimes.
    ranks = ((near.shape[1] + 1) ** rng.random((len(seeds), _PARENTS - 1))).astype(np.intp) - 1
    random_rows = rng.integers(len(near), size=len(seeds))
    family = np.column_stack([seeds, near[seeds[:, None], ranks], random_rows]).astype(np.int32)
    share = np.minimum(rng.exponential(_RANDOM_SHARE, (len(seeds), 1)), 0.5).astype(np.float32)
    draws = rng.random((len(seeds), n_groups), np.float32) * (_PARENTS / (1 - share))
    return np.take_along_axis(family, np.minimum(draws, _PARENTS).astype(np.uint8), axis=1)
