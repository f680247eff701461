"""Uploaded files on the server's disk, within limits that the browser cannot lift."""

import re
import tempfile
from pathlib import Path

from pfof_engine import InputError

MAX_UPLOAD = 525 * 10**6
"""In bytes: a file of 500 MB fits, whether a megabyte is 10⁶ or 2²⁰ of them."""
MAX_TOTAL = 4 * MAX_UPLOAD
MAX_FILES = 50
CHUNK = 4 * 2**20
LIMIT = f"{MAX_UPLOAD // 10**6} MB"


class Uploads:
    """A visitor's temporary folder, written chunk by chunk, whatever the browser claims."""

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="pfof-")
        self.folder = Path(self._folder.name, "uploads")
        self.folder.mkdir()
        self._missing: dict[str, set[int]] = {}
        self._names: set[str] = set()

    def close(self) -> None:
        self._folder.cleanup()

    def receive(self, name: str, number: int, total: int, data: bytes) -> Path | None:
        """Store chunk `number` of `total`, counted from 1. Return the file once it is whole."""
        name = re.sub(r"[\x00-\x1f:]", "_", re.split(r"[/\\]", name)[-1])[-100:].lstrip(". ")
        name = name or "upload"
        part, start = self.folder / f".{name}", (number - 1) * CHUNK
        try:
            if max((total - 1) * CHUNK, start + len(data)) > MAX_UPLOAD:
                raise InputError(f"{name} is over the limit of {LIMIT} for an upload.")
            if number == 1:
                self._begin(name, total)
            if number not in self._missing.get(name, ()):
                return None
            if sum(path.stat().st_size for path in self.folder.iterdir()) > MAX_TOTAL - len(data):
                raise InputError(f"A visit may upload {MAX_TOTAL // 10**6:,} MB. Reload the page.")
            with part.open("r+b") as file:
                file.seek(start)
                file.write(data)
        except (InputError, OSError):
            self._missing.pop(name, None)
            part.unlink(missing_ok=True)
            raise
        self._missing[name].remove(number)
        return None if self._missing[name] else part.replace(self.folder / name)

    def _begin(self, name: str, total: int) -> None:
        if len(self._names | {name}) > MAX_FILES:
            raise InputError(f"A visit may upload {MAX_FILES} files. Reload the page.")
        self._names.add(name)
        self._missing[name] = set(range(1, total + 1))
        (self.folder / f".{name}").write_bytes(b"")
