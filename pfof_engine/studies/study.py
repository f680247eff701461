"""What a study is, and the steps that several share."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from pfof_engine.catalog.catalog import Catalog
from pfof_engine.errors import InputError
from pfof_engine.groups.finder import find_groups
from pfof_engine.linking.parameters import Linking
from pfof_engine.mock import MockSettings, make_mock, simulate_photo_z
from pfof_engine.parallel import Progress
from pfof_engine.scoring.outcomes import Outcomes, judge_groups
from pfof_engine.studies.options import StudyOptions
from pfof_engine.tuning.result import describe
from pfof_engine.tuning.tune import Tuning, tune

if TYPE_CHECKING:
    from astropy.table import Table
    from matplotlib.figure import Figure


class Findings(NamedTuple):
    """What a study measured. Its figure is drawn from these alone."""

    table: Table
    notes: list[str]
    """The result in plain sentences."""
    detail: Table | None = None
    """The values behind the table, where the figure or a reader needs them."""


class Study(NamedTuple):
    title: str
    question: str
    measure: Callable[[StudyOptions, Progress], Iterator[Findings]]
    """Yields the findings so far; the last are final."""
    draw: Callable[[Figure, Findings], None]
    defaults: StudyOptions = StudyOptions()
    options: tuple[str, ...] = ("area", "seed", "sigma_z", "concentration")
    """The fields of `StudyOptions` that it uses."""


def step_of(progress: Progress, k: int, n: int, name: str) -> Progress:
    """Return the progress of part `k` of `n`."""
    return lambda done, step: progress((k + done) / n, f"{name}: {step[0].lower()}{step[1:]}")


def light_cone(options: StudyOptions, **selection: Any) -> Catalog:
    settings = MockSettings(options.area, options.seed, concentration=options.concentration)
    return make_mock(replace(settings, **selection))


def photo_z_mock(options: StudyOptions, progress: Progress, **selection: Any) -> Catalog:
    progress(0, "Making the mock")
    return simulate_photo_z(light_cone(options, **selection), options.sigma_z, options.seed)


def useful_setting(tuning: Tuning) -> Linking:
    if tuning.linking is None:
        raise InputError(
            "This mock gives no useful catalog to study. "
            "Choose a larger area (--area) or a smaller photo-z error (--sigma-z)."
        )
    return tuning.linking


def tuned_run(options: StudyOptions, progress: Progress) -> tuple[Outcomes, str]:
    """Return the paper's main sample (i ≤ 24.1, z ≤ 1.4) at its optimum, and a note on it."""
    catalog = photo_z_mock(options, progress)
    tuning = tune(catalog, progress=progress)
    linking = useful_setting(tuning)
    outcomes = judge_groups(find_groups(catalog, linking.b_p, linking.b_z, linking.p_th))
    return outcomes, f"Tuned to {describe(linking)}: {tuning.tuned}."
