"""The files that a visitor has brought. Every form chooses among these, and never takes a path."""

import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import panel as pn
import param

from dashboard.data.forms import WIDE, Status
from dashboard.state.session import Session
from pfof_engine import InputError

MAX_UPLOAD = 525 * 10**6
"""In bytes: a file of 500 MB fits, whether a megabyte is 10⁶ or 2²⁰ of them."""
MAX_TOTAL = 4 * MAX_UPLOAD
MAX_FILES = 50
_CHUNK = 4 * 2**20
_LIMIT = f"{MAX_UPLOAD // 10**6} MB"
_DROPPER_CSS = """
:host { --panel-surface-color: var(--page); --panel-on-surface-color: var(--ink); }
.bk-input.filepond--root { margin: 0; padding: 0 !important; min-height: 0 !important; flex: none; }
"""
# The forms list what has arrived, so the widget need keep only what is under way or refused.
_FORGET_ARRIVED = """
const pond = Bokeh.index.find_one(source)?._file_pond
if (pond == null) return
pond.onprocessfile = (error, file) => error || pond.removeFile(file.id)
for (const file of pond.getFiles())
  if (file.status == FilePond.FileStatus.PROCESSING_COMPLETE) pond.removeFile(file.id)
"""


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
        part, start = self.folder / f".{name}", (number - 1) * _CHUNK
        try:
            if max((total - 1) * _CHUNK, start + len(data)) > MAX_UPLOAD:
                raise InputError(f"{name} is over the limit of {_LIMIT} for an upload.")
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


class _Dropper(pn.widgets.FileDropper):
    """Hands on each chunk as it comes, where Panel would gather the file in memory."""

    on_chunk: Callable[[dict[str, Any]], None]

    def _process_event(self, event: Any) -> None:
        if event.event_name == "upload_event":
            self.on_chunk(event.data)


class Shelf(param.Parameterized):
    files = param.Dict({}, doc="Paths, by the name that the visitor sees.")
    arrived = param.String("", doc="The path of the latest file; triggered again on a re-upload.")

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._policy, self.uploads, self.status = session.policy, Uploads(), Status()
        session.document.on_session_destroyed(lambda context: self.uploads.close())
        parts: list[Any] = []
        if self._policy.uploads:
            dropper = self._dropper = _Dropper(
                multiple=True,
                max_file_size=f"{MAX_UPLOAD // 10**6}MB",
                chunk_size=_CHUNK,
                previews=[],
                stylesheets=[_DROPPER_CSS],
                **WIDE,
            )
            dropper.on_chunk = self._on_chunk
            dropper.jscallback(mime_type=_FORGET_ARRIVED)
            parts.append(dropper)
        if self._policy.server_paths:
            hint = "Or type a path on this computer, then Enter"
            self._path = pn.widgets.TextInput(placeholder=hint, css_classes=["path"], **WIDE)
            self._path.param.watch(self._on_path, "value")
            parts.append(self._path)
        self.parts = [*parts, self.status.layout]
        self.status.say(
            f"Galaxies first; then any reference, clusters or recipe.toml. Up to {_LIMIT} each."
            if self._policy.uploads
            else "This server takes no uploads. Run pfof serve to open your own files."
        )

    def is_upload(self, path: str) -> bool:
        return Path(path).parent == self.uploads.folder

    def put(self, *paths: str) -> None:
        """List files without announcing them."""
        files = dict(self.files)
        for path in paths:
            name = Path(path).name
            while files.setdefault(name, path) != path:
                name += "′"
        self.files = files

    def _announce(self, path: Path) -> None:
        where = " Choose it in a File box below, or under Clusters."
        is_table = path.suffix != ".toml"
        self.status.say(f"Added {path.name}.{where if is_table and self.files else ''}")
        if is_table:
            self.put(str(path))
        with param.discard_events(self):
            self.arrived = str(path)
        self.param.trigger("arrived")

    def _on_chunk(self, chunk: dict[str, Any]) -> None:
        try:
            place = int(chunk["chunk"]), int(chunk["total_chunks"])
            path = self.uploads.receive(str(chunk["name"]), *place, chunk["data"])
        except (InputError, OSError) as error:
            self.status.warn(self._policy.redact(str(error)))
            return
        if path is not None:
            self._dropper.mime_type = {path.name: str(path.stat().st_mtime_ns)}
            self._announce(path)

    def _on_path(self, event: Any) -> None:
        if not (typed := event.new.strip().strip("'\"")):
            return
        try:
            path = Path(typed).expanduser().absolute()
            path = path / "recipe.toml" if (path / "recipe.toml").is_file() else path
            found = path.exists()  # any other folder is a survey of Parquet files
        except (OSError, RuntimeError):
            found = False
        if found:
            self._path.value = ""
            self._announce(path)
        else:
            self.status.warn(f"There is no file {typed}.")
