"""Hold a method's selections and scores at every size: on one split, and on all the splits."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ensviz._utils.arrays import Floats, Ints
from ensviz._utils.lazy import cached_property
from ensviz._utils.progress import work_clock
from ensviz._utils.ragged import Ragged
from ensviz.experiment.fold import Fold
from ensviz.pruning import Method
from ensviz.pruning.metrics import METRICS
from ensviz.pruning.votes import Selection

ROWS = ("test", "pruning")


@dataclass(frozen=True, eq=False)
class Path:
    """Hold one method's selections and scores on one split, at each requested size.

    The selections are stored compactly, because 2,000 sizes would list 2 million members.
    """

    sizes: Ints  # the requested sizes, ascending
    kept: Ints  # (sizes,) the number of members kept, which may differ from the request
    nodes: Ints  # (sizes,) in the kept trees, or 0 where the members are not trees
    members: Ragged  # one row per size; a nested path stores only its order
    weights: Ragged  # one row per size, which is empty if the weights are equal
    refitted: Mapping[int, Selection]  # by size, from a method that changes the members
    table: Floats  # the scores, with shape (ROWS, METRICS, sizes)
    seconds: float  # the time taken to select at all the sizes
    notes: tuple[str, ...]

    @classmethod
    def find(cls, method: Method, fold: Fold, sizes: Sequence[int], **options: Any) -> Self:
        """Run `method` on the fold's pruning rows, and score its selection at each size."""
        votes = fold.votes_for(method)
        start = work_clock()
        selections = method.run(votes, sizes, fold.seed, **options)
        return cls._scored(fold, sizes, selections, work_clock() - start)

    @classmethod
    def whole(cls, fold: Fold) -> Self:
        """Return a path of one size for the full ensemble, voting with its own weights."""
        return cls._scored(fold, [len(fold.whole)], [fold.whole], 0.0)

    @classmethod
    def _scored(
        cls, fold: Fold, sizes: Sequence[int], selections: list[Selection], seconds: float
    ) -> Self:
        # A sparse path repeats its last selection, which is scored and stored once.
        distinct = list(dict.fromkeys(selections))
        index_of = {selection: index for index, selection in enumerate(distinct)}
        order = [index_of[selection] for selection in selections]
        members = [selection.members.astype(np.int16) for selection in distinct]
        weights = [each.weights[: 0 if each.equal_weights else None] for each in distinct]
        return cls(
            sizes=np.array(sizes),
            kept=np.array([len(selection) for selection in selections]),
            nodes=np.array([fold.nodes(selection) for selection in distinct])[order],
            members=Ragged.of([members[index] for index in order]),
            weights=Ragged.of([weights[index] for index in order]),
            refitted={k: each for k, each in zip(sizes, selections, strict=True) if each.refitted},
            table=np.array([fold.scores(distinct, rows) for rows in ROWS])[:, :, order],
            seconds=seconds,
            notes=tuple(dict.fromkeys(note for each in distinct for note in each.notes)),
        )

    def joined(self, other: "Path") -> "Path":
        """Return a path with the sizes of both this path and `other`."""
        sizes, order = np.unique(np.concatenate([self.sizes, other.sizes]), return_index=True)
        members, weights = [*self.members, *other.members], [*self.weights, *other.weights]
        return Path(
            sizes,
            np.concatenate([self.kept, other.kept])[order],
            np.concatenate([self.nodes, other.nodes])[order],
            Ragged.of([members[index] for index in order]),
            Ragged.of([weights[index] for index in order]),
            {**self.refitted, **other.refitted},
            np.concatenate([self.table, other.table], axis=2)[:, :, order],
            self.seconds,
            self.notes + other.notes,
        )

    def selection(self, index: int) -> Selection:
        """Return the selection for the size `self.sizes[index]`."""
        refitted = self.refitted.get(int(self.sizes[index]))
        weights = self.weights[index]
        return refitted or Selection.of(self.members[index], weights if len(weights) else None)


@dataclass(frozen=True, eq=False)
class Curve:
    """Hold one method's paths, one for each split."""

    paths: tuple[Path, ...]
    # (sizes,) half the width of the 95% interval for the change from the full ensemble, in the
    # experiment's `judged_metric`. NaN where there are too few rows.
    margins: Floats | None = None
    key: Hashable = None  # identifies the paths, so that what is derived from them can be cached

    @property
    def sizes(self) -> Ints:
        """Return the sizes that were requested on the first split, in ascending order."""
        return self.paths[0].sizes

    @cached_property
    def kept(self) -> Ints:
        """Return the number of members actually kept, with shape (splits, sizes)."""
        return np.array([path.kept for path in self.paths])

    @cached_property
    def nodes(self) -> Ints:
        """Return the node counts of the kept trees (0 if not trees), as (splits, sizes)."""
        return np.array([path.nodes for path in self.paths])

    @cached_property
    def last_change(self) -> int:
        """Return the size beyond which no split's result changes, as when a pursuit ends."""
        values = np.vstack(
            [self.kept, *(np.nan_to_num(each) for path in self.paths for each in path.table)]
        )
        return int(self.sizes[np.flatnonzero(np.diff(values, prepend=-1).any(axis=0))[-1]])

    @cached_property
    def seconds(self) -> float:
        """Return the median time over the splits to select at all the sizes."""
        return float(np.median([path.seconds for path in self.paths]))

    def scores(self, metric: str = "error", rows: str = "test") -> Floats:
        """Return a metric on the "test" or the "pruning" rows, with shape (splits, sizes)."""
        where = ROWS.index(rows), list(METRICS).index(metric)
        return np.array([path.table[where] for path in self.paths])

    def index(self, size: int) -> int:
        """Return the index in `sizes` of `size`, or else of the next smaller size, or 0."""
        return max(0, int(np.searchsorted(self.sizes, size, side="right")) - 1)

    def selection(self, split: int, size: int) -> Selection:
        """Return the selection at `size` on the split with this index, counted from 0."""
        return self.paths[split].selection(self.index(size))
