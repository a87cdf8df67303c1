import re

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from ensviz.reports import blocks
from ensviz.reports.html import block_html
from ensviz.reports.latex import block_latex

MARKUP = "<b>x</b> & **y**"
PLAIN_TEXT = [blocks.Heading, blocks.Paragraph, blocks.Caption, blocks.Code]


def table(text):
    return blocks.Table(pd.DataFrame({text: [text]}), note=text)


@pytest.mark.parametrize("make", [*PLAIN_TEXT, table])
def test_plain_text_stays_text_in_html(make):
    html = block_html(make(MARKUP))
    assert "&lt;b&gt;x&lt;/b&gt; &amp; **y**" in html
    assert "<b>" not in html


def test_markdown_is_formatted_but_its_tags_are_not():
    html = block_html(blocks.Markdown(MARKUP))
    assert "<strong>y</strong>" in html and "<b>" not in html


def test_a_file_shows_every_option_of_a_choice():
    options = {"a": lambda: [blocks.Paragraph("first")], "b": lambda: [blocks.Paragraph("second")]}
    assert re.findall("<p>(.*?)</p>", block_html(blocks.Choice("Pick", options))) == [
        "first",
        "second",
    ]


def test_latex_has_a_tables_heading_cell_and_note():
    assert block_latex(table("5%"), "Caption").count(r"5\%") == 3


def test_the_page_formats_only_markdown():
    def script():
        from ensviz.dashboard import article
        from ensviz.reports import blocks

        kinds = [blocks.Markdown, blocks.Heading, blocks.Paragraph, blocks.Caption, blocks.Code]
        article.draw([kind("*y*") for kind in kinds], (), "test")

    app = AppTest.from_function(script).run(timeout=60)
    shown = [each.value for each in (*app.markdown, *app.caption, *app.code)]
    assert shown == ["*y*", r"##### \*y\*", r"\*y\*", r"\*y\*", "*y*"]
