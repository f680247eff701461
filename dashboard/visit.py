"""One visit: a page that belongs to one browser tab, ends with it, and shows no traceback.

Bokeh has no hooks for these, so they wrap its objects. They hold under any launcher.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from bokeh.document import Document
from bokeh.events import ConnectionLost
from bokeh.models import CustomJS, Div
from bokeh.protocol.exceptions import ProtocolError
from tornado.websocket import WebSocketClosedError

from dashboard.memory import tidy_soon
from dashboard.parts.theme import TITLE
from dashboard.state.policy import Policy

MAX_VISITORS = 100

_FAILED = "Something went wrong; the server's log has the details."
_SAY_LOST = """
const note = document.body.appendChild(document.createElement("div"))
note.role = "alert"
note.textContent = "The server is out of reach. Reload the page to come back to this view."
note.style = `position: fixed; inset: 0 0 auto; z-index: 1000; padding: 12px; text-align: center;
  font: 600 15px system-ui; color: var(--card); background: var(--warning)`
"""

_log = logging.getLogger("pfof")


def visit(document: Document, policy: Policy, *opening: Any) -> Any:
    """Fill `document` with a `Page`, given its source and recipe, and return the page's session."""
    document.title = TITLE
    # A session ends with its connection; a reload restores the view from the address.
    document.config.update(reconnect_session=False, notify_connection_status=False)
    context = document.session_context
    if len(context.server_context.sessions) >= MAX_VISITORS:
        return _apologise(document, f"This server is full, with {MAX_VISITORS} pages open.")
    try:
        from dashboard.page import Page

        page = Page(policy, *opening)
        page.layout.server_doc(document, title=TITLE, location=False)
    except Exception:
        _log.exception("A page could not be built")
        return _apologise(document, _FAILED)

    def leave(event: ConnectionLost) -> None:
        page.session.close()
        context.session.request_expiration()
        tidy_soon(page.session.courier.loop)

    document.on_event(ConnectionLost, leave)
    document.js_on_event(ConnectionLost, CustomJS(code=_SAY_LOST))
    document.add_next_tick_callback(lambda: _admit_one_tab(context.session))
    return page.session


def _apologise(document: Document, text: str) -> None:
    document.clear()
    document.add_root(Div(text=text, render_as_text=True, margin=24))


def _admit_one_tab(session: Any) -> None:
    """Let only the first connection in, so that a session's id or token is of no use to others."""
    subscribe: Callable[[Any], None] = session.subscribe

    def refuse(connection: Any) -> None:
        raise ProtocolError("This session belongs to another tab")

    def admit(connection: Any) -> None:
        session.subscribe, connection.error = refuse, _error_without_traceback(connection.error)
        # If a ping meets a closing socket, Bokeh drops it early and then fails in `on_close`.
        connection.send_ping = _unless_closed(connection.send_ping)
        subscribe(connection)

    session.subscribe = admit
    for connection in list(session._subscribed_connections):  # it was the socket that opened it
        admit(connection)


def _unless_closed(send: Callable[[], None]) -> Callable[[], None]:
    def quiet() -> None:
        with suppress(WebSocketClosedError):
            send()

    return quiet


def _error_without_traceback(reply: Callable[[Any, str], Any]) -> Callable[[Any, str], Any]:
    def bare(message: Any, text: str) -> Any:
        error = reply(message, _FAILED)
        error.content["traceback"] = None
        return error

    return bare
