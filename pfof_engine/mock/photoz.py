"""The paper's simulated photometric redshifts."""

from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from pfof_engine.arrays import Floats
from pfof_engine.catalog.catalog import MAX_REDSHIFT, Catalog
from pfof_engine.catalog.truth import Truth
from pfof_engine.checks import checked_number, checked_seed

OUTLIER_RATE = 0.04
MAX_SIGMA = 1.0

_STREAM = 2**31  # apart from the light cone's streams, which may have the same seed


class _Draws(NamedTuple):
    """All that does not depend on σ. A photo-z is |start + σ × slope|."""

    seed: int
    precise: Floats
    start: Floats
    slope: Floats
    truth: Truth | None


# Only a catalog's latest draws are kept, and only for as long as the catalog lives.
_latest: WeakKeyDictionary[Catalog, _Draws] = WeakKeyDictionary()


def simulate_photo_z(catalog: Catalog, sigma: float, seed: int = 0) -> Catalog:
    """Degrade precise redshifts, as Jian et al. (2014) do.

    Each becomes z + `sigma` (1 + z) × a normal deviate, reflected at 0, but for 4% of outliers,
    which are uniform over the catalog's redshift range. `z_err` is `sigma` (1 + the new z). At
    `sigma` = 0 there are no outliers. One seed gives the same deviates at every `sigma`.

    The precise redshifts stay in `truth.z`, if there is truth. A catalog that has errors, and a
    `truth.z` for every galaxy, is degraded from that, so errors do not pile up.

    >>> from pfof_engine.mock import MockSettings, make_mock
    >>> catalog = simulate_photo_z(make_mock(MockSettings(area=0.1)), sigma=0.06)
    >>> bool(np.allclose(catalog.z_err, 0.06 * (1 + catalog.z)))
    True
    """
    sigma = checked_number("The photo-z error", sigma, 0, MAX_SIGMA)
    seed = checked_seed(seed)
    draws = _latest.get(catalog)
    if draws is None or draws.seed != seed:
        draws = _latest[catalog] = _draw(catalog, seed)

    z = draws.precise
    if sigma > 0:
        z = draws.slope * sigma
        z += draws.start
        np.abs(z, out=z).clip(np.finfo(float).tiny, MAX_REDSHIFT, out=z)
    z_err = z + 1
    z_err *= sigma
    return replace(catalog, z=z, z_err=z_err, curves=None, truth=draws.truth)


def _draw(catalog: Catalog, seed: int) -> _Draws:
    precise, truth = catalog.z, catalog.truth
    if truth is not None:
        known = truth.z
        if known is None:
            truth = replace(truth, z=precise)
        elif not (known > 0).all():
            truth = replace(truth, z=np.where(known > 0, known, precise))
        elif catalog.z_err.any():
            precise = known

    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[_STREAM]))
    start, slope = precise.copy(), (1 + precise) * rng.standard_normal(len(precise))
    outliers = np.flatnonzero(rng.random(len(precise)) < OUTLIER_RATE)
    start[outliers] = rng.uniform(precise.min(), precise.max(), len(outliers))
    slope[outliers] = 0
    return _Draws(seed, precise, start, slope, truth)
