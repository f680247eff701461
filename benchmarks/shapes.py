"""How `find_groups` bears size and awkward inputs, beside an ordinary 7 deg² field."""

import tracemalloc
from dataclasses import replace

import numpy as np
from astropy.coordinates import offset_by

from benchmarks.harness import duration, fresh_seed, report, seconds
from pfof_engine import MockSettings, find_groups, make_mock, simulate_photo_z
from pfof_engine.geometry.geometry import measure
from pfof_engine.geometry.sphere import offsets
from pfof_engine.linking.index import build_index
from pfof_engine.linking.links import redshift_test
from pfof_engine.linking.pairs import near_pairs

SETTING = {"b_p": 0.027, "b_z": 0.23, "p_th": 0.001}


def moved(catalog, ra, dec):
    """Carry each galaxy, with its offset from the field's centre, to another centre."""
    east, north = offsets(catalog.ra, catalog.dec, catalog.ra.mean(), catalog.dec.mean())
    lon, lat = offset_by(
        *np.radians([ra, dec]), np.arctan2(east, north), np.radians(np.hypot(east, north))
    )
    return replace(catalog, ra=lon.deg, dec=lat.deg)


def with_first(catalog, n, **columns):
    """Give the first `n` galaxies other values."""
    changed = {name: getattr(catalog, name).copy() for name in columns}
    for name, values in columns.items():
        changed[name][:n] = values
    return replace(catalog, **changed)


def cases(seed):
    rng, precise = np.random.default_rng(seed), make_mock(MockSettings(area=7, seed=seed))
    field = simulate_photo_z(precise, 0.06)
    ones, centre = np.ones(len(field)), {"ra": field.ra.mean(), "dec": field.dec.mean()}
    patch = np.unique(np.floor(np.c_[field.ra, field.dec] * 3), axis=0, return_inverse=True)[1]
    centres = rng.uniform(0, 360, 200)[patch], np.degrees(np.arcsin(rng.uniform(-1, 1, 200)))[patch]
    cluster = {name: rng.normal(value, 0.02, 5000) for name, value in centre.items()}
    yield "The ordinary field", field, SETTING
    yield (
        "10× the area",
        simulate_photo_z(make_mock(MockSettings(area=70, seed=seed)), 0.06),
        SETTING,
    )
    yield f"{patch.max() + 1} patches over the whole sky", moved(field, *centres), SETTING
    yield "On the pole", moved(field, 0 * ones, 90 * ones), SETTING
    yield "Across RA = 0", moved(field, 0 * ones, 40 * ones), SETTING
    yield "One galaxy at z = 0.001", with_first(field, 1, z=0.001), SETTING
    yield "2,000 at z < 0.003", with_first(field, 2000, z=rng.uniform(1e-4, 3e-3, 2000)), SETTING
    yield (
        "A cluster of 5,000",
        with_first(field, 5000, **cluster, z=rng.normal(0.3, 0.08, 5000).clip(0.01)),
        SETTING,
    )
    yield "5,000 at one position", with_first(field, 5000, **centre, z=0.5), SETTING
    yield "σ = 0.2", simulate_photo_z(precise, 0.2), SETTING | {"b_z": 0.8}
    yield "Percolation, b_p = 0.15", field, SETTING | {"b_p": 0.15, "b_z": 2}


def count_pairs(catalog, b_p, b_z, p_th):
    geometry = measure(catalog)
    index = build_index(geometry, redshift_test(geometry, p_th).spread(), b_p, b_z)
    return sum(len(pairs.i) for pairs in near_pairs(index, [slice(0, len(catalog))]))


def main():
    rows, seed = [], fresh_seed()
    for name, catalog, setting in cases(seed):
        taken = seconds(lambda c=catalog, s=setting: find_groups(c, **s))
        tracemalloc.start()
        find_groups(catalog, **setting)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        rows.append((name, len(catalog), count_pairs(catalog, **setting), taken, peak))
    base_time, base_peak = rows[0][3:]
    report(
        f"Size and awkward inputs at σ = 0.06, seed {seed}",
        ["Input", "Galaxies", "Near pairs", "Time", "Ratio", "Memory ratio", "Bytes a galaxy"],
        [
            (
                name,
                f"{n:,}",
                f"{pairs:,}",
                duration(taken),
                f"{taken / base_time:.1f}×",
                f"{peak / base_peak:.1f}×",
                f"{peak / n:.0f}",
            )
            for name, n, pairs, taken, peak in rows
        ],
    )


if __name__ == "__main__":
    main()
