"""Write one table from consecutive parts, of which only one is in memory at a time.

Each part is written as any table is, and the files are joined. A first row with the widest text
and with every blank that occurs makes all parts store their columns alike; it is dropped again.
"""

from __future__ import annotations

import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from astropy.table import Column, MaskedColumn, Table

from pfof_engine.output.files import Format, with_safe_blank, write_table
from pfof_engine.parallel import Progress, checkpoint, chunks, no_progress

JOINABLE: tuple[Format, ...] = ("fits", "parquet", "csv")
ROWS_AT_ONCE = 100_000
_FITS_BLOCK = 2880


class Kind(NamedTuple):
    """How a column must be stored."""

    dtype: np.dtype
    has_blanks: bool


def kinds_of(table: Table) -> list[Kind]:
    kinds = []
    for column in table.itercols():
        dtype, values = column.dtype, np.asarray(column)
        if dtype.kind == "U" and np.ascontiguousarray(values).view(np.uint32).max(initial=0) > 127:
            dtype = np.result_type(dtype, np.strings.encode(values, "utf-8").dtype)
        kinds.append(Kind(dtype, bool(np.ma.is_masked(column))))
    return kinds


def common_kinds(parts: Iterable[Sequence[Kind]]) -> list[Kind]:
    return [
        Kind(np.result_type(*{kind.dtype for kind in own}), any(kind.has_blanks for kind in own))
        for own in zip(*parts, strict=True)
    ]


def write_large(table: Table, path: Path, format: Format, progress: Progress = no_progress) -> None:
    """Do as `write_table`, without the copies of the whole table that its writers make."""
    if len(table) <= ROWS_AT_ONCE or format not in JOINABLE:
        return write_table(table, path, format)

    def parts() -> Iterator[Table]:
        for rows in chunks(len(table), ROWS_AT_ONCE):
            progress(rows.start / len(table), f"Writing {path.stem}")
            yield table[rows]

    return write_parts(parts(), kinds_of(table), path, format)


def write_parts(parts: Iterable[Table], kinds: Sequence[Kind], path: Path, format: Format) -> None:
    """Write one or more tables as one, with the first's metadata. `format` must be `JOINABLE`."""
    piece = path.with_name(f"part-{path.name}")

    def written() -> Iterator[Path]:
        for part in parts:
            checkpoint()
            write_table(part if format == "csv" else _with_first_row(part, kinds), piece, format)
            yield piece
            piece.unlink()

    {"fits": _join_fits, "parquet": _join_parquet, "csv": _join_csv}[format](written(), path)


def _with_first_row(table: Table, kinds: Sequence[Kind]) -> Table:
    columns = []
    for column, (dtype, has_blanks) in zip(table.itercols(), kinds, strict=True):
        data = np.zeros((len(column) + 1, *column.shape[1:]), dtype)
        data[1:] = np.asarray(column)
        if dtype.kind == "U":
            data[0] = "x" * (dtype.itemsize // 4)
        about = {"name": column.name, "unit": column.unit, "description": column.description}
        if has_blanks:
            mask = np.insert(np.ma.getmaskarray(column), 0, True, axis=0)
            columns.append(with_safe_blank(MaskedColumn(data, mask=mask, **about)))
        else:
            columns.append(Column(data, copy=False, **about))
    return Table(columns, meta=table.meta, copy=False)


def _join_fits(pieces: Iterator[Path], path: Path) -> None:
    from astropy.io.fits import Header

    header, n_rows = None, 0
    with path.open("wb") as out:
        for piece in pieces:
            with piece.open("rb") as file:
                primary, own = Header.fromfile(file), Header.fromfile(file)
                if header is None:
                    header = own
                    out.write((primary.tostring() + header.tostring()).encode())
                width, length = own["NAXIS1"], own["NAXIS2"] - 1
                file.seek(width, 1)
                out.write(file.read(width * length))
                n_rows += length
        assert header is not None
        out.write(bytes(-out.tell() % _FITS_BLOCK))
        header["NAXIS2"] = n_rows
        out.seek(0)
        out.write((primary.tostring() + header.tostring()).encode())


def _join_parquet(pieces: Iterator[Path], path: Path) -> None:
    import pyarrow.parquet as pq

    first = pq.read_table(next(pieces))
    with pq.ParquetWriter(path, first.schema) as out:
        out.write_table(first[1:])
        del first
        for piece in pieces:
            out.write_table(pq.read_table(piece)[1:])


def _join_csv(pieces: Iterator[Path], path: Path) -> None:
    with path.open("wb") as out:
        for piece in pieces:
            with piece.open("rb") as file:
                if out.tell():
                    file.readline()
                shutil.copyfileobj(file, out)
