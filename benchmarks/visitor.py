"""A visitor without a browser: Bokeh's protocol over a WebSocket, at little cost to the client."""

import asyncio
import json
import re
import time
from itertools import count

from tornado.httpclient import AsyncHTTPClient, HTTPRequest
from tornado.websocket import websocket_connect

_TILE = re.compile(r"class='tile (\w+)'[^>]*><b>([^<]*)")


def _models(node):
    """Yield every model in a serialized document, parents first."""
    if isinstance(node, dict) and node.get("type") == "object" and "id" in node:
        yield node
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _models(child)


class Visitor:
    """Loads the page at `url`, sets its widgets, and follows its scores and heat map."""

    def __init__(self, url):
        self.url, self.errors, self.values = url, [], {}
        self.scored_at = self.mapped_at = 0.0
        self.tiles, self._serial, self._news = {}, count(), asyncio.Event()

    async def fetch_token(self, query=""):
        page = await AsyncHTTPClient().fetch(self.url + query, request_timeout=120)
        return re.search(r'"token":\s*"([^"]+)"', page.body.decode())[1]

    async def connect(self, token, origin=None):
        """Open the socket, and return whether the server acknowledged it."""
        headers = {"Origin": origin or "/".join(self.url.split("/")[:3])}
        address = f"ws{self.url.removeprefix('http').rstrip('/')}/ws"
        request = HTTPRequest(address, headers=headers, connect_timeout=120, request_timeout=120)
        self._socket = await websocket_connect(request, subprotocols=["bokeh", token])
        return await self._receive() is not None

    async def open(self, query=""):
        self.token = await self.fetch_token(query)
        assert await self.connect(self.token)
        self._send("PULL-DOC-REQ", {})
        while (message := await self._receive())[0] != "PULL-DOC-REPLY":
            pass
        self.document = message[1]["doc"]
        self._heat_map = self._find(lambda about: about.get("name") == "heat cells")
        for model in _models(self.document):
            for name, value in model.get("attributes", {}).items():
                self._note(model["id"], name, value)
        ready = {"type": "event", "name": "document_ready", "values": {"type": "map"}}
        self._patch(kind="MessageSent", msg_type="bokeh_event", msg_data=ready)
        self._listener = asyncio.create_task(self._listen())
        return self

    async def close(self):
        self._listener.cancel()
        self._socket.close()
        await asyncio.sleep(0)

    def widget(self, control, kind):
        """Return the id of the model whose type ends in `kind`, under the CSS class `control`."""
        holder = self._find(lambda about: control in about.get("css_classes", ()))
        return next(model["id"] for model in _models(holder) if model["name"].endswith(kind))

    def set(self, widget, value):
        self.values[widget, "value"] = value
        self._patch(kind="ModelChanged", model={"id": widget}, attr="value", new=value)

    def click(self, label):
        button = self._find(lambda about: about.get("label") == label)
        values = {"type": "map", "entries": [["model", {"id": button["id"]}]]}
        click = {"type": "event", "name": "button_click", "values": values}
        self._patch(kind="MessageSent", msg_type="bokeh_event", msg_data=click)

    def says(self, words):
        return any(words in text for (_, name), text in self.values.items() if name == "text")

    async def until(self, condition, timeout=120):
        async with asyncio.timeout(timeout):
            while not condition():
                self._news.clear()
                await self._news.wait()

    def _find(self, wanted):
        return next((m for m in _models(self.document) if wanted(m.get("attributes", {}))), {})

    def _patch(self, **event):
        self._send("PATCH-DOC", {"events": [event]})

    def _send(self, kind, content):
        for part in ({"msgid": str(next(self._serial)), "msgtype": kind}, {}, content):
            self._socket.write_message(json.dumps(part))

    async def _receive(self):
        if (first := await self._socket.read_message()) is None:
            return None
        header = json.loads(first)
        n_parts = 2 + 2 * header.get("num_buffers", 0)
        parts = [await self._socket.read_message() for _ in range(n_parts)]
        return header["msgtype"], json.loads(parts[1])

    async def _listen(self):
        while (message := await self._receive()) is not None:
            kind, content = message
            if kind == "ERROR":
                self.errors.append(content)
            for event in content.get("events", ()):
                if "model" in event:
                    value = event.get("new", event.get("data"))
                    self._note(event["model"]["id"], event.get("attr"), value)
            self._news.set()
        self.errors.append("The server closed the connection.")

    def _note(self, model, name, value):
        if name in ("value", "text"):
            self.values[model, name] = value if name == "value" else str(value)
        if name == "text" and (tiles := _TILE.findall(str(value))):
            self.tiles = {tile: text.strip() for tile, text in tiles}
            self.scored_at = time.perf_counter()
        elif name == "data" and model == self._heat_map.get("id") and "ndarray" in str(value):
            self.mapped_at = time.perf_counter()
