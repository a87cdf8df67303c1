"""Write a document's blocks as one offline HTML file, with the dashboard's live figures."""

import json
from collections.abc import Iterable
from html import escape

from markdown_it import MarkdownIt
from plotly.offline import get_plotlyjs

from ensviz.figures import viewer
from ensviz.reports import blocks
from ensviz.reports.table_files import html_table
from ensviz.study.papers.verdicts import ON_THE_EDGE

_STYLE = """
body { max-width: 1280px; margin: 0 auto; padding: 1rem 1.5rem 4rem; color: #1d2330;
  background: #fff; font: 16px/1.45 "Source Sans", Helvetica, Arial, sans-serif; }
h1 { font-size: 1.5rem; margin: 0 0 .5rem; } h2 { font-size: 1.2rem; margin: 2rem 0 .5rem; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .25rem .8rem; border-bottom: 1px solid #dde0e5; text-align: left; }
pre { white-space: pre-wrap; } .caption { color: #5b6270; font-size: .92rem; }
"""
# Nothing may be fetched from anywhere. Plotly's WebGL code needs eval.
_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; style-src 'unsafe-inline'; "
    "img-src data: blob:"
)
_START = """
for (const holder of document.querySelectorAll("script[data-scene]")) {
  const viewer = new Viewer(holder.parentElement);
  viewer.load(holder.dataset.scene, holder.textContent, {});
  viewer.show(viewer.stepFor(JSON.parse(holder.dataset.value)));
}
"""


def html_page(title: str, document: Iterable[blocks.Block]) -> str:
    """Return a complete HTML page that shows the blocks in order and needs no network."""
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f"<title>{escape(title)}</title><style>{_STYLE}{viewer.stylesheet()}</style></head>"
        f"<body><h1>{escape(title)}</h1>{''.join(map(block_html, document))}"
        f"<script>{get_plotlyjs()}</script>"
        f'<script type="module">{viewer.script(_START)}</script></body></html>\n'
    )


def from_markdown(source: str) -> str:
    """Convert Markdown to HTML. Any HTML tags in the source are shown as text."""
    return str(MarkdownIt("commonmark", {"html": False}).render(source))


def block_html(block: blocks.Block) -> str:
    """Return one block as HTML. A file has no controls, so a `Choice` shows all its options."""
    match block:
        case blocks.Heading(text):
            html = f"<h2>{escape(text)}</h2>"
        case blocks.Paragraph(text):
            html = _paragraph(text)
        case blocks.Markdown(source):
            html = from_markdown(source)
        case blocks.Caption(text):
            html = f"<div class='caption'>{_paragraph(text)}</div>"
        case blocks.Code(text):
            html = f"<pre><code>{escape(text)}</code></pre>"
        case blocks.Table(cells, note):
            html = _paragraph(note) + html_table(cells)
        case blocks.Figure():
            html = _paragraph(block.note) + _figure(block)
        case blocks.Claims(judged):
            names = {
                "verdict": "Verdict",
                "claim": "Claim",
                "evidence": "Evidence",
                "rule": "Rule",
                "edge": ON_THE_EDGE,
            }
            html = html_table({names[f]: [getattr(each, f) for each in judged] for f in names})
        case blocks.Choice(label, options):
            parts = (blocks.section(f"{label}: {name}", *part()) for name, part in options.items())
            html = "".join(block_html(each) for part in parts for each in part)
        case _:
            html = ""  # a StudyDownloads, whose buttons need a server
    return html


def _paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>" if text else ""


def _figure(figure: blocks.Figure) -> str:
    packed = figure.build().pack()
    # With no "<" left, a label cannot close the script element.
    text = packed.text.replace("<", "\\u003c")
    return (
        f'<div><script type="application/json" data-scene="{packed.id}" '
        f'data-value="{json.dumps(figure.value)}">{text}</script></div>'
    )
