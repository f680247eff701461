"""Lessons: a linking length that is too short, and one that is too long."""

from dashboard.learn.charts import CurvesAlongSky, stack
from dashboard.learn.lesson import (
    B_P_AXIS,
    Lesson,
    example_cluster,
    percent,
    scores_along_b_p,
    shared,
)
from dashboard.parts.cards import Card
from dashboard.parts.theme import NEUTRAL, ORANGE, PINK
from dashboard.sky.sky_map import SkyMap
from dashboard.state.player import glide
from dashboard.state.presets import REGIMES
from dashboard.state.results import Run
from dashboard.state.session import Session
from pfof_engine import Sweep
from pfof_engine.arrays import Floats
from pfof_engine.teaching.examples import Cluster, largest_share

_EXACT = REGIMES["Spec-z"]._asdict() | {"colour_by": "outcome"}
_FAILURES = {"real groups broken up": ORANGE, "real groups swallowed": PINK}


def _failures(grid: Sweep) -> tuple[Floats, Floats]:
    return grid.n_broken / grid.n_real, grid.n_swallowed / grid.n_real


class _LengthLesson(Lesson):
    def _build(self, name: str, curves: dict[str, str]) -> None:
        self._curves = CurvesAlongSky(name, "fraction", curves)
        card = Card(name, "The two ways to fail", self._curves.plot, tasks=self.tasks)
        self.layout = stack((SkyMap(self).layout, 3), (card.layout, 2))


class TooShort(_LengthLesson):
    label = "Too short"
    title = "Too short: fragmentation"
    question = "Short links make few false friends. Why not make them very short?"
    idea = """The redshifts are exact here, and the map is zoomed on a rich cluster. Rings are
        real groups and discs are found ones.

        A real group is *fragmented* if it is found as two or more groups, and *shattered* if most
        of it falls into pieces too small to count. Either way it is broken up."""
    attempt = """Find the smallest b_p at which one found group still holds most of the cluster.
        Then return to 0.15 and shorten b_z instead: orbital speeds stretch a cluster in
        redshift."""
    start = _EXACT | {"b_p": 0.15}
    frames = glide(24, b_p=(0.15, 0.015))

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._aiming = False
        self._build("too-short", _FAILURES)

    def begin(self) -> None:
        self._aiming = True
        super().begin()
        self.refresh()

    def study(self, run: Run) -> tuple[Cluster, Sweep]:
        return example_cluster(run), scores_along_b_p(run)

    def draw(self, run: Run, found: tuple[Cluster, Sweep]) -> str:
        assert run.outcomes
        (cluster, grid), scores, b_p = found, run.outcomes.scores, run.groups.linking.b_p
        if self._aiming and run.source.origin == self.controls.mock:
            self._aiming = False
            self.controls.param.update(
                viewport=(cluster.ra, cluster.dec, 2.2 * cluster.radius),
                z_slice=(max(round(cluster.z - 0.02, 2), 0), round(cluster.z + 0.02, 2)),
            )
        self._curves.show(b_p, *_failures(grid))
        pieces, size = cluster.pieces(run.groups), len(cluster.members)
        return f"""Groups come apart, from the outside in. At b_p = {b_p:.3g},
            *{scores.n_broken:,} of {scores.n_real:,}* real groups are broken up:
            {scores.n_shattered:,} shattered, {scores.n_fragmented:,} fragmented (or both).
            The cluster's {size} members lie in *{len(pieces)}* found
            group{"s" * (len(pieces) != 1)}; the main piece has {pieces.max(initial=0)},
            and {size - pieces.sum()} are in no group.

            Purity is {percent(scores.p1)} and completeness {percent(scores.c1)}. Purity alone
            cannot warn you: a piece of a real group is perfectly pure."""


class TooLong(_LengthLesson):
    label = "Too long"
    title = "Too long: overmerging and percolation"
    question = "Long links keep every group whole. What goes wrong, and how suddenly?"
    idea = """A found group is *overmerged* if it holds most of two or more real groups, which it
        has *swallowed*.

        Once a typical galaxy has a few friends by chance alone, chains no longer end. They
        *percolate*: one group spans the survey. The window is deep here, b_z = 16, so that this
        happens within the slider's range."""
    equations = (r"N_\mathrm{chance} = 2\pi\, b_\mathrm{p}^2\, b_\mathrm{z}",)
    attempt = """The equation counts random galaxies in the linking cylinder, for exact redshifts.
        Use it to predict the b_p of percolation at b_z = 64, then check."""
    start = _EXACT | {"b_z": 16}
    frames = glide(24, b_p=(REGIMES["Spec-z"].b_p, 0.25))

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._build("too-long", _FAILURES | {"galaxies in the largest group": NEUTRAL})

    def study(self, run: Run) -> tuple[Sweep, Floats]:
        geometry, linking = run.field.geometry, run.groups.linking
        key = "largest", linking.b_z, linking.p_th
        shares = shared(run, key, lambda: largest_share(geometry, linking, B_P_AXIS))
        return scores_along_b_p(run), shares

    def draw(self, run: Run, found: tuple[Sweep, Floats]) -> str:
        assert run.outcomes
        (grid, shares), scores, b_p = found, run.outcomes.scores, run.groups.linking.b_p
        self._curves.show(b_p, *_failures(grid), shares)
        largest, total = run.groups.richness.max(initial=0), len(run.field.catalog)
        onset = f"At this b_z no group gets to hold half, up to b_p = {B_P_AXIS[-1]:g}."
        if shares[-1] > 0.5:
            small = B_P_AXIS[shares < 0.1].max(initial=B_P_AXIS[0])
            onset = f"""The largest grows from under a tenth at b_p = {small:.2g} to over half at
                *{B_P_AXIS[shares > 0.5][0]:.2g}*."""
        return f"""Neighbours merge, and then everything does. At b_p = {b_p:.3g},
            *{scores.n_swallowed:,} of {scores.n_real:,}* real groups are swallowed. The largest
            found group has {largest:,} members, *{largest / total:.1%}* of all galaxies; the
            richest real one has {run.outcomes.truth.groups.richness.max()}. {onset}

            Completeness is {percent(scores.c1)} and purity {percent(scores.p1)}. Completeness alone
            cannot warn you: a swallowed group is complete."""
