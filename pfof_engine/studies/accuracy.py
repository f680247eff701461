"""Optimal purity and completeness against the photo-z error (the paper's Figure 2)."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import cycle, product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from astropy.table import Table

from pfof_engine.catalog.catalog import Catalog
from pfof_engine.errors import InputError
from pfof_engine.mock import simulate_photo_z
from pfof_engine.parallel import Progress, parallel_map
from pfof_engine.refined import RefinedModel, find_refined, fit_refined
from pfof_engine.scoring.outcomes import score_groups
from pfof_engine.scoring.scores import Scores
from pfof_engine.studies import drawing, published
from pfof_engine.studies.options import StudyOptions
from pfof_engine.studies.study import Findings, Study, light_cone
from pfof_engine.tuning.search import Search

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SIGMAS = (1e-4, 1e-3, 3e-3, 0.01, 0.03, 0.06, 0.07, 0.1, 0.2)
REFINED = "Refined"
_TRAINING_SEED = 100_000  # past the first realization's seed, and so past the last
_SCORES = ("p1", "c1", "g1_tilde")
_PANELS = drawing.LABELS | {
    "g1_tilde": r"$\tilde{g}_1$ (lower is better)",
    "g1_tilde_excess": r"$\tilde{g}_1$ minus PFOF's on the same mock",
}


def _optimum(catalog: Catalog, classic: bool) -> Scores[float] | None:
    # Trying every P_th would give PFOF more draws of the noise than its one-plane rival has.
    found = Search(catalog, classic=classic, thorough=False).best()
    return None if found is None else found.optimum.scores


METHODS: dict[str, Callable[[Catalog], Scores[float] | None]] = {
    "PFOF": partial(_optimum, classic=False),
    "Classic FoF": partial(_optimum, classic=True),
}
"""A curve for each: a finder's tuned scores on a catalog, or None if it finds too few groups."""


def measure(options: StudyOptions, progress: Progress) -> Iterator[Findings]:
    """Each realization is a new light cone with new photo-z, on which each of `METHODS` is tuned.

    The refined finder is fitted once for each σ, on a light cone that is never scored.
    """
    training = light_cone(options, seed=options.seed + _TRAINING_SEED)

    @cache
    def model(sigma: float) -> RefinedModel | None:
        with suppress(InputError):  # too few groups to learn from
            return fit_refined(simulate_photo_z(training, sigma, options.seed + _TRAINING_SEED))
        return None

    methods = [*METHODS, REFINED]
    runs: list[dict[str, Any]] = []
    total = options.realizations * len(SIGMAS) * len(methods)
    for k in range(options.realizations):
        seed = options.seed + k
        mock = light_cone(options, seed=seed)
        # The first curve arrives point by point; after it, larger batches keep all cores busy.
        for sigmas in [SIGMAS] if k else [[sigma] for sigma in SIGMAS]:
            progress(len(runs) / total, f"Realization {k + 1} of {options.realizations}")
            runs += parallel_map(partial(_run, mock, seed, model), product(sigmas, methods))
            yield _sum_up(pd.DataFrame(runs))


def _run(
    mock: Catalog, seed: int, model: Callable[[float], RefinedModel | None], case: tuple[float, str]
) -> dict[str, Any]:
    sigma, method = case
    catalog = simulate_photo_z(mock, sigma, seed)
    if method == REFINED:
        fitted = model(sigma)
        scores = fitted and score_groups(find_refined(catalog, fitted), catalog)
    else:
        scores = METHODS[method](catalog)
    values = {name: getattr(scores, name, np.nan) for name in (*_SCORES, "n_found", "n_real")}
    return {"method": method, "sigma_z": sigma, "seed": seed, **values}


def _sum_up(runs: pd.DataFrame) -> Findings:
    columns = {"realizations": ("g1_tilde", "count")}
    pfof = runs["g1_tilde"].where(runs["method"] == "PFOF")
    same_mock = pfof.groupby([runs.sigma_z, runs.seed]).transform("max")
    runs["g1_tilde_excess"] = runs["g1_tilde"] - same_mock
    for name in _PANELS:
        columns |= {name: (name, "mean"), f"{name}_std": (name, "std")}
    means = runs.groupby(["sigma_z", "method"], sort=False).agg(**columns)
    table = Table.from_pandas(means.reset_index()).filled(np.nan)
    paper = [published.BY_SIGMA.get(sigma, (np.nan, np.nan)) for sigma in table["sigma_z"]]
    paper_columns = np.where(table["method"] == "PFOF", np.transpose(paper), np.nan)
    table["p1_paper"], table["c1_paper"] = paper_columns
    return Findings(table, _notes(means), Table.from_pandas(runs))


def _notes(means: pd.DataFrame) -> list[str]:
    reached = means.index.unique("sigma_z")
    notes = [
        f"At σ = {sigma:g}, PFOF has p1 / c1 = {means.p1[sigma, 'PFOF']:.2f} / "
        f"{means.c1[sigma, 'PFOF']:.2f}; the paper has {p1:.2f} / {c1:.2f}. Its g̃1 is "
        f"{means.g1_tilde[sigma, 'PFOF']:.3f}, against "
        f"{means.g1_tilde[sigma, 'Classic FoF']:.3f} for classic friends-of-friends and "
        f"{means.g1_tilde[sigma, REFINED]:.3f} for the refined finder."
        for sigma, (p1, c1) in published.BY_SIGMA.items()
        if sigma in reached
    ]
    if 0.07 in reached:
        lost = 1 - means.loc[0.07, "PFOF"] / means.loc[0.03, "PFOF"]
        notes.append(
            f"From σ = 0.03 to 0.07, p1 falls by {lost.p1:.0%} and c1 by {lost.c1:.0%}; "
            f"in the paper, by {published.DECLINE[0]:.0%} and {published.DECLINE[1]:.0%}."
        )
    return [
        *notes,
        "The refined finder is not the paper's. It is fitted on a separate light cone.",
        "Bars are the 1σ scatter between realizations, each with its own light cone.",
    ]


def draw(figure: Figure, findings: Findings) -> None:
    figure.set_size_inches(drawing.WIDTH, 5.0)
    panels, table = figure.subplots(2, 2, sharex=True).ravel(), findings.table
    colours = cycle((drawing.BLUE, drawing.ORANGE, drawing.GREEN, drawing.PURPLE))
    for method, colour in zip(dict.fromkeys(table["method"]), colours, strict=False):
        rows = table[table["method"] == method]
        for axes, name in zip(panels, _PANELS, strict=True):
            curve = rows["sigma_z"], rows[name], np.nan_to_num(rows[f"{name}_std"])
            axes.errorbar(*curve, color=colour, label=method, **drawing.POINTS)
    for axes, paper in zip(panels, np.transpose([*published.BY_SIGMA.values()]), strict=False):
        axes.plot(
            [*published.BY_SIGMA],
            paper,
            "s",
            label=published.PAPER,
            zorder=3,
            **drawing.paper_points(),
        )
    for axes, label in zip(panels, _PANELS.values(), strict=True):
        axes.set(xscale="log", xlim=(6e-5, 0.33), ylabel=label)
    for axes in panels[:3]:
        axes.set_ylim(0, 1)
    figure.supxlabel(r"Photo-z error $\sigma_{\Delta z/(1+z)}$", size="medium")
    drawing.legend_above(figure, panels[0], 5)


STUDY = Study(
    "Scores against photo-z error",
    "How do the best purity and completeness fall as redshifts get worse, and what do the "
    "probabilities gain over classic friends-of-friends?",
    measure,
    draw,
    StudyOptions(area=1.0),
    ("area", "seed", "realizations", "concentration"),
)
