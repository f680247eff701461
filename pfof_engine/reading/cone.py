"""A round field, cut from a table or a folder of which the rest is never held."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pfof_engine.arrays import Ints
from pfof_engine.catalog.footprint import FULL_SKY, Footprint
from pfof_engine.errors import InputError
from pfof_engine.geometry.sphere import separation
from pfof_engine.parallel import checkpoint, chunks
from pfof_engine.reading.columns import Columns, read_columns
from pfof_engine.reading.formats import TableLike
from pfof_engine.reading.roles import DEC, RA
from pfof_engine.reading.source import Column, Source

_ROWS_AT_ONCE = 1 << 20
FILLED = 0.97
"""Galaxies that seem to cover this share of the cone cover it all: the estimate is no finer."""


class Cone(NamedTuple):
    """In degrees."""

    ra: float
    dec: float
    radius: float

    @classmethod
    def parse(cls, text: str) -> Cone:
        try:
            ra, dec, radius = map(float, text.replace(",", " ").split())
        except ValueError:
            ra = dec = radius = math.nan
        if not (abs(ra) <= 360 and abs(dec) <= 90 and 1e-4 <= radius <= 180):
            raise InputError(
                f"--cone takes RA,DEC,RADIUS in degrees, such as 150.1,2.2,0.5, not {text[:40]!r}."
            )
        return cls(ra % 360, dec, radius)

    @property
    def area(self) -> float:
        return FULL_SKY * math.sin(math.radians(self.radius) / 2) ** 2

    @property
    def footprint(self) -> Footprint:
        return Footprint.from_cone(*self)


class Cut(NamedTuple):
    """The rows of a table that lie in a cone."""

    source: Source
    row: Ints
    """Their places in the whole table."""
    n_rows: int

    def restore(self, table: Columns) -> Columns:
        """Number and count rows that were read from `source` as those of the whole table."""
        outside = self.n_rows - len(self.row)
        dropped = {"outside the cone": outside} if outside else {}
        return replace(
            table, row=self.row[table.row], n_rows=self.n_rows, dropped={**dropped, **table.dropped}
        )


def cut_cone(table: TableLike, opened: Source, cone: Cone, columns: Mapping[str, str]) -> Cut:
    """Scan the positions of `table`, which is `opened`. A folder is scanned a part at a time."""
    parts = [opened]
    if isinstance(table, str | os.PathLike) and (path := Path(table).expanduser()).is_dir():
        from pfof_engine.reading.shards import Shards

        shards = Shards.of(path)
        parts = [shards.rows(rows) for rows in chunks(len(shards), _ROWS_AT_ONCE)]
    given = {role: name for role, name in columns.items() if role in ("ra", "dec")}
    found, rows, n_rows = [], [], 0
    for part in parts:
        checkpoint()
        sky = read_columns(part, [RA, DEC], given)
        near = np.flatnonzero(np.abs(sky["dec"] - cone.dec) <= cone.radius + 1e-9)
        angle = separation(sky["ra"][near], sky["dec"][near], cone.ra, cone.dec)
        inside = sky.row[near[angle <= math.radians(cone.radius)]]
        if len(inside):
            found.append((part, inside))
            rows.append(inside + n_rows)
        n_rows += sky.n_rows
    if not found:
        raise InputError(
            f"No row of {opened.name} lies within {cone.radius:g}° of RA = {cone.ra:g}°, "
            f"Dec = {cone.dec:g}°. Check --cone."
        )

    def load(names: Sequence[str]) -> list[Column]:
        taken = [
            [column._replace(cells=column.cells.take(inside)) for column in part.load(names)]
            for part, inside in found
        ]
        return [
            own[0]._replace(cells=pa.concat_arrays([column.cells for column in own]))
            for own in zip(*taken, strict=True)
        ]

    return Cut(replace(opened, load=load), np.concatenate(rows), n_rows)
