"""Compose the articles of the Paper page, which the dashboard and the static site both show."""

from collections.abc import Callable, Mapping

from ensviz.reports.blocks import Article
from ensviz.reports.papers import eigcons, sensing
from ensviz.study.papers.eigcons.reproduce import shipped
from ensviz.study.papers.sensing.reproduce import shipped as shipped_sensing

# For each id: its label, and a function that builds its article from the shipped results.
PAPERS: Mapping[str, tuple[str, Callable[[], Article]]] = {
    "eigcons": ("EigCons", lambda: eigcons.article(shipped("c45"))),
    "eigcons-cart": ("EigCons with CART", lambda: eigcons.article(shipped("tree"))),
    "sensing": ("Compressed sensing", lambda: sensing.article(shipped_sensing())),
}
