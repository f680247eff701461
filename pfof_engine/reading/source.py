"""A table of any format, opened but not yet read."""

from __future__ import annotations

import difflib
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa

from pfof_engine.errors import InputError
from pfof_engine.reading.questions import listing

if TYPE_CHECKING:
    from astropy.table import Table


class Column(NamedTuple):
    """A column as the file has it. Arrow is the common form: any type can have missing values."""

    name: str
    cells: pa.Array
    unit: str = ""
    decimal: str = "."
    """The decimal mark, for numbers that are still text."""


@dataclass(frozen=True)
class Source:
    """Column names and header entries, and the means to load just the columns that are needed."""

    name: str
    names: Sequence[str]
    load: Callable[[Sequence[str]], list[Column]]
    meta: Mapping[str, Any] = field(default_factory=dict)
    """Header entries, with keys in upper case."""
    notes: tuple[str, ...] = ()

    def find(self, wanted: str) -> str | None:
        """Return the column meant by a name, in any letter case if that is clear, or a number."""
        if wanted in self.names:
            return wanted
        alike = [name for name in self.names if name.casefold() == wanted.strip().casefold()]
        if len(alike) == 1:
            return alike[0]
        if wanted.isdecimal() and 1 <= float(wanted) <= len(self.names):
            return self.names[int(wanted) - 1]
        return None

    def lacks(self, wanted: str, option: str) -> str:
        """Return the message for a column that `find` did not find."""
        near = [name for name in self.names if name.casefold() == wanted.casefold()]
        near = near or difflib.get_close_matches(wanted, self.names, 3)
        hint = f"Did you mean {' or '.join(near)}?" if near else f"It has {listing(self.names)}."
        return f"{option}: {self.name} has no column {wanted!r}. {hint}"


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Turn whatever a format's library raises about a file into one message that names it."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about standards, which users cannot mend
            yield
    except (InputError, MemoryError):
        raise
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"Cannot open {name}: {error.strerror or 'no such file'}.") from error
    except Exception as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"Cannot read {name}; it may be cut short or damaged: {cause}") from error


def distinct(names: Sequence[str]) -> list[str]:
    """Name blank columns col1, col2, … and mark every copy of a repeated name with its number."""
    count = Counter(names)
    return [
        f"col{number}" if not name else f"{name} (#{number})" if count[name] > 1 else name
        for number, name in enumerate(names, 1)
    ]


def from_astropy(table: Table, name: str) -> Source:
    """Wrap an astropy table. Its columns are converted only when they are asked for."""
    if any(hasattr(column, "frame") for column in table.itercols()):
        from astropy.table import represent_mixins_as_columns

        table = represent_mixins_as_columns(table)  # a SkyCoord c becomes c.ra and c.dec

    def load(names: Sequence[str]) -> list[Column]:
        with blaming(name):
            return [
                Column(key, _to_arrow(table[key]), str(getattr(table[key], "unit", None) or ""))
                for key in names
            ]

    meta = {str(key).upper(): value for key, value in table.meta.items()}
    return Source(name, table.colnames, load, meta)


def _to_arrow(column: Any) -> pa.Array:
    values = np.asarray(column)
    missing = np.broadcast_to(getattr(column, "mask", False), values.shape)
    if values.dtype.kind == "S":
        values = np.strings.decode(values, "utf-8", "replace")
    if values.dtype.kind in "UT":
        values = values.astype(object)
    flat = values.astype(values.dtype.newbyteorder("="), copy=False).ravel()
    cells = pa.array(flat, mask=missing.ravel() if missing.any() else None)
    width = int(np.prod(values.shape[1:]))
    return cells if width == 1 else pa.FixedSizeListArray.from_arrays(cells, width)
