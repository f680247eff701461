"""From a file's cells to clean arrays: native types, our units, and NaN for what is missing."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pfof_engine.arrays import Floats, as_floats
from pfof_engine.errors import InputError
from pfof_engine.geometry.distances import SPEED_OF_LIGHT
from pfof_engine.reading.source import Column

BLANKS = ["", "nan", "na", "n/a", "#n/a", "<na>", "null", "none", "-", "--", "---", "...", "\\n"]
PLACEHOLDERS = [-99.0, -99.9, -99.99, -99.999, -999.0, -999.9, -9999.0, -99999.0]

UNIT_IN_NAME = r"\s*[(\[]([^)\]]*)[)\]]$"
SEXAGESIMAL = (
    r"^(?P<sign>[-+]?)(?P<whole>\d+)\s*(?P<mark>[:hd° ])\s*(?P<minutes>[0-5]?\d(?:\.\d*)?)"
    r"(?:\s*[:m'′ ]\s*(?P<seconds>(?:[0-5]?\d|60)(?:\.\d*)?))?\s*[ms'′\"″]?$"
)
SPELLINGS = {
    **dict.fromkeys(["degrees", "degree", "deg", "°", "d:m:s", "dms"], "deg"),
    **dict.fromkeys(["h", "hr", "hour", "hours", "h:m:s", "hms"], "hourangle"),
    **dict.fromkeys(["radians", "rad"], "rad"),
    **dict.fromkeys(["km/s", "km/sec", "km s-1", "kms-1"], "km/s"),
}


def is_text(cells: pa.Array) -> bool:
    return cells.type in (pa.string(), pa.large_string(), pa.string_view())


def tidy(column: Column) -> pa.Array:
    """Return the cells with text trimmed, and with every way of writing nothing as a null."""
    cells = column.cells
    if pa.types.is_dictionary(cells.type):
        cells = cells.dictionary_decode()
    if pa.types.is_nested(cells.type):
        raise InputError(f"Column {column.name} holds several values in each row.")
    if not (is_text(cells) or cells.type in (pa.binary(), pa.null())):
        return cells
    cells = pc.utf8_trim_whitespace(cells.cast(pa.string()))
    return pc.if_else(pc.is_in(pc.utf8_lower(cells), pa.array(BLANKS)), None, cells)


def numbers(column: Column) -> Floats:
    """Return a column as it is written. A cell that is neither a number nor blank is refused."""
    if is_text(column.cells) and column.decimal == ".":
        with suppress(pa.ArrowInvalid):  # most columns need no tidying
            _doubles(column.cells[:1000])  # a cast is slow to fail
            return _doubles(column.cells)
    cells = tidy(column)
    if is_text(cells):
        cells = _with_plain_marks(cells, column)
    try:
        return _doubles(cells)
    except pa.ArrowException:
        plain = r"(?i)^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf(inity)?|nan)$"
        raise _misfit(column, pc.match_substring_regex(cells.cast(pa.string()), plain)) from None


def _doubles(cells: pa.Array) -> Floats:
    return as_floats(cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))


def _with_plain_marks(cells: pa.Array, column: Column) -> pa.Array:
    cells = pc.replace_substring(cells, "−", "-")
    if column.decimal == ".":
        return cells
    # Where commas are decimal marks, a point could be one too, or could mark thousands.
    if pc.any(pointed := pc.match_substring(cells, ".")).as_py():
        raise _misfit(column, pc.invert(pointed))
    return pc.replace_substring(cells, ",", ".")


def _misfit(column: Column, fits: pa.Array) -> InputError:
    row = max(0, pc.index(fits, False).as_py())
    cell = str(column.cells[row].as_py()).strip()[:40]
    hint = " Use one decimal mark throughout, and none for thousands." if "," in cell else ""
    return InputError(f"Column {column.name} has {cell!r} in row {row + 1:,}: not a number.{hint}")


def measurements(column: Column) -> Floats:
    """Return numbers, with NaN for infinities and for −99 and its kin."""
    return _without(numbers(column), PLACEHOLDERS)


def _without(values: Floats, placeholders: list[float]) -> Floats:
    with np.errstate(over="ignore"):
        single = values.astype(np.float32)  # −99.9 is another number in each precision
    values[np.isin(single, np.array(placeholders, np.float32)) | np.isinf(values)] = np.nan
    return values


def magnitudes(column: Column) -> Floats:
    values = numbers(column)
    return np.where(np.abs(values) < 90, values, np.nan)


def unit_of(column: Column) -> str:
    """Return the unit that the file states, or that ends a name such as "RA (deg)"."""
    in_name = re.search(UNIT_IN_NAME, column.name)
    unit = column.unit.strip('" ')
    if in_name and not unit and (in_name[1].lower() in SPELLINGS or _parsed(in_name[1])):
        unit = in_name[1]
    return SPELLINGS.get(unit.lower(), unit if unit.strip("-") else "")


def _parsed(unit: str) -> Any:
    from astropy import units

    parsed = units.Unit(unit, parse_strict="silent")
    return None if isinstance(parsed, units.UnrecognizedUnit) else parsed


def conversion(unit: str, target: str) -> float | None:
    """Return what turns a unit into the target, if anything does."""
    if unit in ("", target):
        return 1.0 if unit else None
    parsed = _parsed(unit)
    return parsed.to(target) if parsed is not None and parsed.is_equivalent(target) else None


def declinations(column: Column) -> Floats:
    return _degrees(column, in_hours=False)


def right_ascensions(column: Column) -> Floats:
    return _degrees(column, in_hours=unit_of(column) != "deg")


def _degrees(column: Column, in_hours: bool) -> Floats:
    factor = conversion(unit_of(column), "deg")
    if factor is None and unit_of(column):
        raise InputError(f"Column {column.name} is in {unit_of(column)!r}, which is not an angle.")
    cells = tidy(column)
    if not (is_text(cells) and pc.any(pc.match_substring_regex(cells, r"\d[:hd° ] *\d")).as_py()):
        return measurements(column._replace(cells=cells)) * (factor or 1)

    # Astropy's Angle parses one string at a time, which takes a minute for a large catalog.
    parts = pc.extract_regex(_with_plain_marks(cells, column), SEXAGESIMAL)
    fits = pc.equal(parts.is_valid(), cells.is_valid())
    if not pc.all(fits).as_py():
        raise _misfit(column, fits)
    sign, whole, mark, minutes, seconds = (Column(column.name, part) for part in parts.flatten())
    size = numbers(whole) + numbers(minutes) / 60 + np.nan_to_num(numbers(seconds)) / 3600
    marks = mark.cells.to_numpy(zero_copy_only=False)
    hours = (marks == "h") | (in_hours & (marks != "d") & (marks != "°"))
    if (size[hours] > 24).any():
        raise InputError(f"Column {column.name} runs past 24 hours. Write degrees as 150d06m30s.")
    negative = sign.cells.to_numpy(zero_copy_only=False) == "-"  # also that of −00
    return size * np.where(hours, 15, 1) * np.where(negative, -1, 1)


def velocities(column: Column) -> Floats:
    """Return cz in km/s."""
    factor = conversion(unit_of(column), "km/s")
    if factor is None and unit_of(column):
        raise InputError(f"Column {column.name} is in {unit_of(column)!r}, not a velocity.")
    return measurements(column) * (factor or 1)


def redshifts(column: Column) -> Floats:
    """Return redshifts or their errors, also from a column that its unit or name shows to be cz."""
    if conversion(unit_of(column), "km/s") or re.match(r"(?i)(e_)?cz", column.name):
        return velocities(column) / SPEED_OF_LIGHT
    return _without(numbers(column), [*PLACEHOLDERS, 9.99, 9.999, 99, 99.9, 99.99, 999, 9999])


def labels(column: Column) -> pa.Array:
    """Return identifiers: whole numbers where that loses nothing, else text."""
    cells = tidy(column)
    if pa.types.is_floating(cells.type):
        cells = pc.if_else(pc.is_nan(cells), None, cells)
    whole = cells
    if is_text(cells):
        # A column of integers with a blank is often saved as 1.0, 2.0, …
        if not pc.all(pc.match_substring_regex(cells, r"^-?(0|[1-9]\d*)([.,]0+)?$")).as_py():
            return cells
        whole = pc.replace_substring_regex(cells, r"[.,]0+$", "")
    if pa.types.is_integer(cells.type):
        return cells
    for kind in (pa.int64(), pa.uint64()):
        try:
            return whole.cast(kind)
        except pa.ArrowException:
            continue
    return cells.cast(pa.string())


def label_array(cells: pa.Array) -> NDArray[Any]:
    """Return labels for NumPy. Blanks make them text, because no integer can stand for one."""
    if is_text(cells) or cells.null_count:
        return cells.cast(pa.string()).fill_null("").to_numpy(zero_copy_only=False).astype(str)
    return cells.to_numpy(zero_copy_only=False, writable=True)


def identifiers(column: Column) -> NDArray[Any]:
    return label_array(labels(column))


def as_written(column: Column) -> np.ma.MaskedArray:
    """Return a column that has no role in its natural type, masked where it is blank."""
    cells = tidy(column)
    if is_text(cells):
        cells = labels(column)
    if is_text(cells) and not pc.any(pc.match_substring_regex(cells, r"^0\d+$")).as_py():
        try:
            return np.ma.masked_invalid(numbers(column))
        except InputError:
            pass  # it is text
    missing = cells.is_null(nan_is_null=True).to_numpy(zero_copy_only=False)
    if pa.types.is_integer(cells.type) or pa.types.is_boolean(cells.type):
        cells = cells.fill_null(pa.scalar(0).cast(cells.type))
    elif pa.types.is_floating(cells.type):
        return np.ma.array(cells.to_numpy(zero_copy_only=False), mask=missing)
    elif pa.types.is_decimal(cells.type):
        return np.ma.masked_invalid(numbers(column))
    else:
        cells = cells.cast(pa.string())
    return np.ma.array(label_array(cells), mask=missing)


def vectors(column: Column) -> NDArray[np.floating[Any]]:
    """Return a vector column as a matrix, with NaN in the rows that are missing."""
    cells = column.cells
    if not pa.types.is_nested(cells.type):
        raise InputError(f"Column {column.name} must hold a vector in each row.")
    lengths = pc.list_value_length(cells).fill_null(0).to_numpy()
    width = lengths.max(initial=0)
    if ((lengths != width) & (lengths > 0)).any():
        raise InputError(f"The vectors in column {column.name} differ in length.")
    flat = cells.flatten().to_numpy(zero_copy_only=False)
    if lengths.all():
        return flat.reshape(len(cells), width)
    matrix = np.full((len(cells), width), np.nan, np.float32)
    matrix[lengths > 0] = flat.reshape(np.count_nonzero(lengths), width)
    return matrix
