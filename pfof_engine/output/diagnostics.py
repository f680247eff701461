"""Checks on a catalog's photometric redshifts."""

from typing import NamedTuple

import numpy as np

from pfof_engine.arrays import Floats
from pfof_engine.catalog.catalog import Catalog

OUTLIER = 0.15
"""A photo-z with |Δz| / (1 + z) above this is an outlier."""
_MAD_TO_SIGMA = 1.4826


class PhotoZQuality(NamedTuple):
    """The galaxies that have both redshifts, and statistics of Δz / (1 + z_spec)."""

    z_spec: Floats
    z_phot: Floats
    bias: float
    """The median."""
    scatter: float
    """The normalized median absolute deviation."""
    outlier_rate: float


def known_redshifts(catalog: Catalog) -> Floats:
    """Return the catalog's spectroscopic redshifts, else its reference's or true ones, else NaN."""
    z = np.full(len(catalog), np.nan)
    for better in (catalog.truth.z if catalog.truth else None, catalog.z_spec):
        z = z if better is None else np.where(better > 0, better, z)
    return z


def photo_z_quality(catalog: Catalog) -> PhotoZQuality | None:
    """Compare photometric with known redshifts; None if no galaxy has both."""
    z_spec = known_redshifts(catalog)
    both = (z_spec > 0) & (catalog.z_err > 0)
    if not both.any():
        return None
    z_spec, z_phot = z_spec[both], catalog.z[both]
    error = (z_phot - z_spec) / (1 + z_spec)
    bias = float(np.median(error))
    scatter = _MAD_TO_SIGMA * float(np.median(np.abs(error - bias)))
    return PhotoZQuality(z_spec, z_phot, bias, scatter, float(np.mean(np.abs(error) > OUTLIER)))
