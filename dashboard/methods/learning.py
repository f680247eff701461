"""The refined finder's results for a field, each computed once."""

from dataclasses import replace

from dashboard.state.results import Field, Source, mock_source
from pfof_engine import MockSettings
from pfof_engine.parallel import Progress, no_progress
from pfof_engine.refined import RefinedGroups, find_refined, fit_refined
from pfof_engine.scoring.scores import RichnessLimits

_TRAINING_AREA = 2.0  # deg²


def training_mock(shown: MockSettings) -> MockSettings:
    """Return the mock to learn from: another seed, so that the page's scores are held out."""
    return replace(shown, seed=shown.seed + 1, area=min(max(shown.area, 1), _TRAINING_AREA))


def refined_groups(
    source: Source, field: Field, limits: RichnessLimits, progress: Progress = no_progress
) -> RefinedGroups:
    """Return the groups at the model's own cut. A visitor's catalog is fitted to its own truth."""

    def compute() -> RefinedGroups:
        training = field
        if source.is_mock:
            settings = training_mock(source.origin)
            training = mock_source(settings).at(field.sigma, settings.seed)
        model = fit_refined(training.catalog, **vars(limits), progress=progress)
        return find_refined(field.catalog, model, min_richness=limits.min_richness)

    return field.memo.get(("refined groups", limits), compute)
