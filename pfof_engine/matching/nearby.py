"""The group at a position, and the galaxies around it (Jian et al. 2014, Figures 15 and 16)."""

import math
import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pfof_engine.arrays import Bools, Floats, Ints
from pfof_engine.errors import InputError
from pfof_engine.geometry.sphere import offsets, separation
from pfof_engine.groups.groups import Groups
from pfof_engine.inspection.cutout import cone
from pfof_engine.output.background import half_depth
from pfof_engine.output.diagnostics import known_redshifts
from pfof_engine.output.properties import measure_light
from pfof_engine.reading import values
from pfof_engine.reading.source import Column

MAX_OTHERS = 4000
"""Of the galaxies that are not members, the nearest in redshift are kept."""
_REACH = 1.1


class Neighbourhood(NamedTuple):
    """Galaxies around a place. Angles are in arcminutes from it."""

    rows: Ints
    east: Floats
    north: Floats
    member: Bools
    brightest: Bools
    spectroscopic: Bools
    megaparsec: float
    """The angle of 1 h⁻¹ Mpc, comoving."""
    reach: float
    depth: float
    """How far members scatter in redshift (2σ)."""


def parse_position(text: str) -> tuple[float, float]:
    """Return degrees from "150.1 2.2", "10:00:24 +02:12:00" or "10 00 24, +2 12 00"."""
    words = re.split(r"[\s,;]+", text.strip())
    half = len(words) // 2
    try:
        ra = values.right_ascensions(Column("RA", pa.array([" ".join(words[:half])])))[0]
        dec = values.declinations(Column("Dec", pa.array([" ".join(words[half:])])))[0]
    except InputError:
        ra = dec = math.nan
    if len(words) not in (2, 6) or not (abs(ra) <= 360 and abs(dec) <= 90):
        raise InputError("Give RA and Dec as 150.1 2.2, or as 10:00:24 +02:12:00.")
    return float(ra % 360), float(dec)


def group_at(groups: Groups, ra: float, dec: float) -> int | None:
    """Return the richest group whose circle holds a position, else the nearest within 1 h⁻¹ Mpc."""
    circles = groups.circles
    angle = separation(circles.ra, circles.dec, ra, dec)
    if (holds := np.degrees(angle) <= circles.radius).any():
        return int(np.argmax(holds))
    near = angle * groups.geometry.distances.transverse(circles.z) <= 1
    return int(np.argmin(np.where(near, angle, np.inf))) if near.any() else None


def neighbourhood(
    groups: Groups, ra: float, dec: float, z: float, group_id: int | None
) -> Neighbourhood:
    """Return the galaxies out to a little beyond 1 h⁻¹ Mpc at `z`, and beyond every member."""
    catalog = groups.catalog
    members = groups.members.items[:0] if group_id is None else groups.members.of(group_id)
    megaparsec = 1 / float(groups.geometry.distances.transverse(z))
    farthest = separation(catalog.ra[members], catalog.dec[members], ra, dec).max(initial=0)
    reach = _REACH * max(megaparsec, farthest)
    others = np.setdiff1d(cone(groups.geometry, ra, dec, 1.7 * reach)[0], members)
    rows = np.append(others[np.argsort(np.abs(catalog.z[others] - z))[:MAX_OTHERS]], members)
    brightest = -1
    if group_id is not None and catalog.mag is not None:
        brightest = measure_light(groups, catalog.mag).brightest[group_id]
    east, north = offsets(catalog.ra[rows], catalog.dec[rows], ra, dec)
    # A simulation knows every redshift, which does not make its galaxies spectroscopic.
    known = known_redshifts(catalog) > 0
    spectroscopic = (catalog.z_err == 0) | (known & ~known.all())
    return Neighbourhood(
        rows,
        60 * east,
        60 * north,
        np.isin(rows, members),
        rows == brightest,
        spectroscopic[rows],
        60 * math.degrees(megaparsec),
        60 * math.degrees(reach),
        float(half_depth(catalog, np.array(z))),
    )
