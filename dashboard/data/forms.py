"""Forms for tables, and the line on which the engine answers or asks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import panel as pn

from dashboard.parts.text import plain, text_block
from pfof_engine import InputError
from pfof_engine.reading import ColumnQuestion, Question, Role

if TYPE_CHECKING:
    from dashboard.data.shelf import Shelf

WIDE: dict[str, Any] = {"sizing_mode": "stretch_width", "margin": 0}
NATURAL: dict[str, Any] = {"sizing_mode": "stretch_width", "margin": 0, "min_width": 0}

_AUTOMATIC, _NONE = "\0automatic", ""


def grid(widgets: Iterable[Any], columns: int) -> pn.Column:
    """Lay widgets out in equal columns; hidden ones leave no gap."""
    tracks = f"repeat({columns}, minmax(0, 1fr))"
    styles = {"display": "grid", "grid-template-columns": tracks, "gap": "4px 8px"}
    return pn.Column(*widgets, styles=styles, **WIDE)


def form_card(name: str, title: str, *parts: Any) -> pn.Column:
    """A card as tall as its content, where a `Card` takes all the room that there is."""
    styles = {"gap": "6px", "padding": "6px 10px 10px", "flex": "none", "max-height": "none"}
    heading = text_block(f"<h3>{title}</h3>")
    return pn.Column(heading, *parts, css_classes=["card", name], styles=styles, **WIDE)


def paragraphs(lines: Iterable[str], style: str = "") -> str:
    look = "margin:0 0 3px;overflow-wrap:anywhere"
    return "".join(f"<p class='small {style}' style='{look}'>{plain(line)}</p>" for line in lines)


class Status:
    """Says what happened; shows a `Question` with its candidates to choose from."""

    def __init__(self, answer: Callable[[Question, str], None] | None = None) -> None:
        self._answer: Any = answer
        self._question: Question | None = None
        self._text = text_block(css_classes=["status"])
        self._choice = pn.widgets.Select(visible=False, css_classes=["answer"], **WIDE)
        self._choice.param.watch(self._on_choice, "value")
        self.layout = pn.Column(self._text, self._choice, **WIDE)

    def say(self, *lines: str, style: str = "muted") -> None:
        self._question, self._choice.visible = None, False
        self._text.text = paragraphs(lines, style)

    def warn(self, text: str) -> None:
        self.say(text, style="warning")

    def refuse(self, error: InputError, redact: Callable[[str], str]) -> None:
        self.warn(redact(str(error)))
        if isinstance(error, Question) and error.candidates and self._answer:
            what = f"the column for {error.role}" if isinstance(error, ColumnQuestion) else "one"
            options = {f"Choose {what}…": _AUTOMATIC} | {name: name for name in error.candidates}
            if isinstance(error, ColumnQuestion):
                options["(none)"] = _NONE
            self._choice.param.update(options=options, value=_AUTOMATIC, visible=True)
            self._question = error

    def _on_choice(self, event: Any) -> None:
        if self._question is not None and event.new != _AUTOMATIC:
            self._answer(self._question, event.new)


class Form:
    """Calls `on_change` when the visitor, and not the program, changes a watched widget."""

    def __init__(self, shelf: Shelf, on_change: Callable[[], None]) -> None:
        self._shelf, self._on_change, self._quiet = shelf, on_change, False

    @contextmanager
    def quietly(self) -> Iterator[None]:
        before, self._quiet = self._quiet, True
        try:
            yield
        finally:
            self._quiet = before

    def watched(self, widget: Any) -> Any:
        widget.param.watch(lambda event: self._quiet or self._on_change(), "value")
        return widget

    def file_box(self, label: str, blank: str | None, **options: Any) -> Any:
        """Return a choice of one of the shelf's files, or of several if there is no `blank`."""
        kind = pn.widgets.Select if blank else pn.widgets.MultiSelect
        box = kind(label=label, value="" if blank else [], **NATURAL, **options)
        box._allows_values = False  # send the browser the files' names, and not their paths

        def offer(*events: Any) -> None:
            with self.quietly():
                box.options = ({blank: ""} if blank else {}) | self._shelf.files

        offer()
        self._shelf.param.watch(offer, "files")
        return box


class TableForm(Form):
    """A file, a column for each role, and a selection of rows."""

    def __init__(
        self,
        shelf: Shelf,
        roles: Sequence[Role],
        on_change: Callable[[], None],
        where_flag: str,
        blank: str = "none",
        example: str = "",
        across: int = 2,
    ) -> None:
        super().__init__(shelf, on_change)
        self.file = self.file_box("File", blank, css_classes=["file"])
        self.file.param.watch(self._on_file, "value")
        self.watched(self.file)
        self.roles = {
            role.name: self.watched(
                pn.widgets.Select(label=role.name, css_classes=[f"role-{role.name}"], **NATURAL)
            )
            for role in roles
        }
        words = {"label": f"Rows to use, {where_flag}", "placeholder": f"all, or {example}"}
        self.where = self.watched(pn.widgets.TextInput(**words, css_classes=["where"], **WIDE))
        self.details = pn.Column(styles={"gap": "6px"}, visible=False, **WIDE)
        """Shown once there is a file."""
        self.details[:] = [grid(self.roles.values(), across), self.where]
        self.offer([], {})

    @property
    def path(self) -> str | None:
        return self.file.value or None

    @property
    def columns(self) -> dict[str, str]:
        return {role: box.value for role, box in self.roles.items() if box.value != _AUTOMATIC}

    def offer(
        self,
        names: Sequence[str],
        found: Mapping[str, str],
        chosen: Mapping[str, str] | None = None,
    ) -> None:
        """List the table's columns, and show which one was `found` for each role."""
        chosen = self.columns if chosen is None else chosen
        with self.quietly():
            for role, box in self.roles.items():
                value = chosen.get(role)
                # The no-break space keeps the engine's choice apart from the same name chosen.
                automatic = f"{found.get(role, '–')}\xa0" if value is None else "(automatic)"
                box.label = f"{role} (auto)" if value is None and role in found else role
                listed = {name: name for name in (*names, *([value] if value else []))}
                box.param.update(
                    options={automatic: _AUTOMATIC, "(none)": _NONE} | listed,
                    value=_AUTOMATIC if value is None else value,
                )

    def fill(self, path: str | None, columns: Mapping[str, str], where: str | None) -> None:
        with self.quietly():
            self.file.value, self.where.value = path or "", where or ""
            self.offer([], {}, columns)

    def choose(self, role: str, name: str) -> None:
        box = self.roles[role]
        box.param.update(options=box.options | {name or "(none)": name}, value=name)

    def _on_file(self, event: Any) -> None:
        self.details.visible = bool(event.new)
        if not self._quiet:  # another file has other columns
            self.fill(event.new, {}, None)


def attempt(work: Callable[[], Any]) -> Any:
    """Return the result of `work`, or its refusal, which a task would reduce to text."""
    try:
        return work()
    except InputError as error:
        return error
