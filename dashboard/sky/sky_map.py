"""The sky map: galaxies, found and real groups, and the selection."""

import math
from typing import Any, NamedTuple

import numpy as np
import panel as pn
from bokeh.events import Tap
from bokeh.models import LinearColorMapper

from dashboard.parts.cards import Card
from dashboard.parts.inputs import bound
from dashboard.parts.legend import Caption, key
from dashboard.parts.plots import add_colour_bar, empty_source
from dashboard.parts.spoken import name_sliders_after
from dashboard.parts.theme import (
    NEUTRAL,
    OUTCOME_COLOURS,
    REDSHIFT_PALETTE,
    REDSHIFT_PALETTE_ON_DARK,
    colours,
)
from dashboard.parts.view import View
from dashboard.sky.chart import Chart, Window
from dashboard.sky.circles import CircleLayer, Filter, circles_of
from dashboard.sky.frame import SkyFrame
from dashboard.sky.galaxies import GalaxyLayer, render
from dashboard.state.results import Run, Source
from dashboard.state.selection import Selection

_LEGEND_CSS = ".bk-input-group{flex-wrap:wrap;gap:0 6px}" + "".join(
    f"label:nth-child({k}) input{{accent-color:{colour}}}"
    f"label:nth-child({k}) span{{border-bottom:3px solid {colour}}}"
    for k, colour in enumerate(OUTCOME_COLOURS.values(), 1)
)


class _Survey(NamedTuple):
    """What the map needs to know of a source."""

    chart: Chart
    z_top: float
    z_median: float

    @classmethod
    def of(cls, source: Source) -> "_Survey":
        median, top = np.percentile(source.catalog.z, [50, 99.5])
        step = 10.0 ** math.floor(math.log10(top) - 1)
        return cls(Chart.of(source.catalog), float(f"{math.ceil(top / step) * step:.2g}"), median)


class SkyMap:
    """Shows `session.run` through `controls.viewport`; a click sets `session.selection`."""

    def __init__(self, view: View) -> None:
        self._session, self._controls = view.session, view.controls
        self._shading = view.session.task("quick")
        self._shaded: tuple[Any, ...] = ()
        self._frame = SkyFrame(view.session, self._draw_view)
        plot = self._frame.plot
        self._redshifts = LinearColorMapper(palette=REDSHIFT_PALETTE, low=0, high=1.4)
        self._bar = add_colour_bar(plot, self._redshifts, "redshift", "below")
        self._galaxies = GalaxyLayer(plot, self._redshifts)
        self._layers = [CircleLayer(plot, kind, self._redshifts) for kind in ("found", "real")]
        self._marked = empty_source("selected circle", "x", "y", "size")
        self._marker = plot.scatter(
            "x", "y", "size", marker="square", source=self._marked, fill_alpha=0, line_width=2
        )
        plot.on_event(Tap, self._on_tap)

        self._slice = pn.widgets.RangeSlider(
            label="Redshift slice",
            start=0,
            end=1.4,
            value=(0, 1.4),
            format="0.00",
            margin=(0, 8),
            css_classes=["z_slice"],
            width=230,
        )
        self._slice.param.watch(self._on_slice, "value")
        choices = {"Colour by redshift": "redshift", "Colour by outcome": "outcome"}
        self._colour_by = bound(
            pn.widgets.Select,
            self._controls,
            "colour_by",
            options=choices,
            css_classes=["colour_by"],
            width=None,
        )
        self._legend = pn.widgets.CheckBoxGroup(
            options={outcome.label: outcome for outcome in OUTCOME_COLOURS},
            value=list(OUTCOME_COLOURS),
            inline=True,
            stylesheets=[_LEGEND_CSS],
            css_classes=["legend"],
            sizing_mode="stretch_width",
            margin=(0, 10),
            visible=False,
        )
        self._legend.param.watch(lambda event: self._draw_groups(), "value")
        self._caption = Caption()
        name_sliders_after(self._caption.layout)
        self.layout = Card(
            "sky-map",
            "Sky map",
            self._legend,
            plot,
            self._caption.layout,
            tools=[self._slice, self._colour_by],
            tasks=[view.session.finding],
        ).layout
        view.follow(self._draw_view, "run", "viewport", "z_slice", "colour_by", "dark")
        view.follow(self._follow_selection, "selection")

    @property
    def _survey(self) -> _Survey:
        source = self._session.run.source
        return source.memo.get("survey", lambda: _Survey.of(source))

    @property
    def _window(self) -> Window:
        return self._survey.chart.window(self._controls.viewport, self._frame.pixels)

    @property
    def _by_redshift(self) -> bool:
        return self._controls.colour_by == "redshift" or self._session.run.outcomes is None

    def _draw_view(self) -> None:
        run: Run | None = self._session.run
        if run is None:
            return
        survey, window, z_slice = self._survey, self._window, self._controls.z_slice
        z = float(np.mean(z_slice)) if z_slice else survey.z_median
        distance = float(run.field.geometry.distances.transverse(z))
        look = colours(self._controls.dark)
        self._frame.show(survey.chart, window, z, distance, look.card)
        self._marker.glyph.line_color = look.ink
        palette = REDSHIFT_PALETTE_ON_DARK if self._controls.dark else REDSHIFT_PALETTE
        self._redshifts.update(high=survey.z_top, palette=palette)
        self._slice.param.update(
            end=survey.z_top,
            step=10.0 ** math.floor(math.log10(survey.z_top) - 1.7),
            value=z_slice or (0, survey.z_top),
            format="0.00" if survey.z_top > 0.2 else "0.0000",
        )
        self._colour_by.disabled = run.outcomes is None
        self._bar.visible, self._legend.visible = self._by_redshift, not self._by_redshift
        self._galaxies.colour(self._by_redshift)
        for layer in self._layers:
            layer.colour(self._by_redshift)
        self._draw_groups()

        # From afar, and without a slice, the galaxies look the same at any photo-z error.
        depends_on_z = z_slice is not None or self._galaxies.shows_points
        shaded = (window, z_slice, run.source, run.field)
        if shaded[: 3 + depends_on_z] != self._shaded[: 3 + depends_on_z]:
            self._shaded, catalog = shaded, run.field.catalog
            self._shading.submit(
                lambda: render(survey.chart, catalog, window, z_slice), self._galaxies.show
            )

    def _draw_groups(self) -> None:
        run, chart, window = self._session.run, self._survey.chart, self._window
        wanted = Filter(self._controls.z_slice, None if self._by_redshift else self._legend.value)
        found, real = (_count(*layer.draw(run, chart, window, wanted)) for layer in self._layers)
        keys = [key("●", "var(--ink)", f"{found} found groups in view")]
        keys += [key("◯", "var(--ink)", f"{real} real ones")] * bool(run.outcomes)
        keys += [key("░", NEUTRAL, "galaxies"), key("□", "var(--ink)", "selected")]
        self._caption.show(keys, "Scroll to zoom.")
        self._mark_selection()

    def _selected_circle(self) -> tuple[float, float, float] | None:
        selection, run = self._session.selection, self._session.run
        index = selection and selection.index(run)
        if index is None or (known := circles_of(run, selection.kind)) is None:
            return None
        circles = known[0]
        x, y = self._survey.chart.place(circles.ra[index], circles.dec[index])
        return float(x), float(y), float(circles.radius[index])

    def _mark_selection(self) -> None:
        circle = self._selected_circle()
        marks = [(*circle[:2], 2 * circle[2] / self._window.pixel + 16)] if circle else []
        self._marked.data = {
            name: [mark[k] for mark in marks] for k, name in enumerate(("x", "y", "size"))
        }

    def _follow_selection(self) -> None:
        """Mark the selected group, and pan to it if it is out of view."""
        circle, window = self._selected_circle(), self._window
        if circle and not window.holds(np.array(circle[0]), np.array(circle[1])):
            self._controls.viewport = (*circle[:2], window.height)
        self._mark_selection()

    def _on_tap(self, event: Tap) -> None:
        run = self._session.run
        if run is None:
            return
        slack = 2 * self._window.pixel
        hits = [
            (hit, layer.kind)
            for layer in self._layers
            if (hit := layer.hit(event.x, event.y, slack))
        ]
        if hits:
            (_, index), kind = min(hits)
            self._session.selection = Selection.of(run, kind, index)

    def _on_slice(self, event: Any) -> None:
        low, high = event.new
        if event.new != self._controls.z_slice:
            self._controls.z_slice = (
                None if low <= 0 and high >= self._slice.end - 1e-9 else (low, high)
            )


def _count(shown: int, in_view: int) -> str:
    return f"all {shown:,}" if shown == in_view else f"{shown:,} richest of {in_view:,}"
