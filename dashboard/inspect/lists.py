"""The lists of the worst groups."""

from typing import Any

import numpy as np
import pandas as pd
import panel as pn

from dashboard.inspect.stability import Stability
from dashboard.inspect.table import GroupList
from dashboard.parts.view import View
from dashboard.state.results import Run
from pfof_engine.inspection import worst_groups
from pfof_engine.inspection.case import follows_link_rule
from pfof_engine.inspection.thresholds import counted
from pfof_engine.inspection.worst import FAILURES, found_table

_WITH_TRUTH = {
    "Overmerged found groups": "overmerged",
    "Fragmented or shattered real groups": "fragmented",
    "Spurious found groups": "spurious",
    "Missed real groups": "missed",
}
_ALWAYS = {"Richest found groups": "richest", "Least stable found groups": "unstable"}


def _rows(run: Run, choice: str, stability: Any) -> pd.DataFrame:
    if run.outcomes is not None and choice in FAILURES:
        return worst_groups(run.outcomes, choice, run.source.halos)
    frame = found_table(run.groups, np.arange(len(run.groups)))
    frame["stability"] = np.nan if stability is None else stability["stability"]
    if choice == "unstable":
        return frame.sort_values("stability", kind="stable", ignore_index=True)
    return frame


class WorstLists:
    def __init__(self, view: View, stability: Stability) -> None:
        self._session, self._stability = view.session, stability
        self.task = view.session.task("quick")
        self._choice = pn.widgets.Select(
            options=_WITH_TRUTH | _ALWAYS,
            sizing_mode="stretch_width",
            margin=(2, 10),
            css_classes=["failure"],
        )
        self._choice.param.watch(lambda event: self._draw(select_first=True), "value")
        self._list = GroupList(view, "worst", rows=7)
        self.layout = pn.Column(self._choice, self._list.layout, sizing_mode="stretch_width")
        view.follow(self._draw, "run")
        stability.param.watch(self._on_stability, "table")

    def _on_stability(self, event: Any) -> None:
        if self._choice.value not in FAILURES:
            self._draw()

    def _draw(self, select_first: bool = False) -> None:
        run: Run | None = self._session.run
        if run is None:
            return
        self._choice.options = (_WITH_TRUTH if run.outcomes else {}) | _ALWAYS
        choice, stability = self._choice.value, self._stability.of(run.groups)

        def done(frame: pd.DataFrame) -> None:
            if run is not self._session.run:
                return
            status = counted(len(frame), "group") if len(frame) else "None here. Try another list."
            if choice == "unstable" and stability is None:
                is_coming = follows_link_rule(run.groups)
                status = "Working out stability…" if is_coming else "For the paper's method only."
            is_wanted = select_first or self._session.selection is None
            self._list.show(FAILURES.get(choice, "found"), frame, status, is_wanted)

        self.task.submit(lambda: _rows(run, choice, stability), done)
