"""The catalog: usable galaxies, and what is needed to turn their redshifts into lengths."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pfof_engine.arrays import Bools, Floats, Ints, as_floats
from pfof_engine.catalog.footprint import FULL_SKY, Footprint
from pfof_engine.catalog.report import Report
from pfof_engine.catalog.truth import Truth
from pfof_engine.errors import InputError

if TYPE_CHECKING:
    from astropy.cosmology import FLRW

MAX_REDSHIFT = 20.0
_BY_GALAXY = ("id", "row", "mag", "z_spec", "group_id", "covered", "log_mass", "z")


class DensityTable(NamedTuple):
    """n(z): mean comoving density, in h³ Mpc⁻³, at increasing redshifts."""

    z: Floats
    density: Floats

    def count_beyond(self, z: Floats) -> int:
        """Count the redshifts past either end, where the density is held level."""
        return int(np.count_nonzero((z < self.z[0]) | (z > self.z[-1])))


class Curves(NamedTuple):
    """Tabulated redshift distributions on one evenly spaced grid."""

    grid: Floats
    weight: NDArray[np.float32]
    """A row for each galaxy, summing to 1."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Catalog:
    """Galaxies that can be linked. Every array has one entry for each, in input order."""

    ra: Floats
    """Right ascension in degrees, 0 ≤ ra < 360."""
    dec: Floats
    """Declination in degrees."""
    z: Floats
    """Redshift, above 0."""
    z_err: Floats
    """The Gaussian width of the redshift, not divided by 1 + z; 0 if spectroscopic."""
    id: NDArray[Any]
    """The user's identifiers, in their own type."""
    row: Ints
    """The galaxy's row in the input, from 0."""
    area: float
    """Sky area in deg²."""
    cosmology: FLRW
    area_is_estimate: bool = False
    mag: Floats | None = None
    """Apparent magnitude; NaN where unknown."""
    z_spec: Floats | None = None
    """Spectroscopic redshift, NaN where there is none. Only `with_spectroscopy` puts it to use."""
    curves: Curves | None = None
    """Tabulated p(z). Where given, links use it in place of `z_err`, unless that is 0."""
    nz: DensityTable | None = None
    """n(z), in place of the sample's own."""
    truth: Truth | None = None
    extra: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """Further columns, carried along."""
    extra_units: Mapping[str, str] = field(default_factory=dict)
    """Their units, as the input spells them."""
    known_footprint: Footprint | None = None
    """The footprint, if it was given or has been estimated. Ask for `footprint`."""
    report: Report | None = None
    """What reading the catalog did, if it was read."""

    def __post_init__(self) -> None:
        if len(self) == 0:
            raise InputError("The catalog holds no galaxy.")
        if not 0 < self.area <= FULL_SKY * 1.001:
            raise InputError(f"The area must lie between 0 and 41,253 deg², not {self.area:g}.")
        # Kernels do not check bounds, so nothing out of range may get past this point.
        limits = {
            "ra": (0.0, 360.0),
            "dec": (-90.0, 90.0),
            "z": (np.finfo(float).tiny, MAX_REDSHIFT),
            "z_err": (0.0, np.finfo(float).max),
        }
        for name, (low, high) in limits.items():
            values = as_floats(getattr(self, name))
            if values.shape != (len(self),):
                raise InputError(f"{name} must have one value for each of {len(self)} galaxies.")
            if not (values.min() >= low and values.max() <= high):
                raise InputError(f"{name} has missing or impossible values.")
            object.__setattr__(self, name, values)

    def __len__(self) -> int:
        return len(self.ra)

    def __repr__(self) -> str:
        return f"<Catalog of {len(self):,} galaxies in {self.area:.4g} deg²>"

    @cached_property
    def footprint(self) -> Footprint:
        """The sky that the catalog covers; estimated from the positions on first use if unknown."""
        return self.known_footprint or Footprint.from_positions(self.ra, self.dec)

    @classmethod
    def from_arrays(
        cls, ra: ArrayLike, dec: ArrayLike, z: ArrayLike, z_err: ArrayLike, **rest: Any
    ) -> Catalog:
        """Make a catalog from clean arrays. Ids default to row numbers, cosmology to Planck18."""
        z = as_floats(z)
        rest.setdefault("row", np.arange(len(z)))
        rest.setdefault("id", rest["row"])
        truth = rest.get("truth")
        for name, values in {**rest, **(vars(truth) if truth else {})}.items():
            if name in _BY_GALAXY and values is not None and np.shape(values) != z.shape:
                raise InputError(f"{name} must have one value for each of {len(z)} galaxies.")
        if "cosmology" not in rest:
            from astropy.cosmology import Planck18

            rest["cosmology"] = Planck18
        return cls(
            ra=as_floats(ra) % 360,
            dec=as_floats(dec),
            z=z,
            z_err=as_floats(np.broadcast_to(z_err, z.shape)),
            **rest,
        )

    def take(self, rows: Ints | Bools) -> Catalog:
        """Return some of the galaxies. The area stays as it is."""
        columns: dict[str, Any] = {
            name: values[rows]
            for name, values in vars(self).items()
            if isinstance(values, np.ndarray)
        }
        return replace(
            self,
            **columns,
            curves=self.curves and self.curves._replace(weight=self.curves.weight[rows]),
            truth=self.truth and self.truth.take(rows),
            extra={name: values[rows] for name, values in self.extra.items()},
        )
