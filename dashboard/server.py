"""Serve the page. Heavy modules load only once the port is open and the browser is on its way."""

import asyncio
import gc
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from dashboard import network
from dashboard.state.policy import LOCAL, Policy
from pfof_engine import InputError
from pfof_engine.output.recipe import Recipe
from pfof_engine.reading.options import ReadOptions

if TYPE_CHECKING:
    from dashboard.state.results import Source


def serve(
    recipe: Recipe,
    port: int,
    open_browser: bool,
    classroom: Policy | None = None,
    hosts: Sequence[str] = (),
) -> None:
    """Serve until interrupted: on loopback, or with `classroom` on the network too.

    A recipe without a catalog opens the mock. `hosts` are further names of this machine.
    """
    gc.disable()  # imports make many objects and little garbage
    source = _read(recipe)
    sockets = network.listen(port, classroom is not None)
    address = f"http://localhost:{port}"
    print(f"PFOF Explorer is at {address} (Ctrl-C stops it)", flush=True)
    if classroom is not None:
        addresses = network.own_addresses()
        print(
            *_invitation(dict.fromkeys(hosts, "") | addresses, port, classroom),
            sep="\n",
            flush=True,
        )
        hosts = [*hosts, *addresses, *network.own_names()]
    if open_browser:
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    from bokeh.settings import settings

    import dashboard.explore.view  # noqa: F401
    from dashboard.state import warm_up, workers
    from dashboard.visit import visit

    settings.perform_document_validation.set_value(False)  # it slows each visitor's arrival
    gc.freeze()  # a full collection stops every page, and need not look through the modules
    gc.enable()
    sys.setswitchinterval(0.001)  # workers give up the GIL often, and wait this long to regain it

    def announce_compiling() -> None:
        warm_up.has_compiled.wait()
        print(warm_up.COMPILING, flush=True)

    async def run() -> None:
        allowed = network.origins(port, hosts)
        start_server(lambda doc: visit(doc, classroom or LOCAL, source, recipe), sockets, allowed)
        threading.Thread(target=announce_compiling, daemon=True).start()
        warm_up.warm_up(source)
        await asyncio.Event().wait()

    with suppress(KeyboardInterrupt):
        asyncio.run(run())
    workers.shut_down()


def start_server(
    fill: Callable[[Any], Any], sockets: list[socket.socket], origins: list[str], prefix: str = ""
) -> Any:
    """Answer on `sockets`, from the running event loop. `fill` gets each visitor's document."""
    from bokeh.application.handlers import FunctionHandler
    from bokeh.server.server import BaseServer
    from bokeh.server.tornado import BokehTornado
    from bokeh.util.token import generate_secret_key
    from panel.io.application import Application
    from panel.io.resources import DIST_DIR
    from panel.io.server import get_static_routes
    from panel.io.state import set_curdoc
    from tornado.httpserver import HTTPServer
    from tornado.ioloop import IOLoop

    def build(document: Any) -> None:
        document.template_variables["app_favicon"] = "/favicon.ico"  # it takes no prefix
        with set_curdoc(document):
            fill(document)

    application = BokehTornado(
        {"/": Application(FunctionHandler(build))},
        prefix=prefix,
        extra_websocket_origins=origins,
        extra_patterns=get_static_routes({}),
        ico_path=str(DIST_DIR / "images" / "favicon.ico"),
        sign_sessions=True,
        secret_key=generate_secret_key().encode(),
        include_headers=[],
        include_cookies=[],
        check_unused_sessions_milliseconds=1000,
        unused_session_lifetime_milliseconds=30_000,
    )
    http = HTTPServer(application)
    http.add_sockets(sockets)
    server = BaseServer(IOLoop.current(), application, http)
    server.start()
    asyncio.get_running_loop().set_exception_handler(_ignore_closed_sockets)
    return server


def _ignore_closed_sockets(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """A tab that closes while a message is on its way to it is no failure."""
    from tornado.websocket import WebSocketClosedError

    if not isinstance(context.get("exception"), WebSocketClosedError):
        loop.default_exception_handler(context)


def _read(recipe: Recipe) -> "Source | None":
    if recipe.catalog is None:
        if recipe.reading != ReadOptions():
            raise InputError("The options of reading need a CATALOG to read.")
        return None
    from dashboard.state.results import Source

    source = Source.read(recipe)
    report = source.catalog.report
    print(*(report.lines() if report else ()), sep="\n")
    return source


def _invitation(hosts: dict[str, str], port: int, policy: Policy) -> list[str]:
    links = [f"http://{host}:{port}" + f" ({name})" * bool(name) for host, name in hosts.items()]
    switches = {"uploads": policy.uploads, "studies": policy.studies}
    return [
        f"Students open {' or '.join(links)}"
        if links
        else "Students cannot connect: this machine is on no network. Join one and start again.",
        "Anyone on that network can open the page and see its catalog.",
        *(
            f"{name.capitalize()} are " + ("on." if on else f"off; --allow-{name} turns them on.")
            for name, on in switches.items()
        ),
    ]
