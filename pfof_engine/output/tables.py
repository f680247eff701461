"""The group and member tables. Descriptions are ASCII, which is all that FITS allows."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from astropy.table import Column, MaskedColumn, Table
from astropy.units import Unit
from numpy.typing import NDArray

from pfof_engine.arrays import Floats, Ints
from pfof_engine.catalog.catalog import Catalog
from pfof_engine.groups.groups import Groups
from pfof_engine.output import properties
from pfof_engine.output.background import Excess, count_excess, half_depth
from pfof_engine.output.files import with_safe_blank
from pfof_engine.parallel import chunks
from pfof_engine.scoring.outcomes import Outcome, Outcomes

EDGE_MARGIN = 0.5
"""In h⁻¹ Mpc: a group is near an edge if one lies within this, or within its own radius."""

_Entry = tuple[str, NDArray[Any], str | None, str]
_CARRIED = "Carried from the input"
_LABELS = np.array([outcome.label for outcome in Outcome])


class Context(NamedTuple):
    """What the group table needs to know of the galaxies that are not members."""

    depth: Floats
    excess: Excess
    z_range: tuple[float, float]
    magnitude_balance: int | None = None

    @classmethod
    def of(cls, groups: Groups) -> Context:
        catalog, circles = groups.catalog, groups.circles
        depth = half_depth(catalog, circles.z)
        return cls(depth, count_excess(catalog, circles, depth), (catalog.z.min(), catalog.z.max()))


def group_table(
    groups: Groups, outcomes: Outcomes | None = None, context: Context | None = None
) -> Table:
    """Return a row for each group, by `group_id`. Lengths and masses are for h = 1.

    `outcomes`, from `judge_groups`, adds the verdict on each group. `context` is for groups whose
    catalog is only a part of the sample.
    """
    context = context or Context.of(groups)
    entries = [*_place(groups), *_content(groups, context), *_surroundings(groups, context)]
    if hasattr(groups, "reliability"):
        entries.append(("reliability", groups.reliability, None, "Probability that it is real"))
    if outcomes is not None:
        found, real_id = outcomes.found, np.append(outcomes.truth.groups.id, -1)
        entries += judged(found.outcome, real_id[found.pure_for], found.n_complete)
    return described_table(entries)


def judged(outcome: Ints, real_id: Ints, n_complete: Ints) -> list[_Entry]:
    """Return the group table's last columns."""
    return [
        ("outcome", _LABELS[outcome], None, "Verdict against the real groups"),
        ("real_group_id", real_id, None, "Real group it is pure for, or -1"),
        ("n_complete", n_complete, None, "Real groups complete in it"),
    ]


def member_table(
    groups: Groups,
    outcomes: Outcomes | None = None,
    original: Catalog | None = None,
    verdict: Ints | None = None,
) -> Table:
    """Return a row for each galaxy of the catalog, in its order, with the carried columns.

    `original` is the catalog before spectroscopic redshifts replaced its photo-z. `verdict`, the
    outcome of each galaxy's real group, stands in for `outcomes` in a part of a sample.
    """
    catalog = groups.catalog
    scaled = groups.geometry.separation if groups.linking.lengths == "scaled" else None
    offered = [
        ("id", catalog.id, None, "Galaxy identifier, as in the input"),
        ("group_id", groups.group_id, None, "The galaxy's group, or -1"),
        ("host_group_id", getattr(groups, "host", None), None, "Its group, or the nearest miss"),
        ("membership", getattr(groups, "membership", None), None, "Probability of being in that"),
        ("ra", catalog.ra, "deg", "Right ascension"),
        ("dec", catalog.dec, "deg", "Declination"),
        ("z", catalog.z, None, "Redshift used for linking"),
        ("z_err", catalog.z_err, None, "Its Gaussian error; 0 if spectroscopic"),
        ("photo_z", original.z if original else None, None, "z before spectra replaced it"),
        ("photo_z_err", original.z_err if original else None, None, "The error of photo_z"),
        ("mag", catalog.mag, "mag", "Magnitude, as in the input"),
        ("mean_separation", scaled, "Mpc", "Mean separation s at z, comoving, in Mpc/h"),
        ("row", catalog.row, None, "Row in the input, from 0"),
    ]
    entries = [(name, data, unit, text) for name, data, unit, text in offered if data is not None]
    truth = catalog.truth
    if outcomes is not None:
        truth = outcomes.truth
        verdict = np.zeros(len(catalog), np.int8)
        verdict[truth.groups.members] = np.repeat(outcomes.real.outcome, truth.groups.richness)
    if truth is not None and verdict is not None:
        entries += [
            ("covered", truth.covered, None, "Real membership is known"),
            ("real_group_id", truth.group_id, None, "Real group; negative for none"),
            ("real_outcome", _LABELS[verdict], None, "Verdict on that real group"),
        ]
    taken = {entry[0] for entry in entries}
    for name, values in catalog.extra.items():
        about = _carried(catalog.extra_units.get(name, ""))
        while name.lower() in taken:
            name = f"input_{name}"
        taken.add(name.lower())
        entries.append((name, values, *about))
    return described_table(entries)


def _carried(unit: str) -> tuple[str | None, str]:
    """Return a unit that every format can hold, and a description with any other."""
    try:
        return Unit(Unit(unit).to_string("fits"), format="fits").to_string() or None, _CARRIED
    except ValueError:
        return None, f"{_CARRIED}, in {unit}"


def _place(groups: Groups) -> Iterator[_Entry]:
    circles = groups.circles
    yield "group_id", np.arange(len(groups), dtype=np.int32), None, "Group number, richest first"
    yield "ra", circles.ra, "deg", "Right ascension of the members' mean direction"
    yield "dec", circles.dec, "deg", "Declination of the members' mean direction"
    yield "z", circles.z, None, "Redshift from the members' combined p(z)"
    yield "z_err", circles.z_err, None, "Error of z"
    yield "richness", groups.richness, None, "Number of members"
    yield "radius", circles.radius, "deg", "Angle to the farthest member"


def _content(groups: Groups, context: Context) -> Iterator[_Entry]:
    catalog, circles = groups.catalog, groups.circles
    distance = groups.geometry.distances.transverse(circles.z)
    r50 = properties.half_radius(groups) * distance
    yield "r_max", np.radians(circles.radius) * distance, "Mpc", "Farthest member, comoving Mpc/h"
    yield "r50", r50, "Mpc", "Radius of half the members, comoving Mpc/h"

    if catalog.mag is not None:
        row, luminosity = properties.measure_light(groups, catalog.mag, context.magnitude_balance)
        ids = np.ma.array(catalog.id[row], mask=row < 0) if (row < 0).any() else catalog.id[row]
        yield "brightest_id", ids, None, "Identifier of the brightest member"
        for name, unit in ("ra", "deg"), ("dec", "deg"), ("mag", "mag"):
            values = np.where(row >= 0, getattr(catalog, name)[row], np.nan)
            yield f"brightest_{name}", values, unit, f"The brightest member's {name}"
        text = f"Sum of members in Lsun/h2; M_sun {properties.SOLAR_MAGNITUDE}, no K-correction"
        yield "luminosity", luminosity, "solLum", text

    n_spectra, dispersion = properties.measure_motions(groups)
    mass = properties.dynamical_mass(dispersion, r50, circles.z)
    yield "n_spec", n_spectra, None, "Spectroscopic members used for sigma_v"
    yield "sigma_v", dispersion, "km/s", "Gapper velocity dispersion, from 3 or more spectra"
    yield "dynamical_mass", mass, "solMass", "10 sigma_v^2 r50 / (1+z) / G, in Msun/h"


def _surroundings(groups: Groups, context: Context) -> Iterator[_Entry]:
    catalog, circles = groups.catalog, groups.circles
    depth, excess, (lowest, highest), _ = context
    yield "n_background", excess.expected, None, "Galaxies expected by chance in its cylinder"
    yield "richness_corrected", excess.richness, None, "Galaxies in its cylinder less n_background"
    yield "snr", excess.signal_to_noise, None, "richness_corrected over its Poisson error"

    cut = (circles.z - depth < lowest) | (circles.z + depth > highest)
    yield "near_z_limit", cut, None, "Its cylinder leaves the sample's redshift range"
    margin = np.degrees(EDGE_MARGIN / groups.geometry.distances.transverse(circles.z))
    reach, near = np.maximum(circles.radius, margin), np.empty(len(groups), bool)
    for part in chunks(len(groups), 8192):  # the test takes kilobytes for each circle
        near[part] = catalog.footprint.near_edge(circles.ra[part], circles.dec[part], reach[part])
    yield "near_edge", near, None, f"An edge or hole within its radius or {EDGE_MARGIN} Mpc/h"


def described_table(entries: list[_Entry]) -> Table:
    """Return a table of (name, values, unit, description), without copying the values."""
    return Table([_column(*entry) for entry in entries], copy=False)


def _column(name: str, data: NDArray[Any], unit: str | None, description: str) -> Column:
    if data.dtype.kind in "OT":
        data = np.array(["" if text is None else str(text) for text in data.tolist()], str)
    if not np.ma.is_masked(data):
        return Column(np.asarray(data), name, unit=unit, description=description, copy=False)
    if data.dtype.kind == "U":
        return Column(np.ma.filled(data, ""), name, description=description)
    return with_safe_blank(MaskedColumn(data, name, unit=unit, description=description))
