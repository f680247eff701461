"""Small random catalogs in awkward places."""

import numpy as np
from astropy import units as u
from astropy.coordinates import SkyCoord
from astropy.cosmology import FlatLambdaCDM

from pfof_engine import Catalog
from pfof_engine.catalog.catalog import DensityTable

PLACES = {
    "field": [(150, 2)],
    "RA = 0": [(0, -30)],
    "north pole": [(10, 90)],
    "beside the south pole": [(200, -89.97)],
    "patches": [(0.01, 0), (180, 0), (90, 89.99), (359.98, 70), (45, -45)],
}
ERRORS = ("exact", "uniform", "varied", "mixed")
FALLING_DENSITY = DensityTable(np.array([0.0, 20.0]), np.array([0.02, 0.001]))


def random_catalog(
    seed, place="field", errors="varied", n=400, size=0.1, z_range=(0.02, 1.0), **rest
):
    """Clumps of galaxies within about `size` degrees of each centre, and a few very near ones."""
    rng = np.random.default_rng(seed)
    n_clumps = n // 5
    ra, dec = np.array(PLACES[place], float)[rng.integers(len(PLACES[place]), size=n_clumps)].T

    def scatter(centres, width):
        bearing, step = rng.uniform(0, 360, len(centres)), rng.rayleigh(width, len(centres))
        return centres.directional_offset_by(bearing * u.deg, np.minimum(step, 179) * u.deg)

    clump = rng.integers(n_clumps, size=n)
    sky = scatter(scatter(SkyCoord(ra * u.deg, dec * u.deg), size)[clump], size / 12)
    z = rng.uniform(*z_range, n_clumps)[clump] * (1 + rng.normal(0, 0.003, n))
    z[:3] = 0.001, 0.0012, 1e-6
    z_err = {
        "exact": np.zeros(n),
        "uniform": 0.03 * (1 + z),
        "varied": 10 ** rng.uniform(-4, -0.7, n),
        "mixed": np.where(rng.random(n) < 0.5, 0, 0.02),
    }[errors]
    z = np.abs(z + z_err * rng.normal(size=n))
    rest = {"area": 0.1, "nz": FALLING_DENSITY, "cosmology": FlatLambdaCDM(70, 0.3)} | rest
    return Catalog.from_arrays(sky.ra.deg, sky.dec.deg, z, z_err, **rest)
