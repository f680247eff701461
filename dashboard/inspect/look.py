"""What the Inspect cards share: colours, legends, and clicks on plots."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from bokeh.events import Tap
from bokeh.models import ColumnDataSource, CustomJS, Plot, ResetTool, WheelZoomTool
from numpy.typing import ArrayLike

from dashboard.parts.text import plain, text_block

PART_COLOURS = "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#A08000"
"""For the counterparts of a group, in order; after Okabe and Ito."""
INTERLOPER, NEUTRAL = "#D55E00", "#8A93A0"

CAPTION_MARGIN = 0, 10, 4, 10

_REFIT = "if (plot.y_range.have_updated_interactively) plot.reset.emit()"
_REACH = 7  # pixels


def part_colours(part: ArrayLike) -> np.ndarray:
    """Colour places in a case's counterparts; −1 and those past the palette are grey."""
    part = np.asarray(part)
    return np.array([*PART_COLOURS, NEUTRAL])[np.where(part < len(PART_COLOURS), part, -1)]


def key(sign: str, colour: str, label: str) -> str:
    """Return one entry of a legend."""
    symbol = f"<b style='color:{colour}'>{sign}</b>"
    return f"<span style='white-space:nowrap'>{symbol} {plain(label)}</span>"


def caption(keys: Iterable[str], note: str = "", lines: int = 2) -> str:
    """Return a legend of a fixed least height, so that the plot above it keeps its size."""
    parts = [*keys, f"<span class=muted>{plain(note)}</span>"] if note else keys
    return f"<div class=small style='min-height:{1.3 * lines}em'>{' &nbsp; '.join(parts)}</div>"


class Caption:
    """Text under a plot."""

    def __init__(self, lines: int = 2, name: str = "caption") -> None:
        self._text = text_block(margin=CAPTION_MARGIN, css_classes=[name])
        self._lines = lines
        self.layout = self._text

    def show(self, keys: Iterable[str], note: str = "") -> None:
        """Show entries of a legend, which are HTML, and a note, which is text."""
        self._text.text = caption(keys, note, self._lines)


def dim(layout: Any, stale: bool) -> None:
    """Fade what is out of date. A style, unlike a class, does not lay the page out again."""
    layout.styles = layout.styles | {"opacity": "0.4" if stale else "1"}


def make_zoomable(plot: Plot, source: ColumnDataSource, dimensions: str = "both") -> None:
    """Let the wheel zoom, and fit the plot again whenever `source` changes."""
    wheel = WheelZoomTool(dimensions=dimensions)
    plot.add_tools(wheel, ResetTool())
    plot.toolbar.active_scroll = wheel
    source.js_on_change("data", CustomJS(args={"plot": plot}, code=_REFIT))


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
