"""The folder that a run delivers."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pfof_engine.errors import InputError
from pfof_engine.output.files import SUFFIXES, Format, check_room, staged
from pfof_engine.output.recipe import Recipe
from pfof_engine.output.recipe_file import recipe_text, software

if TYPE_CHECKING:
    from pfof_engine.parallel import Progress
    from pfof_engine.run import Run

FOOTPRINT = "footprint.moc.fits"
_TABLES = ("groups", "members")
_TEXTS = ("summary.json", "recipe.toml", "groups.reg")


def run_files(format: Format) -> list[str]:
    return [*(stem + SUFFIXES[format] for stem in _TABLES), *_TEXTS, FOOTPRINT]


def match_files(format: Format) -> list[str]:
    return [f"matches{SUFFIXES[format]}", "match.json", "match.png"]


def read_summary(folder: Path) -> dict[str, Any] | None:
    """Return the summary of the run in `folder`; None if there is no run."""
    try:
        summary = json.loads((folder / "summary.json").read_text("utf-8"))
        return summary if summary["format"] in SUFFIXES else None
    except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
        return None


def claim(folder: Path, recipe: Recipe, overwrite: bool) -> list[Path]:
    """Refuse a folder that cannot take the run. Return an earlier run's files, which must go."""
    inputs = [Path(path).expanduser() for path in recipe.inputs]
    if recipe.format == "parquet" and any(
        folder.resolve().is_relative_to(p.resolve()) for p in inputs
    ):
        raise InputError(
            f"Tables in {folder} would join the catalog's files. Choose another --out."
        )
    check_room([folder / name for name in run_files(recipe.format)], overwrite, inputs)
    earlier = read_summary(folder)
    names = run_files(earlier["format"]) + match_files(earlier["format"]) if earlier else []
    stale = [folder / name for name in names if (folder / name).is_file()]
    return [path for path in stale if not any(path.samefile(i) for i in inputs if i.exists())]


def write_run(run: Run, folder: Path, overwrite: bool, portable: bool, progress: Progress) -> None:
    from pfof_engine.output.parts import write_large
    from pfof_engine.output.regions import ds9_regions, write_moc

    recipe = run.recipe
    with staged(folder, claim(folder, recipe, overwrite)) as stage:
        for stem, make in zip(_TABLES, (run.group_table, run.member_table), strict=True):
            write_large(make(), stage / (stem + SUFFIXES[recipe.format]), recipe.format, progress)
        write_moc(run.groups.catalog.footprint, stage / FOOTPRINT)
        texts = (
            json_text(run.summary()),
            recipe_text(recipe, None if portable else folder, run.hashes),
            ds9_regions(run.groups),
        )
        for name, text in zip(_TEXTS, texts, strict=True):
            (stage / name).write_text(text, "utf-8")


def json_text(content: Any) -> str:
    """Return strict JSON, in which whatever is undefined is null."""
    loose = json.dumps(content, default=lambda value: value.tolist())
    return json.dumps(json.loads(loose, parse_constant=lambda _: None), indent=2) + "\n"


def provenance(run: Run) -> dict[str, Any]:
    """Return the header entries of a run's tables, under names that FITS allows."""
    recipe, catalog = run.recipe, run.catalog
    header = {
        "CREATOR": software(),
        "METHOD": recipe.method,
        **{name.upper(): value for name, value in recipe.parameters.items()},
        "MIN_RICH": recipe.min_richness,
        "MIN_RELI": getattr(run.groups, "min_reliability", None),
        "AREA": catalog.area,
        "COSMO": str(catalog.cosmology.name).replace("Λ", "L").replace("Ω", "Omega"),
        "OMEGA_M": float(catalog.cosmology.Om0),
        "HUBBLE": "Lengths are comoving; lengths, masses and luminosities are for h = 1",
        "N_SPEC_Z": run.n_replaced,
        "WHERE": recipe.reading.where,
    }
    for number, (path, digest) in enumerate(run.hashes.items(), 1):
        header |= {f"INPUT{number}": Path(path).name, f"SHA{number}": digest}
    return {key: value for key, value in header.items() if value is not None}
