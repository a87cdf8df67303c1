"""Build the site's Lessons page: each lesson, option and seed, before the guess and after it."""

from collections.abc import Callable, Iterator, Sequence

from ensviz.experiment import Screen, View
from ensviz.reports.site.choice_tree import (
    FIGURE,
    DataFile,
    Leaf,
    LinkedScene,
    Pick,
    button,
    control,
)
from ensviz.teaching.lessons import LESSONS, NUMBERS, markup
from ensviz.teaching.lessons.lesson import Lesson, Question
from ensviz.teaching.lessons.view import SKIP

BODY = (
    f"<div class='toolbar'>{control('lesson', 'Lesson', 'tabs')}{control('seed', 'Seed')}</div>"
    "<div data-leaf></div>"
)
# Parameter -> those that a change of it puts back to their defaults.
RESETS = {"lesson": ["option", "at", "guess", "asked"], "guess": ["asked"]}


def leaves(names: Sequence[str], seed: int, run: Callable[[View], Screen]) -> Iterator[Leaf]:
    """Yield every state of the named lessons for one seed. `run` runs their experiments."""
    for name, following in zip(names, [*names[1:], None], strict=False):
        for option in LESSONS[name].menu.options:
            yield from _of_run(LESSONS[name](option, seed, run), following)


def _of_run(lesson: Lesson, following: str | None) -> Iterator[Leaf]:
    kind, script = type(lesson), lesson.script()
    question = script.question
    picks = [
        Pick("lesson", kind.id, markup.TABS[kind.id], alias=str(NUMBERS[kind.id])),
        Pick("option", lesson.option, kind.menu.options[lesson.option]),
        Pick("seed", str(lesson.seed), str(lesson.seed)),
    ]
    asking = markup.question_html(kind, question) + _guesses(question)
    teaser = DataFile.of(_columns(asking), LinkedScene(lesson.scene(revealed=False)))
    yield Leaf("lessons", [*picks, Pick("guess", "", "")], teaser)

    again = button(markup.AGAIN, dict.fromkeys(["seed", *RESETS["lesson"]]), "quiet")
    onward = button(markup.NEXT, {"lesson": following}, "primary") if following else ""
    answer = DataFile.of(
        _columns(f"{markup.answer_html(kind, script)}<div class='onward'>{again}{onward}</div>"),
        LinkedScene(lesson.scene(revealed=True), kind.start, slider="at", menu="option"),
    )
    for guess in (*kind.answers, SKIP):
        said = {
            "said": markup.guess_feedback(question, guess),
            "saidEarlier": markup.guess_feedback(question, guess, lesson),
        }
        yield Leaf("lessons", [*picks, Pick("guess", guess, "")], answer, said)


def _guesses(question: Question) -> str:
    answers = (button(text, {"guess": name}) for name, text in question.answers.items())
    skip = button(markup.SHOW_ME, {"guess": SKIP}, "quiet")
    return f"<div class='guesses'>{''.join(answers)}{skip}</div>"


def _columns(text: str) -> str:
    return f"<div class='columns'><div>{text}</div><div class='lesson-figure'>{FIGURE}</div></div>"
