"""The way from a worker thread to a visitor's page."""

from collections.abc import Callable
from contextlib import suppress

import panel as pn
from bokeh.document import Document
from panel.io.state import set_curdoc

Action = Callable[[], None]


class Courier:
    """Runs actions where they may change the page, and sends each one's changes together."""

    def __init__(self, document: Document) -> None:
        self._document = document
        # Panel drops changes made while the browser is loading the page, so those wait here.
        self._early: list[Action] | None = []
        pn.state.onload(self._on_load)

    def send(self, action: Action) -> None:
        """Run `action` as soon as may be. Any thread can call this."""
        with suppress(AttributeError, RuntimeError):  # the visitor has left
            self._document.add_next_tick_callback(lambda: self._run(action))

    def send_later(self, action: Action, milliseconds: int) -> None:
        self._document.add_timeout_callback(lambda: self._run(action), milliseconds)

    def _run(self, action: Action) -> None:
        if self._early is not None:
            self._early.append(action)
            return
        with set_curdoc(self._document), pn.io.hold(self._document):
            action()

    def _on_load(self) -> None:
        early, self._early = self._early or [], None
        for action in early:
            self.send(action)
