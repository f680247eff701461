"""The refined finder's results for a field, each computed once."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from dashboard.state.results import Field, Source, mock_source
from pfof_engine import MockSettings, Recipe
from pfof_engine.parallel import Progress, no_progress
from pfof_engine.refined import RefinedGroups, RefinedModel, find_refined, fit_refined
from pfof_engine.scoring.scores import RichnessLimits

_TRAINING_AREA = 2.0  # deg²


def training_mock(shown: MockSettings) -> MockSettings:
    """Return the mock to learn from: another seed, so that the page's scores are held out."""
    return replace(shown, seed=shown.seed + 1, area=min(max(shown.area, 1), _TRAINING_AREA))


def refined_groups(
    source: Source, field: Field, limits: RichnessLimits, progress: Progress = no_progress
) -> RefinedGroups:
    """Return the groups at the model's own cut.

    A visitor's catalog uses the model in its recipe, or else is fitted to its own truth.
    """

    def learn() -> RefinedModel:
        if stored := stored_model(source, field):
            return RefinedModel.from_dict(stored)
        training = field
        if source.is_mock:
            settings = training_mock(source.origin)
            training = mock_source(settings).at(field.sigma, settings.seed)
        return fit_refined(training.catalog, **vars(limits), progress=progress)

    return field.memo.get(
        ("refined groups", limits),
        lambda: find_refined(field.catalog, learn(), min_richness=limits.min_richness),
    )


def stored_model(source: Source, field: Field) -> Mapping[str, Any] | None:
    """Return the model of the source's recipe, unless σ has left what it was fitted to."""
    unchanged = isinstance(source.origin, Recipe) and field.sigma == source.errors.sigma
    return source.origin.model if unchanged else None
