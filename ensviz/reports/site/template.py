"""Provide what all the site's pages share: the head, the navigation, the script and the styles."""

import json
import re
from collections.abc import Mapping
from html import escape
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ensviz.figures import viewer
from ensviz.teaching.glossary import IN_FIGURES
from ensviz.teaching.lessons import markup

# Nothing may come from anywhere else. Plotly's WebGL code needs eval.
_POLICY = (
    "default-src 'none'; script-src 'self' file: 'unsafe-eval'; font-src 'self' file:; "
    "style-src 'self' file: 'unsafe-inline'; img-src 'self' file: data: blob:"
)
_FONT = "@font-face { font-family: 'Source Sans'; font-weight: 200 900; src: url(font.woff2); }\n"


def asset(name: str) -> str:
    """Return the text of a script or stylesheet in this package."""
    return files(__package__).joinpath(name).read_text("utf-8")


def assets() -> dict[str, bytes]:
    """Return the files of the site's assets folder, by their paths within the site."""
    # A browser loads no module from file://, so the modules become one plain script.
    modules = viewer.script(asset("store.js") + asset("controls.js") + asset("site.js"))
    script = re.sub(r"^export ", "", modules, flags=re.MULTILINE)
    font = _dashboard_font()
    style = viewer.stylesheet() + markup.stylesheet() + asset("site.css") + asset("sheet.css")
    return {
        "assets/plotly.js": viewer.plotly_file(),
        "assets/site.js": f'"use strict";\n{{\n{script}}}\n'.encode(),
        "assets/site.css": (_FONT * bool(font) + style).encode(),
        "assets/logo.svg": files("ensviz").joinpath("dashboard/logo.svg").read_bytes(),
    } | ({"assets/font.woff2": font} if font else {})


def _dashboard_font() -> bytes:
    """Return the font Source Sans from Streamlit's files, or b"" if it is not there.

    The figures are laid out for this font, which is under the Open Font License.
    """
    spec = find_spec("streamlit")
    found = (
        Path(spec.origin).parent.rglob("SourceSans*Upright*.woff2") if spec and spec.origin else ()
    )
    return next((path.read_bytes() for path in found), b"")


def head(title: str, more: str) -> str:
    """Return the start of an HTML document, with the HTML `more` added to its head."""
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f"<title>{escape(title)}</title>{more}</head>"
    )


def page(
    title: str,
    names: Mapping[str, str],
    name: str,
    body: str,
    live: Mapping[str, Any] | None = None,
) -> bytes:
    """Return the page `name` as a complete HTML document around `body`.

    `names` maps each page in the navigation to its label. For an interactive page, `live` holds its
    tree of choices and its resets.
    """
    links = "".join(
        f'<a href="{each}.html"{" aria-current=page" * (each == name)}>{label}</a>'
        for each, label in names.items()
    )
    more = '<link rel="stylesheet" href="assets/site.css"><link rel="icon" href="assets/logo.svg">'
    switch = ""
    if live is not None:
        # With no "<" left, a label cannot close the script element.
        config = json.dumps({**live, "glossary": IN_FIGURES}).replace("<", "\\u003c")
        more += (
            f'<script type="application/json" id="page">{config}</script>'
            '<script defer src="assets/site.js"></script>'
            '<script defer src="assets/plotly.js" id="plotly"></script>'
        )
        switch = '<label class="present"><input type="checkbox" role="switch"> Present</label>'
        body = (
            "<noscript><p class='note'>This page needs JavaScript.</p></noscript>"
            f"<div class='note' role='alert'></div>{body}"
        )
    return (
        f"{head(f'{names[name]} · {title}' if name in names else title, more)}<body>"
        '<header class="top"><a class="home" href="index.html"><img src="assets/logo.svg" alt="">'
        f"<span>{escape(title)}</span></a><nav>{links}</nav>{switch}</header>"
        f'<main class="page-{name}">{body}</main></body></html>\n'
    ).encode()
