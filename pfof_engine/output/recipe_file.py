"""recipe.toml, a stored format that every later release must open.

Within one `FORMAT_VERSION`, keys may be added but never renamed, removed or given a new meaning.
Defaults are written out, so that a changed default cannot change an old result.
"""

import hashlib
import os
import tomllib
from collections.abc import Callable, Iterable, Mapping
from importlib.metadata import version
from pathlib import Path, PurePosixPath
from typing import Any

import tomli_w

from pfof_engine.errors import InputError
from pfof_engine.output.recipe import PARAMETERS, Recipe
from pfof_engine.reading.options import ReadOptions
from pfof_engine.reading.questions import flag

FORMAT_VERSION = 1
MAX_BYTES = 16 * 2**20

_SECTIONS = {
    "input": ("catalog", *vars(ReadOptions())),
    "finder": ("method", *PARAMETERS, "min_richness", "min_reliability", "spec_z", "model"),
    "scores": ("min_partner_richness", "z_bins"),
    "output": ("format", "expected"),
}
_HEADER = "# Repeat this run with: pfof find --recipe recipe.toml --out DIR\n"


def software() -> str:
    return f"pfof-explorer {version('pfof-explorer')}"


def file_hash(path: str | Path, each: Callable[..., Iterable[str]] = map) -> str:
    """Return a file's SHA-256; for a folder, that of its Parquet files', which `each` maps over."""
    if (folder := Path(path).expanduser()).is_dir():
        from pfof_engine.reading.shards import parquet_files

        digests = each(file_hash, parquet_files(folder.absolute()))
        return hashlib.sha256("".join(digests).encode()).hexdigest()
    with Path(path).expanduser().open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def recipe_text(recipe: Recipe, folder: Path | None, hashes: Mapping[str, str]) -> str:
    """Return the recipe as it would be stored in `folder`; with None, inputs go by name alone."""

    def stored(path: str) -> str:
        full = Path(path).expanduser()
        try:
            return full.name if folder is None else Path(os.path.relpath(full, folder)).as_posix()
        except ValueError:  # on another Windows drive
            return full.absolute().as_posix()

    relative = recipe.with_paths(lambda _, path: stored(path))
    values = vars(relative) | vars(relative.reading) | dict(recipe.parameters)
    document: dict[str, Any] = {"format_version": FORMAT_VERSION, "software": software()}
    for section, names in _SECTIONS.items():
        document[section] = {k: values[k] for k in names if values.get(k) not in (None, (), {})}
    document["sha256"] = {stored(path): digest for path, digest in hashes.items()}
    return _HEADER + tomli_w.dumps({key: value for key, value in document.items() if value})


def load_recipe(path: str | Path, *, within: Path | None = None, **changes: Any) -> Recipe:
    """Open a recipe.toml, or the one in a folder, and apply `changes` as `Recipe.updated` does.

    Inputs that `changes` does not replace must still have their recorded content. With `within`,
    they are looked for in that folder alone, by name.
    """
    path = Path(path).expanduser()
    path = path / "recipe.toml" if path.is_dir() else path
    recorded, hashes = _parse(path)

    def locate(option: str, stored: str) -> str:
        if option in changes:
            return stored
        places = [path.parent / stored, path.parent / PurePosixPath(stored).name]
        places.insert(0, Path(os.path.normpath(places[0])))
        if recorded.catalog and changes.get("catalog"):  # inputs tend to move together
            beside = os.path.relpath(stored, PurePosixPath(recorded.catalog).parent)
            places.append(Path(changes["catalog"]).parent / beside)
        if within is not None:
            places = [within / PurePosixPath(stored).name]
        return _find_input(option, stored, places, hashes.get(stored), uploaded=within is not None)

    recipe = recorded.with_paths(locate).updated(**changes)
    # The same file under another path is no change.
    if changes.keys() == {"catalog"} and Path(changes["catalog"]).exists():
        same = file_hash(changes["catalog"]) == hashes.get(recorded.catalog or "")
        recipe = recipe.updated(expected=recorded.expected if same else None)
    return recipe


def _find_input(
    option: str, stored: str, places: list[Path], digest: str | None, uploaded: bool
) -> str:
    present = [
        place
        for place in dict.fromkeys(places)
        if (place.is_file() if uploaded else place.exists())
    ]
    for place in present:
        if digest is None or file_hash(place) == digest:
            return str(place)
    name = PurePosixPath(stored).name
    how = "as CATALOG" if option == "catalog" else f"with {flag(option)}"
    if present:
        remedy = "Upload the original" if uploaded else f"To use it anyway, give it {how}"
        raise InputError(f"{name} has changed since the recipe was written. {remedy}.")
    if uploaded:
        raise InputError(f"The recipe needs {name}. Upload it too.")
    raise InputError(f"The recipe needs {places[0]}, which is not there. Give its path {how}.")


def _parse(path: Path) -> tuple[Recipe, dict[str, str]]:
    if not path.is_file():
        raise InputError(f"There is no recipe at {path}.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path.name} is not a recipe: it is over {MAX_BYTES >> 20} MB.")
    try:
        document = tomllib.loads(path.read_text("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path.name} is not a recipe in TOML: {error}.") from None
    stated, maker = document.pop("format_version", None), document.pop("software", "a later one")
    if type(stated) is not int or stated < 1:
        raise InputError(f"{path.name} is not a recipe: it has no format_version.")
    if stated > FORMAT_VERSION:
        raise InputError(
            f"{path.name} has format {stated}, but {software()} reads up to {FORMAT_VERSION}. "
            f"Upgrade to the release that wrote it ({maker})."
        )
    hashes = document.pop("sha256", {})
    settings: dict[str, Any] = {}
    try:
        if not isinstance(hashes, dict):
            raise InputError("sha256 must be a section.")
        for section, entries in document.items():
            if section not in _SECTIONS or not isinstance(entries, dict):
                raise InputError(f"{section!r} is not one of its sections, {', '.join(_SECTIONS)}.")
            for name in entries.keys() - _SECTIONS[section]:
                Recipe.of(**{name: None})  # suggests the near miss
                raise InputError(f"{name!r} does not belong in [{section}].")
            settings |= entries
        return Recipe.of(**settings), hashes
    except InputError as error:
        raise InputError(f"In {path.name}: {error}") from None
