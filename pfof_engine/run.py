"""Run a recipe from files to files. The command line, the page and Python all come through here."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pfof_engine.catalog.catalog import Catalog
from pfof_engine.errors import InputError
from pfof_engine.geometry.geometry import measure
from pfof_engine.groups.finder import regroup
from pfof_engine.groups.groups import Groups
from pfof_engine.groups.notices import notices
from pfof_engine.linking.parameters import Linking
from pfof_engine.output import tables
from pfof_engine.output.bins import RedshiftBin, scores_by_redshift
from pfof_engine.output.fitting import Fitting
from pfof_engine.output.folder import provenance, write_run
from pfof_engine.output.recipe import Recipe
from pfof_engine.output.recipe_file import file_hash, software
from pfof_engine.output.spectra import final_catalog, suit_spectra, window_notices
from pfof_engine.parallel import Progress, no_progress
from pfof_engine.reading import read_catalog
from pfof_engine.scoring.outcomes import Outcomes, judge_groups

if TYPE_CHECKING:
    from astropy.table import Table

    from pfof_engine.tuning.tune import Tuning


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """A finished run."""

    recipe: Recipe
    """With whatever was tuned filled in: running it again gives the same groups."""
    catalog: Catalog
    """As it was read, with photometric redshifts."""
    groups: Groups
    """The final groups, linked with spectroscopic redshifts where the recipe says so."""
    outcomes: Outcomes | None
    """The verdict where truth is known, always on groups linked with photometric redshifts."""
    tuning: Tuning | Fitting | None
    hashes: Mapping[str, str]
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        return f"<Run: {self.groups!r}>"

    @property
    def n_galaxies(self) -> int:
        return len(self.catalog)

    @property
    def n_replaced(self) -> int:
        """The number of galaxies that were linked with a spectroscopic redshift in place of z."""
        final = self.groups.catalog
        return 0 if final is self.catalog else int(np.isfinite(np.asarray(final.z_spec)).sum())

    @cached_property
    def by_redshift(self) -> list[RedshiftBin]:
        """The scores in the recipe's `z_bins`."""
        edges = self.recipe.z_bins
        return scores_by_redshift(self.outcomes, edges) if self.outcomes and edges else []

    def group_table(self) -> Table:
        return self._signed(tables.group_table(self.groups, self._final_outcomes))

    def member_table(self) -> Table:
        original = self.catalog if self.n_replaced else None
        return self._signed(tables.member_table(self.groups, self._final_outcomes, original))

    def summary(self) -> dict[str, Any]:
        """Return the content of summary.json."""
        recipe, report, cosmology = self.recipe, self.catalog.report, self.catalog.cosmology
        summary = {
            "software": software(),
            "method": recipe.method,
            "format": recipe.format,
            "n_galaxies": self.n_galaxies,
            "n_groups": len(self.groups),
            "n_members": int(self.groups.richness.sum()),
            "n_spec_z": self.n_replaced,
            "parameters": dict.fromkeys(["b_p", "b_z", "p_th"]) | self.groups.linking.named,
            "min_richness": recipe.min_richness,
            "min_partner_richness": recipe.min_partner_richness or recipe.min_richness,
            "min_reliability": getattr(self.groups, "min_reliability", None),
            "area": self.catalog.area,
            "area_is_estimate": self.catalog.area_is_estimate,
            "cosmology": {"name": cosmology.name, "h": cosmology.h, "omega_m": cosmology.Om0},
            "scores": self.outcomes and self.outcomes.scores.as_dict(),
            "scores_by_redshift": [
                {"z_low": low, "z_high": high, **scores.as_dict()}
                for low, high, scores in self.by_redshift
            ]
            or None,
            "tuning": self.tuning and self.tuning.as_dict(),
            "reading": report and asdict(report),
            "notes": self.notes,
        }
        return {key: value for key, value in summary.items() if value is not None}

    def save(
        self,
        folder: str | Path,
        *,
        overwrite: bool = False,
        portable: bool = False,
        progress: Progress = no_progress,
    ) -> None:
        """Write the tables, regions, summary and recipe, all or none.

        A `portable` recipe names its inputs without a path, for a folder that will be downloaded.
        """
        write_run(self, Path(folder).expanduser(), overwrite, portable, progress)

    @cached_property
    def _final_outcomes(self) -> Outcomes | None:
        if self.outcomes is None or self.outcomes.groups is self.groups:
            return self.outcomes
        return judge_groups(self.groups, min_partner_richness=self.recipe.min_partner_richness)

    def _signed(self, table: Table) -> Table:
        table.meta.update(provenance(self))
        return table


def run_recipe(
    recipe: Recipe,
    catalog: Catalog | None = None,
    *,
    tune: bool = False,
    progress: Progress = no_progress,
) -> Run:
    """Read the recipe's catalog, unless it is given; with `tune`, optimize; find and score groups.

    Tuning and scores see photometric redshifts only. Spectroscopic ones enter the final run.
    """
    refined = recipe.method == "refined"
    if recipe.min_reliability is not None and not refined:
        raise InputError("--min-reliability needs --method refined.")
    if not (tune or refined):
        recipe.linking()  # refuse before reading
    if catalog is None:
        if recipe.catalog is None:
            raise InputError("Name a catalog, or the recipe of an earlier run with --recipe.")
        progress(0, "Reading")
        catalog = read_catalog(recipe.catalog, recipe.reading)
    hashes = {path: file_hash(path) for path in recipe.inputs}
    final, notes = final_catalog(catalog, recipe), []
    tuning: Tuning | Fitting | None = None
    if refined and (tune or recipe.model is None):
        tuning = Fitting.of(catalog, recipe, progress, validate=tune)
        recipe = replace(recipe, model=tuning.model.as_dict())
    elif tune:
        tuning, linking = _tune(catalog, recipe, progress)
        if final is not catalog:
            linking = suit_spectra(tuning, catalog)
            if linking != tuning.linking:
                notes.append(
                    "The setting was moved along the valley to a window that suits spectra."
                )
        recipe = replace(recipe, parameters=linking.named)

    groups, outcomes = _find(recipe, final, progress), None
    if catalog.truth is not None and recipe.min_richness > 1:
        scored = groups if final is catalog else _find(recipe, catalog, progress)
        outcomes = judge_groups(scored, min_partner_richness=recipe.min_partner_richness)

    if not refined:
        notes += notices(groups) + ([] if final is catalog else window_notices(groups))
    found = fingerprint(groups)
    notes += [] if tune else as_recorded(recipe, found)
    if recipe.z_bins and outcomes is None:
        notes.append("There are no scores for --z-bins: give --reference or --column halo_id=NAME.")
    unused: dict[str, Any] = {"parameters": {}} if refined else {"model": None}
    recipe = replace(recipe, expected=found, **unused)
    return Run(recipe, catalog, groups, outcomes, tuning, hashes, tuple(notes))


def fingerprint(groups: Groups) -> str:
    """Return a short digest of which galaxy is in which group."""
    return hashlib.sha256(groups.group_id.astype("<i4").tobytes()).hexdigest()[:16]


def as_recorded(recipe: Recipe, found: str) -> list[str]:
    """Say whether a `fingerprint` is the one that the recipe expects, if it expects any."""
    verdict = "" if found == recipe.expected else "NOT "
    return [f"These are {verdict}the groups that the recipe recorded."] if recipe.expected else []


def _find(recipe: Recipe, catalog: Catalog, progress: Progress) -> Groups:
    if recipe.method == "refined":
        from pfof_engine.refined import RefinedModel, find_refined

        model, cut = RefinedModel.from_dict(recipe.model or {}), recipe.min_reliability
        return find_refined(catalog, model, min_richness=recipe.min_richness, min_reliability=cut)
    linking = recipe.linking()
    return regroup(measure(catalog, linking.lengths), linking, recipe.min_richness, progress)


def _tune(catalog: Catalog, recipe: Recipe, progress: Progress) -> tuple[Tuning, Linking]:
    from pfof_engine.tuning.tune import tune

    tuning = tune(catalog, **recipe.richness_limits, progress=progress)
    if tuning.linking is None:
        raise InputError(" ".join(tuning.lines()))
    return tuning, tuning.linking
