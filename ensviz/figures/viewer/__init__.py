"""Provide the JavaScript and CSS that show a scene, in the dashboard and in offline reports.

Start reading at viewer.js, which combines a slider (slider.js) with charts (panel.js).
"""

import re
from functools import cache
from importlib.resources import files

from plotly.offline import get_plotlyjs

_MODULES = ("frames.js", "internals.js", "painter.js", "panel.js", "slider.js", "viewer.js")


@cache
def script(start: str) -> str:
    """Return the viewer's modules and then the code `start` as one script.

    Their import lines are removed, because an inline script cannot import files.
    """
    sources = (files(__name__).joinpath(name).read_text("utf-8") for name in _MODULES)
    return re.sub(r"^import .*\n", "", "\n".join([*sources, start]), flags=re.MULTILINE)


def plotly_file() -> bytes:
    """Return plotly.js, with a hint that makes Chromium compile it while it downloads.

    The hint is documented by V8. Other browsers take it for a comment.
    """
    return f"//# allFunctionsCalledOnLoad\n{get_plotlyjs()}".encode()


@cache
def stylesheet() -> str:
    """Return the viewer's CSS."""
    return files(__name__).joinpath("viewer.css").read_text("utf-8")
