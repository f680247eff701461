"""Where on a flat chart a catalog's galaxies go."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from pfof_engine import Catalog
from pfof_engine.arrays import Bools, Floats
from pfof_engine.geometry.sphere import offsets

_POLAR_DEC = 80


class Window(NamedTuple):
    """A part of the chart, and the pixels that show it."""

    x: float
    y: float
    height: float
    """In degrees; `x` and `y` are the centre."""
    squeeze: float
    """Degrees on the sky for each unit of x, at the centre."""
    pixels: tuple[int, int]

    @property
    def pixel(self) -> float:
        return self.height / self.pixels[1]

    @property
    def x_range(self) -> tuple[float, float]:
        half = self.pixel * self.pixels[0] / self.squeeze / 2
        return self.x - half, self.x + half

    @property
    def y_range(self) -> tuple[float, float]:
        return self.y - self.height / 2, self.y + self.height / 2

    def holds(self, x: Floats, y: Floats, margin: Floats | float = 0.0) -> Bools:
        reach = self.x_range[1] - self.x + margin / self.squeeze
        return (abs(x - self.x) <= reach) & (abs(y - self.y) <= self.height / 2 + margin)


@dataclass(frozen=True, eq=False)
class Chart:
    """RA and Dec, cut in the widest gap in RA; or, for a polar cap, offsets from the pole."""

    cut: float
    pole: float | None
    galaxies: pd.DataFrame
    """The columns x and y."""

    @cached_property
    def _corners(self) -> tuple[pd.Series, pd.Series]:
        return self.galaxies.min(), self.galaxies.max()

    @classmethod
    def of(cls, catalog: Catalog) -> "Chart":
        occupied = np.flatnonzero(np.bincount(catalog.ra.astype(int) % 360, minlength=360))
        gaps = np.diff(occupied, prepend=occupied[-1] - 360)
        cut = float(occupied[np.argmax(gaps)] - (gaps.max() - 1) / 2)
        north, south = catalog.dec.max(), catalog.dec.min()
        is_cap = max(north, -south) > _POLAR_DEC and north * south > 0
        blank = cls(cut, float(np.copysign(90, north)) if is_cap else None, pd.DataFrame())
        x, y = blank.place(catalog.ra, catalog.dec)
        return cls(blank.cut, blank.pole, pd.DataFrame({"x": x, "y": y}))

    @property
    def axis_labels(self) -> tuple[str, str]:
        if self.pole is None:
            return "right ascension (deg)", "declination (deg)"
        return (
            "from the pole towards RA 90° (deg)",
            f"towards RA {180 if self.pole > 0 else 0}° (deg)",
        )

    def place(self, ra: Floats, dec: Floats) -> tuple[Floats, Floats]:
        if self.pole is None:
            return (ra - self.cut) % 360 + self.cut, dec
        return offsets(ra, dec, 0.0, self.pole)

    def squeeze(self, y: Floats | float) -> Floats:
        """Return the degrees on the sky that one unit of x spans."""
        return np.maximum(np.cos(np.radians(y if self.pole is None else np.zeros_like(y))), 0.02)

    def window(self, viewport: tuple[float, ...] | None, pixels: tuple[int, int]) -> Window:
        """Return the window of a (centre x, centre y, height), or the one that holds everything."""
        if viewport is None:
            (left, bottom), (right, top) = self._corners
            middle = (bottom + top) / 2
            across = (right - left) * float(self.squeeze(middle)) * pixels[1] / pixels[0]
            viewport = (left + right) / 2, middle, 1.03 * max(top - bottom, across, 0.01)
        x, y, height = viewport
        return Window(x, y, min(max(height, 1e-5), 1e3), float(self.squeeze(y)), pixels)
