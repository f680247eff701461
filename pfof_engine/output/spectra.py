"""Spectroscopic redshifts in the final run.

Among photo-z only b_z / P_th matters, so tuning may end at a window of a few km/s. Two exact
redshifts link only within that window, and their groups would fall apart.
"""

from __future__ import annotations

import math
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from pfof_engine.catalog.catalog import Catalog
from pfof_engine.errors import InputError
from pfof_engine.geometry.distances import SPEED_OF_LIGHT
from pfof_engine.geometry.geometry import Geometry, measure
from pfof_engine.groups.groups import Groups
from pfof_engine.linking.parameters import Linking
from pfof_engine.output.recipe import Recipe
from pfof_engine.reading import with_spectroscopy

if TYPE_CHECKING:
    from pfof_engine.tuning.tune import Tuning

BEST_WINDOW, NARROWEST_WINDOW = 750.0, 200.0
"""In km/s. Two members of a typical group differ by about 400."""


def final_catalog(catalog: Catalog, recipe: Recipe) -> Catalog:
    """Return the catalog with the spectra that the recipe asks for; itself if there are none."""
    if recipe.spec_z == "reference":
        z = catalog.truth.z if catalog.truth else None
        if z is None or not recipe.reading.reference:
            raise InputError("--spec-z reference needs --reference and --reference-column z=NAME.")
        own = z if catalog.z_spec is None else catalog.z_spec
        catalog = replace(catalog, z_spec=np.where(np.isfinite(own), own, z))
    unused = recipe.spec_z == "none" or catalog.z_spec is None or np.isnan(catalog.z_spec).all()
    return catalog if unused else with_spectroscopy(catalog)


def equally_good(tuning: Tuning) -> list[Linking]:
    """Return the optimum, if there is one, and the settings along its valley."""
    valley = tuning.near_optimal.valley if tuning.near_optimal else ()
    return [tuning.linking, *valley] if tuning.linking else []


def suit_spectra(tuning: Tuning, catalog: Catalog) -> Linking:
    """Of settings that do equally well on photo-z, return the one whose window suits spectra."""
    best = BEST_WINDOW / _velocity(measure(catalog))
    return min(equally_good(tuning), key=lambda linking: abs(math.log(linking.b_z / best)))


def window_notices(groups: Groups) -> list[str]:
    """Warn if spectra in one group are too far apart in redshift to link with each other."""
    window = groups.linking.b_z * _velocity(groups.geometry)
    if window >= NARROWEST_WINDOW:
        return []
    return [
        f"Two spectra link only within {window:.2g} km/s at this setting, which breaks up their "
        f"groups. Raise {list(groups.linking.named)[1]} and P_th together, "
        f"{BEST_WINDOW / window:.2g}-fold, which hardly changes links between photo-z; or use "
        "--spec-z none."
    ]


def _velocity(geometry: Geometry) -> float:
    """Return the km/s that b_z = 1 typically spans."""
    return SPEED_OF_LIGHT * float(np.median(geometry.window / (1 + geometry.catalog.z)))
