"""The catalogs on which each feature is timed: four mocks, and the real ones if present."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from astropy.table import Table

from pfof_engine import read_catalog
from pfof_engine.reading.questions import flag
from tests.cosmos import COSMOS, VALID, ZCOSMOS, read_cosmos

SIGMA = 0.03
AREAS = {"5k": 0.1, "50k": 0.95, "360k": 6.6, "3.6M": 66}
SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"


class Real(NamedTuple):
    """How Python and the command line read a real catalog, and a setting that suits it."""

    read: Callable
    reading: list
    setting: dict


def as_options(values):
    return [word for name, value in values.items() for word in (flag(name), value)]


def _cosmos():
    reading = {"sigma_z": 0.008, "area": 1.4, "reference": SHARED / ZCOSMOS}
    reading |= {"reference_column": "id=ID2015", "reference_where": VALID}
    setting = {"b_p": 0.07, "b_z": 0.28, "p_th": 0.01}
    return Real(partial(read_cosmos, SHARED), [SHARED / COSMOS, *as_options(reading)], setting)


def _eco():
    path, reading = SHARED / "eco" / "eco_mock_0.csv", {"sigma_z": 0, "area": 4809}
    return Real(
        partial(read_catalog, path, columns={"halo_id": "haloid"}, **reading),
        [path, *as_options(reading), "--column", "halo_id=haloid"],
        {"b_p": 0.072, "b_z": 2, "p_th": 0.5},
    )


REAL = {"COSMOS": _cosmos(), "ECO": _eco()} if SHARED.is_dir() else {}


def cluster_list(catalog, n=100):
    real = catalog.truth.groups
    rows = real.members[real.start[np.argsort(-real.richness)[:n]]]
    columns = {"ra": catalog.ra[rows], "dec": catalog.dec[rows], "z": catalog.z[rows]}
    return Table(columns | {"r200": np.full(len(rows), 0.03)}, units={"r200": "deg"})
