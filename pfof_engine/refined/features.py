"""The few numbers from which reliability and membership are predicted."""

import numpy as np

from pfof_engine.arrays import Floats
from pfof_engine.refined.claims import Claims
from pfof_engine.refined.halos import CENTRE_FREE, CONTESTED, GAIN, REDSHIFT, SATELLITES, Halos
from pfof_engine.refined.sample import Sample

GROUP_FEATURES = (
    "constant",
    "log_gain",
    "log_richness",
    "inverse_richness",
    "log_claimed",
    "mean_share",
    "contested",
    "centre_free",
    "centre_brightness",
    "mean_brightness",
    "z",
    "log_z",
)
CURVE_FEATURES = ("constant", "odds", "estimate", "estimate_squared")
_OF_HOST = ("log_richness", "log_gain", "mean_share", "contested")
GALAXY_FEATURES = (
    "constant",
    "share_odds",
    "share",
    "is_centre",
    "is_member",
    "brightness",
    "reliability",
    "share_odds_by_reliability",
    "is_centre_by_reliability",
    "reliability_squared",
    *_OF_HOST,
)

_MAX_SHARE, _TINY = 0.999, 1e-9


def group_features(sample: Sample, halos: Halos, claims: Claims) -> Floats:
    """Return a row for each of `GROUP_FEATURES` and a column for each halo."""
    members, halo = claims.position[claims.is_member], claims.halo[claims.is_member]
    richness, fits = claims.richness, halos.fits
    return np.array(
        [
            np.ones(len(richness)),
            np.log(np.maximum(fits[:, GAIN], 0) + 3),
            np.log(richness),
            1 / richness,
            np.log1p(fits[:, SATELLITES]),
            np.bincount(halo, halos.share[members], len(richness)) / richness,
            fits[:, CONTESTED],
            fits[:, CENTRE_FREE],
            sample.brightness[halos.centre],
            np.bincount(halo, sample.brightness[members], len(richness)) / richness,
            fits[:, REDSHIFT],
            np.log(fits[:, REDSHIFT]),
        ]
    )


def curve_features(estimate: Floats) -> Floats:
    """Return `CURVE_FEATURES` of a first estimate of reliability, whose shape they correct."""
    p = estimate.clip(_TINY, 1 - _TINY)
    return np.array([np.ones(len(p)), np.log(p / (1 - p)), p, p**2])


def galaxy_features(
    sample: Sample, halos: Halos, claims: Claims, of_group: Floats, reliability: Floats
) -> Floats:
    """Return a row for each of `GALAXY_FEATURES` and a column for each claimed galaxy."""
    _, _, position, _, halo, is_member = claims
    is_centre = position == halos.centre[halo]
    share = np.minimum(halos.share[position], _MAX_SHARE)
    odds = np.where(is_centre, 0, np.log(share / (1 - share)))
    of_host = reliability[halo]
    return np.array(
        [
            np.ones(len(position)),
            odds,
            share,
            is_centre,
            is_member,
            np.where(is_centre, 0, sample.brightness[position]),
            of_host,
            odds * of_host,
            is_centre * of_host,
            of_host**2,
            *(of_group[GROUP_FEATURES.index(name)][halo] for name in _OF_HOST),
        ]
    )
