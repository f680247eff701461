"""The `pfof` command: the engine's commands, and `serve`."""

from typing import Annotated, Any

import typer

from pfof_engine.cli.app import app, main
from pfof_engine.cli.find import CatalogFile
from pfof_engine.cli.options import make_recipe, reads_catalog

__all__ = ["main"]


@app.command()
@reads_catalog
def serve(
    catalog: CatalogFile = None,
    port: Annotated[int, typer.Option(min=1, max=65535, metavar="N")] = 5006,
    browser: Annotated[bool, typer.Option(help="Open the page in a web browser.")] = True,
    *,
    settings: dict[str, Any],
) -> None:
    """Open the dashboard, on a catalog or on the built-in mock."""
    recipe = make_recipe(catalog, settings)
    from dashboard import server

    server.serve(recipe, port, browser)
