"""Two galaxies and the two tests of the link rule (Jian et al. 2014, Figure 1)."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pfof_engine.arrays import Floats
from pfof_engine.catalog.catalog import Catalog
from pfof_engine.errors import InputError
from pfof_engine.geometry.geometry import Geometry
from pfof_engine.linking.links import measure_pairs
from pfof_engine.linking.parameters import Linking

_SIGMAS = np.linspace(-4.5, 4.5, 181)


class Density(NamedTuple):
    """A probability density per unit redshift. An exact value has one point, of density ∞."""

    z: Floats
    density: Floats

    @property
    def is_exact(self) -> bool:
        return len(self.z) == 1


@dataclass(frozen=True, eq=False)
class PairView:
    """The values that the finder tests for one pair, and the curves behind them."""

    linking: Linking
    rows: tuple[int, int]
    ids: tuple[str, str]
    z: tuple[float, float]
    densities: tuple[Density, Density]
    difference: Density
    """The distribution of the second redshift minus the first. P is its area within ±`window`."""
    window: float
    """w: the pair's l_z, as an interval of redshift."""
    probability: float
    critical_b_p: float
    distance: float
    """d: the projected comoving distance, in h⁻¹ Mpc."""
    l_p: float
    """The pair's linking length on the sky, in h⁻¹ Mpc."""

    @property
    def passes_on_sky(self) -> bool:
        return self.critical_b_p <= self.linking.b_p

    @property
    def passes_in_redshift(self) -> bool:
        return self.probability >= self.linking.p_th

    @property
    def linked(self) -> bool:
        return self.passes_on_sky and self.passes_in_redshift

    @property
    def sky_test(self) -> str:
        return _compared(
            "d", self.distance, "≤" if self.passes_on_sky else ">", "l_p", self.l_p, " h⁻¹ Mpc"
        )

    @property
    def redshift_test(self) -> str:
        sign = "≥" if self.passes_in_redshift else "<"
        return _compared("P", self.probability, sign, "P_th", self.linking.p_th)

    @property
    def failure(self) -> str:
        """The tests that fail, as the end of a sentence; empty for friends."""
        failed = [f"on the sky ({self.sky_test})"] * (not self.passes_on_sky)
        failed += [f"along the line of sight ({self.redshift_test})"] * (
            not self.passes_in_redshift
        )
        return f"fails {' and '.join(failed)}" if failed else ""

    @property
    def sentence(self) -> str:
        if self.linked:
            return f"Linked: {self.sky_test} and {self.redshift_test}."
        return f"Not linked: the pair {self.failure}."


def view_pair(geometry: Geometry, linking: Linking, i: int, j: int) -> PairView:
    """Put any two catalog rows to the link rule. `geometry` is that of a run: `groups.geometry`."""
    catalog = geometry.catalog
    if not (0 <= i < len(catalog) and 0 <= j < len(catalog)):
        raise InputError(f"A pair is two rows from 0 to {len(catalog) - 1:,}, not {i} and {j}.")
    _, _, (critical,), (probability,) = measure_pairs(geometry, i, j, linking.b_z)
    mean_separation = float(geometry.separation[[i, j]].mean())
    first, second = _density(catalog, i), _density(catalog, j)
    return PairView(
        linking,
        (int(i), int(j)),
        (str(catalog.id[i]), str(catalog.id[j])),
        (float(catalog.z[i]), float(catalog.z[j])),
        (first, second),
        _difference(catalog, i, j, first, second),
        window=linking.b_z * float(geometry.window[[i, j]].mean()),
        probability=float(probability),
        critical_b_p=float(critical),
        distance=float(critical) * mean_separation,
        l_p=linking.b_p * mean_separation,
    )


def _gaussian(mean: float, sigma: float) -> Density:
    if sigma == 0:
        return Density(np.array([mean]), np.array([np.inf]))
    return Density(mean + sigma * _SIGMAS, np.exp(-(_SIGMAS**2) / 2) / (sigma * math.tau**0.5))


def _density(catalog: Catalog, row: int) -> Density:
    if catalog.curves is None or catalog.z_err[row] == 0:
        return _gaussian(catalog.z[row], catalog.z_err[row])
    grid, weight = catalog.curves
    held = np.flatnonzero(weight[row] > 1e-5 * weight[row].max())
    span = slice(max(held[0] - 1, 0), held[-1] + 2)
    return Density(grid[span], weight[row, span].astype(float) / (grid[1] - grid[0]))


def _difference(catalog: Catalog, i: int, j: int, first: Density, second: Density) -> Density:
    if catalog.curves is None or (first.is_exact and second.is_exact):
        return _gaussian(catalog.z[j] - catalog.z[i], math.hypot(*catalog.z_err[[i, j]]))
    if first.is_exact:
        return Density(second.z - first.z, second.density)
    if second.is_exact:
        return Density(second.z - first.z[::-1], first.density[::-1])
    step = first.z[1] - first.z[0]
    density = np.convolve(second.density, first.density[::-1]) * step
    return Density(second.z[0] - first.z[-1] + step * np.arange(len(density)), density)


def _compared(name: str, value: float, sign: str, bound: str, limit: float, unit: str = "") -> str:
    """Write a comparison with as many digits as it takes to tell the two sides apart, up to six."""
    digits = next((n for n in range(3, 7) if f"{value:.{n}g}" != f"{limit:.{n}g}"), 0)
    if digits == 0 and value != limit:
        return f"{name} = {value:.5g}{unit}, just {'over' if sign in '>≥' else 'under'} {bound}"
    return f"{name} = {value:.{digits or 3}g} {sign} {bound} = {limit:.{digits or 3}g}{unit}"
