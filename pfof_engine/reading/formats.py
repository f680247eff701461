"""Opening a table. The format is told from the first bytes, since file names often mislead."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias
from xml.parsers import expat

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pfof_engine.errors import InputError
from pfof_engine.reading.delimited import open_delimited
from pfof_engine.reading.described import described_format, open_described
from pfof_engine.reading.lines import read_lines, unpacked
from pfof_engine.reading.questions import Question, flag, listing
from pfof_engine.reading.source import Column, Source, blaming, distinct, from_astropy

if TYPE_CHECKING:
    from astropy.table import Table
    from pandas import DataFrame

TableLike: TypeAlias = "str | os.PathLike[str] | Table | DataFrame | pa.Table | Source"

FITS, HDF5, PARQUET, NPY = b"SIMPLE  =", b"\x89HDF", b"PAR1", b"\x93NUMPY"
SAMPLE_LINES = 2000
REFUSED = {
    b"\x80": "a pickle, which is never opened because it can run code",
    b"PK\x03\x04": "a ZIP archive or a spreadsheet",
    b"\xd0\xcf\x11\xe0": "a spreadsheet",
    NPY: "a NumPy array (p(z) curves go with --pz)",
}


def column_names(table: TableLike, hdu: str | None = None, separator: str = "auto") -> list[str]:
    """List a table's columns. Plain FITS, Parquet and delimited text are not read to the end."""
    return list(open_table(table, hdu, separator).names)


def open_table(
    table: TableLike, hdu: str | None = None, separator: str = "auto", hdu_option: str = "hdu"
) -> Source:
    """Open a file, a folder of Parquet files, an astropy or Arrow table, or a DataFrame."""
    if isinstance(table, Source):
        return table
    if not isinstance(table, str | os.PathLike):
        return _in_memory(table)
    path = Path(table).expanduser()  # as a Path, no library can take it for a URL
    with blaming(path.name):
        if path.is_dir():
            from pfof_engine.reading.shards import Shards

            return Shards.of(path).whole()
        head = first_bytes(path)
        if head.startswith(PARQUET):
            return _parquet(path)
        if head.startswith(FITS):
            return _fits(path, hdu, hdu_option)
        if head.startswith(HDF5):
            return _hdf5(path, hdu, hdu_option)
        if b"<VOTABLE" in head:
            return _votable(path, hdu, hdu_option)
        for signature, what in REFUSED.items():
            if head.startswith(signature):
                raise InputError(f"{path.name} is {what}. Save it as FITS, Parquet or CSV.")
        sample = list(islice(read_lines(path), SAMPLE_LINES))
        if format := described_format(sample):
            return open_described(path, format)
        return open_delimited(path, sample, separator)


def first_bytes(path: Path) -> bytes:
    """Return the start of a file, after any compression."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a regular file.")
    with unpacked(path) as stream:
        return stream.read(4096)


def _choose(path: Path, tables: dict[int, str], wanted: str | None, option: str) -> int:
    """Return the number of the table that is meant, among numbered names."""
    if not tables:
        raise InputError(f"{path.name} holds no table, or is cut short.")
    meant = [
        number
        for number, name in tables.items()
        if wanted is None or wanted.casefold() in (str(number), name.casefold())
    ]
    if len(meant) == 1:
        return meant[0]
    labels = listing([f"{number} {name}".strip() for number, name in tables.items()])
    message = f"{path.name} holds the tables {labels}. Choose one with {flag(option)}."
    raise Question(message, option, [str(number) for number in tables])


def _fits(path: Path, hdu: str | None, option: str) -> Source:
    from astropy.io import fits
    from astropy.table import Table

    with fits.open(path, character_as_bytes=True) as hdus:
        kinds = (fits.BinTableHDU, fits.TableHDU)
        tables = {number: h.name for number, h in enumerate(hdus) if isinstance(h, kinds)}
        chosen = hdus[_choose(path, tables, hdu, option)]
        # NaN is dealt with later; masking it here would read every column of a mapped file.
        table = Table.read(chosen, mask_invalid=False, unit_parse_strict="silent")
    return from_astropy(table, path.name)


def _hdf5(path: Path, hdu: str | None, option: str) -> Source:
    import h5py
    from astropy.table import Table

    with h5py.File(path) as file:
        nodes = {"/": file}
        file.visititems(nodes.__setitem__)
        # A table is a compound dataset, or a group with a plain dataset for each column.
        found: dict[str, list[str]] = {}
        for name, node in nodes.items():
            if isinstance(node, h5py.Dataset) and node.ndim and "__table_column_meta__" not in name:
                if node.external or node.is_virtual:
                    raise _only_links(path)
                parent, _, leaf = name.rpartition("/")
                found.setdefault(name if node.dtype.names else parent or "/", []).append(leaf)
        tables = dict(enumerate(found, 1))
        name = tables[_choose(path, tables, hdu, option)]
        if isinstance(nodes[name], h5py.Dataset):
            return from_astropy(Table.read(file, path=name, format="hdf5"), path.name)
        # Fortran and IDL write a number as an array of one.
        meta = {k.upper(): np.squeeze(v)[()] for k, v in nodes[name].attrs.items()}

    def load(names: Sequence[str]) -> list[Column]:
        with blaming(path.name), h5py.File(path) as file:
            table = Table({key: file[name][key][()] for key in names}, copy=False)
            about = [file[name][key].attrs for key in names]
            units = [np.asarray(a.get("unit", a.get("units", "")), str).item() for a in about]
        columns = from_astropy(table, path.name).load(names)
        return [column._replace(unit=unit) for column, unit in zip(columns, units, strict=True)]

    return Source(path.name, found[name], load, meta)


def _votable(path: Path, hdu: str | None, option: str) -> Source:
    from astropy.io import votable

    def refuse_link(tag: str, attributes: dict[str, str]) -> None:
        if tag.endswith("STREAM") and any(name.endswith("href") for name in attributes):
            raise _only_links(path)

    scanner = expat.ParserCreate()
    scanner.StartElementHandler = refuse_link
    with unpacked(path) as stream:
        scanner.ParseFile(stream)
    found = list(votable.parse(str(path.resolve()), verify="ignore").iter_tables())
    tables = {number: table.name or "" for number, table in enumerate(found, 1)}
    chosen = found[_choose(path, tables, hdu, option) - 1]
    table = chosen.to_table(use_names_over_ids=True)
    table.meta.update({entry.name: entry.value for entry in (*chosen.params, *chosen.infos)})
    return from_astropy(table, path.name)


def _only_links(path: Path) -> InputError:
    """The libraries would follow a link, to the network or to another file."""
    return InputError(f"{path.name} only links to its data. Save it with the data inside.")


def _parquet(path: Path) -> Source:
    import pyarrow.parquet as pq

    def read(names: list[str]) -> pa.Table:
        with blaming(path.name), pq.ParquetFile(path) as file:
            return file.read(names)

    return from_arrow(path.name, pq.read_schema(path), read)


def from_arrow(name: str, schema: pa.Schema, read: Callable[[list[str]], pa.Table]) -> Source:
    header = {
        k.decode().upper(): v.decode(errors="replace") for k, v in (schema.metadata or {}).items()
    }
    meta = header | json.loads(header.get("PANDAS_ATTRS", "{}"))
    units = {entry.name: (entry.metadata or {}).get(b"unit", b"").decode() for entry in schema}
    if "TABLE_META_YAML" in header:
        from astropy.table.meta import get_header_from_yaml

        described = get_header_from_yaml(header["TABLE_META_YAML"].splitlines())
        meta |= described.get("meta", {})
        units |= {
            entry["name"]: entry["unit"] for entry in described["datatype"] if "unit" in entry
        }
    # Astropy stores a masked column's mask as a column of its own.
    masks = {key: f"{key}.mask" for key in schema.names if f"{key}.mask" in units}

    def load(names: Sequence[str]) -> list[Column]:
        table = read([*names, *(masks[key] for key in names if key in masks)])
        columns = []
        for key in names:
            cells = table[key].combine_chunks()
            if key in masks:
                cells = pc.if_else(table[masks[key]].combine_chunks(), None, cells)
            columns.append(Column(key, cells, units[key]))
        return columns

    names = [key for key in schema.names if key not in masks.values()]
    return Source(name, names, load, {str(key).upper(): value for key, value in meta.items()})


def _in_memory(table: Any) -> Source:
    if isinstance(table, pa.Table):
        return from_arrow("the table", table.schema, table.select)
    if hasattr(table, "colnames"):
        return from_astropy(table, "the table")
    if not hasattr(table, "iloc"):
        kind = type(table).__name__
        raise InputError(f"Expected a path, an astropy Table or a DataFrame, not {kind}.")
    frame = table.reset_index() if table.index.name not in (None, *table.columns) else table
    known = distinct([str(name) for name in frame.columns])

    def load(names: Sequence[str]) -> list[Column]:
        with blaming("the table"):
            series = {key: frame.iloc[:, known.index(key)] for key in names}
            cells = pa.table({key: pa.array(values) for key, values in series.items()})
        return [Column(key, cells[key].combine_chunks()) for key in names]

    meta = {str(key).upper(): value for key, value in table.attrs.items()}
    return Source("the table", known, load, meta)
