"""A visitor without a browser, speaking Streamlit's internal protocol to a server on 127.0.0.1."""

import asyncio
import json
import time
import uuid
from dataclasses import dataclass, field

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.asyncio.client import connect

PATIENCE_SECONDS = 180


@dataclass
class Seen:
    """What one request brought."""

    charts_after: float = 0.0  # seconds until the charts arrived
    finished_after: float = 0.0  # seconds until the whole page had
    meta: dict[str, str] = field(default_factory=dict)  # the settings behind the charts
    size: int = 0
    progress: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


class Visitor:
    def __init__(self, port: int) -> None:
        self._url = f"ws://127.0.0.1:{port}/_stcore/stream"
        self._query = ""
        self._ids: dict[str, str] = {}  # widget key -> id
        self._scenes: dict[str, dict[str, str]] = {}

    async def __aenter__(self) -> "Visitor":
        self._socket = await connect(
            self._url, subprotocols=["streamlit"], max_size=None, proxy=None, ping_interval=None,
            open_timeout=PATIENCE_SECONDS,
        )  # fmt: skip
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._socket.close()

    async def open(self, query: str) -> Seen:
        self._query = query
        return await self._request()

    async def slide(self, size: int) -> Seen:
        event = {"event": {"value": size, "token": uuid.uuid4().hex}}
        return await self._request(WidgetState(id=self._ids["live"], json_value=json.dumps(event)))

    async def pick(self, setting: str, label: str) -> Seen:
        widget = self._ids[f"setting-{setting}"]
        return await self._request(WidgetState(id=widget, string_value=label))

    async def _request(self, *changed: WidgetState) -> Seen:
        request = BackMsg()
        request.rerun_script.query_string = self._query
        request.rerun_script.widget_states.widgets.extend(changed)
        seen, start = Seen(), time.perf_counter()
        await self._socket.send(request.SerializeToString())
        async with asyncio.timeout(PATIENCE_SECONDS):
            while True:
                message = ForwardMsg.FromString(await self._socket.recv())
                seen.finished_after = time.perf_counter() - start
                kind = message.WhichOneof("type")
                if kind == "page_info_changed":
                    self._query = message.page_info_changed.query_string
                elif kind == "delta":
                    self._read(message.delta.new_element, seen)
                elif kind == "script_finished" and not message.script_finished:
                    return seen

    def _read(self, element, seen: Seen) -> None:
        kind = element.WhichOneof("type")
        if kind in ("selectbox", "bidi_component"):
            widget = getattr(element, kind).id
            self._ids[widget.split("-", 2)[2]] = widget
        if kind == "bidi_component":
            data = json.loads(element.bidi_component.json)
            if data["text"] and data["id"] not in self._scenes:
                # Only the scene's meta: parsing it all would make the generator the load.
                at = data["text"].rindex('"meta":') + len('"meta":')
                self._scenes[data["id"]] = json.JSONDecoder().raw_decode(data["text"], at)[0]
            seen.meta, seen.size = self._scenes[data["id"]], data["value"]
            seen.charts_after = seen.charts_after or seen.finished_after
        elif kind == "progress":
            seen.progress.append(element.progress.text)
        elif kind == "exception":
            seen.errors.append(element.exception.message)
        elif kind == "alert" and element.alert.format != element.alert.INFO:
            seen.errors.append(element.alert.body)
