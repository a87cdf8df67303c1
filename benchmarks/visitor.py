"""A visitor without a browser, speaking Streamlit's internal protocol to a server on 127.0.0.1.

tests/browser/test_visitor.py checks its requests against Chromium's.
"""

import asyncio
import gzip
import json
import re
import time
import uuid
from dataclasses import dataclass, field

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.asyncio.client import connect

PATIENCE_SECONDS = 180
HEADERS = {
    "accept": "*/*", "accept-encoding": "gzip, deflate, br, zstd", "accept-language": "en-US",
    "connection": "keep-alive", "content-length": "0", "cookie": f"ensviz-visitor={'0' * 32}",
    "sec-ch-ua": '"Chromium"', "sec-ch-ua-mobile": "?0", "sec-ch-ua-platform": '"Linux"',
    "sec-fetch-dest": "empty", "sec-fetch-mode": "cors", "sec-fetch-site": "same-origin",
    "user-agent": "Mozilla/5.0",
}  # fmt: skip


@dataclass
class Seen:
    """What one request brought."""

    charts_after: float = 0.0  # seconds until the charts arrived
    finished_after: float = 0.0  # seconds until the whole page had
    meta: dict[str, str] = field(default_factory=dict)  # the settings behind the charts
    size: int = 0
    bytes: int = 0
    progress: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


class Visitor:
    def __init__(self, port: int) -> None:
        self._port, self._host = port, f"127.0.0.1:{port}"
        self._query = self._page = self._offer = ""
        self._meta: dict[str, str] = {}
        self._http: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None
        self._widgets: dict[str, str] = {}  # key -> id
        self._states: dict[str, WidgetState] = {}  # a browser sends them all, every time
        self._scenes: dict[str, dict[str, str]] = {}
        self.sent: list[BackMsg | str] = []

    async def __aenter__(self) -> "Visitor":
        self._socket = await connect(
            f"ws://{self._host}/_stcore/stream", origin=f"http://{self._host}",
            subprotocols=["streamlit"], max_size=None, proxy=None, ping_interval=None,
            open_timeout=PATIENCE_SECONDS,
        )  # fmt: skip
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._http:
            self._http[1].close()
        await self._socket.close()

    async def open(self, query: str) -> Seen:
        self._query = query
        return await self._request()

    async def slide(self, size: int) -> Seen:
        """By the shortcut, or else by a rerun."""
        start = time.perf_counter()
        if body := await self._post(f"/shortcut/{self._offer}/{size}"):
            link = json.loads(body)["link"]
            kept = round(float(link["ratio"]) * int(link["members"]))
            seen = Seen(meta=self._meta, size=kept, bytes=len(body))
        else:
            event = {"event": {"value": size, "token": uuid.uuid4().hex}}
            seen = await self._change("live", json_value=json.dumps(event))
        seen.finished_after = time.perf_counter() - start
        return seen

    async def _post(self, path: str) -> bytes:
        """On a connection that is kept, and opened again if the server has closed it meanwhile."""
        self.sent.append(path)
        headers = HEADERS | {"host": self._host, "origin": f"http://{self._host}"}
        headers["referer"] = f"http://{self._host}/?{self._query}"
        lines = "".join(f"{name}: {text}\r\n" for name, text in headers.items())
        while True:
            is_new = self._http is None
            self._http = self._http or await asyncio.open_connection("127.0.0.1", self._port)
            reader, writer = self._http
            try:
                writer.write(f"POST {path} HTTP/1.1\r\n{lines}\r\n".encode())
                head = await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), PATIENCE_SECONDS)
                break
            except (asyncio.IncompleteReadError, ConnectionError):
                writer.close()
                self._http = None
                if is_new:
                    raise
        length = re.search(rb"content-length: (\d+)", head)
        body = await reader.readexactly(int(length[1])) if length else b""
        return gzip.decompress(body) if b"content-encoding: gzip" in head else body

    async def pick(self, setting: str, label: str) -> Seen:
        return await self._change(f"setting-{setting}", string_value=label)

    async def open_tab(self, label: str) -> Seen:
        return await self._change("details", string_value=label)

    async def _change(self, key: str, **value: str) -> Seen:
        widget = self._widgets[key]
        self._states[widget] = WidgetState(id=widget, **value)
        return await self._request()

    async def _request(self) -> Seen:
        request = BackMsg()
        state = request.rerun_script
        state.query_string, state.page_script_hash = self._query, self._page
        state.widget_states.widgets.extend(self._states.values())
        context = state.context_info
        context.timezone, context.locale, context.color_scheme = "UTC", "en-US", "light"
        context.timezone_offset, context.is_embedded = 0, False
        context.url = f"http://{self._host}/"
        self.sent.append(request)

        seen, start = Seen(), time.perf_counter()
        await self._socket.send(request.SerializeToString())
        async with asyncio.timeout(PATIENCE_SECONDS):
            while True:
                frame = await self._socket.recv()
                seen.finished_after = time.perf_counter() - start
                seen.bytes += len(frame)
                message = ForwardMsg.FromString(frame)
                kind = message.WhichOneof("type")
                if kind == "page_info_changed":
                    self._query = message.page_info_changed.query_string
                elif kind == "navigation":
                    self._page = message.navigation.page_script_hash
                elif kind == "delta":
                    self._read(message.delta, seen)
                elif kind == "script_finished" and not message.script_finished:
                    return seen

    def _read(self, delta, seen: Seen) -> None:
        is_block = delta.HasField("add_block")
        holder = delta.add_block if is_block else delta.new_element
        kind = holder.WhichOneof("type")
        element = getattr(holder, kind) if kind else None
        if widget := getattr(element, "id", ""):
            self._widgets[widget.split("-", 2)[2].partition("--")[0]] = widget
            if value := _value_of(kind, element):
                self._states[widget] = WidgetState(id=widget, **value)
        if kind == "bidi_component" and element.id.endswith("-live"):
            head, _, scene = element.bytes.partition(b"\n")
            data = json.loads(head)
            if scene and data["id"] not in self._scenes:
                # Only the scene's meta: parsing it all would make the generator the load.
                meta = scene.rpartition(b'"meta":')[2].decode()
                self._scenes[data["id"]] = json.JSONDecoder().raw_decode(meta)[0]
            self._meta, self._offer = self._scenes[data["id"]], data["offer"]
            seen.meta, seen.size = self._meta, data["value"]
            seen.charts_after = seen.charts_after or seen.finished_after
        elif kind == "progress":
            seen.progress.append(element.text)
        elif kind == "exception":
            seen.errors.append(element.message)
        elif kind == "alert" and element.format != element.INFO:
            seen.errors.append(element.body)


def _value_of(kind: str, element) -> dict[str, object]:
    """The state that a browser holds for a widget that it has just been sent, if that is new."""
    if not getattr(element, "set_value", False):
        return {}
    if kind == "selectbox":
        return {"string_value": element.raw_value}
    if kind in ("multiselect", "button_group"):
        return {"string_array_value": {"data": element.raw_values}}
    if kind == "number_input" and not element.HasField("value"):  # an empty box
        return {}
    if kind == "number_input" and element.data_type == element.FLOAT:
        return {"double_value": element.value}
    return (
        {"bool_value": element.value} if kind == "checkbox" else {"int_value": int(element.value)}
    )
