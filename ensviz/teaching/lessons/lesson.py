"""Define the base class of the lessons.

A lesson shows a partial figure and asks a question. After the student's guess, it shows the whole
figure with a slider, and notes on what to notice.

A student may arrive by a link that skips the question, and may move the slider while the answer
stays. So every sentence with a figure in it must name its number of trees, and what the figure is.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from ensviz._utils.lazy import cached_property
from ensviz.experiment import Screen, View
from ensviz.figures.scene import Menu, Scene


@dataclass(frozen=True)
class Question:
    """A multiple-choice question. Its texts, like the notes, use `phrases.to_html`'s markup."""

    setup: str
    ask: str
    answers: Mapping[str, str]  # the text of each answer, by its id
    right: str  # the id of the right answer on this run, which may differ between seeds
    because: str  # the explanation that follows the right answer


@dataclass(frozen=True)
class LessonText:
    """Everything that a lesson says about one run, in a form that is small enough to cache."""

    question: Question
    notes: Mapping[int, Sequence[str]]  # by the slider's value
    links: Mapping[int, View]


class Lesson(ABC):
    """The base class of lessons. An instance is one run of a lesson, with one option and seed."""

    id: ClassVar[str]
    name: ClassVar[str]  # a word for the tab
    title: ClassVar[str]
    task: ClassVar[str]  # something to try with the controls
    menu: ClassVar[Menu]  # its value is the default option
    values: ClassVar[Sequence[int]]  # the slider's values
    start: ClassVar[int]  # the value at which the slider starts
    answers: ClassVar[tuple[str, ...]]  # the ids of the question's answers
    answer_waits: ClassVar[bool] = False  # whether the answer shows only at the slider's last value

    def __init__(
        self,
        option: str | None = None,
        seed: int = 0,
        run: Callable[[View], Screen] = Screen.run,
    ) -> None:
        self.option, self.seed, self.run = option or self.menu.value, seed, run

    @abstractmethod
    def view(self, value: int) -> View:
        """Return the settings with which the main screen shows this slider value's numbers."""

    @abstractmethod
    def question(self) -> Question:
        """Return the question, with the answer that is right for this run."""

    @abstractmethod
    def notes(self, value: int) -> list[str]:
        """Return the notes on what to notice with the slider at this value."""

    @abstractmethod
    def teaser(self) -> Scene:
        """Return the figure that is shown before the guess, with the answer left out."""

    @abstractmethod
    def figure(self) -> Scene:
        """Return the figure that is shown after the guess, with its slider and headlines."""

    @cached_property
    def screen(self) -> Screen:
        """Run the lesson's experiment, and return its results."""
        return self.run(self.view(self.start))

    def scene(self, revealed: bool) -> Scene:
        """Return the teaser, or if the answer is `revealed`, the whole figure with its menu."""
        meta = {"lesson": self.id, "option": self.option, "seed": self.seed, "revealed": revealed}
        if not revealed:
            return replace(self.teaser(), meta=meta)
        return replace(self.figure(), menu=replace(self.menu, value=self.option), meta=meta)

    def script(self) -> LessonText:
        """Return the question, and the notes and main-screen link for every slider value."""
        return LessonText(
            self.question(),
            {value: self.notes(value) for value in self.values},
            {value: self.view(value) for value in self.values},
        )

    def _answers(self, *words: str) -> dict[str, str]:
        return dict(zip(self.answers, words, strict=True))
