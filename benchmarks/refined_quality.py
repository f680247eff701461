"""The refined finder against PFOF at its own optimum: the figures of docs/refined.md.

    python -m benchmarks.refined_quality [--data FOLDER | --speed]

FOLDER holds the public catalogs, in cosmos/ and eco/. Seeds from 1000 are kept for this script:
develop the method on others.
"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import duration, report, seconds
from pfof_engine import (
    MockSettings,
    find_groups,
    find_refined,
    fit_refined,
    judge_groups,
    make_mock,
    read_catalog,
    simulate_photo_z,
)
from pfof_engine.mock import DEFAULT_CONCENTRATION
from pfof_engine.refined import calibrations, cross_validate
from pfof_engine.scoring.scores import COUNT_NAMES, RichnessLimits, score_fields
from pfof_engine.tuning import checks
from pfof_engine.tuning.regions import bootstrap, region_counts, scatter, sky_regions
from pfof_engine.tuning.search import Search
from tests.cosmos import read_cosmos

TRAINING, TEST = MockSettings(area=7, seed=3000), MockSettings(area=7, seed=3001)
TARGETS = {0: 0, 0.01: 0.25, 0.03: 0.2, 0.06: 0.15}
WELL_FILLED = 100  # in a bin of probability, for its frequency to be known to 0.05
CONTRAST = ["PFOF g̃1", "refined g̃1", "lower by", "swallowed", "broken"]


def contrast(pfof, refined):
    """Compare two finders' counts by region. Errors come from resampling the regions in pairs."""
    old, new = (score_fields(counts.sum(axis=0), RichnessLimits()) for counts in (pfof, refined))
    before, after = (bootstrap(counts)["g1_tilde"] for counts in (pfof, refined))
    gain = 1 - new["g1_tilde"] / old["g1_tilde"]
    return [
        f"{old['g1_tilde']:.3f} ± {scatter(before):.3f}",
        f"{new['g1_tilde']:.3f} ± {scatter(after):.3f}",
        f"{100 * gain:.1f} ± {100 * scatter(after / before):.1f}%",
        *(f"{old[name]:,} → {new[name]:,}" for name in ("n_swallowed", "n_broken")),
    ]


def miscalibration(check):
    """Give the mean gap and the worst bin's, each beside what chance alone would leave."""
    table = check.table()
    error = np.sqrt(table.stated * (1 - table.stated) / table["count"])
    by_chance = np.sqrt(2 / np.pi) * np.average(error, weights=table["count"])
    gap = (table.stated - table.observed).abs()[table["count"] >= WELL_FILLED]
    worst = f"{gap.max():.3f} ± {error[gap.idxmax()]:.3f}" if len(gap) else "–"
    return f"{check.error:.3f} ({by_chance:.3f}); {worst}"


def pfof_optimum(catalog):
    """Search as `tune` does, but keep the optimum even where it would call the catalog useless."""
    search = Search(catalog, RichnessLimits())
    return search, search.best(search.survey(), lambda done, step: None)


def on_mocks():
    gains, probabilities = [], []
    for concentration in (DEFAULT_CONCENTRATION, 1):
        settings = [replace(s, concentration=concentration) for s in (TRAINING, TEST)]
        mocks = {s.seed: make_mock(s) for s in settings}
        region = sky_regions(mocks[TEST.seed])
        for sigma, target in TARGETS.items():
            training, test = (simulate_photo_z(mock, sigma, seed) for seed, mock in mocks.items())
            setting = pfof_optimum(test)[1].optimum.linking.named
            pfof = region_counts(judge_groups(find_groups(test, **setting)), region)
            for magnitudes in (True, False):
                case = [f"{concentration:g}", sigma, "yes" if magnitudes else "no"]
                model = fit_refined(training, use_magnitudes=magnitudes)
                groups = find_refined(test, model)
                refined = region_counts(judge_groups(groups), region)
                gains.append([*case, f"{target:.0%}", *contrast(pfof, refined)])
                probabilities.append([*case, *map(miscalibration, calibrations(groups))])
    case = ["concentration", "σ", "magnitudes"]
    report("On a mock that the model has not seen", [*case, "target", *CONTRAST], gains)
    report(
        f"Calibration: mean gap (by chance); worst bin of {WELL_FILLED} or more",
        [*case, "reliability", "membership"],
        probabilities,
    )


def speed():
    small, large = make_mock(MockSettings(area=1)), make_mock(MockSettings(area=7, seed=1))
    rows = []
    for sigma in TARGETS:
        training, field = simulate_photo_z(small, sigma), simulate_photo_z(large, sigma)
        setting = pfof_optimum(training)[1].optimum.linking.named
        for magnitudes in (True, False):
            model = fit_refined(training, use_magnitudes=magnitudes)
            fit = seconds(partial(fit_refined, training, use_magnitudes=magnitudes), 1, warm=False)
            pfof = seconds(partial(find_groups, field, **setting))
            refined = seconds(partial(find_refined, field, model), repeats=3)
            times = map(duration, (fit, pfof, refined))
            rows.append([sigma, "yes" if magnitudes else "no", *times, f"{refined / pfof:.1f}"])
    header = ["σ", "magnitudes", "fit, 1 deg²", "PFOF, 7 deg²", "refined, 7 deg²", "ratio"]
    report("Time", header, rows)


def on_public_data(folder):
    cosmos = read_cosmos(folder)
    eco = read_catalog(
        folder / "eco/eco_mock_0.csv",
        sigma_z=0,
        area=4809,
        columns={"mag": "M_r", "halo_id": "haloid"},
    )
    rows = []
    for name, catalog in (("COSMOS", cosmos), ("ECO", eco), ("ECO", replace(eco, mag=None))):
        search, best = pfof_optimum(catalog)
        pfof = checks.held_out_counts(search, best.planes, sky_regions(catalog))
        refined = cross_validate(catalog)
        rows.append(
            [
                name,
                "no" if catalog.mag is None else "yes",
                pfof[:, COUNT_NAMES.index("n_real")].sum(),
                *contrast(pfof, refined.counts),
                *map(miscalibration, refined.calibrations),
            ]
        )
    header = ["catalog", "magnitudes", "real groups", *CONTRAST, "reliability", "membership"]
    report("Both methods on held-out quarters of the sky", header, rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Compare the refined finder with PFOF.")
    parser.add_argument(
        "--data", type=Path, help="score the public catalogs in this folder instead"
    )
    parser.add_argument("--speed", action="store_true", help="time both methods instead")
    given = parser.parse_args()
    if given.data:
        on_public_data(given.data)
    elif given.speed:
        speed()
    else:
        on_mocks()
