"""Draw the Lessons page: a question on the left, and its interactive figure on the right."""

from functools import cache, partial
from importlib.resources import files

import streamlit as st

from ensviz.dashboard import state, viewer, widgets
from ensviz.dashboard.page_state import PageState, bind
from ensviz.dashboard.server.policy import server
from ensviz.dashboard.server.runner import ServerRunner
from ensviz.dashboard.server.visitor import is_remotely_reachable
from ensviz.experiment import Experiment, Screen, View
from ensviz.figures.scene import Packed
from ensviz.teaching.glossary import GLOSSARY
from ensviz.teaching.lessons import LESSONS, markup
from ensviz.teaching.lessons.lesson import LessonText, Question
from ensviz.teaching.lessons.view import SKIP, LessonView

_page = PageState("lessons", LessonView)


def page() -> None:
    """Draw the current lesson, with its answer once the visitor has made a guess."""
    # Streamlit's link to the main screen has no path, so a new tab opens it on this page.
    if "methods" in st.query_params and "lesson" not in st.query_params:
        st.switch_page(st.session_state["pages"]["prune"], query_params=st.query_params.to_dict())
    place = _page.sync()
    st.session_state.setdefault("places", {})[place.lesson] = place
    st.html(f"<style>{_style()}</style>")
    # Every run makes the same containers, because a chart that moves is redrawn from blank.
    progress = st.container(key="progress").empty()
    bar = st.container(key="lesson-bar", horizontal=True, vertical_alignment="center")
    alerts = st.empty()
    text, charts = st.container(key="lesson").columns([36, 64], gap="medium")
    with bar:
        _tabs(place)
    widgets.alert(alerts, _page)

    revealed = place.guess is not None
    with widgets.scheduled_job("Drawing", progress):
        script, teaser, figure = prepare(place)
        asked = place.replaced(option=place.asked[0], seed=place.asked[1]) if place.asked else place
        earlier = place.kind(*place.asked) if place.asked else None
        said = markup.guess_feedback(prepare(asked)[0].question, place.guess, earlier)
    with text:
        if revealed:
            _answer(place, script, said)
        else:
            _question(place, script.question)
    with charts:
        viewer.show(
            figure if revealed else teaser,
            f"lesson-{place.lesson}",
            place.at,
            partial(_on_event, place.lesson),
        )
    if revealed:
        with bar:
            _tools(place, script.links[place.at])
    _footer()


def prepare(place: LessonView) -> tuple[LessonText, Packed, Packed]:
    """Return a lesson's text, teaser and figure from the server's cache.

    They are made together, so that the answer appears at once after the guess.
    """

    def make() -> tuple[LessonText, Packed, Packed]:
        runner = partial(Screen.run, runner=ServerRunner(server))
        lesson = place.kind(place.option, place.seed, runner)
        return lesson.script(), lesson.scene(False).pack(), lesson.scene(True).pack()

    return server.cache.fetch(("lesson", place.lesson, place.option, place.seed), make)


def _open(lesson: str) -> None:
    """Switch to a lesson, in the state in which this visitor left it."""
    _page.change(**(st.session_state["places"].get(lesson) or LessonView.start(lesson)).flat())


def _on_event(lesson: str, event: viewer.Event) -> None:
    if lesson != _page.view.lesson:  # a late event from the lesson before
        return
    at = event.value if event.value in _page.view.kind.values else _page.view.at
    _page.change(at=at, option=event.choice or _page.view.option)


def _tabs(place: LessonView) -> None:
    st.segmented_control(
        "Lesson",
        list(markup.TABS),
        format_func=markup.TABS.__getitem__,
        required=True,
        label_visibility="collapsed",
        **bind("lesson-tab", place.lesson, _open),
    )


def _tools(place: LessonView, view: View) -> None:
    st.space("stretch")
    st.button(
        f"Seed {place.seed}",
        icon=":material/casino:",
        type="tertiary",
        help=f"Was it luck? Try the next seed. {GLOSSARY['seed']}",
        key="lesson-seed",
        on_click=_page.change,
        kwargs={"seed": (place.seed + 1) % (Experiment.RANGES["seed"][1] + 1)},
    )
    st.page_link(
        st.session_state["pages"]["prune"],
        label="Open in the main screen",
        icon=":material/open_in_full:",
        query_params=view.to_query() | state.presentation.view.to_query(),
    )


def _question(place: LessonView, question: Question) -> None:
    st.html(markup.question_html(place.kind, question))
    with st.container(gap="xsmall"):
        for name, answer in question.answers.items():
            st.button(answer, width="stretch", on_click=_page.change, kwargs={"guess": name})
        st.button(markup.SHOW_ME, type="tertiary", on_click=_page.change, kwargs={"guess": SKIP})


def _answer(place: LessonView, script: LessonText, said: str) -> None:
    st.html(markup.answer_html(place.kind, script, said))
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        again = LessonView.start(place.lesson).flat()
        st.button(markup.AGAIN, type="tertiary", on_click=_page.change, kwargs=again)
        for following in list(LESSONS)[list(LESSONS).index(place.lesson) + 1 :][:1]:
            st.button(markup.NEXT, type="primary", on_click=_open, args=(following,))


def _footer() -> None:
    terms = st.expander("Glossary", key="glossary", on_change="rerun")
    if terms.open:
        terms.html(markup.glossary_html())
    # Only a local user may publish: it takes minutes, and the answer key is not for students.
    if not is_remotely_reachable():
        home = st.expander("Publish the class as a site", key="publish", on_change="rerun")
        if home.open:
            from ensviz.dashboard import publish

            with home:
                publish.show()


@cache
def _style() -> str:
    return markup.stylesheet() + files("ensviz.dashboard").joinpath("lessons.css").read_text(
        "utf-8"
    )
