"""The way from a worker thread to a visitor's page."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from contextvars import Context

import panel as pn
from bokeh.document import Document
from panel.io.state import set_curdoc

Action = Callable[[], None]

_log = logging.getLogger("pfof")


class Courier:
    """Runs actions where they may change the page, and sends their changes together.

    Any thread may make it and call it: Bokeh need not build or change a page on the server's loop.
    """

    def __init__(self, document: Document) -> None:
        self._document = document
        server = document.session_context.server_context
        self.loop = server.application_context.io_loop.asyncio_loop
        self._due: list[Action] = []
        self._lock = threading.Lock()
        self._loaded = self._closed = False
        pn.state.onload(self._on_load)

    def send(self, action: Action) -> None:
        """Run `action` as soon as may be."""
        self._on_loop(self._accept, action)

    def send_later(
        self, action: Action, milliseconds: int, wanted: Callable[[], bool] = lambda: True
    ) -> None:
        """Run `action` after a while, if it is still `wanted`: even an empty delivery costs."""

        def offer() -> None:
            if wanted():
                self._accept(action)

        self._on_loop(self.loop.call_later, milliseconds / 1000, offer)

    def close(self) -> None:
        """Drop every action from now on."""
        self._closed = True
        self._due.clear()

    def _on_loop(self, function: Callable[..., object], *arguments: object) -> None:
        # A document's list of callbacks is not safe from other threads; the loop's is. The blank
        # context keeps a worker's checkpoints from following the action to the page.
        with suppress(RuntimeError):  # the server has stopped
            self.loop.call_soon_threadsafe(function, *arguments, context=Context())

    def _accept(self, action: Action) -> None:
        if self._closed:
            return
        with self._lock:
            self._due.append(action)
            is_first = len(self._due) == 1
        if is_first:
            self._schedule()

    def _schedule(self) -> None:
        if self._document.session_context is not None:
            self._document.add_next_tick_callback(self._deliver)

    def _deliver(self) -> None:
        # Panel drops the changes made between a browser's connecting and its having drawn the page.
        # Earlier ones go out with the page itself.
        if not self._loaded and self._document.session_context.session.connection_count:
            return
        with self._lock:
            due, self._due = self._due, []
        with set_curdoc(self._document), pn.io.hold(self._document):
            for action in due:
                try:
                    action()
                except Exception:
                    _log.exception("An update of the page failed")

    def _on_load(self) -> None:
        self._loaded = True
        self._schedule()
