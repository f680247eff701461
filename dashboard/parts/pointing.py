"""What the pointer does on a plot: hover, zoom and click."""

from typing import Any

import numpy as np
from bokeh.events import Tap
from bokeh.models import HoverTool, Plot, ResetTool, WheelZoomTool
from numpy.typing import ArrayLike

_REACH = 7  # pixels


def add_hover(plot: Plot, renderer: Any, tooltips: Any, **options: Any) -> None:
    """Show `tooltips` over one renderer, with no button in the toolbar. Values stay text."""
    plot.add_tools(HoverTool(renderers=[renderer], tooltips=tooltips, visible=False, **options))


def make_zoomable(plot: Plot, dimensions: str = "both") -> None:
    """Let the wheel zoom, and a button undo that."""
    wheel = WheelZoomTool(dimensions=dimensions)
    plot.add_tools(wheel, ResetTool())
    plot.toolbar.active_scroll = wheel


def nearest(plot: Plot, tap: Tap, start: ArrayLike, end: ArrayLike | None = None) -> int | None:
    """Return which of some points, or segments, a click has hit. Both ends are (x, y) arrays."""
    spans = [axis.end - axis.start for axis in (plot.x_range, plot.y_range)]
    to_pixels = np.array([plot.inner_width, plot.inner_height]) / spans
    a, b = (
        (np.transpose(point) - [tap.x, tap.y]) * to_pixels
        for point in (start, start if end is None else end)
    )
    along = np.sum(a * (a - b), axis=1) / np.maximum(np.sum((b - a) ** 2, axis=1), 1e-12)
    distance = np.hypot(*(a + np.clip(along, 0, 1)[:, None] * (b - a)).T)
    return int(np.argmin(distance)) if np.any(distance <= _REACH) else None
