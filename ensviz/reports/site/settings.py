"""Hold and check a teacher's choices of what the static site contains."""

from collections.abc import Sequence
from dataclasses import dataclass

from ensviz._utils.errors import InputError, unknown
from ensviz.experiment import Experiment
from ensviz.experiment.fields import check_range
from ensviz.tables import Dataset, catalogue
from ensviz.teaching.lessons import LESSONS
from ensviz.teaching.lessons.view import LessonView
from ensviz.teaching.playground.shapes import SHAPES

MAX_SEEDS = 10


@dataclass(frozen=True, eq=False)
class Site:
    """What to publish. A page is left out if it is given nothing to show."""

    title: str = "Ensemble pruning"
    lessons: Sequence[str] = tuple(LESSONS)  # by id or number
    data: Sequence[str | Dataset] = ("tic-tac-toe", "vehicle", "diabetes")  # bundled, or one's own
    shapes: Sequence[str] = tuple(SHAPES)  # of the playground
    paper: bool = True
    seed: int = 0  # used by every page, and by the lab
    seeds: int = 3  # how many seeds the lessons offer, counting up from `seed`

    def __post_init__(self) -> None:
        asked = {LessonView.start(name).lesson for name in self.lessons}
        object.__setattr__(self, "lessons", tuple(name for name in LESSONS if name in asked))
        for name in ("data", "shapes"):
            object.__setattr__(self, name, tuple(dict.fromkeys(getattr(self, name))))
        if not self.title.strip():
            raise InputError("The site needs a title.")
        for each in self.data:
            if isinstance(each, str) and each not in catalogue():
                raise unknown("data set", each, catalogue())
        for shape in self.shapes:
            if shape not in SHAPES:
                raise unknown("shape", shape, SHAPES)
        check_range("seeds", self.seeds, 1, MAX_SEEDS)
        check_range("seed", self.seed, 0, Experiment.RANGES["seed"][1] - self.seeds + 1)

    def is_same_as(self, other: "Site | None") -> bool:
        """Return whether `other` makes the same choices."""
        return other is not None and vars(self) == vars(other)

    def disclosures(self) -> list[str]:
        """Say, for each of the teacher's own tables, what a visitor to the site can learn of it."""
        return [
            f"Of {each.name}, the site reveals its name, the name of its target ({each.y.name}), "
            "its numbers of rows, columns and classes, and a checksum. It also holds the results: "
            "each member's error, each pair's kappa, the models' sizes and the methods' curves. "
            "It holds no row, no class label and no other column's name."
            for each in self.data
            if isinstance(each, Dataset)
        ]
