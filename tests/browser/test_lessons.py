import re
from urllib.parse import parse_qsl, urlparse

import pytest
from playwright.sync_api import expect

from ensviz.teaching.glossary import GLOSSARY
from ensviz.teaching.lessons import LESSONS
from tests.browser.harness import traces, wait_for_panel, wait_for_value
from tests.teaching.lesson_runs import taught

pytestmark = pytest.mark.browser
PROJECTOR = {"width": 1280, "height": 720}


def query(page):
    return dict(parse_qsl(urlparse(page.url).query))


def wait_for_lesson(page, lesson, revealed):
    panel = lesson.scene(revealed).panels[0].id
    meta = {"lesson": lesson.id, "option": lesson.option, "seed": lesson.seed}
    wait_for_panel(page, panel, **meta, revealed=str(revealed).lower())


def expect_all_on_screen(page):
    for part in (".lesson", ".ev-viewer"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)


def test_a_student_walks_through_every_lesson_on_a_projector(page):
    page.set_viewport_size(PROJECTOR)
    page.goto("/lessons?present=1")
    for number, name in enumerate(LESSONS, start=1):
        lesson = taught(name)
        question, headlines = lesson.question(), lesson.scene(True).headlines
        wait_for_lesson(page, lesson, revealed=False)
        expect(page.locator(".lesson .ask")).to_have_text(question.ask)
        expect(page.locator(".lesson .answer")).to_have_count(0)
        expect_all_on_screen(page)

        guess = lesson.answers[0]
        page.get_by_role("button", name=question.answers[guess], exact=True).click()
        wait_for_lesson(page, lesson, revealed=True)
        expect(page.get_by_role("button", name="Start again")).to_be_in_viewport(ratio=1)
        expect(page.locator(".said")).to_be_visible(visible=not lesson.answer_waits)
        expect(page.locator(".ev-headline")).to_have_text(
            headlines[lesson.values.index(lesson.start)]
        )
        expect_all_on_screen(page)

        page.get_by_role("slider").press("End")
        expect(page.locator(".ev-headline")).to_have_text(headlines[-1])
        because = re.sub(r"[][]", "", question.because)
        expect(page.locator(".lesson .answer")).to_contain_text(because, use_inner_text=True)
        expect(page.locator(".said")).to_contain_text("✓" if guess == question.right else "✗")
        expect_all_on_screen(page)
        expect(page).to_have_url(re.compile(rf"at={lesson.values[-1]}&"))
        page.get_by_role("slider").press("Home")
        expect(page.locator(".ev-headline")).to_have_text(headlines[0])
        expect(page).to_have_url(re.compile(rf"lesson={name}&.*at={lesson.values[0]}&.*present=1"))
        if number < len(LESSONS):
            page.get_by_role("button", name="Next lesson").click()

    # Each lesson is as it was left, until it is started again.
    page.get_by_text("1 Voting").click()
    wait_for_lesson(page, taught("voting"), revealed=True)
    wait_for_value(page, 1)
    page.get_by_role("button", name="Start again").click()
    wait_for_lesson(page, taught("voting"), revealed=False)


def test_the_controls_change_the_words_and_the_link_shows_the_same_numbers(page):
    page.goto("/lessons?lesson=3&guess=skip&at=12&present=1")
    wait_for_value(page, 12)
    page.locator(".ev-menu select").select_option("epic")
    wait_for_lesson(page, taught("ratio", "epic"), revealed=True)
    page.get_by_role("button", name="Seed 0").first.click()
    lesson = taught("ratio", "epic", seed=1)
    wait_for_lesson(page, lesson, revealed=True)
    page.get_by_role("slider").press("ArrowRight")
    error, full = f"{lesson.error(13):.1%}", f"{lesson.error(100):.1%}"
    expect(page.locator(".lesson li:visible").first).to_contain_text(f"{error} with 13 trees")
    kept = traces(page, "trees")["kept"]["customdata"]
    assert kept == sorted(lesson.screen.selection("epic", 13).members)

    link = page.get_by_role("link", name="Open in the main screen")
    expect(link).to_have_attribute("href", re.compile("ratio=0.13"))
    link.click()
    expect(page.locator(".ev-headline")).to_have_text(
        re.compile(f"EPIC keeps 13 of 100 trees: test error {error}, .* {full} for all")
    )
    assert query(page)["present"] == "1"

    page.get_by_role("link", name="Lessons").click()
    wait_for_lesson(page, lesson, revealed=True)
    wait_for_value(page, 13)


def test_a_guess_stays_the_notes_follow_play_and_the_link_opens_in_a_new_tab(page):
    page.goto("/lessons?lesson=ratio")
    page.get_by_role("button", name="It falls").click()
    wait_for_lesson(page, taught("ratio"), revealed=True)
    page.locator(".ev-menu select").select_option("random")
    expect(page.locator(".said")).to_have_text("You said: It falls ✓ (for EigCons, seed 0)")

    wait_for_lesson(page, taught("ratio", "random"), revealed=True)
    # The link is redrawn after the figure, so it may still lead to the method before.
    link = page.get_by_role("link", name="Open in the main screen")
    expect(link).to_have_attribute("href", re.compile("methods=random"))
    address = link.evaluate("a => a.href")
    # The watch starts before Play does, since a busy machine could otherwise miss the moment.
    page.evaluate(
        """() => {
            const viewer = document.querySelector(".ev-viewer");
            new MutationObserver(() => {
                const { shown } = viewer.dataset;
                const notes = document.querySelector(".lesson ul").innerText;
                const agree = notes.includes(`with ${shown} trees`);
                window.followed ||= agree && shown > 1 && shown < 30;
            }).observe(viewer, { attributeFilter: ["data-shown"] });
        }"""
    )
    page.get_by_role("button", name="Play", exact=True).click()
    page.wait_for_function("window.followed")
    page.goto(address)
    expect(page.locator(".ev-headline")).to_contain_text("Random keeps 30 of 100 trees")


def test_on_a_phone_the_step_buttons_move_the_slider_and_the_notes_by_one(page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto("/lessons?lesson=ratio&guess=skip")
    wait_for_value(page, 30)
    for name, value in (("Step forward", 31), ("Step back", 30), ("Step back", 29)):
        page.get_by_role("button", name=name).click()
        expect(page.locator(".lesson li:visible").first).to_contain_text(f"with {value} trees")
    expect(page).to_have_url(re.compile("at=29&"))


def test_a_broken_link_says_so_and_terms_explain_themselves(page):
    page.goto("/lessons?lesson=voting&at=4&option=[x](y)")
    wait_for_lesson(page, taught("voting"), revealed=False)
    alert = page.get_by_role("alert")
    expect(alert).to_contain_text("at=4 is not usable")
    expect(alert).to_contain_text("option=[x](y) is not usable")
    assert query(page) == {"lesson": "voting", "option": "tic-tac-toe", "at": "99", "seed": "0"}

    terms, tip = page.locator(".lesson .term"), page.get_by_role("tooltip")
    expect(tip).to_have_count(0)
    terms.first.focus()
    expect(tip).to_have_text(GLOSSARY["bagging"])
    page.keyboard.press("Tab")
    expect(tip).to_have_text(GLOSSARY["test rows"])
    terms.first.hover()
    expect(tip).to_have_text(GLOSSARY["bagging"])
    expect(tip).to_be_in_viewport(ratio=1)

    page.get_by_text("Glossary").click()
    expect(page.locator(".glossary dd")).to_have_count(len(GLOSSARY))
