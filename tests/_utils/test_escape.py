"""tests/browser/test_upload.py holds the same functions against the real renderers."""

import html
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ensviz._utils.escape import for_markdown, for_plotly, for_spreadsheet
from ensviz.reports.latex_text import for_latex

PIECES = [*"\\`*_{}[]()<>#+-.!|$%&~^:@=\"' \n\r\t", "a", "www.", "http", "%{", "&lt;", "é"]
texts = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)


@seeded
@given(texts)
def test_markdown_has_no_bare_mark_and_reads_back(text):
    escaped = for_markdown(text)
    assert not re.search(r"[^\w\s\u2060]|_|[\n\r]|^\s", re.sub(r"\\.", "a", escaped))
    assert re.sub(r"\\(.)", r"\1", escaped).replace("\u2060", "").split() == text.split()


@seeded
@given(texts)
def test_plotly_finds_no_tag_or_template_and_reads_back(text):
    escaped = for_plotly(text)
    assert not re.search(r"[<>$]|%\{", escaped)
    assert html.unescape(escaped) == text


@seeded
@given(texts)
def test_latex_has_no_special_character_left(text):
    harmless = r"\\text[a-z]+\{\}|\\[&%$#_{}]|\{[\[*]\}|\\'\{e\}"
    assert not re.search(r"[\\&%$#_{}~^<>|*\[\n\r]", re.sub(harmless, "", for_latex(text)))


@pytest.mark.parametrize("cell", ["=1+1", "+A1", "-1+1", "@SUM(A1)", " =1", "\t=1", "\r=1"])
def test_a_formula_gets_an_apostrophe(cell):
    assert for_spreadsheet(cell) == f"'{cell}"


@pytest.mark.parametrize("cell", ["-1", "+2.5e-3", "-", "+", "a=b", ""])
def test_numbers_and_words_are_left_alone(cell):
    assert for_spreadsheet(cell) == cell
