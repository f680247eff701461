"""The layout of the main view."""

import panel as pn

from dashboard.explore.heat_map import HeatMap
from dashboard.explore.mass_maps import MassMaps
from dashboard.explore.scoreboard import Scoreboard
from dashboard.parts.view import View
from dashboard.sky.sky_map import SkyMap
from dashboard.state.session import Session


class ExploreView(View):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        scores, sky = Scoreboard(self), SkyMap(self)
        least = {"min-height": "min(42em, 640px)", "min-width": "0"}
        sky.layout.styles = {"flex": "5 1 min(36em, 480px)"} | least
        heat = HeatMap(self).layout
        heat.margin = 0, 0, 8, 0  # a Column would put a gap after its last card too
        maps = pn.Column(
            heat,
            MassMaps(self).layout,
            sizing_mode="stretch_both",
            styles={"flex": "3 1 min(29em, 480px)"} | least,
        )
        plots = pn.Row(sky.layout, maps, sizing_mode="stretch_both", css_classes=["wrap"])
        self.layout = pn.Column(
            scores.layout, plots, sizing_mode="stretch_both", styles={"gap": "8px"}
        )
