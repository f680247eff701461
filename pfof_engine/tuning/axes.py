"""Ranges of b_p and b_z that suit a sample, so that no grid is blank or has to be guessed."""

import math

import numpy as np

from pfof_engine.arrays import Floats
from pfof_engine.geometry.geometry import Geometry
from pfof_engine.groups.redshifts import TYPICAL_DISPERSION
from pfof_engine.linking.gaussian import window_bracket

B_P_RANGE = 0.01, 0.16
_SHORTEST_REACH, _LONGEST_REACH = 0.1, 3.0  # in units of the scatter between two members
_MIN_SPAN, _MAX_SPAN = 30, 300


def b_z_for_reach(geometry: Geometry, p_th: float, reach: float) -> float:
    """Return the b_z at which typical galaxies link out to `reach` times their scatter in Δz.

    That scatter is what errors and motions give two members of one group. Settings with the same
    reach lie along the b_z–P_th valley and find nearly the same groups.
    """
    catalog = geometry.catalog
    sigma = math.sqrt(2) * float(np.median(catalog.z_err))
    motion = math.sqrt(2) * TYPICAL_DISPERSION * (1 + float(np.median(catalog.z)))
    window = z_gap = reach * math.hypot(sigma, motion)
    if sigma > 0:
        window = sigma * window_bracket(z_gap / sigma, min(p_th, 1 - 1e-12))[1]
    return window / float(np.median(geometry.window))


def default_axes(geometry: Geometry, p_th: float, size: int = 24) -> tuple[Floats, Floats]:
    """Return logarithmic b_p and b_z axes that run from too few links to too many."""
    high = b_z_for_reach(geometry, p_th, _LONGEST_REACH)
    low = 0.8 * b_z_for_reach(geometry, p_th, _SHORTEST_REACH)
    span = min(max(high / low, _MIN_SPAN if p_th < 0.1 else 1), _MAX_SPAN)
    return np.geomspace(*B_P_RANGE, size), np.geomspace(high / span, high, size)
