"""Write files whole or not at all, and never over anything without being asked to."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

from pfof_engine.errors import InputError

if TYPE_CHECKING:
    from astropy.table import Column, Table

Format = Literal["fits", "parquet", "ecsv", "csv", "votable"]
SUFFIXES: dict[Format, str] = {name: f".{name}" for name in get_args(Format)} | {"votable": ".vot"}

_NOT_IN_VOTABLE = ("int8", "uint16", "uint32", "uint64", "float16")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def format_of(path: Path) -> Format:
    """Return the table format that the name of `path` asks for."""
    known = {suffix: name for name, suffix in SUFFIXES.items()}
    known |= {".fit": "fits", ".xml": "votable", ".votable": "votable", ".pq": "parquet"}
    if path.suffix.lower() not in known:
        raise InputError(f"End the name {path.name} with one of {', '.join(SUFFIXES.values())}.")
    return known[path.suffix.lower()]


def check_room(targets: Iterable[Path], overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    """Refuse targets that are inputs or folders, and without `overwrite` any that exist."""
    inputs = [path for path in inputs if path.exists()]
    for target in targets:
        blocker = next(parent for parent in target.absolute().parents if parent.exists())
        if not blocker.is_dir():
            raise InputError(f"{blocker} is a file, not a folder. Choose another --out.")
        if not target.exists():
            continue
        if target.is_dir():
            raise InputError(f"{target} is a folder, not a file. Choose another --out.")
        if any(target.samefile(path) for path in inputs):
            raise InputError(f"{target} is an input of this run. Choose another --out.")
        if not overwrite:
            raise InputError(f"{target} exists. Choose another --out, or add --overwrite.")


@contextmanager
def staged(folder: Path, replaces: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield an empty folder; its files move into `folder` only if the block succeeds.

    The files of `replaces` go at the same moment. Any failure leaves `folder` as it was.
    """
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    try:
        work = Path(tempfile.mkdtemp(prefix=".pfof-", dir=nearest))
    except OSError as error:
        error.filename = str(folder.absolute())  # the user knows nothing of the other
        raise
    new, old = work / "new", work / "old"
    moved: list[tuple[Path, Path]] = []
    try:
        new.mkdir()
        old.mkdir()
        yield new
        if folder.exists():
            arriving = [(path, folder / path.name) for path in sorted(new.iterdir())]
            leaving = {*replaces, *(target for _, target in arriving)}
            moves = [(path, old / path.name) for path in leaving if path.exists()] + arriving
        else:
            folder.absolute().parent.mkdir(parents=True, exist_ok=True)
            moves = [(new, folder)]
        for source, target in moves:
            source.replace(target)
            moved.append((source, target))
    except BaseException:
        for source, target in reversed(moved):
            target.replace(source)
        shutil.rmtree(work, ignore_errors=True)  # not reached if old files could not be put back
        raise
    shutil.rmtree(work, ignore_errors=True)


def save_table(
    table: Table, path: str | Path, format: Format | None = None, *, overwrite: bool = False
) -> None:
    """Write one table safely, by default in the format that its name ends with."""
    path = Path(path)
    check_room([path], overwrite)
    with staged(path.parent) as folder:
        write_table(table, folder / path.name, format or format_of(path))


def write_table(table: Table, path: Path, format: Format) -> None:
    """Write `table` with its units, descriptions and metadata, as far as `format` holds them."""
    table = table.copy(copy_data=False)
    if format == "votable":
        _write_votable(table, path)
    elif format == "fits":
        _write_fits(table, path)
    elif format == "csv":
        _write_csv(table, path)
    else:
        table.write(path, format={"ecsv": "ascii.ecsv", "parquet": "parquet"}[format])


def _write_fits(table: Table, path: Path) -> None:
    import numpy as np

    table.meta = {key: _ascii(value) for key, value in table.meta.items()}
    for number, name in enumerate(table.colnames, 1):
        # Astropy would write int8 as true or false; and a blank needs a value to spare.
        has_blanks = np.ma.is_masked(table[name])
        if table[name].dtype == np.int8 or (has_blanks and table[name].dtype.kind in "bu"):
            table[name] = _widened(table[name])
        column = table[name]
        if column.dtype.kind == "U":  # FITS has bytes only; astropy reads them back as UTF-8
            text = np.asarray(column.filled("") if hasattr(column, "mask") else column)
            try:
                encoded = text.astype(f"S{text.itemsize // 4}")
            except UnicodeEncodeError:
                encoded = np.strings.encode(text, "utf-8")
            table[column.name] = table.Column(encoded, description=column.description)
        if column.description:  # where TOPCAT and the archives look for it
            table.meta[f"TCOMM{number}"] = _ascii(column.description)
    table.rename_columns(table.colnames, [_ascii(name) for name in table.colnames])
    table.write(path, format="fits")


def _widened(column: Column) -> Column:
    """Return numbers in a signed type that holds them all, or as text if there is none."""
    import numpy as np

    if column.dtype.kind == "u" and column.dtype.itemsize == 8:
        text = column.astype(str)
        return text.filled("") if hasattr(text, "mask") else text
    return with_safe_blank(column.astype(np.promote_types(column.dtype, np.int16)))


def with_safe_blank(column: Column) -> Column:
    """Replace the blank that astropy gives FITS integers, 999999, which may be an identifier."""
    import numpy as np

    if hasattr(column, "mask") and column.dtype.kind == "i":
        column.fill_value = np.iinfo(column.dtype).min
    return column


def _ascii(value: object) -> object:
    if isinstance(value, str) and not (value.isascii() and value.isprintable()):
        return value.encode("unicode_escape").decode()
    return value


def _write_votable(table: Table, path: Path) -> None:
    from astropy.io.votable import from_table, tree

    for name in table.colnames:
        if table[name].dtype.name in _NOT_IN_VOTABLE:
            table[name] = _widened(table[name])
    document = from_table(table)
    for key, value in table.meta.items():
        document.get_first_table().infos.append(tree.Info(name=key, value=str(value)))
    document.to_xml(str(path), tabledata_format="binary2")


def _write_csv(table: Table, path: Path) -> None:
    import numpy as np
    import pyarrow as pa
    from pyarrow import csv

    columns = {}
    for column in table.itercols():
        if column.ndim > 1:
            raise InputError(f"CSV cannot hold the vector column {column.name}: use --format fits.")
        values, blank = np.asarray(column), np.ma.getmaskarray(column)
        values = values.astype(values.dtype.newbyteorder("="), copy=False)
        if values.dtype.kind in "SUO":
            values = [inert(text) for text in column.astype(str).tolist()]  # type: ignore[assignment]
        elif values.dtype.kind == "f":
            blank = blank | np.isnan(values)
        columns[inert(column.name)] = pa.array(values, mask=blank)
    csv.write_csv(pa.table(columns), path)


def inert(text: str | None) -> str | None:
    """Mark text that a spreadsheet would take for a formula."""
    return f"'{text}" if text and text.lstrip(" ").startswith(_FORMULA_STARTS) else text
