"""The examples in the README, the manual and the docstrings run, and the links lead somewhere."""

import doctest
import inspect
import re
import textwrap
from pathlib import Path

import plotly.graph_objects as go
import pytest

import ensviz
from ensviz.pruning import registry

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def code_blocks(page):
    """Return the language and the code of each fenced block, those inside a list included."""
    found = re.findall(
        r"^ *```(\w*)\n(.*?)^ *```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )
    return [(language, textwrap.dedent(code)) for language, code in found]


def python_examples(page):
    return [code for language, code in code_blocks(page) if language == "python"]


@pytest.mark.parametrize("page", list(filter(python_examples, PAGES)), ids=lambda page: page.name)
def test_the_python_examples_run_in_order_in_an_empty_folder(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(registry, "_methods", dict(registry._methods))
    monkeypatch.setattr(go.Figure, "show", go.Figure.to_json)  # in place of opening a browser
    names = {"__name__": "example"}
    for number, code in enumerate(python_examples(page), start=1):
        exec(compile(code, f"{page.name}, example {number}", "exec"), names)


def test_no_python_example_escapes_by_its_label():
    python = re.compile(
        r"^(>>> )?(import \w|from [\w.]+ import |(\w+ = )?ensviz\.\w+\()", re.MULTILINE
    )
    labels = {
        (page.name, language)
        for page in PAGES
        for language, code in code_blocks(page)
        if python.search(code)
    }
    assert {language for _, language in labels} == {"python"}, labels


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
            assert anchor in slugs, f"{path}#{anchor}"


@pytest.mark.parametrize("name", ensviz.__all__)
def test_every_public_name_is_explained_with_an_example_that_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(registry, "_methods", dict(registry._methods))
    public = getattr(ensviz, name)
    text = inspect.getdoc(public)
    needed = [
        "Examples",
        *["Parameters"] * callable(public),
        *["Returns"] * inspect.isfunction(public),
    ]
    assert [heading for heading in needed if f"\n{heading}\n---" not in text] == []
    example = doctest.DocTestParser().get_doctest(text, {}, name, None, None)
    failed, tried = doctest.DocTestRunner().run(example)
    assert (failed, tried > 0) == (0, True)
