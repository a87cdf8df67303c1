"""The static site in Chromium and Firefox, from disk and under a sub-path of a plain server."""

import json
import os
import time
from urllib.parse import parse_qsl

import pytest

from ensviz.experiment.viewing.summary import headline
from ensviz.reports.site import folder
from ensviz.teaching.glossary import GLOSSARY
from ensviz.teaching.playground.view import OPTIONS
from tests.browser.firefox import find_firefox, firefox_tab
from tests.browser.harness import file_host
from tests.reports.site.small import TITLE, own_screen, small_site
from tests.teaching.lesson_runs import taught

pytestmark = pytest.mark.browser
_SUB_PATH = "courses/week 9"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("host")
    folder.write(small_site(), root / _SUB_PATH, folder.check_places(root / _SUB_PATH, None))
    return root


@pytest.fixture(scope="module")
def bases(root):
    path = _SUB_PATH.replace(" ", "%20")
    with file_host(root) as address:
        yield {"file": f"{root.as_uri()}/{path}/", "http": f"{address}/{path}/"}


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def tab(request):
    if request.param == "firefox":
        if find_firefox() is None:
            reason = "No Firefox found: install it, or set ENSVIZ_FIREFOX to its path."
            (pytest.fail if os.environ.get("ENSVIZ_REQUIRE_BROWSER") else pytest.skip)(reason)
        with firefox_tab() as tab:
            yield tab
        return
    with request.getfixturevalue("browser").new_context() as context:
        context.set_default_timeout(120_000)
        tab = context.new_page()
        errors, requests = tab.errors, tab.requests = [], []
        tab.on("pageerror", lambda error: errors.append(error.stack))
        tab.on("console", lambda said: said.type == "error" and errors.append(said.text))
        tab.on("request", lambda sent: requests.append(sent.url))
        yield tab


class Student:
    """Works the page by script, which is all that the two browsers' drivers have in common."""

    def __init__(self, tab, base):
        self.tab, self.base = tab, base

    def open(self, link):
        self.tab.goto(self.base + link)

    def on(self, selector, code):
        return self.tab.evaluate(
            f"((it) => {code})(document.querySelector({json.dumps(selector)}))"
        )

    def wait(self, selector, code, wanted):
        deadline = time.monotonic() + 60
        while (found := self.on(selector, f"it && ({code})")) != wanted:
            assert time.monotonic() < deadline, f"{selector}: {found!r} is not {wanted!r}"
            time.sleep(0.05)

    def reads(self, selector, text):
        self.wait(selector, f"it.innerText.includes({json.dumps(text)}) || it.innerText", True)

    def sees(self, **meta):
        """Every chart is drawn, from a scene with these `meta` values."""
        same = " && ".join(f"String(it.layout.meta.{k}) === '{v}'" for k, v in meta.items())
        self.wait(".ev-viewer[data-scene] .js-plotly-plot", same, True)

    def press(self, words):
        find = (
            f"[...it.querySelectorAll('button')].find((b) => b.innerText === {json.dumps(words)})"
        )
        self.wait("body", f"Boolean({find})", True)
        self.on("body", f"{find}.click()")

    def set(self, selector, value, events=("input", "change")):
        fire = "".join(f"it.dispatchEvent(new Event('{name}'));" for name in events)
        self.on(selector, f"{{ it.value = '{value}'; {fire} }}")

    @property
    def query(self):
        return dict(parse_qsl(self.tab.evaluate("location.search")[1:]))


@pytest.fixture(params=["file", "http"])
def student(request, tab, bases):
    """Any script error, or a request for anything outside the site, fails the test."""
    del tab.errors[:], tab.requests[:]
    yield Student(tab, bases[request.param])
    assert tab.errors == []
    own = (*bases.values(), "data:", "blob:")  # the last test's icon may come late
    assert [url for url in tab.requests if not url.startswith(own)] == []


def test_a_lesson_from_the_question_to_a_link_that_reopens_it(student):
    student.open("index.html")
    student.reads("h1", TITLE)
    student.open(student.on("a.card", "it.getAttribute('href')"))
    question = taught("ratio").question()
    student.sees(lesson="ratio", revealed="false")
    student.reads(".ask", question.ask)
    assert sum("/data/" in url for url in student.tab.requests) <= 1

    student.press(question.answers[question.right])
    student.sees(revealed="true")
    student.set(".ev-menu select", "random")
    student.sees(option="random")
    student.reads(".lesson ul", "Having fewer trees does not help by itself")
    student.press("1")
    student.sees(option="random", seed=1)
    said = f"You said: {question.answers[question.right]} ✓ (for EigCons, seed 0)"
    student.reads(".said", said)

    # The notes follow while the slider is still held.
    lesson = taught("ratio", "random", seed=1)
    student.set(".ev-range", 12, ["input"])
    student.reads(".lesson ul", f"{lesson.error(12):.1%} with 12 trees chosen at random")
    assert student.on(".lesson ul", "[...it.children].filter((li) => li.offsetHeight).length") == 3
    student.set(".ev-range", 12)
    student.wait("body", "location.search.includes('at=12')", True)
    student.open("lessons.html" + student.tab.evaluate("location.search"))
    student.reads(".ev-headline", lesson.scene(True).headlines[11])
    student.reads(".said", said)

    student.press("Next lesson")
    student.sees(lesson="relaxation", revealed="false")
    student.tab.evaluate("history.back()")
    student.sees(lesson="ratio", option="random", revealed="true")


def test_a_lesson_opens_by_its_number_and_from_the_labs_link(student):
    student.open("lessons.html?lesson=5")
    student.sees(lesson="relaxation", revealed="false")
    assert student.on("[role=alert]", "it.innerText") == ""
    student.open("lessons.html?lesson=1")
    student.reads("[role=alert]", "lesson=1 is not in this site")

    student.open("lab.html")
    student.open(student.on("a[href*=relaxation]", "it.getAttribute('href')"))
    student.sees(lesson="relaxation", option="sdp", revealed="true")
    student.reads(".ev-slider-text", "8 of 20 trees")


def test_every_playground_view_fits_a_projector_in_large_type(browser, root):
    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        student = Student(context.new_page(), f"{(root / _SUB_PATH).as_uri()}/")
        for view in OPTIONS["view"]:
            student.open(f"playground.html?view={view}&present=1")
            student.sees(view=view)
            # The regions view has a pair of trees below the first screen, on purpose.
            last = "[data-panel=gallery]" if view == "regions" else ".ev-viewer"
            student.wait(last, "it.getBoundingClientRect().bottom <= innerHeight", True)


def test_the_playground_and_a_link_to_what_the_site_lacks(student):
    student.open("playground.html?shape=<b>x</b>&ratio=0.07")
    student.reads("[role=alert]", "shape=<b>x</b> is not in this site")
    student.reads(".ev-headline", "EigCons keeps 7 trees")
    student.press("Ordering")
    student.press("2")
    student.sees(view="ordering", depth=2)
    student.set(".ev-menu select", "epic")
    student.sees(method="epic")
    student.on(".ev-forward", "it.click()")
    student.wait("body", "location.search.includes('step=1')", True)
    assert {"view": "ordering", "depth": "2", "method": "epic"}.items() <= student.query.items()


def test_the_main_screen_the_paper_page_and_the_glossary(student):
    screen = own_screen(ratio=0.5)
    student.open("prune.html?ratio=0.5")
    student.reads(".ev-headline", headline(screen, screen.outcome("eigcons")))
    student.on(".ev-readout:nth-child(3)", "it.click()")
    student.reads(".ev-headline", headline(screen, screen.outcome("epic")))
    assert student.query["show"] == "epic"

    student.open("paper.html")
    student.press("Table V")
    student.press("Corrected")
    student.wait("[data-control=choice] [aria-pressed=true]", "it.innerText", "Corrected")
    student.wait(".ev-viewer[data-scene] .js-plotly-plot", "it.data.length > 0", True)
    assert student.on(".ev-table", "it.rows.length") > 10

    student.open("glossary.html")
    assert student.on(".glossary", "it.querySelectorAll('dd').length") == len(GLOSSARY)


def test_on_a_phone_nothing_overflows_and_the_slider_stays_with_the_regions(browser, root):
    with browser.new_context(viewport={"width": 390, "height": 800}) as context:
        student = Student(context.new_page(), f"{(root / _SUB_PATH).as_uri()}/")
        for link, drawn in {
            "index.html": ".card",
            "lab.html": ".sheet",
            "paper.html": ".claim",
            "lessons.html?guess=skip": "[data-showing]",
            "playground.html": "[data-scene]",
        }.items():
            student.open(link)
            student.wait(drawn, "document.documentElement.scrollWidth", 390)
        student.on("[data-panel=pruned]", "it.scrollIntoView({block: 'center'})")
        assert student.tab.evaluate("scrollY") > 300
        assert 0 <= student.on(".ev-slider", "it.getBoundingClientRect().top") < 5
