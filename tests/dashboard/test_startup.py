import os
import subprocess
import sys
import threading
import time
from unittest.mock import Mock

from ensviz.dashboard.server import compiling
from ensviz.dashboard.server.policy import server
from tests.browser.harness import ROOT

FIRST_PAGE = """
import sys
from ensviz.dashboard.pages import prune
from ensviz.dashboard.server import first_page

stored = first_page.open_stored()
first_page.fill(stored)
stored.save()
runner = prune.ServerRunner(prune.server, slow := prune.SlowParts(prune.server.scheduler))
screen = prune.Screen.run(prune.View(), runner=runner, recommends=True)
print(prune._scene(screen).id, len(slow.pending), "sklearn" in sys.modules)
"""
EVERY_KERNEL = """
import gc, importlib, pathlib
from ensviz._utils.compiled import _Kernel
from ensviz.compression.precompile import use_every_kernel

use_every_kernel()
for file in pathlib.Path("ensviz").rglob("*.py"):
    if "\\n@kernel(" in file.read_text("utf-8"):
        importlib.import_module(".".join(file.with_suffix("").parts))
print(*(each.ready for each in gc.get_objects() if type(each) is _Kernel))
"""


def printed(program, **env):
    command = [sys.executable, "-W", "error::UserWarning", "-c", program]
    return subprocess.check_output(command, cwd=ROOT, env=os.environ | env, text=True).split()


def test_a_second_server_has_the_same_first_page_without_training(tmp_path):
    first, second = (printed(FIRST_PAGE, ENSVIZ_CACHE=str(tmp_path)) for _ in range(2))
    assert first[1:] == ["0", "True"]
    assert second == [first[0], "0", "False"]


def test_no_kernel_is_left_for_a_visitor_to_compile():
    assert set(printed(EVERY_KERNEL)) == {"True"}


def test_compiling_waits_for_the_visitors_and_starts_in_another_process(monkeypatch):
    steps = Mock()
    monkeypatch.setattr(compiling, "_IDLE_SECONDS", 0.15)
    monkeypatch.setattr(compiling, "start_in_background", steps.elsewhere)
    monkeypatch.setattr(compiling, "use_every_kernel", steps.here)
    thread = threading.Thread(target=compiling.compile_when_idle)
    with server.scheduler.job():
        server.scheduler.claim()
        thread.start()
        time.sleep(0.5)
        assert not steps.mock_calls
    thread.join()
    assert [call[0] for call in steps.mock_calls] == [
        "elsewhere",
        "elsewhere().communicate",
        "here",
    ]
