"""Links among some of a catalog's galaxies, exactly as in the whole."""

import math
from dataclasses import replace

import numpy as np

from pfof_engine.arrays import Floats, Ints
from pfof_engine.geometry.geometry import Geometry
from pfof_engine.geometry.sphere import separation
from pfof_engine.linking.links import Links, list_links
from pfof_engine.linking.parameters import Linking


def links_among(geometry: Geometry, rows: Ints, linking: Linking) -> Links:
    """Return the friends among `rows`, by their places in `rows`."""
    whole = geometry.catalog
    # The area only sets the size of the search's cells: D, s and w are kept, not measured again.
    bare = replace(whole.take(rows), area=whole.area * len(rows) / len(whole))
    part = replace(
        geometry,
        catalog=bare,
        distance=geometry.distance[rows],
        separation=geometry.separation[rows],
        window=geometry.window[rows],
    )
    return list_links(part, linking)


def cone(geometry: Geometry, ra: float, dec: float, radius: float | Floats) -> tuple[Ints, Floats]:
    """Return the rows within `radius` radians (one value, or one a galaxy), and their angles."""
    catalog = geometry.catalog
    radius = np.broadcast_to(radius, len(catalog))
    rows = np.flatnonzero(np.abs(catalog.dec - dec) * (math.pi / 180) <= radius)
    angle = separation(catalog.ra[rows], catalog.dec[rows], ra, dec)
    inside = angle <= radius[rows]
    return rows[inside], angle[inside]
