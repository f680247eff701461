"""The layout of the Studies tab."""

from typing import Any

import panel as pn

from dashboard.parts.view import View
from dashboard.state.session import Session
from dashboard.studies.experiments import Experiments
from dashboard.studies.sheet import FLUID
from dashboard.studies.tuning_report import TITLE, TuningReport
from pfof_engine.studies import STUDIES

_REPORT = "tuning"
_MENU_CSS = """
:host .bk-btn-group .bk-btn {
  justify-content: start; text-align: left; padding: 9px 12px; border: 0;
  color: var(--ink); background: none !important;
}
:host .bk-btn-group .bk-btn.bk-active {
  color: var(--accent); background: var(--card) !important;
  box-shadow: inset 3px 0 var(--accent) !important;
}
"""


class StudiesView(View):
    shows_controls = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._report, self._experiments = TuningReport(self), Experiments(self)
        self._menu = pn.widgets.RadioButtonGroup(
            options={TITLE: _REPORT} | {study.title: name for name, study in STUDIES.items()},
            orientation="vertical",
            css_classes=["menu"],
            stylesheets=[_MENU_CSS],
            margin=0,
        )
        self._stage = pn.Column(
            self._report.layout,
            sizing_mode="stretch_width",
            styles={"flex": "1 1 30em", "min-width": "0"},
        )
        self.layout = pn.Row(self._menu, self._stage, css_classes=["wrap"], **FLUID)
        self._menu.param.watch(self._choose, "value")
        self.follow(self._open_new_tuning, "tuning")

    def _choose(self, event: Any) -> None:
        if event.new != _REPORT:
            self._experiments.choose(event.new)
        self._stage[:] = [(self._report if event.new == _REPORT else self._experiments).layout]

    def _open_new_tuning(self) -> None:
        if self.session.tuning is not None:
            self._menu.value = _REPORT
