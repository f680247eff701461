"""The files that a visitor has brought. Every form chooses among these, and never takes a path."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import panel as pn
import param

from dashboard.data.forms import WIDE, Status
from dashboard.data.uploads import CHUNK, LIMIT, Uploads
from dashboard.state.session import Session
from pfof_engine import InputError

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
                max_file_size=LIMIT.replace(" ", ""),
                chunk_size=CHUNK,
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
            f"Galaxies first; then any reference, clusters or recipe.toml. Up to {LIMIT} each."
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
