"""The selected group's redshifts, galaxy by galaxy."""

from typing import Any

import numpy as np
from bokeh.events import Tap

from dashboard.inspect.dots import dot_columns, dot_source, draw_dots, own_galaxies
from dashboard.inspect.focus import Focus
from dashboard.parts.cards import Card
from dashboard.parts.legend import Caption, key
from dashboard.parts.plots import new_plot, set_range
from dashboard.parts.pointing import make_zoomable, nearest
from dashboard.parts.theme import PART_COLOURS, colours
from dashboard.parts.view import View

_MARGIN = 0.06  # of each axis, at either end


class LineOfSightCard:
    def __init__(self, view: View, focus: Focus) -> None:
        self._focus, self._controls, self._rows = focus, view.controls, np.empty(0, int)
        self._plot = plot = new_plot(
            "line-of-sight",
            tools="ypan",
            x_range=(0, 1),
            y_range=(0, 1),
            min_border_left=48,
            x_axis_label="galaxies, in order",
            y_axis_label="redshift",
        )
        self._source = dot_source("line-of-sight", "x", "low", "high", "true_z")
        plot.segment("x", "low", "x", "high", source=self._source, color="colour", alpha=0.35)
        draw_dots(plot, "x", "z", self._source)
        self._truth = plot.scatter("x", "true_z", "size", marker="dash", source=self._source)
        self._truth.glyph.line_width = 2
        plot.xaxis.ticker.update(desired_num_ticks=4, min_interval=1, num_minor_ticks=0)
        make_zoomable(plot, "height")
        plot.on_event(Tap, self._on_tap)
        self._caption = Caption()
        self.card = Card("line-of-sight", "Line of sight", plot, self._caption.layout)
        focus.param.watch(self._draw, "glance")
        view.follow(self._recolour, "dark")

    def _recolour(self) -> None:
        self._truth.glyph.line_color = colours(self._controls.dark).ink

    def _draw(self, *events: Any) -> None:
        if (glance := self._focus.glance) is None:
            return
        own = own_galaxies(glance.close_up)
        role, part = own["role"].to_numpy(), own["part"].to_numpy()
        own = own.iloc[
            np.lexsort((own["z"], part, part < 0, role == "interloper", role == "uncovered"))
        ]
        self._rows, columns = own["row"].to_numpy(), dot_columns(own, "true_z")
        z, z_err = columns["z"], columns["z_err"]
        self._source.data = columns | {
            "x": np.arange(len(z)) + 1.0,
            "low": z - z_err,
            "high": z + z_err,
        }
        shown = np.concatenate([z - z_err, z + z_err, columns["true_z"]])
        low, high = np.nanmin(shown), np.nanmax(shown)
        margin = _MARGIN * (high - low) or 0.005
        set_range(self._plot.y_range, low - margin, high + margin)
        set_range(self._plot.x_range, 0.5 - _MARGIN * len(z), 0.5 + (1 + _MARGIN) * len(z))
        keys = [key("●", PART_COLOURS[0], "measured ± σ" if z_err.any() else "measured, exact")]
        keys += [key("▬", "var(--ink)", "true")] * bool(own["true_z"].notna().any())
        self._caption.show(keys, "Marked as in the close-up.")

    def _on_tap(self, tap: Tap) -> None:
        hit = nearest(self._plot, tap, (self._source.data["x"], self._source.data["z"]))
        if hit is not None and self._focus.glance is not None:
            self._focus.pick_galaxy(int(self._rows[hit]))
