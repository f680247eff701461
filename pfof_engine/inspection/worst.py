"""Lists of the groups that went most wrong."""

import numpy as np
import pandas as pd

from pfof_engine.arrays import Ints
from pfof_engine.errors import InputError
from pfof_engine.groups.groups import Groups
from pfof_engine.inspection.case import Kind
from pfof_engine.scoring.outcomes import Outcome, Outcomes
from pfof_engine.scoring.real_groups import Halos, dominant_halos, locate_halos

FAILURES: dict[str, Kind] = {
    "fragmented": "real",
    "overmerged": "found",
    "spurious": "found",
    "missed": "real",
}
"""Each list, and the side that its groups are on."""


def worst_groups(outcomes: Outcomes, failure: str, halos: Halos | None = None) -> pd.DataFrame:
    """Return every group with one of `FAILURES`, worst first. `id` is what `inspect_group` takes.

    Fragmented (or shattered) and missed real groups rank by the members outside their largest
    piece; overmerged found groups by the real groups swallowed; spurious ones by richness.
    Pass `halos` to save locating them for each list.
    """
    if failure not in FAILURES:
        raise InputError(f"There is no list {failure!r}; choose from {', '.join(FAILURES)}.")
    groups, real, found = outcomes.groups, outcomes.real, outcomes.found
    halos = halos or locate_halos(groups.catalog, outcomes.truth)
    if FAILURES[failure] == "real":
        broken = real.fragmented | real.shattered
        places = np.flatnonzero(
            broken if failure == "fragmented" else real.outcome == Outcome.MISSED
        )
        frame = real_table(outcomes, places, halos)
        pure_pieces = np.bincount(found.pure_for[found.pure_for >= 0], minlength=len(broken))
        frame.insert(2, "outside", frame["richness"] - _largest_pieces(outcomes, places, halos))
        if failure == "fragmented":
            frame.insert(3, "fragments", pure_pieces[places])
        ranks = ["outside", "richness"]
    else:
        numbers = np.flatnonzero(found.outcome == Outcome[failure.upper()])
        frame = found_table(groups, numbers)
        frame.insert(2, "purity", dominant_halos(groups, outcomes.truth, halos).fraction[numbers])
        ranks = ["richness"]
        if failure == "overmerged":
            frame.insert(2, "swallowed", found.n_complete[numbers])
            ranks = ["swallowed", "richness"]
    return frame.sort_values(ranks, ascending=False, kind="stable", ignore_index=True)


def found_table(groups: Groups, numbers: Ints) -> pd.DataFrame:
    """Return the `id`, `richness` and `z` of some found groups."""
    return pd.DataFrame(
        {"id": numbers, "richness": groups.richness[numbers], "z": groups.circles.z[numbers]}
    )


def real_table(outcomes: Outcomes, places: Ints, halos: Halos) -> pd.DataFrame:
    """Return the `id`, `richness`, `z` and, if known, `log_mass` of some of `truth.groups`."""
    real = outcomes.truth.groups
    columns = {"id": real.id, "richness": real.richness, "z": halos.circles.z}
    if outcomes.truth.log_mass is not None:
        columns["log_mass"] = halos.log_mass
    return pd.DataFrame({name: values[places] for name, values in columns.items()})


def _largest_pieces(outcomes: Outcomes, places: Ints, halos: Halos) -> Ints:
    component = outcomes.groups.component
    rows = np.flatnonzero(np.isin(halos.of_galaxy, places))
    key = halos.of_galaxy[rows].astype(np.int64) * len(component) + component[rows]
    pieces, sizes = np.unique(key, return_counts=True)
    largest = np.zeros(len(halos.log_mass), int)
    np.maximum.at(largest, pieces // len(component), sizes)
    return largest[places]
