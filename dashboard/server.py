"""Serve the page."""

import threading
import webbrowser

import panel as pn

from dashboard.page import TITLE, Page
from dashboard.state.policy import LOCAL
from dashboard.state.results import Source
from pfof_engine import InputError
from pfof_engine.output.recipe import Recipe
from pfof_engine.reading.options import ReadOptions

LOOPBACK = "127.0.0.1"


def serve(recipe: Recipe, port: int, open_browser: bool) -> None:
    """Serve on loopback until interrupted. A recipe without a catalog opens the mock."""
    source = None
    if recipe.catalog is not None:
        source = Source.read(recipe)
        report = source.catalog.report
        print(*(report.lines() if report else ()), sep="\n")
    elif recipe.reading != ReadOptions():
        raise InputError("The options of reading need a CATALOG to read.")
    try:
        server = pn.serve(
            lambda: Page(LOCAL, source, recipe).layout,
            address=LOOPBACK,
            port=port,
            websocket_origin=[f"localhost:{port}", f"{LOOPBACK}:{port}"],
            title=TITLE,
            show=False,
            start=False,
            verbose=False,
        )
    except OSError as error:
        raise InputError(f"Cannot use port {port}: {error.strerror}. Try another --port.") from None
    address = f"http://localhost:{port}"
    print(f"{TITLE} is at {address} (Ctrl-C stops it)", flush=True)
    if open_browser:
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    server.start()
    server.io_loop.start()
