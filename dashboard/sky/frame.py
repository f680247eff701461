"""The sky map's axes: east to the left, true aspect at any size and zoom, and a scale bar."""

import math
from collections.abc import Callable
from typing import Any

from bokeh.events import RangesUpdate, Reset
from bokeh.models import (
    BoxAnnotation,
    BoxZoomTool,
    CustomJSTickFormatter,
    Label,
    PanTool,
    Range1d,
    ResetTool,
    WheelZoomTool,
)

from dashboard.parts.plots import new_plot
from dashboard.sky.chart import Chart, Window
from dashboard.state.controls import Controls

_ARCSECONDS = (1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 18_000, 36_000, 108_000)


class SkyFrame:
    """Keeps the plot's ranges and `controls.viewport` in step."""

    def __init__(self, controls: Controls, on_resize: Callable[[], None]) -> None:
        self._controls, self._on_resize = controls, on_resize
        self.pixels = (560, 560)
        self.plot = plot = new_plot("sky-map", x_range=Range1d(1, 0), y_range=Range1d(0, 1))
        wheel = WheelZoomTool(zoom_on_axis=False, speed=1 / 300)
        plot.add_tools(PanTool(), wheel, BoxZoomTool(match_aspect=True), ResetTool())
        plot.toolbar.active_scroll = wheel
        plot.update(reset_policy="event_only", min_border_left=58)
        self._ra_ticks = CustomJSTickFormatter(
            args={"wrap": True},
            code="return String(Number((wrap ? (tick % 360 + 360) % 360 : tick).toFixed(6)))",
        )
        plot.xaxis.formatter = self._ra_ticks
        on_screen = {f"{side}_units": "screen" for side in ("left", "right", "top", "bottom")}
        self._bar = BoxAnnotation(
            left=14,
            right=15,
            bottom=10,
            top=14,
            fill_color="#7d8794",
            fill_alpha=1,
            line_color=None,
            **on_screen,
        )
        self._label = Label(x=14, y=17, x_units="screen", y_units="screen", padding=2)
        plot.add_layout(self._bar)
        plot.add_layout(self._label)
        plot.on_event(RangesUpdate, self._on_zoom)
        plot.on_event(Reset, lambda event: controls.param.update(viewport=None))
        for side in ("inner_width", "inner_height"):
            plot.on_change(side, self._on_size)

    def _on_zoom(self, event: Any) -> None:
        x, y = (event.x0 + event.x1) / 2, (event.y0 + event.y1) / 2
        self._controls.viewport = (x, y, abs(event.y1 - event.y0))

    def _on_size(self, attribute: str, old: int, new: int) -> None:
        width, height = self.pixels
        size = min(max(new, 50), 4000)
        self.pixels = (size, height) if attribute == "inner_width" else (width, size)
        self._on_resize()

    def show(self, chart: Chart, window: Window, z: float, distance: float, backing: str) -> None:
        """Move to `window`. The scale bar gives its length at redshift `z`, `distance` away."""
        plot = self.plot
        wanted = (*window.x_range[::-1], *window.y_range)
        now = plot.x_range.start, plot.x_range.end, plot.y_range.start, plot.y_range.end
        slack = 2 * window.pixel / window.squeeze
        if any(
            abs(a - b) > slack for a, b in zip(wanted, now, strict=True)
        ):  # else leave a drag be
            plot.x_range.update(start=wanted[0], end=wanted[1])
            plot.y_range.update(start=wanted[2], end=wanted[3])
        plot.xaxis.axis_label, plot.yaxis.axis_label = chart.axis_labels
        self._ra_ticks.args = {"wrap": chart.pole is None}

        room = 3600 * window.pixel * window.pixels[0] / 4
        seconds = max((s for s in _ARCSECONDS if s <= room), default=room)
        unit, sign = next(
            pair
            for pair in ((3600, "°"), (60, "′"), (1, "″"))
            if seconds >= pair[0] or pair[0] == 1
        )
        length = math.radians(seconds / 3600) * distance
        self._bar.right = self._bar.left + seconds / 3600 / window.pixel
        self._label.update(
            text=f"{seconds / unit:.2g}{sign} = {length:.3g} h⁻¹ Mpc at z = {z:.2g}",
            background_fill_color=backing,
            background_fill_alpha=0.8,
        )
