"""The sky map's axes: east to the left, true aspect at any size and zoom, and a scale bar."""

import math
from collections.abc import Callable
from functools import partial

from bokeh.events import Reset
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
from dashboard.state.session import Session

_SETTLE_MS = 60
_ARCSECONDS = (1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 18_000, 36_000, 108_000)


class SkyFrame:
    """Keeps the plot's ranges and `controls.viewport` in step."""

    def __init__(self, session: Session, on_resize: Callable[[], None]) -> None:
        self._session, self._on_resize = session, on_resize
        self._placed: tuple[float, ...] = (1, 0, 0, 1)
        self._moves = 0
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
        plot.on_event(Reset, lambda event: session.controls.param.update(viewport=None))
        for side in ("inner_width", "inner_height"):
            plot.on_change(side, self._on_size)
        for end in ("start", "end"):
            plot.x_range.on_change(end, self._on_move)
            plot.y_range.on_change(end, self._on_move)

    @property
    def _ranges(self) -> tuple[float, ...]:
        x, y = self.plot.x_range, self.plot.y_range
        return x.start, x.end, y.start, y.end

    def _on_move(self, attribute: str, old: float, new: float) -> None:
        self._moves += 1
        self._session.courier.send_later(partial(self._settle, self._moves), _SETTLE_MS)

    def _settle(self, move: int) -> None:
        """Once a pan or zoom has paused, make it the viewport."""
        if move == self._moves and self._ranges != self._placed:
            left, right, bottom, top = self._placed = self._ranges
            self._session.controls.viewport = (left + right) / 2, (bottom + top) / 2, top - bottom

    def _on_size(self, attribute: str, old: int, new: int) -> None:
        width, height = self.pixels
        size = min(max(new, 50), 4000)
        self.pixels = (size, height) if attribute == "inner_width" else (width, size)
        self._on_resize()

    def show(self, chart: Chart, window: Window, z: float, distance: float, backing: str) -> None:
        """Move to `window`. The scale bar gives its length at redshift `z`, `distance` away."""
        plot = self.plot
        wanted = (*window.x_range[::-1], *window.y_range)
        slack = 2 * window.pixel / window.squeeze
        in_hand = self._ranges != self._placed
        if not in_hand and any(
            abs(a - b) > slack for a, b in zip(wanted, self._placed, strict=True)
        ):
            self._placed = wanted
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
