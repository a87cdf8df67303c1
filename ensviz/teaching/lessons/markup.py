"""Write a lesson's text and the glossary as HTML, for the dashboard and the static site."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

from ensviz.teaching.glossary import GLOSSARY
from ensviz.teaching.lessons import LESSONS, NUMBERS
from ensviz.teaching.lessons.lesson import Lesson, LessonText, Question
from ensviz.teaching.lessons.phrases import to_html

TABS = {name: f"{NUMBERS[name]} {each.name}" for name, each in LESSONS.items()}
SHOW_ME, AGAIN, NEXT = "Just show me", "Start again", "Next lesson"
_NOT_YET = "<strong>Step forward to find out.</strong> The last step gives the answer."


def question_html(kind: type[Lesson], question: Question) -> str:
    """Return the lesson's title and question, as shown before the guess."""
    body = f"<p>{to_html(question.setup)}</p><p class='ask'>{to_html(question.ask)}</p>"
    return _section(kind, body)


def answer_html(kind: type[Lesson], script: LessonText, said: str = "") -> str:
    """Return the answer, notes and task, as shown after the guess.

    `said` is the feedback from `guess_feedback`.
    """
    question, (*earlier, last) = script.question, kind.values
    answer = (
        f"<p><strong>{to_html(question.answers[question.right])}.</strong> "
        f"{to_html(question.because)}</p><p class='said'>{to_html(said)}</p>"
    )
    if kind.answer_waits:
        answer = _only_at("div", [last], answer) + _only_at("p", earlier, _NOT_YET)
    return _section(
        kind,
        f"<div class='answer'><p>{to_html(question.ask)}</p>{answer}</div>"
        f"<h3>What to notice</h3>{_notes(script)}"
        f"<p class='task'><strong>Try it.</strong> {to_html(kind.task)}</p>{_slider_rules(kind)}",
    )


def guess_feedback(question: Question, guess: str | None, earlier: Lesson | None = None) -> str:
    """Repeat the student's guess with a tick or a cross, or return "" if there was no guess.

    If the student has changed the option or seed since, `earlier` is the run that they guessed on.
    """
    if guess is None or guess not in question.answers:
        return ""
    said = f"You said: {question.answers[guess]} {'✓' if guess == question.right else '✗'}"
    if earlier is None:
        return said
    return f"{said} (for {earlier.menu.options[earlier.option]}, seed {earlier.seed})"


def glossary_html() -> str:
    """Return the whole glossary as a definition list, in alphabetical order."""
    entries = (
        f"<dt>{to_html(term)}</dt><dd>{to_html(meaning)}</dd>"
        for term, meaning in sorted(GLOSSARY.items())
    )
    return f"<dl class='glossary'>{''.join(entries)}</dl>"


@cache
def stylesheet() -> str:
    """Return the CSS for this module's HTML."""
    return files(__package__).joinpath("markup.css").read_text("utf-8")


def _section(kind: type[Lesson], body: str) -> str:
    return f"<section class='lesson'><h2>{to_html(kind.title)}</h2>{body}</section>"


def _notes(script: LessonText) -> str:
    """Return the notes for every slider value, with each distinct note written once."""
    steps = defaultdict(list)
    for value, notes in script.notes.items():
        for place, note in enumerate(notes):
            steps[place, note].append(value)
    items = (_only_at("li", values, to_html(note)) for (_, note), values in sorted(steps.items()))
    return f"<ul>{''.join(items)}</ul>"


def _only_at(tag: str, values: Iterable[int], html: str) -> str:
    """Return an element that shows only while the slider is at one of `values`."""
    return f"<{tag} data-at='{' '.join(map(str, values))}'>{html}</{tag}>"


def _slider_rules(kind: type[Lesson]) -> str:
    """Return the CSS that shows the elements of `_only_at` for the slider's current value.

    The words therefore follow the slider at once, without a request to the server.
    """
    states = [(f":has([data-shown='{value}'])", value) for value in kind.values]
    states.append((":not(:has([data-shown]:not([data-shown=''])))", kind.start))
    shown = ",".join(f"body{state} .lesson [data-at~='{value}']" for state, value in states)
    return f"<style>{shown}{{display:block}}</style>"
