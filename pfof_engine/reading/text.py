"""Text tables. Those that describe themselves go to astropy, the rest to Arrow's CSV parser."""

from __future__ import annotations

import csv
import gzip
import io
import re
import statistics
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

import numpy as np
import pyarrow as pa

from pfof_engine.errors import InputError
from pfof_engine.reading.questions import Question
from pfof_engine.reading.source import Column, Source, blaming, distinct, from_astropy

MAX_TEXT = 2**31
MAX_LINE = 2**17
SAMPLE_LINES = 2000
GZIP = b"\x1f\x8b"
HEADER_COLUMN = "header_"
"""The first value of a column such as `header_area` stands for the header entry AREA."""

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " "}
SIGNATURES = {
    "ecsv": r"\A# %ECSV",
    "cds": r"(?i)^Byte-by-byte Description",
    "ipac": r"(?i)^\|.*\n\|[ -]*(int|long|double|float|real|char|date|[ildfrc])[ -]*\|",
    "sextractor": r"^#\s*1\s+[A-Za-z_].*\n#\s*\d+\s+[A-Za-z_]",
}
NUMERIC = re.compile(r"[-+−]?[.,]?\d[-+\d.,:eEhdms°'\" ]*")
RULE = re.compile(r"[-=\s|+,;:]*")
SPREADSHEET_ERROR = re.compile(r'"?#(N/A|DIV/0!|VALUE!|REF!|NUM!|NULL!|NAME\?)')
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


def unpacked(path: Path) -> IO[bytes]:
    """Open a file that may be gzipped."""
    with path.open("rb") as stream:
        zipped = stream.read(2) == GZIP
    return cast(IO[bytes], gzip.open(path)) if zipped else path.open("rb")


def open_text(path: Path, separator: str) -> Source:
    """Open a text table of any supported kind."""
    if path.stat().st_size > MAX_TEXT:
        raise _too_large(path)
    sample = [line for _, line in zip(range(SAMPLE_LINES), _lines(path), strict=False)]
    start = "".join(line[:500].rstrip() + "\n" for line in sample)
    for format, signature in SIGNATURES.items():
        if re.search(signature, start, re.MULTILINE):
            return _described(path, format)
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

    return Source(path.name, layout.names, load, meta, _open_end(path))


def _open_end(path: Path) -> tuple[str, ...]:
    """Warn of the one cut that leaves no other trace: inside the last value of the last row."""
    with path.open("rb") as stream:
        zipped = stream.read(2) == GZIP
        stream.seek(-1, io.SEEK_END)
        if zipped or stream.read() not in b"0123456789.":
            return ()
    return (f"{path.name} ends without a line break: check that it was not cut short.",)


def _too_large(path: Path) -> InputError:
    return InputError(f"{path.name} is over the limit of 2 GiB for text. Use Parquet or FITS.")


def _lines(path: Path) -> Iterator[str]:
    """Yield the lines that are not blank."""
    import chardet

    with unpacked(path) as stream:
        encoding = chardet.detect(stream.read(2**16))["encoding"]
        if encoding is None:
            raise InputError(f"{path.name} is not a table in any format that can be read.")
        stream.seek(0)
        # A file that starts as ASCII may go on as UTF-8.
        text = io.TextIOWrapper(stream, "utf-8" if encoding == "ascii" else encoding, "replace")
        size = 0
        while line := text.readline(MAX_LINE):
            size += len(line)
            if size > MAX_TEXT:
                raise _too_large(path)
            if len(line) == MAX_LINE:
                raise InputError(f"{path.name} has a line over the limit of {MAX_LINE:,} letters.")
            if not line.isspace():
                yield line


def _described(path: Path, format: str) -> Source:
    from astropy.io import ascii

    table = ascii.read([line.rstrip("\n") for line in _lines(path)], format=format, guess=False)
    # CDS tables spread a position over seven columns.
    for name, parts in (("RA", ["RAh", "RAm", "RAs"]), ("DE", ["DEd", "DEm", "DEs"])):
        if {*parts} <= {*table.colnames} and name not in table.colnames:
            value = sum(np.ma.array(table[part], float) / 60**n for n, part in enumerate(parts))
            south = np.asarray(table["DE-"]) == "-" if "DE-" in table.colnames else False
            table[name] = value * (15 if name == "RA" else np.where(south, -1, 1))
    return from_astropy(table, path.name)


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith(("#", '"#')) and not SPREADSHEET_ERROR.match(line)


def _cells(line: str, separator: str) -> list[str]:
    line = " ".join(line.split()) if separator == " " else line
    row = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in row]


def _layout(path: Path, sample: list[str], separator: str | None) -> Layout:
    """Find the header: titles and comments may lie above it, and a line of units below."""
    import clevercsv

    body = {n: s for n, s in enumerate(sample) if not (_is_comment(s) or RULE.fullmatch(s))}
    with_digits = [line for line in body.values() if re.search(r"\d", line)]
    if not with_digits:
        raise InputError(f"{path.name} has no rows of data.")
    if separator is None:
        # Padding is squeezed, or the sniffer would count each blank as a cell.
        lines = [*list(body.values())[:1], *with_digits[-20:]]
        text = "\n".join(re.sub(r" *([,;|\t]) *|( ) *", r"\1\2", s.strip(" \n")) for s in lines)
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
    if header in rows and len(rows.get(first_row, ())) == width and "deg" in rows[first_row]:
        units, first_row = rows[first_row], first_row + 1

    cells = [cell for n, row in rows.items() if n >= data for cell in row]
    marks = {mark[1] for cell in cells if (mark := re.fullmatch(r"[-+]?\d*([.,])\d+", cell))}
    decimal = "," if marks == {","} else "."
    return Layout(separator, distinct(names), units, first_row, decimal, rows[data])


def _parse(path: Path, layout: Layout, names: Sequence[str]) -> pa.Table:
    """Read columns as text: only their role can say whether 007 is a number."""
    from pyarrow import csv as arrow_csv

    data = io.BytesIO()
    for line in islice(_lines(path), layout.first_row, None):
        if not (_is_comment(line) or RULE.fullmatch(line)):
            data.write(
                (" ".join(line.split()) + "\n" if layout.separator == " " else line).encode()
            )
    ragged = []

    def refuse(row: Any) -> str:
        ragged.append(row)
        return "error"

    try:
        return arrow_csv.read_csv(
            pa.BufferReader(data.getbuffer()),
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
