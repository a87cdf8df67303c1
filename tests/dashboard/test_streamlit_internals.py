"""Remove each of Streamlit's internals in turn: an extra is lost, and the pages still run."""

import asyncio
import importlib
import sys
from concurrent.futures import ThreadPoolExecutor
from types import ModuleType, SimpleNamespace

import pytest
import streamlit as st
from streamlit.runtime import Runtime, scriptrunner
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.testing.v1 import AppTest

from ensviz.dashboard.server import shortcut, streamlit_internals
from tests.dashboard.test_app import opened, scene
from tests.dashboard.test_data_page import CSV, rerun, upload
from tests.dashboard.test_sessions import forget_saved_uploads

DATA_PAGE = """
import streamlit as st
from ensviz.dashboard import state
from ensviz.dashboard.pages.data import page
from streamlit.runtime.scriptrunner_utils.script_run_context import get_script_run_ctx

st.session_state["id"] = get_script_run_ctx().session_id
state.begin_run()
page()
state.end_run()
"""


class Installation:
    """Streamlit as it is installed, with the connection to a browser mocked."""

    def __init__(self, monkeypatch):
        self.patch = monkeypatch
        self.released, self.headers = [], {}
        self.runtime = SimpleNamespace(is_active_session=lambda session: True)
        self.protocol_header = "sec-websocket-protocol"
        forget_saved_uploads(monkeypatch)
        monkeypatch.setattr(type(st.context), "headers", self.headers)
        monkeypatch.setattr(
            MemoryUploadedFileManager, "remove_file", lambda _, *ids: self.released.append(ids)
        )

    def remove(self, module, name):
        """Remove a name from a module for new imports. Streamlit's own code still needs it."""
        without = ModuleType(module)
        vars(without).update(vars(sys.modules[module]))
        delattr(without, name)
        self.patch.setitem(sys.modules, module, without)

    def remove_from_context(self, name):
        real = scriptrunner.get_script_run_ctx

        def without():
            return SimpleNamespace(**{k: v for k, v in vars(real()).items() if k != name})

        self.remove(scriptrunner.__name__, "get_script_run_ctx")
        sys.modules[scriptrunner.__name__].get_script_run_ctx = without

    def lost_extras(self):
        """Use the main screen and the Data page, and return the extras that did not work."""
        main_screen = opened(fair="0", splits="one", methods="oo")
        assert scene(main_screen)["value"] == 2
        request = SimpleNamespace(path_params={"token": scene(main_screen)["offer"], "value": 4})
        with self.patch.context() as patch, ThreadPoolExecutor(1) as thread:
            patch.setattr(Runtime, "_instance", self.runtime)
            response = thread.submit(asyncio.run, shortcut.ROUTE.endpoint(request)).result()

        tab = upload(rerun(AppTest.from_string(DATA_PAGE)), CSV)
        assert len(tab.session_state["upload"].y) == 40
        self.headers[self.protocol_header] = f"streamlit, token, {tab.session_state['id']}"
        reconnected = rerun(AppTest.from_string(DATA_PAGE))
        works = {
            "shortcut": response.status_code == 200,
            "reconnect": "upload" in reconnected.session_state,
            "release": bool(self.released),
        }
        return {extra for extra, worked in works.items() if not worked}


EVERY_EXTRA = {"shortcut", "reconnect", "release"}
REMOVALS = {
    "nothing": (lambda it: None, set()),
    "get_script_run_ctx": (
        lambda it: it.remove("streamlit.runtime.scriptrunner", "get_script_run_ctx"),
        EVERY_EXTRA,
    ),
    "session_id": (lambda it: it.remove_from_context("session_id"), EVERY_EXTRA),
    "uploaded_file_mgr": (lambda it: it.remove_from_context("uploaded_file_mgr"), {"release"}),
    "remove_file": (
        lambda it: it.patch.delattr(MemoryUploadedFileManager, "remove_file"),
        {"release"},
    ),
    "get_instance": (lambda it: it.remove("streamlit.runtime", "get_instance"), {"shortcut"}),
    "is_active_session": (lambda it: delattr(it.runtime, "is_active_session"), {"shortcut"}),
    "exists": (lambda it: it.remove("streamlit.runtime", "exists"), set()),
    "websocket protocol": (lambda it: setattr(it, "protocol_header", "other"), {"reconnect"}),
}


@pytest.mark.parametrize("internal", REMOVALS)
def test_a_missing_internal_loses_only_its_own_extras(internal, monkeypatch):
    remove, lost = REMOVALS[internal]
    installation = Installation(monkeypatch)
    remove(installation)
    assert installation.lost_extras() == lost


def test_with_every_inner_module_gone_the_wrappers_import_and_give_neutral_values(monkeypatch):
    for module in ("runtime", "runtime.scriptrunner", "delta_generator"):
        monkeypatch.setitem(sys.modules, f"streamlit.{module}", None)
    internals = importlib.reload(streamlit_internals)
    internals.release_upload(object())
    assert internals.session_id() is None
    assert not internals.is_connected("any")
    assert not internals.is_bare_script()
