"""The refined method's counterpart of a `Tuning`, for a run's summary."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from pfof_engine.catalog.catalog import Catalog
from pfof_engine.errors import InputError
from pfof_engine.output.recipe import Recipe
from pfof_engine.parallel import Progress

if TYPE_CHECKING:
    from pfof_engine.refined import RefinedModel
    from pfof_engine.tuning.result import Estimate


class Fitting(NamedTuple):
    model: RefinedModel
    held_out: Estimate | None

    @classmethod
    def of(cls, catalog: Catalog, recipe: Recipe, progress: Progress, validate: bool) -> Fitting:
        """Fit the refined model; with `validate`, also score it on regions that it has not seen."""
        from pfof_engine.refined import cross_validate, fit_refined

        model, held_out = fit_refined(catalog, **recipe.richness_limits, progress=progress), None
        if validate:
            with suppress(InputError):  # three quarters of a small reference may be too few
                held = cross_validate(catalog, **recipe.richness_limits, progress=progress)
                held_out = held.estimate
        return cls(model, held_out)

    def as_dict(self) -> dict[str, Any]:
        held_out = self.held_out and self.held_out.as_dict()
        return {"model": self.model.as_dict(), "held_out": held_out}

    def lines(self) -> list[str]:
        return [
            "Fitted the refined model, which is not the paper's method. It keeps groups with a "
            f"reliability of {self.model.min_reliability:.2f} or more, unless told otherwise.",
            f"On sky regions held out from the fit, {self.held_out}: quote these."
            if self.held_out
            else "No region was held out from the fit, so the scores are optimistic.",
        ]
