"""A folder of Parquet files as one table, of which any run of rows can be read alone."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from pfof_engine.errors import InputError
from pfof_engine.reading.formats import from_arrow
from pfof_engine.reading.questions import listing
from pfof_engine.reading.source import Column, Source, blaming

_SUFFIXES = (".parquet", ".parq", ".pq")


def parquet_files(folder: Path) -> list[Path]:
    """List the Parquet files in and below a folder, sorted. Names from . or _ on are not data."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in _SUFFIXES
        and not re.search(r"(^|/)[._]", path.relative_to(folder).as_posix())
        and not path.is_dir()
    )


@dataclass(frozen=True)
class Shards:
    """What the files' footers say. It is small enough to send to another process."""

    name: str
    files: Sequence[Path]
    first_row: Sequence[int]
    """Of each file; then the number of rows."""
    types: dict[str, pa.DataType]
    """For each column, a type that holds what every file has."""

    @classmethod
    def of(cls, path: Path) -> Shards:
        """Open a folder, or a single Parquet file."""
        files = parquet_files(path) if path.is_dir() else [path]
        name, first_row = path.resolve().name, [0]
        if not files:
            raise InputError(f"The folder {name} holds no file that ends in .parquet.")
        for file in files:
            with blaming(file.name), pq.ParquetFile(file) as opened:
                own, n_rows = opened.schema_arrow, opened.metadata.num_rows
                source = from_arrow(file.name, own, own.empty_table().select)
                columns = source.load(source.names)
            schema = pa.schema({c.name: _plain(c.cells.type) for c in columns})
            units = {(column.name, column.unit) for column in columns}
            if file is files[0]:
                common, first_units = schema, units
            if odd := sorted({name for name, _ in units ^ first_units}):
                raise InputError(
                    f"The files of {name} must have the same columns and units, but {file.name} "
                    f"and {files[0].name} differ in {listing(odd)}."
                )
            try:
                common = pa.unify_schemas([common, schema], promote_options="permissive")
            except pa.ArrowException as error:
                raise InputError(f"{file.name} does not fit the other files: {error}.") from None
            first_row.append(first_row[-1] + n_rows)
        types = dict(zip(common.names, common.types, strict=True))
        return cls(name, [file.absolute() for file in files], first_row, types)

    def __len__(self) -> int:
        return self.first_row[-1]

    def whole(self) -> Source:
        """Return all rows, with the header entries on which the files agree."""
        first, *others = (self._file(k, slice(0, 0)).meta for k in range(len(self.files)))
        meta = {k: v for k, v in first.items() if all(repr(o.get(k)) == repr(v) for o in others)}
        notes = []
        if others and any("AREA" in header for header in (first, *others)):
            meta.pop("AREA", None)
            notes.append("The files' AREA is not used: it could mean one file, or all of them.")
        if "OMEGA_M" not in meta and any("OMEGA_M" in header for header in (first, *others)):
            notes.append("The files' OMEGA_M is not used: they disagree. Set it with --omega-m.")
        return replace(self.rows(slice(0, len(self))), meta=meta, notes=tuple(notes))

    def rows(self, rows: slice) -> Source:
        """Return a run of rows, which may begin and end anywhere."""
        first = min(int(np.searchsorted(self.first_row, rows.start, "right")), len(self.files)) - 1
        last = max(int(np.searchsorted(self.first_row, min(rows.stop, len(self)))), first + 1)

        def load(names: Sequence[str]) -> list[Column]:
            _require_memory(min(rows.stop, len(self)) - rows.start, len(names), self.name)
            parts = [self._file(k, rows).load(names) for k in range(first, last)]
            columns = []
            for name in names:  # each column's parts are freed once they are joined
                own = [part.pop(0) for part in parts]
                with blaming(f"column {name} of {self.name}"):
                    cells = pa.concat_arrays([c.cells.cast(self.types[name]) for c in own])
                columns.append(own[0]._replace(cells=cells))
                own.clear()
                pa.default_memory_pool().release_unused()
            return columns

        return Source(self.name, list(self.types), load)

    def _file(self, k: int, rows: slice) -> Source:
        path, offset = self.files[k], self.first_row[k]
        with blaming(path.name):
            read = partial(_read_rows, path, rows.start - offset, rows.stop - offset)
            return from_arrow(path.name, pq.read_schema(path), read)


def _require_memory(n_rows: int, n_columns: int, name: str) -> None:
    """Refuse at once what the system would kill later. A cell is held raw and converted."""
    if hasattr(os, "sysconf"):
        memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
        if 16 * n_rows * n_columns > memory:
            raise InputError(
                f"The {n_rows:,} rows of {name} do not fit in {memory / 1e9:.0f} GB. Cut a field "
                "with --cone, or run pfof find with --workers."
            )


def _plain(kind: pa.DataType) -> pa.DataType:
    return kind.value_type if pa.types.is_dictionary(kind) else kind


def _read_rows(path: Path, start: int, stop: int, names: list[str]) -> pa.Table:
    """Read in batches, so that a huge row group is never in memory whole."""
    with blaming(path.name), pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
        sizes = [file.metadata.row_group(k).num_rows for k in range(file.num_row_groups)]
        edges = np.cumsum([0, *sizes])
        groups = np.flatnonzero((edges[1:] > start) & (edges[:-1] < stop)).tolist()
        if not (groups and edges[-1]):
            return file.schema_arrow.empty_table().select(names)
        batches, row = [], int(edges[groups[0]])
        for batch in file.iter_batches(row_groups=groups, columns=names):
            if row + len(batch) > start:
                batches.append(batch[max(start - row, 0) : stop - row])
            if (row := row + len(batch)) >= stop:
                break
        return pa.Table.from_batches(batches)
