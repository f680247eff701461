"""Ask of any catalog: what if its redshift errors were σ (1 + z)?"""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from pfof_engine.catalog.catalog import Catalog
from pfof_engine.mock.photoz import simulate_photo_z

PRECISE = 5e-4
"""Redshifts with a median σ/(1 + z) below this count as spectroscopic."""


class Errors(NamedTuple):
    """What a change of σ means for a catalog, and the σ at which the catalog is unchanged."""

    mode: Literal["degraded", "assumed", "scaled", "tabulated"]
    sigma: float


def describe_errors(catalog: Catalog) -> Errors:
    relative = catalog.z_err / (1 + catalog.z)
    photometric = relative[relative > PRECISE]
    if len(photometric) < 0.5 * len(relative) and catalog.curves is None:
        return Errors("degraded", 0.0)
    sigma = float(f"{np.median(photometric if len(photometric) else relative):.6g}")
    if catalog.curves is not None:
        return Errors("tabulated", sigma)
    return Errors("assumed" if np.allclose(photometric, sigma, rtol=1e-5) else "scaled", sigma)


def with_sigma(catalog: Catalog, errors: Errors, sigma: float, seed: int = 0) -> Catalog:
    """Degrade precise redshifts to `sigma`, or scale photometric errors so that it is their median.

    `errors` is `describe_errors(catalog)`. Tabulated p(z) stay as they are.
    """
    if sigma == errors.sigma or errors.mode == "tabulated":
        return catalog
    if errors.mode == "degraded":
        return simulate_photo_z(catalog, sigma, seed)
    return replace(catalog, z_err=catalog.z_err * (sigma / errors.sigma))
