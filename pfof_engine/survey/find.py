"""Run a recipe tile by tile, and deliver the folder that a single process would."""

from __future__ import annotations

import tempfile
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pyarrow as pa

from pfof_engine.arrays import Ints
from pfof_engine.catalog.catalog import Catalog
from pfof_engine.errors import InputError
from pfof_engine.groups.groups import Groups
from pfof_engine.groups.notices import notices, percolation_notice
from pfof_engine.output.files import staged
from pfof_engine.output.folder import FOOTPRINT, claim, json_text, provenance
from pfof_engine.output.parts import JOINABLE
from pfof_engine.output.recipe import Recipe
from pfof_engine.output.recipe_file import file_hash, recipe_text
from pfof_engine.output.regions import write_moc
from pfof_engine.output.wording import run_lines
from pfof_engine.parallel import Progress, no_progress
from pfof_engine.reading.formats import PARQUET, first_bytes
from pfof_engine.reading.galaxies import choose_columns
from pfof_engine.reading.shards import Shards
from pfof_engine.run import Run, as_recorded
from pfof_engine.survey.census import Survey, take_census
from pfof_engine.survey.cluster import Each, open_cluster, require_dask
from pfof_engine.survey.stitch import find_components
from pfof_engine.survey.store import Store
from pfof_engine.survey.tables import as_groups, write_tables
from pfof_engine.survey.verdicts import judge

TILE_SIZE = 500_000
_MAX_TILES = 10_000
_STEPS = (
    *("Starting workers", "Reading", "Sampling", "Checking ids", "Hashing", "Tiling", "Linking"),
    *("Labelling", "Scoring", "Placing groups", "Counting", "Group table", "Member table"),
    "Writing",
)


def find_in_tiles(
    recipe: Recipe,
    out: str | Path,
    workers: int | None = None,
    worker_memory: str | None = None,
    scheduler: str | None = None,
    tile_size: int | None = None,
    *,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> list[str]:
    """Write to `out` what `run_recipe(recipe).save(out)` would, and return the run in sentences.

    The work is done by `workers` local processes, or by the Dask cluster at `scheduler`.
    """
    require_dask(workers, worker_memory, scheduler)
    out, tile_size = Path(out).expanduser(), tile_size or TILE_SIZE
    stale = claim(out, recipe, overwrite)
    shards = open_shards(recipe, tile_size)

    def overall(fraction: float, step: str) -> None:
        progress((_STEPS.index(step) + fraction) / len(_STEPS), step)

    with staged(out, stale) as stage:
        scratch = Path(tempfile.mkdtemp(dir=stage.parent)).absolute()  # goes with the stage
        with open_cluster(workers, worker_memory, scheduler, scratch, overall) as each:
            run = run_tiles(recipe, shards, Store(scratch), tile_size, stage, each, overall)
        (stage / "recipe.toml").write_text(recipe_text(run.recipe, out, run.hashes), "utf-8")
    return [*(run.catalog.report.lines() if run.catalog.report else ()), *run_lines(run)]


def open_shards(recipe: Recipe, tile_size: int) -> Shards:
    """Open the recipe's catalog. Refuse what cannot be done tile by tile, before any work."""
    options = recipe.reading
    alone = "run without --workers and --scheduler"
    _refuse(
        ("--method refined", recipe.method != "pfof", f"Use --method pfof, or {alone}"),
        ("--min-reliability", recipe.min_reliability is not None, "It needs --method refined"),
        (f"--format {recipe.format}", recipe.format not in JOINABLE, "Use fits, parquet or csv"),
        ("--cone", options.cone, f"A cone is read without the rest: {alone}"),
        ("--reference", options.reference, f"Tune and score on a --cone, or {alone}"),
        ("--spec-z reference", recipe.spec_z == "reference", "Give the files a z_spec column"),
        ("--join", options.join, f"Put the columns in the same files, or {alone}"),
        ("--z-bins", recipe.z_bins, f"Leave it out, or {alone}"),
    )
    recipe.linking()
    if recipe.catalog is None:
        raise InputError("Name a folder of Parquet files, or an earlier run with --recipe.")
    path = Path(recipe.catalog).expanduser()
    if not (path.is_dir() or first_bytes(path).startswith(PARQUET)):
        raise InputError(f"{path.name} is not Parquet. Convert it, or {alone}.")
    shards = Shards.of(path)
    if len(shards) > _MAX_TILES * tile_size:
        raise InputError(f"That makes over {_MAX_TILES:,} tiles. Raise --tile-size.")
    names = choose_columns(shards.whole(), options)
    halo = shards.types.get(names.get("halo_id", ""))
    unscored = "Drop the scores with --column halo_id="
    _refuse(
        (
            "Tabulated p(z)",
            options.pz or "pz" in names,
            f"Use --sigma-z or --column pz=, or {alone}",
        ),
        (
            "A halo_id that is not a signed integer",
            halo is not None and (not pa.types.is_integer(halo) or halo == pa.uint64()),
            f"{unscored}, or {alone}",
        ),
        (
            "Scoring photo-z while linking with z_spec",
            halo is not None and "z_spec" in names and recipe.spec_z != "none",
            f"{unscored}, or use --spec-z none",
        ),
    )
    return shards


def _refuse(*cases: tuple[str, object, str]) -> None:
    for what, applies, way_out in cases:
        if applies:
            raise InputError(f"{what} does not work tile by tile. {way_out}.")


@dataclass(frozen=True, eq=False, repr=False)
class _Outline(Run):
    """Enough of a run for its summary and headers. Its catalog is only a sample."""

    survey: Survey

    @property
    def n_galaxies(self) -> int:
        return self.survey.n_galaxies

    @property
    def n_replaced(self) -> int:
        return self.survey.n_replaced


def run_tiles(
    recipe: Recipe,
    shards: Shards,
    store: Store,
    tile_size: int,
    folder: Path,
    each: Each,
    progress: Progress = no_progress,
) -> Run:
    """Write all but the recipe into `folder`, with any means of mapping."""
    survey, sample = take_census(recipe, shards, store, tile_size, each)
    hashes = {path: file_hash(path, partial(each, "Hashing")) for path in recipe.inputs}
    richness, batches = find_components(survey, each)
    outcomes: Any = None
    if survey.is_scored:
        outcomes = SimpleNamespace(scores=judge(survey, len(richness), each))
    groups = as_groups(survey, sample, np.full(len(sample), -1, np.int32), richness)
    run = _Outline(recipe, sample, groups, outcomes, None, hashes, (), survey)
    found = write_tables(survey, sample, batches, folder, provenance(run), each, progress)
    notes = (*_notices(survey, sample, groups, richness), *as_recorded(recipe, found))
    run = replace(run, recipe=replace(recipe, expected=found, model=None), notes=notes)
    write_moc(sample.footprint, folder / FOOTPRINT)
    (folder / "summary.json").write_text(json_text(run.summary()), "utf-8")
    return run


def _notices(survey: Survey, sample: Catalog, groups: Groups, richness: Ints) -> list[str]:
    """The sample holds the galaxies that `notices` would probe, but not the ends or the size."""
    z = sample.z.copy()
    z[[z.argmin(), z.argmax()]] = survey.z_range
    geometry = replace(groups.geometry, catalog=replace(sample, z=z))
    said = notices(replace(groups, geometry=geometry, richness=np.minimum(richness[:1], 1)))
    return said + percolation_notice(richness, survey.n_galaxies, survey.linking)
