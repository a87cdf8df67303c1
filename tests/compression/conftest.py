import pytest

from ensviz.compression.budget import distiller
from ensviz.compression.refit import refitter


@pytest.fixture(autouse=True)
def less_effort(monkeypatch):
    """Take the same steps on fewer synthetic rows. `test_quality` runs at the real effort."""
    monkeypatch.setattr(refitter, "_THOROUGH", refitter._QUICK)
    monkeypatch.setattr(distiller, "_THOROUGH", distiller._QUICK)
