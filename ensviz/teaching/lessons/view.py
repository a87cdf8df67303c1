"""Hold the state of the Lessons page, which its URL carries."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from ensviz._utils.errors import InputError, unknown
from ensviz.experiment import Experiment
from ensviz.experiment.viewing.links import PageView
from ensviz.teaching.lessons import LESSONS, NUMBERS
from ensviz.teaching.lessons.lesson import Lesson

SKIP = "skip"  # the guess of someone who only asks for the answer


def _read_run(text: str) -> tuple[str, int]:
    option, _, seed = text.rpartition(":")
    return option, int(seed)


@dataclass(frozen=True)
class LessonView(PageView):
    """The lesson that a student has open, the positions of its controls, and their guess."""

    lesson: str
    option: str
    at: int  # the slider's value
    seed: int = 0
    guess: str | None = None  # the answer stays hidden until there is one
    asked: tuple[str, int] | None = None  # the guess's option and seed, if they have changed since

    RANGES: ClassVar[Mapping[str, tuple[int, int]]] = {"seed": Experiment.RANGES["seed"]}
    ALWAYS = ("lesson", "option", "at", "seed")
    READERS: ClassVar[Mapping[str, Callable[[str], Any]]] = {"at": int, "asked": _read_run}
    SEPARATORS: ClassVar[Mapping[str, str]] = {"asked": ":"}
    PRESET = "lesson"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.option not in self.kind.menu.options:
            raise unknown("option", self.option, self.kind.menu.options)
        if self.at not in self.kind.values:
            raise InputError("This lesson's slider has no such value.")
        if self.guess not in (*self.kind.answers, SKIP, None):
            raise unknown("guess", self.guess, (*self.kind.answers, SKIP))
        if self.asked is not None:
            replace(self, option=self.asked[0], seed=self.asked[1], asked=None)

    def changed(self, **changes: Any) -> Self:
        """Return this state with `changes`, and remember which run the guess was made on."""
        view = replace(self, **changes)
        if "asked" in changes:
            return view
        asked = self.asked or (self.option, self.seed)
        stays = "guess" not in changes and view.guess in self.kind.answers
        return replace(view, asked=asked if stays and asked != (view.option, view.seed) else None)

    @classmethod
    def start(cls, preset: str | None = None) -> Self:
        """Return the opening state of the lesson with this id or number, or of the first."""
        by_number = {str(number): name for name, number in NUMBERS.items()}
        lesson = by_number["1"] if preset is None else by_number.get(preset, preset)
        if lesson not in LESSONS:
            raise unknown("lesson", lesson, LESSONS)
        return cls(lesson, LESSONS[lesson].menu.value, LESSONS[lesson].start)

    @property
    def kind(self) -> type[Lesson]:
        """Return the class of the open lesson."""
        return LESSONS[self.lesson]
