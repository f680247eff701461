"""A footprint from a file: a MOC, or a HEALPix map that is set where the survey looked."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from pfof_engine.catalog.footprint import Footprint
from pfof_engine.errors import InputError
from pfof_engine.reading.formats import FITS, first_bytes
from pfof_engine.reading.source import blaming


def read_footprint(file: str | os.PathLike[str]) -> Footprint:
    """Read a MOC (FITS, JSON or text) or a HEALPix map (FITS), in equatorial coordinates."""
    path = Path(file).expanduser()
    with blaming(f"the footprint {path.name}"):
        head = first_bytes(path)
        if head.startswith(FITS):
            footprint = _from_fits(path)
        else:
            footprint = _from_moc(path, "json" if head.lstrip().startswith(b"{") else "ascii")
    if footprint.area == 0:
        raise InputError(f"The footprint {path.name} covers no sky.")
    return footprint


def _from_fits(path: Path) -> Footprint:
    from astropy.io import fits

    with fits.open(path) as hdus:
        header = hdus[1].header if len(hdus) > 1 else {}
        if str(header.get("COORDSYS")).upper() in ("G", "GALACTIC", "E", "ECLIPTIC"):
            raise InputError(f"The footprint {path.name} must be in equatorial coordinates.")
        if header.get("ORDERING") in ("NUNIQ", "RANGE"):
            return _from_moc(path, "fits")
        if not str(header.get("ORDERING")).upper().startswith(("RING", "NEST")):
            raise InputError(f"--footprint: {path.name} has no ORDERING: not a MOC or HEALPix map.")
        return _from_map(hdus[1].data, header)


def _from_moc(path: Path, format: str) -> Footprint:
    from mocpy import MOC

    return Footprint.from_ranges(*MOC.load(str(path.resolve()), format).to_depth29_ranges.T)


def _from_map(data: Any, header: Any) -> Footprint:
    """A pixel counts when at least half of it is covered; a list of pixels alone is all covered."""
    from astropy_healpix import HEALPix, npix_to_nside

    first = data.field(0).ravel()
    if header.get("INDXSCHM") == "EXPLICIT" or data.names[0].upper() == "PIXEL":
        nside = header["NSIDE"]
        cells = first[data.field(1).ravel() >= 0.5] if len(data.names) > 1 else first
    else:
        nside, cells = int(npix_to_nside(len(first))), np.flatnonzero(first >= 0.5)
    grid = HEALPix(nside)
    if ((cells < 0) | (cells >= grid.npix)).any():
        raise ValueError(f"it has pixel numbers that NSIDE = {nside} does not allow")
    if header["ORDERING"].upper().startswith("RING"):
        cells = grid.ring_to_nested(cells.astype(np.int64))
    return Footprint.from_cells(cells, int(grid.level))
