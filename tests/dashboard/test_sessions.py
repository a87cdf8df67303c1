"""What a session holds, and what outlives it."""

import gc
from types import SimpleNamespace

import pytest

from ensviz.dashboard.server import reconnect, streamlit_internals
from ensviz.dashboard.server.policy import Policy, server
from ensviz.experiment import Screen
from tests.dashboard.test_app import opened


@pytest.mark.parametrize("tab", ["Table", "Members", "Ratios", "Optimum", "Downloads"])
def test_a_session_holds_no_screen(tab, monkeypatch):
    offered = []  # Streamlit keeps a download's function for as long as the session
    monkeypatch.setattr("streamlit.download_button", lambda *given, **_: offered.append(given[:2]))
    page = opened(tab, seed="7041", fair="0", splits="one")
    gc.collect()
    screens = [each for each in gc.get_objects() if type(each) is Screen]
    assert [each for each in screens if each.experiment.seed == 7041] == []
    assert page.get("bidi_component")
    if tab == "Downloads":
        assert b"\neigcons,6," in dict(offered)["Curves (CSV)"]()


def forget_saved_uploads(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(server, "policy", Policy(disconnected_bytes=0))
        reconnect.drop_expired(lambda session: False)


@pytest.mark.parametrize(
    ("minutes", "left"),
    [
        (11, {"a", "b", "c", "here"}),
        (12, {"b", "c", "here"}),
        (41.5, {"c", "here"}),
        (600, {"here"}),
    ],
)
def test_uploads_of_absent_tabs_are_bounded_in_time_and_bytes(monkeypatch, minutes, left):
    """There is room for two uploads. Tabs a, b and c disconnect at 0, 11 and 12 minutes."""
    forget_saved_uploads(monkeypatch)
    monkeypatch.setattr(server, "policy", Policy(disconnected_bytes=2600))
    leaves_at = {"a": 0, "b": 11, "c": 12, "here": float("inf")}

    def open_tab(name, **state):
        monkeypatch.setattr("streamlit.session_state", state)
        monkeypatch.setattr(streamlit_internals, "session_id", lambda: name)
        return state

    def finds_upload(name):
        state = open_tab(f"{name} again")
        monkeypatch.setattr(streamlit_internals, "previous_session_id", lambda: name)
        reconnect.restore()
        return "upload" in state

    for name in leaves_at:
        open_tab(name, upload=bytes(1000))
        reconnect.keep(["upload"])
    for now in (each for each in (0, 11, 12, 41.5, 600) if each <= minutes):
        monkeypatch.setattr(reconnect, "time", SimpleNamespace(monotonic=lambda now=now: 60 * now))
        reconnect.drop_expired(lambda name, now=now: now < leaves_at[name])
    assert set(filter(finds_upload, leaves_at)) == left
