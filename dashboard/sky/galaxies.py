"""The galaxies of the sky map: a density image from afar, single points when close."""

from typing import Any, NamedTuple

import numpy as np
from bokeh.models import ColumnDataSource, LinearColorMapper
from bokeh.transform import transform

from dashboard.parts.pointing import add_hover
from dashboard.sky.chart import Chart, Window
from pfof_engine import Catalog

MAX_POINTS = 4000
_PIXELS_PER_BIN = 2
_SHADES = [f"#7d8794{alpha:02x}" for alpha in np.linspace(0, 200, 256).astype(int)]
_NO_IMAGE: dict[str, Any] = {name: [] for name in ("image", "x", "y", "dw", "dh")}
_NO_POINTS: dict[str, Any] = {name: [] for name in ("x", "y", "z", "z_err", "id")}


class Picture(NamedTuple):
    image: dict[str, Any]
    points: dict[str, Any]
    n_galaxies: int


def render(
    chart: Chart, catalog: Catalog, window: Window, z_slice: tuple[float, float] | None
) -> Picture:
    """Return the galaxies in view. This may take a while: call it on a worker."""
    import datashader  # takes a second, which the first groups need not wait for

    x, y = chart.galaxies.x.to_numpy(), chart.galaxies.y.to_numpy()
    shown = window.holds(x, y)
    if z_slice is not None:
        shown &= (catalog.z >= z_slice[0]) & (catalog.z <= z_slice[1])
    n = int(np.count_nonzero(shown))
    if n <= MAX_POINTS:
        points = {
            "x": x[shown],
            "y": y[shown],
            "z": catalog.z[shown],
            "z_err": catalog.z_err[shown],
        }
        # As text: the browser would round 64-bit ids.
        return Picture(_NO_IMAGE, points | {"id": [str(i) for i in catalog.id[shown]]}, n)

    width, height = (max(1, pixels // _PIXELS_PER_BIN) for pixels in window.pixels)
    canvas = datashader.Canvas(width, height, window.x_range, window.y_range)
    counts = canvas.points(chart.galaxies[shown], "x", "y").to_numpy()
    full = max(np.percentile(counts[counts > 0], 99.5), 3) if counts.any() else 1
    image = (255 * np.minimum(counts / full, 1) ** 0.8).astype(np.uint8)
    (left, right), (bottom, top) = window.x_range, window.y_range
    placed = {
        "image": [image],
        "x": [left],
        "y": [bottom],
        "dw": [right - left],
        "dh": [top - bottom],
    }
    return Picture(placed, _NO_POINTS, n)


class GalaxyLayer:
    def __init__(self, plot: Any, redshifts: LinearColorMapper) -> None:
        self._image = ColumnDataSource(dict(_NO_IMAGE), name="sky image")
        self._points = ColumnDataSource(dict(_NO_POINTS), name="sky points")
        shades = LinearColorMapper(palette=_SHADES, low=0, high=255)
        plot.image("image", "x", "y", "dw", "dh", source=self._image, color_mapper=shades)
        self._by_redshift = transform("z", redshifts)
        self._dots = plot.scatter(
            "x", "y", source=self._points, size=4, line_color=None, fill_alpha=0.8
        )
        tips = [("galaxy", "@id"), ("z", "@z{0.0000} ± @z_err{0.0000}")]
        add_hover(plot, self._dots, tips)

    @property
    def shows_points(self) -> bool:
        return len(self._points.data["x"]) > 0

    def colour(self, by_redshift: bool) -> None:
        self._dots.glyph.fill_color = self._by_redshift if by_redshift else "#7d8794"

    def show(self, picture: Picture) -> None:
        self._image.data, self._points.data = dict(picture.image), dict(picture.points)
        self._dots.glyph.size = 6 if picture.n_galaxies < 600 else 3.5
