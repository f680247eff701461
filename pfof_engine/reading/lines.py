"""The lines of a text file, in any encoding, gzipped or not."""

import gzip
import io
from collections.abc import Iterator
from pathlib import Path
from typing import IO, cast

from pfof_engine.errors import InputError

MAX_TEXT = 2**31
MAX_LINE = 2**17
_BLOCK = 2**18


def unpacked(path: Path) -> IO[bytes]:
    """Open a file that may be gzipped."""
    return cast(IO[bytes], gzip.open(path)) if _is_gzipped(path) else path.open("rb")


def read_lines(path: Path) -> Iterator[str]:
    """Yield the lines that are not blank, without their line breaks."""
    import chardet

    with unpacked(path) as stream:
        encoding = chardet.detect(stream.read(2**16))["encoding"]
        if encoding is None:
            raise InputError(f"{path.name} is not a table in any format that can be read.")
        stream.seek(0)
        # A file that starts as ASCII may go on as UTF-8.
        text = io.TextIOWrapper(stream, "utf-8" if encoding == "ascii" else encoding, "replace")
        while block := text.read(_BLOCK) + text.readline(MAX_LINE):
            if max(path.stat().st_size, stream.tell()) > MAX_TEXT:
                raise InputError(
                    f"{path.name} is over the limit of 2 GiB for text. Use Parquet or FITS."
                )
            lines = block.split("\n")
            if max(map(len, lines)) >= MAX_LINE:
                raise InputError(f"{path.name} has a line over the limit of {MAX_LINE:,} letters.")
            yield from filter(str.strip, lines)


def open_end_notes(path: Path) -> tuple[str, ...]:
    """Warn of the one cut that leaves no other trace: inside the last value of the last row."""
    with path.open("rb") as stream:
        stream.seek(-1, io.SEEK_END)
        if _is_gzipped(path) or stream.read() not in b"0123456789.":
            return ()
    return (f"{path.name} ends without a line break: check that it was not cut short.",)


def _is_gzipped(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(2) == b"\x1f\x8b"
