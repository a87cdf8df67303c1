"""Write the student's lab sheet and the teacher's answer key, as pages that print well."""

from collections.abc import Sequence
from html import escape
from urllib.parse import urlencode

from ensviz.reports.html import from_markdown
from ensviz.reports.site.settings import Site
from ensviz.reports.site.template import asset, head
from ensviz.teaching.lab.items import Item
from ensviz.teaching.lessons import markup

NOTEBOOK = "lab.ipynb"


def sheet(site: Site, items: Sequence[Item]) -> str:
    """Return the lab sheet's body, with room for an answer under each item."""

    def item(each: Item) -> str:
        if each.in_notebook:
            link = f"<a href='{NOTEBOOK}' download>In the notebook, {NOTEBOOK}</a>"
        elif each.opens:
            query = escape(urlencode(each.opens.to_query()))
            link = f"<a href='lessons.html?{query}'>Lesson {markup.TABS[each.opens.lesson]}</a>"
        else:
            link = "<span>Pen and paper</span>"
        return _item(each, link, "<div class='room'></div>")

    lead = (
        f"<p>Allow about an hour. Use <strong>seed {site.seed}</strong> in every lesson. Only the "
        "last two items need Python.</p><p class='name'><span>Name</span><span>Date</span></p>"
    )
    return _sheet("Lab sheet", site, lead, [item(each) for each in items])


def key(site: Site, items: Sequence[Item], answers: Sequence[str]) -> bytes:
    """Return the answer key as one self-contained HTML file. It is never part of the site."""
    lead = (
        f"<p>For <strong>seed {site.seed}</strong>. The lessons' figures are those of the site "
        "that was published with this key. The notebook's can shift a little with another version "
        "of scikit-learn.</p>"
    )
    parts = [
        _item(each, "", f"<div class='solution'>{from_markdown(answer)}</div>")
        for each, answer in zip(items, answers, strict=True)
    ]
    title, body = f"Teacher's key · {site.title}", _sheet("Teacher's key", site, lead, parts)
    style = f"<style>{asset('site.css')}{asset('sheet.css')}</style>"
    return f"{head(title, style)}<body><main>{body}</main></body></html>\n".encode()


def _item(item: Item, where: str, below: str) -> str:
    return f"<li><h2>{escape(item.title)}{where}</h2>{from_markdown(item.ask)}{below}</li>"


def _sheet(heading: str, site: Site, lead: str, items: Sequence[str]) -> str:
    return (
        f"<div class='sheet'><p class='kicker'>{escape(site.title)}</p><h1>{heading}</h1>{lead}"
        f"<ol>{''.join(items)}</ol></div>"
    )
