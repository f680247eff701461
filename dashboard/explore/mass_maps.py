"""Maps by halo mass and redshift, in the paper's three pairs."""

from typing import Any

import numpy as np
import panel as pn
from bokeh.models import FixedTicker, LinearColorMapper, Range1d

from dashboard.parts.cards import NO_TRUTH, Card
from dashboard.parts.inputs import bound
from dashboard.parts.plots import add_colour_bar, empty_source, new_plot
from dashboard.parts.pointing import add_hover
from dashboard.parts.theme import SCORE_PALETTE
from dashboard.parts.view import View
from dashboard.state.results import Run
from pfof_engine import InputError
from pfof_engine.arrays import Floats
from pfof_engine.scoring.maps import MAP_KINDS, MassMap, mass_redshift_map

_PAIRS = {
    "paper": ("p1", "c1"),
    "orca": ("orca_purity", "orca_completeness"),
    "richness": ("real_richness", "recovered_richness"),
}
_CHOICES = {"Purity, completeness": "paper", "ORCA definitions": "orca", "Richness": "richness"}
_SHORT_TITLES = {"recovered_richness": "Share recovered"}
_SHARES, _RICHNESSES = np.linspace(0, 1, 6), np.array([2.0, 5, 10, 20, 50, 100, 200])


def _shade(kind: str, values: Floats) -> Floats:
    """Place values on a colour bar from 0 to 1. Bokeh would not repaint for another mapper."""
    if kind != "real_richness":
        return values
    return np.log(values / _RICHNESSES[0]) / np.log(_RICHNESSES[-1] / _RICHNESSES[0])


class _Map:
    def __init__(self, name: str, **options: Any) -> None:
        self._source = empty_source(f"{name} cells", "image", "x", "y", "dw", "dh")
        mapper = LinearColorMapper(palette=SCORE_PALETTE, low=0, high=1, nan_color="#88888818")
        self.plot = new_plot(
            name,
            x_range=Range1d(0, 1.4),
            y_range=Range1d(11, 15),
            x_axis_label="redshift",
            title=" ",
            **options,
        )
        self.plot.xaxis.ticker.desired_num_ticks = 4
        cells = self.plot.image(
            "image", "x", "y", "dw", "dh", source=self._source, color_mapper=mapper
        )
        tips = [
            ("value", "@value{0.00}"),
            ("groups pooled", "@n{0,0}"),
            ("z", "$x{0.00}"),
            ("log M", "$y{0.0}"),
        ]
        add_hover(self.plot, cells, tips)
        self._bar = add_colour_bar(self.plot, mapper, "")
        self._bar.ticker = FixedTicker()

    def draw(self, kind: str, cells: MassMap) -> None:
        (left, right), (bottom, top) = cells.z_edges[[0, -1]], cells.log_mass_edges[[0, -1]]
        self._source.data = {
            "image": [_shade(kind, cells.value).astype(np.float32)],
            "value": [cells.value.astype(np.float32)], "n": [cells.n_groups.astype(np.float32)],
            "x": [left], "y": [bottom], "dw": [right - left], "dh": [top - bottom],
        }  # fmt: skip
        self.plot.x_range.update(start=left, end=right)
        self.plot.y_range.update(start=bottom, end=top)
        self.plot.title.text = _SHORT_TITLES.get(kind, MAP_KINDS[kind].replace("1", "₁"))
        ticks = _RICHNESSES if kind == "real_richness" else _SHARES
        places = _shade(kind, ticks).tolist()
        self._bar.ticker.ticks = places
        self._bar.major_label_overrides = {
            at: f"{tick:g}" for at, tick in zip(places, ticks, strict=True)
        }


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
