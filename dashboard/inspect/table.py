"""A sortable list of groups, tied to the session's selection."""

from collections.abc import Callable
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd
import panel as pn
from bokeh.models import NumberFormatter

from dashboard.parts.text import plain, text_block
from dashboard.parts.view import View
from dashboard.state.selection import Kind, Selection
from dashboard.state.session import Session

_TITLES = {
    "richness": "N",
    "log_mass": "log M",
    "fragments": "parts",
    "outside": "apart",
    "swallowed": "real",
}
_TIPS = {
    "richness": "Members; with a partial reference, a real group's covered ones",
    "outside": "Members outside its largest piece",
    "fragments": "Found groups that are pure for it; under 2 if it is only shattered",
    "swallowed": "Real groups that are complete in it",
    "purity": "The share of its members from its main real group",
    "stability": "Its mean overlap with itself under small changes of the parameters",
    "log_mass": "log₁₀ of the halo mass in h⁻¹ M☉",
}
_FORMATS = {"z": "0.000", "log_mass": "0.0", "purity": "0.00", "stability": "0.00"}
_WORDY = "before", "after", "remark"
_CSS = files(__package__).joinpath("table.css").read_text(encoding="utf-8")


def select_group(session: Session, kind: Kind, group: int) -> None:
    """Select a found group by number, or a real one by id."""
    run = session.run
    index = int(np.searchsorted(run.outcomes.truth.groups.id, group)) if kind == "real" else group
    session.selection = Selection.of(run, kind, index)


class Table:
    """Rows that can be sorted, clicked and stepped through. `on_choose` gets a row's place."""

    def __init__(self, name: str, rows: int, on_choose: Callable[[int], None]) -> None:
        self._on_choose, self._rows = on_choose, rows
        self._table = pn.widgets.Tabulator(
            pd.DataFrame(),
            pagination="remote",
            page_size=rows,
            show_index=False,
            disabled=True,
            selectable=1,
            layout="fit_columns",
            titles=_TITLES,
            header_tooltips=_TIPS,
            text_align="right",
            header_align="right",
            formatters={c: NumberFormatter(format=f, nan_format="—") for c, f in _FORMATS.items()},
            configuration={
                "paginationButtonCount": 3,
                "columnDefaults": {"resizable": False},
                "columns": [{"field": name, "widthGrow": 3} for name in _WORDY],
            },
            stylesheets=[_CSS],
            sizing_mode="stretch_width",
            margin=(2, 8),
        )
        self._table.on_click(lambda event: self._choose(event.row))
        self._status = text_block(align="center", css_classes=["status"], styles={"flex": "1 1 0"})
        steps = [
            pn.widgets.Button(label=label, margin=(0, 0, 0, 4)) for label in ("Previous", "Next")
        ]
        for button, step in zip(steps, (-1, 1), strict=True):
            button.on_click(lambda event, step=step: self.step(step))
        bar = pn.Row(self._status, *steps, sizing_mode="stretch_width", margin=(2, 10))
        self.layout = pn.Column(bar, self._table, css_classes=[name], sizing_mode="stretch_width")

    def show(self, frame: pd.DataFrame, status: str) -> None:
        """`frame` has the default index."""
        if "id" in frame:  # the browser would round a 64-bit id, and put commas in any other
            frame = frame.assign(
                id=pd.Categorical(frame["id"].astype(str), np.unique(frame["id"]).astype(str), True)
            )
        sorters = [s for s in self._table.sorters if s["field"] in frame]
        self._table.param.update(selection=[], page=1, sorters=sorters, value=frame)
        self._status.text = f"<div class='small muted'>{plain(status)}</div>"

    def highlight(self, place: int | None) -> None:
        """Mark a row, and turn to its page."""
        changes: dict[str, Any] = {"selection": [] if place is None else [place]}
        if place is not None:
            changes["page"] = self._order().index(place) // self._rows + 1
        self._table.param.update(**changes)

    def step(self, by: int) -> None:
        """Choose the next or previous row as sorted, wrapping round; at first, the top one."""
        order, marked = self._order(), self._table.selection
        if order:
            self._choose(order[(order.index(marked[0]) + by) % len(order) if marked else 0])

    def choose_first(self) -> None:
        if order := self._order():
            self._choose(order[0])

    def _order(self) -> list[int]:
        return self._table.current_view.index.tolist()

    def _choose(self, place: int) -> None:
        self.highlight(int(place))
        self._on_choose(int(place))


class GroupList:
    """A `Table` of groups of the current run, with an `id` column, that follows the selection."""

    def __init__(self, view: View, name: str, rows: int) -> None:
        self._session, self.table = view.session, Table(name, rows, self._select)
        self._kind: Kind = "found"
        self._ids, self._run = np.empty(0, int), None
        self.layout = self.table.layout
        view.follow(self._highlight, "selection")

    def show(
        self, kind: Kind, frame: pd.DataFrame, status: str, select_first: bool = False
    ) -> None:
        self._kind, self._ids, self._run = kind, frame["id"].to_numpy(), self._session.run
        self.table.show(frame, status)
        # New rows clear the browser's highlight, so the next one must travel in a later message.
        self._session.courier.send(self.table.choose_first if select_first else self._highlight)

    def _select(self, place: int) -> None:
        run = self._session.run
        # Found groups are numbered afresh by each run; real ones keep their ids.
        if self._run is run or (
            self._kind == "real" and self._run and self._run.source is run.source
        ):
            select_group(self._session, self._kind, self._ids[place])

    def _highlight(self) -> None:
        run, selection = self._session.run, self._session.selection
        group = selection.index(run) if selection and selection.kind == self._kind else None
        if group is not None and self._kind == "real":
            group = run.outcomes.truth.groups.id[group]
        places = np.flatnonzero(self._ids == group)
        self.table.highlight(int(places[0]) if len(places) else None)
