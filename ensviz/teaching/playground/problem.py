"""Train and prune an ensemble on toy data, and record each member's decision regions."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ensviz._utils.arrays import Floats, Ints
from ensviz._utils.cache import Cache
from ensviz._utils.errors import NotApplicableError
from ensviz.experiment import Experiment, Screen, View, run
from ensviz.pruning import Method, get_method
from ensviz.pruning.votes import Selection
from ensviz.teaching.playground.shapes import HALF_WIDTH, make_points
from ensviz.teaching.playground.view import POINTS_UNIT, PlaygroundView

# Points cost nothing here, so the test error can be far steadier than on a real data set.
TEST_POINTS = 2000
GRID_SIZE = 120  # the plane is sampled on a grid of GRID_SIZE by GRID_SIZE


class _KeepingTrees(Experiment):
    """An experiment whose trees are kept after training, so that their regions can be drawn.

    Training keeps the trees only when an experiment needs their probabilities.
    """

    @property
    def needs_probabilities(self) -> bool:
        return True


@dataclass(frozen=True, eq=False)
class ToyProblem:
    """An ensemble on two-dimensional data, pruned by one method at every size."""

    choices: PlaygroundView
    method: Method
    screen: Screen  # one split, with the method and the unpruned order at every size
    regions: Ints  # (members, GRID_SIZE, GRID_SIZE) each member's class, top row first
    pairs_clickable: bool = True  # drawing another pair needs a server

    @property
    def n_members(self) -> int:
        """Return the number of members in the full ensemble."""
        return len(self.regions)

    @property
    def n_classes(self) -> int:
        """Return the number of classes in the data."""
        return len(self.screen.dataset.classes)

    @property
    def full_selection(self) -> Selection:
        """Return the selection of every member, with the ensemble's own weights if it has any."""
        return self.screen.full.selection(0, self.n_members)

    def selection(self, size: int) -> Selection:
        """Return what the method keeps when it is asked for `size` members."""
        return self.screen.selection(self.method.id, size)

    def error(self, size: int, rows: str = "test") -> float:
        """Return the pruned ensemble's error at `size`, on the "test" or "pruning" rows."""
        return self.screen.outcome(self.method.id, size, rows).score

    def points(self, rows: str) -> tuple[Floats, Ints]:
        """Return the coordinates and classes of the "training", "pruning" or "test" points."""
        split, dataset = self.screen.fold.split, self.screen.dataset
        chosen = {"training": split.train, "pruning": split.prune, "test": split.test}[rows]
        return dataset.X.to_numpy()[chosen], dataset.codes[chosen]


def make_problem(choices: PlaygroundView, method: str, cache: Cache) -> ToyProblem:
    """Generate the data, train the ensemble and prune it with `method`.

    Raise NotApplicableError, with the reason, if the method cannot be used on this ensemble.
    """
    if get_method(method).needs_trees:
        raise NotApplicableError(
            f"{get_method(method).label} changes the trees that are drawn here."
        )
    rows = 2 * choices.points + TEST_POINTS
    data = (choices.shape, rows, choices.noise, choices.label_noise, choices.seed)
    share = choices.points // POINTS_UNIT
    view = View(_KeepingTrees()).replaced(
        ensemble=choices.ensemble,
        learner="c45" if choices.grows_c45 else "tree",
        depth=None if choices.grows_c45 else choices.depth,
        members=choices.members,
        seed=choices.seed,
        splits="one",
        shares=(share, share, TEST_POINTS // POINTS_UNIT),
        fair=False,
        methods=(method, "unpruned"),
        ratio=1.0,  # on every method's grid of sizes
    )
    screen = Screen.run(view, make_points(*data), partial(run, cache=cache))
    if method in screen.refusals:
        raise NotApplicableError(screen.refusals[method])
    regions = cache.fetch(("regions", screen.fold.key), lambda: _regions(screen))
    return ToyProblem(choices, get_method(method), screen, regions)


def grid_points() -> Floats:
    """Return the coordinates of the centre of each grid cell, row by row from the top."""
    centres = HALF_WIDTH * ((2 * np.arange(GRID_SIZE) + 1) / GRID_SIZE - 1)
    return np.column_stack([axis.ravel() for axis in np.meshgrid(centres, centres[::-1])])


def _regions(screen: Screen) -> Ints:
    votes = screen.fold.ensemble().outputs(grid_points())
    return np.array(votes.T, dtype=np.uint8).reshape(-1, GRID_SIZE, GRID_SIZE)
