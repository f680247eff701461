"""The layout of the Data view: four steps, one shown at a time."""

from typing import Any

import panel as pn

from dashboard.data.cluster_map import ClusterSkyMap
from dashboard.data.clusters import ClusterPanel
from dashboard.data.delivery import Delivery
from dashboard.data.diagnostics import Diagnostics
from dashboard.data.forms import form_card
from dashboard.data.goto import GoTo
from dashboard.data.reader import Reader
from dashboard.data.shelf import Shelf
from dashboard.parts.view import View
from dashboard.state.session import Session

_FORMS = "0 1 29em"
_PLOT = "min(42em, 60vh)"  # the least height of a column of plots
_STEPS_CSS = """
.bk-btn-group .bk-btn { padding: 4px 18px; border: 1px solid var(--rule); background: var(--card); }
.bk-btn-group .bk-btn.bk-active {
  color: var(--card) !important; background: var(--accent) !important; box-shadow: none !important;
}
"""


def _column(flex: str, *cards: Any, scrolls: bool = False, least: str = "0") -> pn.Column:
    return pn.Column(
        *cards,
        sizing_mode="stretch_both",
        css_classes=["scrolls"] * scrolls,
        styles={"flex": flex, "gap": "8px", "min-width": "0", "min-height": least},
    )


def _row(*columns: Any) -> pn.Row:
    """On a tablet, its columns stand one above the other."""
    styles = {"gap": "8px", "min-height": "0"}
    return pn.Row(*columns, sizing_mode="stretch_both", css_classes=["stacks"], styles=styles)


class DataView(View):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        shelf = Shelf(session)
        reader, clusters = Reader(session, shelf), ClusterPanel(self, shelf)
        diagnostics, sky = Diagnostics(self, reader.status), ClusterSkyMap(self, clusters)
        go_to, delivery = GoTo(self, clusters), Delivery(self, clusters, shelf)
        files = form_card("files", "Files", *shelf.parts)
        self._steps = {
            "Catalog": _row(
                _column(_FORMS, files, *reader.cards, scrolls=True),
                _column("1 1 40em", *diagnostics.cards, scrolls=True),
            ),
            "Clusters": _row(
                _column("0 1 23em", *clusters.forms, scrolls=True),
                _column(
                    "1 1 50em",
                    clusters.result,
                    _row(
                        _column("2 1 0", *clusters.plots, least=_PLOT),
                        _column("3 1 0", sky.layout, least=_PLOT),
                    ),
                ),
            ),
            "Go to": _row(
                _column("0 1 23em", go_to.form), _column("1 1 40em", go_to.close_up, least=_PLOT)
            ),
            "Download": _row(
                _column("0 1 23em", delivery.form),
                _column("1 1 40em", *delivery.cards, scrolls=True),
            ),
        }
        step = pn.widgets.RadioButtonGroup(
            options=list(self._steps),
            css_classes=["steps"],
            stylesheets=[_STEPS_CSS],
            margin=(0, 0, 8, 0),
        )
        step.param.watch(self._show_step, "value")
        self.layout = pn.Column(
            step,
            self._steps["Catalog"],
            sizing_mode="stretch_both",
            styles={"min-height": "0"},
        )

    def _show_step(self, event: Any) -> None:
        self.layout[1] = self._steps[event.new]
