"""The `pfof` command: the engine's commands, and `serve`."""

import re
from typing import Annotated, Any

import typer

from dashboard.state.policy import Policy
from pfof_engine.cli.app import app, main
from pfof_engine.cli.find import CatalogFile
from pfof_engine.cli.options import make_recipe, reads_catalog
from pfof_engine.errors import InputError

__all__ = ["main"]


def _for_class(name: str, help: str, **more: Any) -> Any:
    return typer.Option(name, help=help, rich_help_panel="A class", **more)


@app.command()
@reads_catalog
def serve(
    catalog: CatalogFile = None,
    port: Annotated[int, typer.Option(min=1, max=65535, metavar="N")] = 5006,
    browser: Annotated[bool, typer.Option(help="Open the page in a web browser.")] = True,
    classroom: Annotated[
        bool, _for_class("--classroom", "Listen on the network, and print the students' address.")
    ] = False,
    allow_uploads: Annotated[
        bool, _for_class("--allow-uploads", "Let students open their own files.")
    ] = False,
    allow_studies: Annotated[
        bool, _for_class("--allow-studies", "Let students start tuning and studies.")
    ] = False,
    host_name: Annotated[
        list[str] | None,
        _for_class("--host-name", "Another name that leads to this machine.", metavar="NAME"),
    ] = None,
    *,
    settings: dict[str, Any],
) -> None:
    """Open the dashboard, on a catalog or on the built-in mock."""
    if not classroom and (allow_uploads or allow_studies or host_name):
        raise InputError("--allow-uploads, --allow-studies and --host-name go with --classroom.")
    for name in host_name or ():
        if not re.fullmatch(r"[\w.-]+", name, re.ASCII):
            raise InputError(f"--host-name takes a name such as pfof.example.org, not {name!r}.")
    policy = Policy(uploads=allow_uploads, studies=allow_studies) if classroom else None
    recipe = make_recipe(catalog, settings)
    from dashboard import server

    server.serve(recipe, port, browser, policy, host_name or ())
