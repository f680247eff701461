"""The visitor's own verdicts on groups."""

from io import BytesIO
from typing import Any

import pandas as pd
import panel as pn

from dashboard.inspect.focus import Focus
from dashboard.inspect.table import Table, select_group
from dashboard.parts.text import plain, setting_text, text_block
from dashboard.parts.view import View
from dashboard.state.selection import Selection
from pfof_engine.inspection import Mark, mark_group, marks_table
from pfof_engine.inspection.marks import MAX_REMARK, VERDICTS
from pfof_engine.output.files import inert

_NONE_YET = "Mark a group with the buttons under its reason. Marks last until this page closes."


class Marks:
    """The widgets of `form` mark the selected group; `layout` lists the marks."""

    def __init__(self, view: View, focus: Focus) -> None:
        self._session, self._focus = view.session, focus
        self._marks: list[tuple[str, Mark]] = []  # each with the name of its catalog
        self._chosen: int | None = None
        self._remark = pn.widgets.TextInput(
            placeholder="Remark, then mark it as",
            max_length=MAX_REMARK,
            width=None,
            styles={"flex": "1 1 13em"},
            margin=0,
            css_classes=["remark"],
        )
        self._buttons = [pn.widgets.Button(label=v, margin=0, disabled=True) for v in VERDICTS]
        for button in self._buttons:
            button.on_click(lambda event: self._add(event.obj.label))
        self.form = [self._remark, pn.Row(*self._buttons, styles={"gap": "4px"})]

        self._table = Table("marked", 5, self._choose)
        self._detail = text_block(margin=(2, 10), css_classes=["detail"])
        self._download = pn.widgets.FileDownload(
            callback=self._as_csv,
            filename="marks.csv",
            label="Download",
            margin=(2, 4, 2, 10),
            width=100,
        )
        self._actions = {self._restore: "Restore its setting", self._remove: "Remove"}
        self._on_chosen = [
            pn.widgets.Button(label=label, margin=2) for label in self._actions.values()
        ]
        for button, action in zip(self._on_chosen, self._actions, strict=True):
            button.on_click(action)
        self.layout = pn.Column(
            pn.Row(self._download, *self._on_chosen),
            self._table.layout,
            self._detail,
            sizing_mode="stretch_width",
        )
        focus.param.watch(self._show_verdict, "glance")
        self._draw()

    def _current(self) -> int | None:
        """Return the place of the mark on the selected group's very members, if there is one."""
        if self._focus.glance is None:
            return None
        case = self._focus.glance.case
        return next((k for k, (_, mark) in enumerate(self._marks) if mark.is_of(case)), None)

    def _show_verdict(self, *events: Any) -> None:
        place = self._current()
        for button in self._buttons:
            is_given = place is not None and self._marks[place][1].verdict == button.label
            button.param.update(
                disabled=self._focus.glance is None, color="primary" if is_given else "default"
            )

    def _add(self, verdict: str) -> None:
        if self._focus.glance is None:
            return
        remark, place = self._remark.value_input[:MAX_REMARK], self._current()
        if place is not None:
            remark = remark or self._marks[place][1].remark
            del self._marks[place]
        mark = mark_group(self._focus.glance.case, verdict, remark)
        self._marks.insert(0, (self._session.run.source.name, mark))
        self._remark.param.update(value="", value_input="")
        self._draw()

    def _draw(self) -> None:
        rows = [(m.verdict, len(m.member_ids), m.centre[2], m.remark) for _, m in self._marks]
        frame = pd.DataFrame(rows, columns=["verdict", "richness", "z", "remark"])
        self._table.show(frame, f"{len(rows):,} marked")
        self._download.disabled = not rows
        self._describe(None, "" if rows else _NONE_YET)
        self._show_verdict()

    def _describe(self, place: int | None, text: str) -> None:
        self._chosen, self._detail.text = place, f"<div class='small muted'>{plain(text)}</div>"
        for button in self._on_chosen:
            button.disabled = place is None

    def _choose(self, place: int) -> None:
        (name, mark), run = self._marks[place], self._session.run
        rows, (holder, shared) = mark.rows_in(run.field.catalog), mark.follow(run.groups)
        now = f"Found group {holder} now holds {shared:,} of its {len(mark.member_ids):,} members."
        if len(rows) == 0:
            now = f"It is in another catalog: {name}."
        elif mark.kind == "real":
            self._session.selection = Selection("real", int(rows[0]))
        elif holder >= 0:
            select_group(self._session, "found", holder)
        now = "Its members are now in no group." if len(rows) and holder < 0 else now
        setting = setting_text(mark.linking, 4)
        how = f"at {setting}" if mark.method == "pfof" else f"under the {mark.method} method"
        self._describe(place, f"Marked {how}. {now}")
        self._on_chosen[0].disabled = mark.method != "pfof"  # its setting is not the sliders'

    def _restore(self, event: Any) -> None:
        if self._chosen is not None:
            self._focus.apply(self._marks[self._chosen][1].linking)
            self._describe(self._chosen, "The three linking parameters are back as they were.")

    def _remove(self, event: Any) -> None:
        if self._chosen is not None:
            del self._marks[self._chosen]
            self._draw()

    def _as_csv(self) -> BytesIO:
        frame = marks_table(mark for _, mark in self._marks)
        frame.insert(0, "catalog", [name for name, _ in self._marks])
        for name in frame.columns.intersection(["catalog", "remark"]):
            frame[name] = frame[name].map(inert)
        return BytesIO(frame.to_csv(index=False).encode())
