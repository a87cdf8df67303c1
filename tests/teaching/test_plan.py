"""docs/teaching.md's plan, the views that `--warm` computes, and the pages all agree."""

import re
import time
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest
from streamlit.testing.v1 import AppTest

from ensviz._utils.cache import Cache
from ensviz.dashboard import warming
from ensviz.dashboard.server.policy import server
from ensviz.experiment import View
from ensviz.teaching.lessons import LESSONS, markup
from ensviz.teaching.lessons.view import LessonView
from ensviz.teaching.plan import PLAN_LINKS
from ensviz.teaching.playground.view import PlaygroundView
from tests.browser.harness import serving

DOCS = Path(__file__).parents[2] / "docs"
DOC = (DOCS / "teaching.md").read_text("utf-8")
PLAN = DOC.split("\n## The 50-minute plan\n")[1].split("\n## ")[0]
ADDRESSES = dict(re.findall(r"(?m)^\[(.+)\]: http://127\.0\.0\.1:8501(.+)$", DOC))
PAGES = {
    "/": ("prune", View),
    "/lessons": ("lessons", LessonView),
    "/playground": ("playground", PlaygroundView),
}


def opened(link):
    """Return the page that a link opens, its kind of view, and the query."""
    parts = urlsplit(link)
    return *PAGES[parts.path], dict(parse_qsl(parts.query))


def test_the_plan_links_to_the_warmed_views_in_their_order_and_to_no_others():
    assert tuple(ADDRESSES[name] for name in re.findall(r"\]\[(.+?)\]", PLAN)) == PLAN_LINKS
    assert DOC.count("http") == len(PLAN_LINKS)


@pytest.mark.parametrize("link", PLAN_LINKS)
def test_every_parameter_of_a_link_is_understood(link):
    _, kind, query = opened(link)
    view, notes = kind.from_query(query)
    assert notes == []
    assert query.keys() - view.flat().keys() == {"present"}


def test_the_plan_visits_every_lesson_and_leaves_the_last_ten_minutes_free():
    starts, ends = zip(*re.findall(r"(?m)^\| (\d+)–(\d+) \|", PLAN), strict=True)
    assert (*starts, "50") == ("0", *ends)
    assert "| 40–50 | Free |" in PLAN
    for name, tab in markup.TABS.items():
        (label,) = re.findall(rf"\[{tab}\]\[(.+?)\]", PLAN)
        assert ADDRESSES[label] == f"/lessons?lesson={name}&present=1"


def test_the_reference_lists_every_option():
    reference = (DOCS / "lessons.md").read_text("utf-8")
    for name, lesson in LESSONS.items():
        options = ", ".join(f"`{option}`" for option in lesson.menu.options)
        assert f"| `{name}` | {options} |" in reference


def show_page(name):
    from importlib import import_module

    import streamlit as st

    from ensviz.dashboard import state

    state.begin_run()
    st.session_state["pages"] = {"prune": "https://127.0.0.1"}
    import_module(f"ensviz.dashboard.pages.{name}").page()


@pytest.mark.parametrize("part", ["view=vote", "view=eigcons", "option=sdp", "/?"])
def test_a_page_computes_nothing_for_a_link_that_was_warmed(part, monkeypatch):
    link = next(each for each in PLAN_LINKS if part in each)
    cache = Cache(queue=server.scheduler)
    monkeypatch.setattr(server, "cache", cache)
    warming.warm(link)
    stored = []
    monkeypatch.setattr(cache, "store", lambda key, _: stored.append(key))

    name, _, query = opened(link)
    page = AppTest.from_function(show_page, args=(name,), default_timeout=120)
    page.query_params.update(query)
    page.run()
    assert not page.exception and page.get("bidi_component")
    assert stored == []


def test_the_flag_starts_the_warming():
    with serving("--warm") as running:
        deadline = time.monotonic() + 120
        while f"Warming the {len(PLAN_LINKS)} views" not in running.output():
            assert time.monotonic() < deadline, running.output()
            time.sleep(0.2)
