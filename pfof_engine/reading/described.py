"""Text tables that describe their own columns, which astropy reads."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from pfof_engine.reading.lines import open_end_notes, read_lines
from pfof_engine.reading.source import Source, from_astropy

if TYPE_CHECKING:
    from astropy.table import Table

SIGNATURES = {
    "ecsv": r"\A# %ECSV",
    "cds": r"(?i)^Byte-by-byte Description",
    "ipac": r"(?i)^\|.*\n\|[ -]*(int|long|double|float|real|char|date|[ildfrc])[ -]*\|",
    "sextractor": r"^#\s*1\s+[A-Za-z_].*\n#\s*\d+\s+[A-Za-z_]",
}


def described_format(sample: list[str]) -> str | None:
    """Return the format that a file's first lines announce, if any."""
    start = "".join(line[:500].rstrip() + "\n" for line in sample)
    return next((f for f, sign in SIGNATURES.items() if re.search(sign, start, re.MULTILINE)), None)


def open_described(path: Path, format: str) -> Source:
    """Read a file in one of the formats of `SIGNATURES`."""
    from astropy.io import ascii

    table = ascii.read(list(read_lines(path)), format=format, guess=False)
    _add_positions(table)
    return replace(from_astropy(table, path.name), notes=open_end_notes(path))


def _add_positions(table: Table) -> None:
    """CDS tables spread a position over seven columns, or fewer if they give no seconds."""
    south = np.asarray(table["DE-"]) == "-" if "DE-" in table.colnames else False
    for name, labels, scale in (
        ("RA", ("RAh", "RAm", "RAs"), 15),
        ("Dec", ("DEd", "DEm", "DEs"), np.where(south, -1, 1)),
    ):
        parts = list(takewhile(table.colnames.__contains__, labels))
        if len(parts) > 1 and name not in table.colnames:
            size = sum(np.ma.array(table[part], float) / 60**n for n, part in enumerate(parts))
            table[name] = size * scale
