"""A simulated spectroscopic reference, for subset optimization on a mock."""

import math

import numpy as np

from pfof_engine.catalog.catalog import Catalog
from pfof_engine.checks import checked_number, checked_seed
from pfof_engine.errors import InputError
from pfof_engine.geometry.sphere import offsets
from pfof_engine.tuning.regions import cover_only

_STREAM = 2**31 + 1  # apart from the mock's and the photo-z's, which may have the same seed


def draw_subset(
    catalog: Catalog,
    rate: float = 0.5,
    mag_limit: float | None = None,
    area: float | None = None,
    seed: int = 0,
) -> Catalog:
    """Return the same galaxies, scored only on those that a spectroscopic survey would cover.

    The survey takes the fraction `rate` of the galaxies down to `mag_limit`, in a square of `area`
    deg² at the middle of the field. By default it has the catalog's own depth and area.

    >>> from pfof_engine import MockSettings, make_mock
    >>> subset = draw_subset(make_mock(MockSettings(area=0.1)), rate=0.5, mag_limit=22.5)
    >>> bool(subset.mag[subset.truth.covered].max() <= 22.5)
    True
    """
    rate = checked_number("The sampling rate", rate, 0, 1)
    rng = np.random.default_rng(np.random.SeedSequence(checked_seed(seed), spawn_key=[_STREAM]))
    kept = rng.random(len(catalog)) < rate
    if mag_limit is not None:
        if catalog.mag is None:
            raise InputError("A subset by depth needs magnitudes: give --column mag=NAME.")
        kept &= catalog.mag <= mag_limit
    if area is not None and checked_number("The subset's area", area, 0, math.inf) < catalog.area:
        ra = math.degrees(np.angle(np.exp(1j * np.radians(catalog.ra)).sum()))
        east, north = offsets(catalog.ra, catalog.dec, ra, float(catalog.dec.mean()))
        kept &= np.maximum(np.abs(east), np.abs(north)) <= math.sqrt(area) / 2
    if not kept.any():
        raise InputError("This subset holds no galaxy. Raise its sampling rate, depth or area.")
    return cover_only(catalog, kept)
