"""Maps by halo mass and redshift, in the paper's three pairs."""

from typing import Any

import numpy as np
import panel as pn
from bokeh.models import LinearColorMapper, LogColorMapper, Range1d

from dashboard.parts.cards import NO_TRUTH, Card
from dashboard.parts.inputs import bound
from dashboard.parts.plots import add_colour_bar, empty_source, new_plot, plain_ticks
from dashboard.parts.pointing import add_hover
from dashboard.parts.theme import SCORE_PALETTE
from dashboard.parts.view import View
from dashboard.state.results import Run
from pfof_engine import InputError
from pfof_engine.scoring.maps import MAP_KINDS, MassMap, mass_redshift_map

_PAIRS = {
    "paper": ("p1", "c1"),
    "orca": ("orca_purity", "orca_completeness"),
    "richness": ("real_richness", "recovered_richness"),
}
_CHOICES = {"Purity, completeness": "paper", "ORCA definitions": "orca", "Richness": "richness"}


class _Map:
    def __init__(self, name: str, **options: Any) -> None:
        self._source = empty_source(f"{name} cells", "image", "x", "y", "dw", "dh")
        look = {"palette": SCORE_PALETTE, "nan_color": "#88888818"}
        self._fractions = LinearColorMapper(low=0, high=1, **look)
        self._counts = LogColorMapper(low=2, high=200, **look)
        self.plot = new_plot(
            name,
            x_range=Range1d(0, 1.4),
            y_range=Range1d(11, 15),
            x_axis_label="redshift",
            title=" ",
            **options,
        )
        self.plot.xaxis.ticker.desired_num_ticks = 4
        self._cells = self.plot.image(
            "image", "x", "y", "dw", "dh", source=self._source, color_mapper=self._fractions
        )
        tips = [
            ("value", "@image{0.00}"),
            ("groups pooled", "@n{0,0}"),
            ("z", "$x{0.00}"),
            ("log M", "$y{0.0}"),
        ]
        add_hover(self.plot, self._cells, tips)
        self._bar = add_colour_bar(self.plot, self._fractions, "")
        self._bar.formatter = plain_ticks()

    def draw(self, kind: str, cells: MassMap) -> None:
        (left, right), (bottom, top) = cells.z_edges[[0, -1]], cells.log_mass_edges[[0, -1]]
        self._source.data = {
            "image": [cells.value.astype(np.float32)], "n": [cells.n_groups.astype(np.float32)],
            "x": [left], "y": [bottom], "dw": [right - left], "dh": [top - bottom],
        }  # fmt: skip
        self.plot.x_range.update(start=left, end=right)
        self.plot.y_range.update(start=bottom, end=top)
        self.plot.title.text = MAP_KINDS[kind].replace("1", "₁").removesuffix(" fraction")
        mapper = self._counts if kind == "real_richness" else self._fractions
        self._cells.glyph.color_mapper = self._bar.color_mapper = mapper


class MassMaps:
    def __init__(self, view: View) -> None:
        self._session, self._controls = view.session, view.controls
        self._maps = (
            _Map("purity-map", y_axis_label="log₁₀ halo mass (h⁻¹ M☉)"),
            _Map("completeness-map"),
        )
        self._card = Card(
            "mass-maps",
            "By halo mass and redshift",
            pn.Row(
                *(each.plot for each in self._maps), sizing_mode="stretch_both", margin=(0, 2, 2, 2)
            ),
            tools=[
                bound(pn.widgets.Select, self._controls, "mass_maps", options=_CHOICES, width=None)
            ],
            tasks=[view.session.finding],
            styles={"flex": "3 1 0"},
        )
        self.layout = self._card.layout
        view.follow(self._draw, "run", "mass_maps")

    def _draw(self) -> None:
        run: Run = self._session.run
        try:
            if run.outcomes is None:
                raise InputError(NO_TRUTH)
            for each, kind in zip(self._maps, _PAIRS[self._controls.mass_maps], strict=True):
                each.draw(kind, mass_redshift_map(run.outcomes, kind, run.source.halos))
        except InputError as lacking:
            self._card.hint(str(lacking))
        else:
            self._card.hint("")
