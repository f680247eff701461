"""The engine beside Nessie and a SciPy PFOF, on the 7 deg² mock."""

import itertools

import numpy as np
from nessie import FlatCosmology, RedshiftCatalog

from benchmarks.harness import duration, fresh_seed, report, seconds, verdict
from benchmarks.scipy_pfof import scipy_pfof
from pfof_engine import MockSettings, find_groups, make_mock, score_groups, simulate_photo_z, sweep
from pfof_engine.geometry.geometry import measure
from pfof_engine.tuning.axes import default_axes
from pfof_engine.tuning.tune import tune


def nessie_catalog(catalog):
    """Nessie gets our n(z) for free, in its units; `run_fof` alone is timed."""
    h, nz = catalog.cosmology.h, measure(catalog).nz
    cosmology = FlatCosmology(h, catalog.cosmology.Om0)
    made = RedshiftCatalog(
        catalog.ra, catalog.dec, catalog.z, lambda z: np.interp(z, *nz), cosmology
    )
    made.set_completeness()
    return made


def best_for_nessie(seed):
    """Search a 1 deg² mock for the (b0, r0) with the lowest g̃1: a coarse grid, then a fine one."""
    catalog = make_mock(MockSettings(seed=seed))
    finder = nessie_catalog(catalog)

    def g1_tilde(setting):
        finder.run_fof(*setting)
        return score_groups(finder.group_ids, catalog).g1_tilde

    b0, r0 = min(itertools.product((0.035, 0.05, 0.07, 0.1), (8, 16, 32, 64)), key=g1_tilde)
    return min(
        itertools.product(b0 * np.array([0.85, 1, 1.18]), r0 * np.array([0.75, 1, 1.33])),
        key=g1_tilde,
    )


def against_nessie(mock, seed):
    finder, setting = nessie_catalog(mock), best_for_nessie(seed)
    theirs = seconds(lambda: finder.run_fof(*setting), 3, warm=False)
    scoring = seconds(lambda: score_groups(finder.group_ids, mock), 1)
    best = tune(mock)
    ours = seconds(lambda: find_groups(mock, **best.linking.named), 15)
    print(
        f"Nessie: b0 = {setting[0]:.3g}, r0 = {setting[1]:.3g}, g̃1 = "
        f"{score_groups(finder.group_ids, mock).g1_tilde:.3f}. Ours: {best.linking.named}, "
        f"g̃1 = {best.scores.g1_tilde:.3f}."
    )
    yield "Groups, spectroscopic", "Nessie `run_fof`", ours, theirs, 100
    for sigma in (0, 0.06):
        catalog = simulate_photo_z(mock, sigma, seed)
        tuning = seconds(lambda catalog=catalog: tune(catalog), 3)
        yield f"Tuning, σ = {sigma}", "one scored Nessie run", tuning, theirs + scoring, 1


def against_scipy(mock, seed):
    catalog = simulate_photo_z(mock, 0.06, seed)
    geometry, p_th = measure(catalog), 0.001
    b_p, b_z = np.linspace(0.15 / 24, 0.15, 24), default_axes(geometry, p_th)[1]
    grid = sweep(catalog, b_p, b_z, p_th)
    best = grid.optimum().linking.named
    labels, groups = scipy_pfof(catalog, geometry.nz, **best), find_groups(catalog, **best)
    n_joint = len(np.unique(np.c_[labels, groups.component], axis=0))
    assert n_joint == len(np.unique(labels)) == len(np.unique(groups.component)), "results differ"
    ours = seconds(lambda: find_groups(catalog, **best), 15)
    theirs = seconds(lambda: scipy_pfof(catalog, geometry.nz, **best), 5)
    yield "Groups, σ = 0.06", "SciPy PFOF", ours, theirs, 30

    def scored(cell):
        return score_groups(scipy_pfof(catalog, geometry.nz, **grid.linking(cell).named), catalog)

    sample = [(row, (7 * row) % 24, 0) for row in range(1, 24, 3)]
    looped = (
        24 * 24 * np.mean([seconds(lambda c=cell: scored(c), 1, warm=False) for cell in sample])
    )
    ours = seconds(lambda: sweep(catalog, b_p, b_z, p_th), 5)
    yield "Scored 24 × 24 heat map, σ = 0.06", "SciPy PFOF, cell by cell", ours, looped, 500


def main():
    seed = fresh_seed()
    mock = make_mock(MockSettings(area=7, seed=seed))
    rows = [
        (
            work,
            peer,
            duration(ours),
            duration(theirs),
            f"{theirs / ours:,.1f}×",
            verdict(theirs / ours >= target, f"{target}×"),
        )
        for work, peer, ours, theirs, target in (
            *against_nessie(mock, seed),
            *against_scipy(mock, seed),
        )
    ]
    header = "Work", "Peer", "Ours", "Peer's", "Faster by", "Target"
    report(f"{len(mock):,} galaxies in 7 deg², seed {seed}", header, rows)


if __name__ == "__main__":
    main()
