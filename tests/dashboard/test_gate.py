"""The gate in front of a mock app. No socket is opened."""

import asyncio
import socket
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from starlette.responses import PlainTextResponse
from streamlit.web.server.starlette import starlette_websocket

from ensviz.dashboard.server import gate, visitor, web
from ensviz.dashboard.server.launch import launch


@pytest.fixture
def ask(monkeypatch):
    options = {"server.address": "127.0.0.1", "server.port": 8501}
    monkeypatch.setattr("streamlit.get_option", lambda name: options.get(name, []))
    guarded = gate.Gate(PlainTextResponse("inside"))

    def ask(kind="http", body=None, client="192.0.2.1", **headers):
        sent = []
        scope = {
            "type": kind,
            "method": "POST" if body else "GET",
            "path": "/",
            "client": (client, 50000),
            "query_string": b"data=wine",
            "headers": [
                (name.encode(), value.encode())
                for name, value in {"host": "127.0.0.1:8501", **headers}.items()
            ],
        }

        async def receive():
            return {"type": "http.request", "body": body or b""}

        async def send(message):
            sent.append(message)

        # In a thread, since the browser tests keep an event loop running in this one.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, guarded(scope, receive, send)).result()
        headers = {name.decode(): value.decode() for name, value in sent[0].get("headers", [])}
        return sent[0].get("status", sent[0]["type"]), headers

    ask.options = options
    return ask


def test_a_local_server_answers_only_to_its_own_names_and_pages(ask):
    assert ask()[0] == 200
    assert ask(host="localhost:9000", origin="http://localhost:9000")[0] == 200
    assert ask(host="elsewhere.invalid")[0] == 403
    assert ask(origin="http://elsewhere.invalid")[0] == 403
    assert ask("websocket", origin="http://elsewhere.invalid")[0] == "websocket.close"
    assert ask(host="[broken")[0] == 403


def test_the_passcode_guards_pages_and_the_websocket_and_keeps_the_link(ask, monkeypatch):
    monkeypatch.setattr(launch, "passcode", "käse 1")
    assert ask()[0] == 401
    assert ask(cookie="ensviz-pass=guess")[0] == 401
    assert ask("websocket")[0] == "websocket.close"
    assert ask(body=b"passcode=wrong")[0] == 401
    status, headers = ask(body=b"passcode=k%C3%A4se+1")
    assert (status, headers["location"]) == (303, "?data=wine")
    cookie = headers["set-cookie"].split(";")[0]
    assert ask(cookie=cookie)[0] == 200
    form = {"content-type": "application/x-www-form-urlencoded"}
    assert ask(body=b"passcode=k%C3%A4se+1", cookie=cookie, **form)[0] == 303  # a second tab
    assert ask(body=b"an upload", cookie=cookie)[0] == 200


def test_the_environment_sets_the_passcode_unless_the_command_does(ask, monkeypatch):
    monkeypatch.setenv("ENSVIZ_PASSCODE", "ä" * 400)
    assert (ask()[0], ask(body=b"passcode=" + b"%C3%A4" * 400)[0]) == (401, 303)
    monkeypatch.setattr(launch, "passcode", "oak")
    assert ask(body=b"passcode=oak")[0] == 303


def test_wrong_tries_shut_out_the_guesser_alone_for_a_minute(ask, monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 1000.0)
    monkeypatch.setattr(gate, "time", clock)
    monkeypatch.setattr(launch, "passcode", "oak")
    assert [ask(body=b"passcode=elm")[0] for _ in range(40)] == [401] * 10 + [429] * 30
    clock.monotonic = lambda: 1045.0
    status, headers = ask(body=b"passcode=oak")
    assert (status, headers["retry-after"]) == (429, "15")
    assert ask(body=b"passcode=oak", client="192.0.2.2")[0] == 303
    assert ask(body=b"passcode=oak", cookie="ensviz-visitor=neighbour")[0] == 303
    clock.monotonic = lambda: 1060.0
    assert ask(body=b"passcode=oak")[0] == 303


def test_new_cookies_buy_an_address_only_so_many_tries(ask, monkeypatch):
    monkeypatch.setattr(launch, "passcode", "oak")
    seen = [ask(body=b"passcode=elm", cookie=f"ensviz-visitor={n}")[0] for n in range(102)]
    assert seen == [401] * 100 + [429] * 2


@pytest.mark.parametrize("address", ["127.0.0.1", "0.0.0.0"])
@pytest.mark.parametrize("pattern", ["*", "*.school.test", " Lab.School.Test.", "school.test"])
def test_allowed_hosts_mean_what_they_mean_to_streamlit(ask, monkeypatch, address, pattern):
    ask.options.update({"server.address": address, "server.allowedHosts": [pattern]})
    monkeypatch.setattr(starlette_websocket.config, "get_option", ask.options.get)
    for host in ("school.test", "LAB.school.test.:80", "a.b.school.test", "oldschool.test"):
        assert (ask(host=host)[0] == 200) == starlette_websocket.is_host_allowed(host)


@pytest.mark.parametrize(
    ("options", "remote"),
    [
        ({}, False),
        ({"server.address": "0.0.0.0"}, True),
        ({"server.address": None}, True),
        ({"server.address": "192.0.2.7"}, True),
        ({"server.allowedHosts": ["school.test"]}, True),
        ({"server.corsAllowedOrigins": ["https://school.test"]}, True),
    ],
)
def test_any_way_in_from_another_machine_counts_as_remote(ask, options, remote):
    ask.options.update(options)
    assert visitor.is_remotely_reachable() == remote


def test_the_class_link_comes_from_the_network_cards(monkeypatch):
    def card(address):
        return [SimpleNamespace(family=socket.AF_INET, address=address)]

    cards = {"lo": card("127.0.0.1"), "wifi": card("192.0.2.7")}
    monkeypatch.setattr("psutil.net_if_addrs", lambda: cards)
    assert web.server_urls("0.0.0.0", 8501) == ["http://192.0.2.7:8501"]
    assert web.server_urls("::1", 80) == ["http://[::1]:80"]
