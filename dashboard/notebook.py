"""The page inside a Jupyter notebook."""

import asyncio
import secrets
import threading
from html import escape
from pathlib import Path
from typing import Any

from dashboard import network
from dashboard.server import start_server
from dashboard.state.policy import LOCAL
from dashboard.state.results import Source
from dashboard.state.session import Session
from dashboard.state.warm_up import warm_up
from dashboard.visit import visit
from pfof_engine import Catalog, Groups, InputError, read_catalog
from pfof_engine.output.recipe import Recipe
from pfof_engine.reading.options import ReadOptions


class Explorer:
    """A running page, served from a thread of the kernel. As a cell's result it shows itself."""

    def __init__(self, source: Source | None, recipe: Recipe, port: int, height: int) -> None:
        self._source, self._recipe, self._height = source, recipe, height
        self._session: Session | None = None
        sockets = network.listen(port)
        # Others who are logged in to this machine can reach the port, but cannot guess the path.
        port, prefix = sockets[0].getsockname()[1], secrets.token_urlsafe(16)
        self.url = f"http://localhost:{port}/{prefix}/"
        """Opens the same page in a tab of its own."""
        self._closing = threading.Event()

        async def run() -> None:
            server = start_server(self._fill, sockets, network.origins(port), prefix)
            while not self._closing.is_set():
                await asyncio.sleep(0.1)
            server.unlisten()
            for connection in list(server._tornado._clients):
                connection._socket.close()
            await asyncio.sleep(0.1)  # for the pages to hear of it, which calls their work off

        self._thread = threading.Thread(target=lambda: asyncio.run(run()), daemon=True)
        self._thread.start()
        warm_up(source)

    @property
    def groups(self) -> Groups:
        """The groups on the page that was opened last. Their `linking` holds its sliders."""
        if self._session is None or self._session.run is None:
            raise InputError("The page has found no groups yet: display it first.")
        return self._session.run.groups

    def close(self) -> None:
        """Stop the server."""
        self._closing.set()
        self._thread.join()

    def _fill(self, document: Any) -> None:
        self._session = visit(document, LOCAL, self._source, self._recipe)

    def __repr__(self) -> str:
        return f"<PFOF Explorer at {self.url}>"

    def _repr_html_(self) -> str:
        size = escape(f"width:100%;height:{self._height}px;border:0")
        return (
            f'<iframe src="{self.url}" title="PFOF Explorer" style="{size}"></iframe>'
            f'<a href="{self.url}" target="_blank">Open in a tab of its own</a>'
        )


def show(table: Any = None, *, port: int = 0, height: int = 820, **settings: Any) -> Explorer:
    """Open the dashboard on a path, an astropy Table, a DataFrame or a `Catalog`; else the mock.

    `settings` are the options of `read_catalog`, and `b_p`, `b_z`, `p_th` and `min_richness` to
    start from. By default any free `port` is used; `height` is in pixels.
    """
    is_path = isinstance(table, str | Path)
    recipe = Recipe.of(table if is_path else None, **settings)
    source: Source | None
    if is_path:
        source = Source.read(recipe)
    elif table is not None and not isinstance(table, Catalog):
        source = Source.of("The notebook's table", read_catalog(table, recipe.reading), recipe)
    elif recipe.reading != ReadOptions():
        raise InputError("The options of reading need a table or a path to read.")
    else:
        source = None if table is None else Source.of("The notebook's catalog", table, recipe)
    return Explorer(source, recipe, port, height)
