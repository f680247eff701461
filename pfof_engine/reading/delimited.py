"""Delimited text: CleverCSV finds the separator, and Arrow parses the rows below the header.

The header is sought here because general readers (DuckDB, Frictionless) find neither one that is
a comment nor columns that are aligned with spaces, which is how most catalogs come.
"""

from __future__ import annotations

import csv
import re
import statistics
from collections.abc import Sequence
from itertools import filterfalse, islice
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from pfof_engine.errors import InputError
from pfof_engine.reading.lines import open_end_notes, read_lines
from pfof_engine.reading.questions import Question
from pfof_engine.reading.source import Column, Source, blaming, distinct
from pfof_engine.reading.values import SPELLINGS

HEADER_COLUMN = "header_"
"""The first value of a column such as `header_area` stands for the header entry AREA."""

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " "}
NUMERIC = re.compile(r"[-+−]?[.,]?\d[-+\d.,:eEhdms°'\" ]*")
NOT_DATA = re.compile(r'[-=\s|+,;:]*$|\s*"?#(?!N/A|DIV/0!|VALUE!|REF!|NUM!|NULL!|NAME\?)')
"""A rule, an empty row or a comment; but not a row that starts with a spreadsheet's error."""
ENTRY = re.compile(r"#\s*(\w+)\s*=\s*([^\s;]*?),*(?:[\s;].*)?")


class Layout(NamedTuple):
    """Where the parts of a delimited table are."""

    separator: str
    names: list[str]
    units: list[str]
    first_row: int
    """The number of non-blank lines above the data."""
    decimal: str
    first_cells: list[str]


def open_delimited(path: Path, sample: list[str], separator: str) -> Source:
    """Open a table whose first lines are `sample`."""
    layout = _layout(path, sample, SEPARATORS.get(separator))
    entries = (ENTRY.fullmatch(line.strip().strip('"')) for line in sample[: layout.first_row])
    stated = [
        (name[len(HEADER_COLUMN) :], cell)
        for name, cell in zip(layout.names, layout.first_cells, strict=True)
        if name.lower().startswith(HEADER_COLUMN)
    ] + [(entry[1], entry[2]) for entry in entries if entry]
    meta = {key.upper(): value.replace(",", ".") for key, value in stated}

    def load(names: Sequence[str]) -> list[Column]:
        with blaming(path.name):
            table = _parse(path, layout, names)
        units = dict(zip(layout.names, layout.units, strict=True))
        return [Column(n, table[n].combine_chunks(), units[n], layout.decimal) for n in names]

    return Source(path.name, layout.names, load, meta, open_end_notes(path))


def _cells(line: str, separator: str) -> list[str]:
    line = " ".join(line.split()) if separator == " " else line
    row = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in row]


def _layout(path: Path, sample: list[str], separator: str | None) -> Layout:
    """Find the header: titles and comments may lie above it, and a line of units below."""
    import clevercsv

    body = {n: s for n, s in enumerate(sample) if not NOT_DATA.match(s)}
    with_digits = [line for line in body.values() if re.search(r"\d", line)]
    if not with_digits:
        raise InputError(f"{path.name} has no rows of data.")
    if separator is None:
        # Padding is squeezed, or the sniffer would count each blank as a cell.
        lines = [*list(body.values())[:1], *with_digits[-20:]]
        text = "\n".join(re.sub(r" *([,;|\t]) *|( ) *", r"\1\2", s.strip(" ")) for s in lines)
        dialect = clevercsv.Sniffer().sniff(text, delimiters=list(SEPARATORS.values()))
        if dialect is None or not dialect.delimiter:
            message = f"Cannot tell what separates the columns of {path.name}. Use --separator."
            raise Question(message, "separator", list(SEPARATORS))
        padded = dialect.delimiter == "\t" and all(" \t " in s for s in with_digits[-20:])
        separator = " " if padded else dialect.delimiter

    rows = {n: _cells(line, separator) for n, line in body.items()}
    numbers = {n: sum(bool(NUMERIC.fullmatch(c)) for c in row) for n, row in rows.items()}
    width = statistics.mode(len(rows[n]) for n in reversed(rows) if numbers[n] or len(rows) < 3)
    typical = statistics.median_high(numbers.values())
    data = next((n for n in rows if len(rows[n]) == width and 2 * numbers[n] > typical), None)
    if data is None:
        raise InputError(f"{path.name} has no rows of data.")

    def fit(n: int) -> tuple[bool, int, int]:
        cells = _cells(sample[n].lstrip().removeprefix("#"), separator)
        words = {cell for cell in cells if re.match(r"[^\W\d]", cell)}
        titled = len(cells) == width and 2 * len(words) >= width and not ENTRY.match(sample[n])
        return (n in rows, len(words), n) if titled else (False, 0, -1)

    header = max(map(fit, range(data)), default=(False, 0, -1))[2]
    names = units = [""] * width
    if header >= 0:
        names = _cells(sample[header].lstrip().removeprefix("#"), separator)
    elif any(n < data and numbers[n] > 1 for n in rows):
        raise InputError(f"The first rows of {path.name} lack the {width} columns of the others.")
    first_row = header + 1 if header >= 0 else data
    below = rows.get(first_row, [])
    if header in rows and len(below) == width and "deg" in map(SPELLINGS.get, below):
        units, first_row = below, first_row + 1

    cells = [cell for n, row in rows.items() if n >= data for cell in row]
    marks = {mark[1] for cell in cells if (mark := re.fullmatch(r"[-+]?\d*([.,])\d+", cell))}
    decimal = "," if marks == {","} else "."
    return Layout(separator, distinct(names), units, first_row, decimal, rows[data])


def _parse(path: Path, layout: Layout, names: Sequence[str]) -> pa.Table:
    """Read columns as text: only their role can say whether 007 is a number."""
    from pyarrow import csv as arrow_csv

    rows = filterfalse(NOT_DATA.match, islice(read_lines(path), layout.first_row, None))
    squeezed = map(" ".join, map(str.split, rows)) if layout.separator == " " else rows
    data, n_lines = bytearray(), 0
    while block := list(islice(squeezed, 4096)):
        data += "\n".join([*block, ""]).encode()
        n_lines += len(block)
    ragged = []

    def refuse(row: Any) -> str:
        ragged.append(row)
        return "error"

    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(column_names=layout.names, use_threads=False),
            arrow_csv.ParseOptions(delimiter=layout.separator, invalid_row_handler=refuse),
            arrow_csv.ConvertOptions(
                include_columns=names, column_types=dict.fromkeys(names, pa.string())
            ),
        )
    except pa.ArrowInvalid:
        if not ragged:
            raise
        row = ragged[0]
        raise InputError(
            f"Row {row.number:,} of {path.name} has {row.actual_columns} columns, not "
            f"{row.expected_columns}: {row.text[:60]!r}. The file may be cut short; if the columns "
            "were split wrongly, use --separator."
        ) from None
    if len(table) < n_lines and data.count(b'"') % 2:  # Arrow takes the rest for one cell
        raise InputError(f'{path.name} has a quotation mark (") that is never closed.')
    return table
