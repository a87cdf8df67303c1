"""For tests that register methods of their own."""

import re
from pathlib import Path

import pytest

from ensviz.pruning import registry


@pytest.fixture
def clean_registry(monkeypatch):
    monkeypatch.setattr(registry, "_methods", dict(registry._methods))


def documented_plugin(folder):
    """The example in the manual, saved as a file."""
    page = (Path(__file__).parents[2] / "docs" / "own-method.md").read_text(encoding="utf-8")
    path = folder / "mine.py"
    path.write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    return path
