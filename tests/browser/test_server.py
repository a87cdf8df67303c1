"""Real servers on 127.0.0.1: behind a proxy, restarted, and stopped by signals."""

import http.client
import os
import re
import shutil
import signal
import subprocess
import sys

import psutil
import pytest
from playwright.sync_api import expect
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from tests.browser.harness import (
    QUIET,
    ROOT,
    click_by_hand,
    find_chromium,
    free_port,
    running,
    serving,
    wait_for_panel,
)
from tests.training.c45.test_learner import wide_table

pytestmark = pytest.mark.browser
PATIENCE_MS = 150_000
SMALL = "data=iris&members=10&splits=one&fair=0"


def enter(page, passcode):
    page.get_by_label("Passcode").fill(passcode)
    page.get_by_role("button", name="Enter").click()


def upload(page, folder):
    page.get_by_role("link", name="Data", exact=True).click()
    rows = "".join(f"{n % 7},{n % 5},{'ab'[n % 2]}\n" for n in range(61))
    (folder / "mine.csv").write_text(f"x,z,class\n{rows}")
    page.locator("input[type=file]").set_input_files(folder / "mine.csv")
    page.get_by_text("61 rows").first.wait_for()


def status(port, body=None, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    connection.request("POST" if body else "GET", "/", body, headers)
    return connection.getresponse().status


def nginx(folder, port, behind):
    """With the block that the docs give."""
    program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if program is None:
        (pytest.fail if os.environ.get("ENSVIZ_REQUIRE_BROWSER") else pytest.skip)("No nginx.")
    docs = (ROOT / "docs" / "classroom.md").read_text("utf-8")
    block = re.search("```nginx(.*?)```", docs, re.DOTALL)[1].replace("8501", str(behind))
    kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
    temporary = " ".join(f"{kind}_temp_path {kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {} "
        f"http {{ access_log off; {temporary} server {{ listen 127.0.0.1:{port}; {block} }} }}"
    )
    return running([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"], port)


def test_the_documented_proxy_carries_the_passcode_pages_and_uploads(browser, tmp_path):
    port, behind, name = free_port(), free_port(), "lab.example.org"
    env = {"STREAMLIT_SERVER_ALLOWED_HOSTS": "*.example.org", "ENSVIZ_STUDIES": str(tmp_path)}
    local = [*QUIET, "--no-proxy-server", "--host-resolver-rules=MAP * 127.0.0.1"]
    with (
        serving("--passcode", "oak", env=env, port=behind) as server,
        nginx(tmp_path, port, behind),
        browser.browser_type.launch(executable_path=find_chromium(), args=local) as student,
    ):
        page = student.new_page(base_url=f"http://{name}:{port}")
        page.set_default_timeout(PATIENCE_MS)
        page.goto(f"/?{SMALL}")
        enter(page, "oak")
        wait_for_panel(page, "curve", data="iris")

        upload(page, tmp_path)

        assert status(port, Host="example.org.invalid") == 403
        # A guesser cannot pass for others by naming their addresses.
        headers = ({"Host": name, "X-Forwarded-For": f"192.0.2.{n}"} for n in range(12))
        tries = [status(port, "passcode=elm", **each) for each in headers]
        assert tries == [401] * 10 + [429] * 2
        assert "It asks for the passcode." in server.output()


def test_the_right_passcode_works_in_a_second_tab_and_after_a_double_click(browser):
    with serving("--passcode", "oak") as server, browser.new_context() as context:
        context.set_default_timeout(PATIENCE_MS)
        tabs = first, second = context.new_page(), context.new_page()
        for tab in tabs:
            tab.goto(f"{server.url}/?{SMALL}")
            tab.get_by_label("Passcode").fill("oak")
        click_by_hand(first, first.get_by_role("button", name="Enter"), times=2)
        wait_for_panel(first, "curve", data="iris")
        # Its form is sent with the cookie already set, as a double click's second form may be.
        second.get_by_role("button", name="Enter").dblclick()
        wait_for_panel(second, "curve", data="iris")


def test_after_a_restart_an_open_tab_asks_again_and_returns_to_its_view(browser):
    port, env = free_port(), {"ENSVIZ_PASSCODE": "oak"}
    where = ["--server.address", "127.0.0.1", "--server.port", str(port), "--server.headless", "1"]
    command = [sys.executable, "-m", "streamlit", "run", "app.py", *where]
    refused = subprocess.run([*command, "--", "--passcode", "oak"], cwd=ROOT, capture_output=True)
    assert (refused.returncode, refused.stderr.count(b"\n")) == (2, 1)

    with browser.new_page() as page:
        page.set_default_timeout(PATIENCE_MS)
        with running(command, port, env=env) as server:
            page.goto(f"{server.url}/?{SMALL}")
            enter(page, "oak")
            wait_for_panel(page, "curve", data="iris")
            assert "It asks for the passcode." in server.output()
        with serving(env=env, port=port):
            page.get_by_text("The server has been restarted").wait_for()
            enter(page, "oak")
            wait_for_panel(page, "curve", data="iris", members=10)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signals.")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_takes_the_classrooms_studies_and_their_process_away(browser, tmp_path, name):
    # The server would inherit nohup's choice, if the tests ran under it.
    before = signal.signal(signal.SIGHUP, signal.SIG_DFL)
    with (
        serving("--classroom", env={"TMPDIR": str(tmp_path)}) as server,
        browser.new_page() as page,
    ):
        signal.signal(signal.SIGHUP, before)
        page.set_default_timeout(PATIENCE_MS)
        page.goto(f"{server.url}/study")
        page.get_by_role("button", name="Run study").click()
        page.get_by_role("button", name="Cancel").last.wait_for()
        assert "No passcode is set: anyone" in server.output()
        workers = psutil.Process(server.pid).children()
        assert workers and list(tmp_path.glob("ensviz-*/*/study.json"))

        server.send_signal(getattr(signal, name))
        server.wait(30)
        assert not list(tmp_path.glob("ensviz-*"))
        assert not any(each.is_running() for each in workers)
        assert "Traceback" not in server.output()


def test_an_upload_outlives_its_session(browser, tmp_path):
    """A sleep is a connection cut for longer than Streamlit keeps the session: here, a second."""
    port, behind = free_port(), free_port()
    with (
        serving(env={"STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL": "1"}, port=behind),
        browser.new_page() as page,
    ):
        page.set_default_timeout(PATIENCE_MS)
        sessions = set()

        def note(frame):
            sessions.add(ForwardMsg.FromString(frame).new_session.initialize.session_id)

        page.on("websocket", lambda socket: socket.on("framereceived", note))
        with nginx(tmp_path, port, behind) as network:
            page.goto(f"{network.url}/?{SMALL}")
            wait_for_panel(page, "curve")
            upload(page, tmp_path)
            page.get_by_role("button", name="Prune on this data").click()
            wait_for_panel(page, "curve", data="upload")
        page.wait_for_timeout(2000)
        with nginx(tmp_path, port, behind):
            page.locator('[data-test-connection-state="CONNECTED"]').wait_for()
            page.get_by_role("slider", name="Keep").fill("7")
            page.get_by_text("Keep 7 of 10 trees").wait_for()
            assert ("data=upload" in page.url, len(sessions - {""})) == (True, 2)
            page.get_by_role("link", name="Data", exact=True).click()
            page.get_by_text("mine.csv").first.wait_for()


def test_a_table_that_would_exhaust_the_server_under_c45_is_refused(page, tmp_path):
    X, y = wide_table(0.1, is_learnable=False)
    X.astype(object).map("v{}".format, na_action="ignore").assign(label=y).to_csv(
        tmp_path / "w.csv", index=False
    )
    nominal = [flag for name in "abc" for flag in ("--nominal", name)]
    with serving("--data", tmp_path / "w.csv", *nominal) as app:
        page.goto(f"{app.url}/?learner=c45&members=2")
        expect(page.get_by_role("alert").first).to_contain_text("A C4.5 tree would take too")
        page.goto("about:blank")
