"""How good tuning is: against dense grids, and its held-out score against independent skies."""

import numpy as np

from benchmarks.harness import report
from pfof_engine import (
    MockSettings,
    draw_subset,
    find_groups,
    make_mock,
    score_groups,
    simulate_photo_z,
    sweep,
    tune,
)
from pfof_engine.geometry.geometry import measure
from pfof_engine.tuning.axes import default_axes

DENSE_P_TH = (0.001, 0.01, 0.05, 0.1, 0.3, 0.5, 0.8)


def mock(area, seed, sigma):
    return simulate_photo_z(make_mock(MockSettings(area, seed)), sigma, seed)


def against_dense_grids():
    for area in (0.15, 1):
        for sigma in (0, 1e-4, 1e-3, 0.01, 0.03, 0.06, 0.1, 0.2):
            catalog = mock(area, 100, sigma)
            geometry, tuning = measure(catalog), tune(catalog)
            grids = (sweep(catalog, *default_axes(geometry, p, 48), p) for p in DENSE_P_TH)
            dense = min(grid.g1_tilde[grid.eligible].min(initial=1) for grid in grids)
            ours = tuning.scores.g1_tilde
            yield area, sigma, f"{ours:.3f}", f"{ours - dense:+.4f}", " ".join(tuning.flags)


def against_other_skies():
    subsets = [draw_subset(mock(1, seed, 0.06), 0.5, 22.5, seed=seed) for seed in range(100, 110)]
    rows = []
    for own in subsets:
        tuning = tune(own)
        others = (other for other in subsets if other is not own)
        elsewhere = [score_groups(find_groups(o, **tuning.linking.named), o) for o in others]
        own_scores = tuning.scores.n_real, tuning.scores.g1_tilde, tuning.held_out.scores.g1_tilde
        rows.append([*own_scores, np.mean([scores.g1_tilde for scores in elsewhere])])
    yield [f"{mean:.3g}" for mean in np.mean(rows, axis=0)]


if __name__ == "__main__":
    header = "deg²", "σ", "Tuned g̃1", "Minus the grid's best", "Flags"
    report("Against 48 × 48 × 7 grids", header, against_dense_grids())
    header = "Real groups", "Tuned", "Held out", "On the nine other mocks"
    report("Mean g̃1 of ten small references", header, against_other_skies())
