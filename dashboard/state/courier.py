"""The way from a worker thread to a visitor's page."""

import logging
from asyncio import TimerHandle
from collections.abc import Callable
from contextlib import suppress
from contextvars import Context

import panel as pn
from bokeh.document import Document
from panel.io.state import set_curdoc
from tornado.ioloop import IOLoop

Action = Callable[[], None]

_log = logging.getLogger("pfof")


class Courier:
    """Runs actions where they may change the page, and sends their changes together."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._loop = IOLoop.current().asyncio_loop  # type: ignore[attr-defined]
        self._due: list[Action] = []
        self._loaded = self._closed = False
        pn.state.onload(self._on_load)

    def send(self, action: Action) -> None:
        """Run `action` as soon as may be. Any thread can call this."""
        # A document's list of callbacks is not safe from other threads; the loop's is. The blank
        # context keeps a worker's checkpoints from following the action to the page's thread.
        with suppress(RuntimeError):  # the server has stopped
            self._loop.call_soon_threadsafe(self._accept, action, context=Context())

    def send_later(self, action: Action, milliseconds: int) -> TimerHandle:
        """From the page's thread, run `action` after a while, unless the timer is cancelled."""
        return self._loop.call_later(milliseconds / 1000, self._accept, action)

    def close(self) -> None:
        """Drop every action from now on."""
        self._closed = True
        self._due.clear()

    def _accept(self, action: Action) -> None:
        if not self._closed:
            self._due.append(action)
            if len(self._due) == 1:
                self._schedule()

    def _schedule(self) -> None:
        if self._document.session_context is not None:
            self._document.add_next_tick_callback(self._deliver)

    def _deliver(self) -> None:
        # Panel drops the changes made between a browser's connecting and its having drawn the page.
        # Earlier ones go out with the page itself.
        if not self._loaded and self._document.session_context.session.connection_count:
            return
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
