"""Every button that starts work, pressed twice and from a second tab."""

import io
import zipfile

import psutil
import pytest
from playwright.sync_api import expect

from ensviz.study.storage.archive import pack
from ensviz.study.storage.folder import Folder
from tests.browser.harness import (
    click_by_hand,
    serving,
    wait_for_panel,
    wait_for_sections,
    wait_until_idle,
)
from tests.study.small import carry_out

pytestmark = pytest.mark.browser
# Background work gives way to everything else on the machine.
SLOW = {"timeout": 240_000}


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    return tmp_path_factory.mktemp("studies")


@pytest.fixture(scope="module")
def app(browser, studies):
    with serving(env={"ENSVIZ_STUDIES": str(studies)}) as server:
        yield server


@pytest.fixture
def other(page):
    """A second tab of the same browser."""
    return page.context.new_page()


def button(page, name):
    # While a list of options is open, everything else has no role.
    return page.locator("button:visible", has_text=name).last


def twice(page, name):
    click_by_hand(page, button(page, name), times=2)


def pick(page, label, option):
    """Add an option to a multiselect, and leave the focus there as a person does."""
    box = page.get_by_role("combobox", name=label)
    box.click()
    box.fill(option)
    page.get_by_role("option", name=option, exact=True).click()


def shown_study(page, studies):
    page.wait_for_url(lambda url: "study=" in url or "rerun=" in url)
    return Folder(studies / page.url.partition("=")[2][:32])


def cancel(page):
    twice(page, "Cancel")
    expect(page.get_by_role("button", name="Cancel")).to_have_count(0)


def test_a_click_made_before_the_answer_to_the_last_one_does_not_undo_it(page):
    held, is_slow = [], []

    def relay(browser_end):
        def pass_on(message):
            held.append(lambda: browser_end.send(message))
            while held and not is_slow:
                held.pop(0)()

        browser_end.connect_to_server().on_message(pass_on)

    def click_and_get_no_answer(text):
        count = len(held)
        page.get_by_text(text, exact=True).click()
        while len(held) == count:
            page.wait_for_timeout(100)
        page.wait_for_timeout(1000)

    page.route_web_socket("**/stream", relay)
    page.goto("/lessons?lesson=diversity")
    wait_until_idle(page)
    page.goto("/lessons?lesson=voting&guess=skip")
    wait_until_idle(page)
    is_slow.append(True)
    click_and_get_no_answer("Next lesson")
    click_and_get_no_answer("Present")  # this request still names the first lesson's tab
    is_slow.clear()
    while held:
        held.pop(0)()
    page.wait_for_url("**present=1*")
    wait_until_idle(page)
    assert "lesson=diversity" in page.url
    expect(page.get_by_role("radio", name="2 Diversity")).to_be_checked()


def test_a_study_is_run_cancelled_resumed_and_deleted_once(page, other, studies):
    before = set(studies.iterdir())
    for tab in (page, other):
        tab.goto("/study")
        # The number is entered only as the button takes the focus.
        tab.get_by_role("spinbutton", name="Trials").fill("1000")
        twice(tab, "Run study")
    folder = shown_study(page, studies)
    assert shown_study(other, studies) == folder
    assert folder.read_manifest().plan.data[0].trials == 1000

    cancel(page)
    expect(button(other, "Resume")).to_be_visible()
    for tab in (page, other):
        twice(tab, "Resume")
        expect(tab.get_by_role("progressbar").first).to_be_visible()
    assert set(studies.iterdir()) - before == {folder.path}

    page.get_by_test_id("stPopoverButton").first.click()
    twice(page, "Delete its results")
    expect(other.get_by_text("no study with the link")).to_be_visible()
    assert set(studies.iterdir()) == before


def test_a_finished_study_is_opened_added_to_and_extended(page, other, studies, tmp_path):
    before = set(studies.iterdir())
    (tmp_path / "study.zip").write_bytes(pack(carry_out(tmp_path / "s", data=["iris"], trials=1)))
    page.goto("/study")
    twice(page, "See a finished study")
    wait_for_panel(page, "curves-0")
    page.get_by_text("Open a finished study").click()
    page.locator("input[type=file]").set_input_files(tmp_path / "study.zip")
    page.get_by_role("button", name="Remove study.zip").wait_for()
    wait_for_sections(page)
    page.get_by_test_id("stFormSubmitButton").dblclick(delay=150)
    expect(page.get_by_text("Finished: 1 trial in all")).to_be_visible()
    expect(page.get_by_test_id("stAlert")).to_have_count(0)
    expect(page.locator('[data-test-script-state="notRunning"] [data-panel]')).to_have_count(1)

    pick(page, "Methods", "DREP")
    click_by_hand(page, button(page, "Add to this study"))
    folder = shown_study(page, studies)
    other.goto(page.url)
    for tab in (page, other):
        expect(tab.get_by_text("Finished: 1 trial in all")).to_be_visible(**SLOW)
    twice(other, "Run study")  # the form adds nothing, so there is nothing to run
    expect(other.get_by_role("progressbar").first).to_be_visible()
    expect(other.get_by_text("Finished: 1 trial in all")).to_be_visible(**SLOW)

    pick(page, "Methods", "EPIC")
    expect(button(page, "Add to this study")).to_be_visible()
    for tab in (page, other):  # the second still shows the old button
        twice(tab, "Extend to 2 trials each")
    for tab in (page, other):
        expect(tab.get_by_text("Finished: 2 trials in all")).to_be_visible(**SLOW)
    expect(page.get_by_text("'iris': 4 methods, 2 trials")).to_be_visible()
    study = folder.load()
    assert (study.plan.ids, study.done) == (["eigcons", "random", "drep", "epic"], 2)
    assert set(studies.iterdir()) - before == {folder.path}


def test_the_paper_is_rerun_once(page, other, studies):
    before = set(studies.iterdir())
    for tab in (page, other):
        tab.goto("/paper")
        twice(tab, "Rerun it smaller")
    assert shown_study(page, studies) == shown_study(other, studies)
    assert len(set(studies.iterdir()) - before) == 1
    cancel(other)
    twice(page, "Back to the shipped results")
    expect(button(page, "Rerun it smaller")).to_be_visible()


def test_the_site_is_built_once_whatever_is_touched_meanwhile(page, other, app):
    def toggle_section(tab):
        wait_until_idle(tab)  # the chart pushes the section down
        wait_for_sections(tab)
        tab.get_by_text("Publish the class as a site").click()

    def builds():
        children = psutil.Process(app.pid).children()
        return [each for each in children if "site.background" in str(each.as_dict()["cmdline"])]

    for tab in (page, other):
        tab.goto("/lessons")
        toggle_section(tab)
        twice(tab, "Build the site")
        expect(tab.get_by_text("Building the site.")).to_be_visible()
    (build,) = builds()
    started = [build, *build.children()]
    cancel(other)
    expect(page.get_by_text("Building the site")).to_have_count(0)
    assert not psutil.wait_procs(started, timeout=60)[1]

    for name in ("lessons", "data", "shapes"):
        chosen = page.locator(f".st-key-publish-{name}")
        chosen.get_by_role("button", name="Clear all").click()
        page.keyboard.press("Escape")
    page.get_by_text("The Paper page").click()
    page.get_by_role("textbox", name="Title").fill("Week 9")
    twice(page, "Build the site")
    expect(page.get_by_text("Building the site.")).to_be_visible()
    toggle_section(page)
    page.get_by_text("Glossary", exact=True).click()
    expect(page.locator(".glossary")).to_be_visible()
    expect(button(page, "Build the site")).to_have_count(0)
    toggle_section(page)
    expect(page.get_by_role("textbox", name="Title")).to_have_value("Week 9")
    expect(button(page, "The site, as a zip")).to_be_visible(**SLOW)

    other.reload()
    toggle_section(other)
    expect(other.get_by_role("textbox", name="Title")).to_have_value("Week 9")
    twice(other, "Build the site")
    with other.expect_download() as download:
        other.get_by_role("button", name="The site, as a zip").click()
    site = zipfile.ZipFile(io.BytesIO(download.value.path().read_bytes()))
    assert b"Week 9" in site.read("index.html") and "prune.html" not in site.namelist()
    assert not builds()
