"""Each group's stability, worked out once for a run."""

import pandas as pd
import param

from dashboard.parts.view import View
from pfof_engine import Groups
from pfof_engine.inspection import Case, group_stability
from pfof_engine.inspection.case import follows_link_rule

_SETTLE_MS = 400  # it takes six runs of the finder, so it waits for the sliders to rest


class Stability(param.Parameterized):
    table = param.Parameter(None, doc="The `group_stability` of the current run, once it is known.")

    def __init__(self, view: View) -> None:
        super().__init__()
        self._session, self._task = view.session, view.session.task("slow")
        self._groups: Groups | None = None
        view.follow(self._on_run, "run")

    def of(self, groups: Groups) -> pd.DataFrame | None:
        """Return the table, if it is that of `groups`."""
        return self.table if groups is self._groups else None

    def sentence(self, case: Case) -> str:
        if case.kind == "real" or self.table is None or case.groups is not self._groups:
            return ""
        row = self.table.iloc[case.id]
        nudges = row.drop("stability")
        if nudges.min() == 1:
            return "Stability 1: small changes of the parameters leave it as it is."
        return (
            f"Stability {min(row['stability'], 0.99):.2f}: its overlap with itself under small "
            f"changes; least ({nudges.min():.2f}) at {nudges.idxmin()}."
        ).replace("p_th", "P_th")

    def _on_run(self) -> None:
        groups: Groups = self._session.run.groups
        self._groups = groups
        self._task.cancel()
        with param.parameterized.discard_events(self):
            self.table = None

        def start() -> None:
            if groups is self._groups and follows_link_rule(groups):
                self._task.submit(
                    lambda: group_stability(groups), lambda t: setattr(self, "table", t)
                )

        self._session.courier.send_later(start, _SETTLE_MS)
