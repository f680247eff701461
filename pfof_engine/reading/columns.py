"""The door that every table comes through: roles and a selection in, clean columns out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pfof_engine.arrays import Bools, Ints
from pfof_engine.errors import InputError
from pfof_engine.geometry.distances import SPEED_OF_LIGHT
from pfof_engine.reading import values
from pfof_engine.reading.formats import TableLike, open_table
from pfof_engine.reading.questions import NoRows, flag
from pfof_engine.reading.roles import Role, assign
from pfof_engine.reading.source import Column, Source
from pfof_engine.reading.where import Selection


@dataclass(frozen=True, eq=False)
class Columns:
    """The rows of a table that are still in use. `columns["ra"]` is the array of a role."""

    source: str
    n_rows: int
    """The number of rows in the input."""
    row: Ints
    """Each row's place in the input, from 0."""
    values: Mapping[str, NDArray[Any]]
    """By role. Positions are in degrees and cz in km/s; blanks are NaN, or "" among ids."""
    names: Mapping[str, str]
    """The column that took each role."""
    units: Mapping[str, str]
    """The unit that the input states for each role, or ""."""
    extra: Mapping[str, NDArray[Any]]
    dropped: Mapping[str, int]
    extra_units: Mapping[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.row)

    def __contains__(self, role: str) -> bool:
        return role in self.values

    def __getitem__(self, role: str) -> NDArray[Any]:
        return self.values[role]

    def setting(self, **arrays: NDArray[Any]) -> Columns:
        """Return a copy with new values for some roles."""
        return replace(self, values={**self.values, **arrays})

    def without(self, unusable: Bools, reason: str) -> Columns:
        """Return the other rows, and count these under a reason."""
        if not unusable.any():
            return self
        kept = ~unusable
        return replace(
            self,
            row=self.row[kept],
            values={role: array[kept] for role, array in self.values.items()},
            extra={name: array[kept] for name, array in self.extra.items()},
            dropped={**self.dropped, reason: int(unusable.sum())},
        )

    def require_rows(self) -> Columns:
        """Return these columns, or say why no row is left."""
        if len(self):
            return self
        causes = "; ".join(f"{count:,} {reason}" for reason, count in self.dropped.items())
        message = f"No row of {self.source} can be used: {causes or 'it has no rows'}."
        raise NoRows(message, self.dropped)


def read_columns(
    table: TableLike,
    roles: Sequence[Role],
    columns: Mapping[str, str] | None = None,
    where: str | None = None,
    *,
    keep: Sequence[str] = (),
    hdu: str | None = None,
    prefix: str = "",
) -> Columns:
    """Read the columns of some roles, dropping rows that are not selected or lack a required value.

    No row need be left: see `Columns.require_rows`. With `prefix="cluster_"`, messages name
    --cluster-column and --cluster-where.
    """
    selection = Selection(where, flag(f"{prefix}where")) if where else None
    source = open_table(table, hdu, hdu_option=f"{prefix}hdu")
    names = assign(source, roles, columns or {}, f"{prefix}columns")
    kept = [_find(source, name, "--keep") for name in keep]
    terms = {
        term: _find(source, term, selection.option)
        for term in (selection.names if selection else ())
        if selection and term not in names and not (term == "z" and "cz" in names)
    }
    needed = list(dict.fromkeys([*names.values(), *kept, *terms.values()]))
    loaded = dict(zip(needed, source.load(needed), strict=True))
    arrays = {r.name: r.convert(loaded[names[r.name]]) for r in roles if r.name in names}
    if "cz" in arrays and "z" not in arrays:
        arrays["z"] = arrays["cz"] / SPEED_OF_LIGHT
    n_rows = len(loaded[needed[0]].cells)
    result = Columns(
        source=source.name,
        n_rows=n_rows,
        row=np.arange(n_rows),
        values=arrays,
        names=names,
        units={role: values.unit_of(loaded[name]) for role, name in names.items()},
        extra={name: _carried(loaded[name]) for name in kept},
        dropped={},
        extra_units={name: values.unit_of(loaded[name]) for name in kept},
    )
    if selection:
        operands = {
            term: _operand(loaded[terms[term]], names.get("mag"))
            if term in terms
            else _role_operand(arrays[term], loaded[names.get(term) or names["cz"]])
            for term in selection.names
        }
        selected = np.broadcast_to(selection(operands), n_rows)
        result = result.without(~selected, f"not selected by {selection.option}")
    for role in roles:
        if role.required and result[role.name].dtype.kind == "f":
            result = without_blanks(result, role.name)
    return _on_the_sphere(result) if all(_needs(roles, n) for n in ("ra", "dec")) else result


def without_blanks(table: Columns, role: str) -> Columns:
    return table.without(np.isnan(table[role]), f"with no {role} (blank, NaN, −99 or the like)")


def _needs(roles: Sequence[Role], name: str) -> bool:
    return any(role.name == name and role.required for role in roles)


def _on_the_sphere(table: Columns) -> Columns:
    table = table.without(np.abs(table["ra"]) > 360, "with ra beyond ±360°")
    table = table.without(np.abs(table["dec"]) > 90, "with dec beyond ±90°")
    return table.setting(ra=table["ra"] % 360 % 360)  # a tiny negative angle first rounds to 360


def _find(source: Source, wanted: str, option: str) -> str:
    name = source.find(wanted)
    if name is None:
        raise InputError(source.lacks(wanted, option))
    return name


def _carried(column: Column) -> NDArray[Any]:
    """Return a plain array, unless it has blanks that its type cannot express."""
    array = values.as_written(column)
    return array if array.mask.any() and array.dtype.kind in "biu" else array.data


def _operand(column: Column, mag: str | None) -> np.ma.MaskedArray:
    # By any name, a magnitude of −99 must not pass for a bright one.
    if column.name == mag:
        return _role_operand(values.magnitudes(column), column)
    return values.as_written(column)


def _role_operand(array: NDArray[Any], column: Column) -> np.ma.MaskedArray:
    if array.ndim > 1:
        raise InputError(f"Column {column.name} holds vectors, so it cannot select rows.")
    if array.dtype.kind != "f":
        return values.as_written(column)
    single = column.cells.type == pa.float32()
    return np.ma.masked_invalid(array.astype(np.float32) if single else array)
