"""`pfof find` and `pfof tune`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from pfof_engine.cli.options import OutFolder, Overwrite, make_recipe, reads_catalog
from pfof_engine.cli.terminal import progress_bar, say
from pfof_engine.errors import InputError
from pfof_engine.output.recipe import Recipe

CatalogFile = Annotated[
    Path | None,
    typer.Argument(metavar="CATALOG", help="A table, a folder of Parquet files, or the recipe's."),
]


def _link(help: str) -> Any:
    return typer.Option(metavar="X", help=help, rich_help_panel="The link rule")


def _survey(metavar: str, help: str, **more: Any) -> Any:
    return typer.Option(metavar=metavar, help=help, rich_help_panel="Tile by tile", **more)


@reads_catalog
def find(
    out: OutFolder,
    catalog: CatalogFile = None,
    b_p: Annotated[float | None, _link("The length on the sky, in mean separations.")] = None,
    b_z: Annotated[float | None, _link("The length in depth, in mean separations.")] = None,
    l_p: Annotated[float | None, _link("Or a fixed length on the sky, in h⁻¹ Mpc.")] = None,
    l_z: Annotated[float | None, _link("With --l-p: a fixed length in depth, in h⁻¹ Mpc.")] = None,
    z_window: Annotated[float | None, _link("With --l-p: a fixed window in redshift.")] = None,
    p_th: Annotated[float | None, _link("The least probability of lying that close.")] = None,
    workers: Annotated[
        int | None, _survey("N", "Work through Parquet files on N local processes.", min=1, max=256)
    ] = None,
    worker_memory: Annotated[str | None, _survey("SIZE", "The limit of each, such as 2GB.")] = None,
    scheduler: Annotated[str | None, _survey("ADDRESS", "Or on this Dask cluster.")] = None,
    tile_size: Annotated[
        int | None, _survey("N", "Galaxies in a tile; 500,000 by default.", min=100)
    ] = None,
    overwrite: Overwrite = False,
    *,
    settings: dict[str, Any],
) -> None:
    """Find groups with given linking lengths, and score them if truth is known."""
    lengths = {"b_p": b_p, "b_z": b_z, "l_p": l_p, "l_z": l_z, "z_window": z_window}
    recipe = make_recipe(catalog, settings, **lengths, p_th=p_th)
    if recipe.method == "refined" and (p_th or any(lengths.values())):
        say(["The refined method has no linking lengths or P_th: those given are not used."])
    if workers or scheduler is not None:
        from pfof_engine.survey import find_in_tiles

        with progress_bar() as progress:
            cluster = workers, worker_memory, scheduler, tile_size
            lines = find_in_tiles(recipe, out, *cluster, overwrite=overwrite, progress=progress)
        say([*lines, f"Wrote {out}."])
    elif worker_memory or tile_size:
        raise InputError("--worker-memory and --tile-size go with --workers.")
    else:
        _deliver(recipe, out, overwrite, tune=False)


@reads_catalog
def tune(
    out: OutFolder,
    catalog: CatalogFile = None,
    overwrite: Overwrite = False,
    *,
    settings: dict[str, Any],
) -> None:
    """Optimize the linking lengths on known groups, then find groups at the optimum."""
    _deliver(make_recipe(catalog, settings), out, overwrite, tune=True)


def _deliver(recipe: Recipe, out: Path, overwrite: bool, tune: bool) -> None:
    from pfof_engine.output.folder import claim

    claim(out, recipe, overwrite)  # before the work, not after
    from pfof_engine.output.wording import run_lines
    from pfof_engine.run import run_recipe

    with progress_bar() as progress:
        run = run_recipe(recipe, tune=tune, progress=progress)
        progress(0, "Describing groups")
        run.save(out, overwrite=overwrite, progress=progress)
    report = run.catalog.report
    say([*(report.lines() if report else ()), *run_lines(run), f"Wrote {out}."])
