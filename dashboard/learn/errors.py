"""Lesson: what photo-z errors do, and why classic friends-of-friends fails."""

from typing import NamedTuple

import numpy as np
from bokeh.models import Range1d

from dashboard.learn.charts import add_legend, stack
from dashboard.learn.lesson import Lesson, example_cluster, percent
from dashboard.parts.cards import Card
from dashboard.parts.plots import empty_source, new_plot
from dashboard.parts.text import number
from dashboard.parts.theme import BLUE, NEUTRAL, ORANGE, PINK
from dashboard.state.player import glide
from dashboard.state.presets import Regime
from dashboard.state.results import Run
from dashboard.state.session import Session
from dashboard.state.tasks import Task
from pfof_engine import Groups, score_groups, sweep
from pfof_engine.groups.finder import regroup
from pfof_engine.scoring.scores import Scores
from pfof_engine.teaching.examples import Cluster, ignoring_errors
from pfof_engine.tuning.optimum import Optimum

_WINDOWS = np.geomspace(1, 300, 16)
_KINDS = {
    "other galaxy": (NEUTRAL, 2),
    "interloper in the group": (PINK, 5),
    "member, lost": (ORANGE, 6),
    "member, in the group": (BLUE, 6),
}


class _Classic(NamedTuple):
    cluster: Cluster
    groups: Groups
    scores: Scores[float]
    stretched: Optimum | None
    """The best that any window gives it."""


class _SideView:
    """The cluster seen from the side, and which of its galaxies one finder holds together."""

    def __init__(self, name: str, finder: str, tasks: list[Task]) -> None:
        self._finder = finder
        self._plot = plot = new_plot(
            name,
            x_range=Range1d(0, 1),
            y_range=Range1d(-1, 1),
            x_axis_label="measured redshift",
            y_axis_label="offset in Dec (arcmin)",
        )
        self._sources = [empty_source(f"{name} {kind}", "z", "y") for kind in _KINDS]
        items = [
            (kind, [plot.scatter("z", "y", source=data, color=colour, size=size, line_width=0)])
            for (kind, (colour, size)), data in zip(_KINDS.items(), self._sources, strict=True)
        ]
        add_legend(plot, items[::-1])
        self.card = Card(name, finder, plot, tasks=tasks)

    def show(self, cluster: Cluster, groups: Groups, scores: Scores[float]) -> None:
        catalog, piece = groups.catalog, cluster.main_piece(groups)
        parts = [
            rows[np.isin(rows, piece) == linked]
            for rows in (cluster.neighbours, cluster.members)
            for linked in (False, True)
        ]
        for data, rows in zip(self._sources, parts, strict=True):
            columns = {"z": catalog.z[rows], "y": 60 * (catalog.dec[rows] - cluster.dec)}
            data.data = {name: np.r_[v, np.nan].astype(np.float32) for name, v in columns.items()}
        reach = 1.1 * 60 * abs(catalog.dec[np.concatenate(parts)] - cluster.dec).max()
        self._plot.y_range.update(start=-reach, end=reach)
        self._plot.x_range.update(start=max(cluster.z - 0.3, 0), end=cluster.z + 0.3)
        self.card.retitle(
            f"{self._finder}: {len(parts[-1])} of {len(cluster.members)} members together",
            f"g̃₁ = {number(scores.g1_tilde)} over the field",
        )


class PhotoZ(Lesson):
    label = "Photo-z"
    title = "What photo-z errors do"
    question = "Why does classic friends-of-friends fail on photometric redshifts?"
    idea = """Both plots show a rich cluster from the side, linked with the same b_p and b_z.

        Classic friends-of-friends takes each redshift at its word, and asks whether two differ by
        less than the window. PFOF asks how likely it is that the true ones do. At σ = 0 they are
        the same finder."""
    equations = (r"z_\mathrm{phot} = z + \sigma\,(1+z) \times \mathcal{N}(0, 1)",)
    attempt = """At σ = 0.06, rescue the classic finder with b_z alone. How deep must its window
        be, in h⁻¹ Mpc? What else does that let in?"""
    start = Regime(sigma=0, b_p=0.03, b_z=1.7, p_th=0.007)._asdict()
    frames = glide(22, sigma=(0.0005, 0.06))

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._classic = _SideView("classic", "Classic", self.tasks)
        self._pfof = _SideView("probabilistic", "PFOF", self.tasks)
        self.layout = stack((self._classic.card.layout, 2), (self._pfof.card.layout, 2))

    def study(self, run: Run) -> _Classic:
        geometry, linking = ignoring_errors(run.field.geometry), run.groups.linking
        groups, limits = regroup(geometry, linking, run.limits.min_richness), vars(run.limits)
        scores = score_groups(groups, geometry.catalog, **limits)
        windows = sweep(geometry.catalog, linking.b_p, _WINDOWS, linking.p_th, **limits)
        return _Classic(example_cluster(run), groups, scores, windows.optimum())

    def draw(self, run: Run, classic: _Classic) -> str:
        assert run.outcomes
        cluster, scores, geometry = classic.cluster, run.outcomes.scores, run.field.geometry
        self._classic.show(cluster, classic.groups, classic.scores)
        self._pfof.show(cluster, run.groups, scores)
        if run.field.sigma == 0:
            return f"""At σ = 0 there are no errors, and the two finders agree: both have
                g̃₁ = *{number(scores.g1_tilde)}*. Raise σ, or press “Show me”, to part them."""
        smear = run.field.sigma * (1 + cluster.z) * geometry.distances.depth(cluster.z)
        unit = np.median(geometry.separation[cluster.members])
        rescue = "No window rescues the classic finder at this b_p."
        if best := classic.stretched:
            rescue = f"""The classic finder's best window is ± {best.linking.b_z * unit:.0f} h⁻¹ Mpc
                (b_z = {best.linking.b_z:.3g}), with g̃₁ = {number(best.scores.g1_tilde)}; PFOF now
                has {number(scores.g1_tilde)}."""
        return f"""Errors carry members out of each other's windows. At σ = {run.field.sigma:g} they
            scatter this cluster by *± {smear:.0f} h⁻¹ Mpc*, and the window is
            *± {run.groups.linking.b_z * unit:.1f}*. Over the field, completeness is
            *{percent(classic.scores.c1)}* for the classic finder and *{percent(scores.c1)}* for
            PFOF.

            {rescue} One stretched window can keep up here, because all galaxies share one σ. PFOF
            fits the reach to each pair's own errors. Neither gets back what the errors erased."""
