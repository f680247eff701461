"""Options that several commands share, declared once."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import Field, fields
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from pfof_engine.errors import InputError
from pfof_engine.output.recipe import Recipe, parse_edges
from pfof_engine.reading.options import ReadOptions
from pfof_engine.reading.questions import flag

Command = Callable[..., None]

Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace an earlier result.")]
OutFolder = Annotated[Path, typer.Option(metavar="DIR", help="The folder to write.")]

_METAVARS = {"mapping": "ROLE=NAME", "number": "X", "list": "NAME", "text": "TEXT"}
_REFERENCE = ("match_radius", "group_zero")


def reads_catalog(command: Command) -> Command:
    """Give a command the options of a recipe: those of reading, richness, method and --recipe.

    The command takes the keyword `settings`, a dict of just the options that were given, and passes
    it to `make_recipe`.
    """
    shared = [*map(_reading_option, fields(ReadOptions)), *_RUN_OPTIONS]
    mappings = [spec.name for spec in fields(ReadOptions) if spec.metadata["kind"] == "mapping"]

    @wraps(command)
    def with_settings(**arguments: Any) -> None:
        settings = {p.name: value for p in shared if (value := arguments.pop(p.name)) is not None}
        for name in settings.keys() & mappings:
            settings[name] = role_pairs(flag(name), settings[name])
        if "z_bins" in settings:
            settings["z_bins"] = parse_edges(settings["z_bins"])
        command(**arguments, settings=settings)

    signature = inspect.signature(command, eval_str=True)
    own = [p for p in signature.parameters.values() if p.name != "settings"]
    with_settings.__signature__ = signature.replace(parameters=own + shared)  # type: ignore[attr-defined]
    with_settings.__annotations__ = {p.name: p.annotation for p in own + shared}
    return with_settings


def make_recipe(catalog: Path | None, settings: dict[str, Any], **more: Any) -> Recipe:
    """Return the recipe of --recipe, if given, overridden by the command line."""
    from pfof_engine.output.recipe_file import load_recipe

    changes = {k: v for k, v in {**settings, **more, "catalog": catalog}.items() if v is not None}
    stored = changes.pop("recipe", None)
    return Recipe.of(**changes) if stored is None else load_recipe(stored, **changes)


def role_pairs(option: str, pairs: Iterable[str]) -> dict[str, str]:
    """Return the mapping that repeats of `option` ROLE=NAME spell out."""
    mapping = {}
    for pair in pairs:
        role, equals, name = pair.partition("=")
        if not equals:
            raise InputError(f"{option} takes ROLE=NAME, such as z=photo_z, not {pair!r}.")
        mapping[role.strip()] = name
    return mapping


def _option(name: str, kind: Any, metavar: str, help: str, panel: str) -> inspect.Parameter:
    option = typer.Option(flag(name), metavar=metavar, help=help, rich_help_panel=panel)
    annotation = Annotated[kind | None, option]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def _reading_option(spec: Field[Any]) -> inspect.Parameter:
    about, kind = spec.metadata, spec.metadata["kind"]
    metavar = "FILE" if about["path"] else _METAVARS.get(kind, "WORD")
    choices = f" One of {', '.join(about['choices'])}." if kind == "choice" else ""
    of_reference = spec.name.startswith("reference") or spec.name in _REFERENCE
    return _option(
        spec.name,
        {"number": float, "list": list[str], "mapping": list[str]}.get(kind, str),
        "EXPR" if spec.name.endswith("where") else metavar,
        about["help"] + choices,
        "Reference" if of_reference else "Reading the catalog",
    )


_RUN_OPTIONS = [
    _option(name, kind, metavar, help, "The run")
    for name, kind, metavar, help in (
        ("recipe", str, "FILE", "An earlier run's recipe.toml; other options override it."),
        ("method", str, "WORD", "pfof, the paper's and the default; or refined."),
        ("min_richness", int, "N", "The fewest members of a group; 4 by default."),
        ("min_partner_richness", int, "N", "The same for a group's partner in scores."),
        ("min_reliability", float, "X", "With --method refined: keep only groups this reliable."),
        (
            "spec_z",
            str,
            "WORD",
            "Whose spectroscopic redshifts replace photo-z in the final run: catalog (its z_spec "
            "column, the default), reference (those and the reference's z) or none.",
        ),
        ("z_bins", str, "EDGES", "Also score in redshift bins, such as 0,0.4,0.8,1.2."),
        ("format", str, "WORD", "fits (the default), parquet, ecsv, csv or votable."),
    )
]
