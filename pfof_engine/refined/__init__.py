"""A finder that fits halo profiles and gives calibrated probabilities. It is not the paper's.

A catalog is laid out (zones, sample), halos are fitted to it one by one (halos), given members
(claims) and described (features); a learned `RefinedModel` (model, fitting) makes groups of them
(finder).
"""

from pfof_engine.refined.finder import RefinedGroups, find_refined
from pfof_engine.refined.fitting import fit_refined
from pfof_engine.refined.model import RefinedModel
from pfof_engine.refined.validation import (
    Calibration,
    HeldOut,
    calibrations,
    cross_validate,
    trade_off,
)

__all__ = [
    "Calibration",
    "HeldOut",
    "RefinedGroups",
    "RefinedModel",
    "calibrations",
    "cross_validate",
    "find_refined",
    "fit_refined",
    "trade_off",
]
