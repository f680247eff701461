"""Lesson: two galaxies and one link."""

import math
from typing import Any

import panel as pn

from dashboard.inspect.pair import PairPlot
from dashboard.learn.charts import add_legend, square_plot, stack
from dashboard.learn.lesson import Lesson
from dashboard.parts.cards import Card
from dashboard.parts.plots import empty_source
from dashboard.parts.theme import GREEN, PART_COLOURS
from dashboard.state.player import glide
from dashboard.state.presets import Regime
from dashboard.state.results import Run
from dashboard.state.session import Session
from pfof_engine.inspection.pair import PairView, view_pair
from pfof_engine.teaching.examples import lookalike_pairs

_SIGMA = 0.02


class OneLink(Lesson):
    label = "Link"
    title = "Two galaxies and one link"
    question = "Two galaxies sit side by side on the sky. When should we call them friends?"
    idea = """Positions on the sky are precise, so the first test is a ruler: the distance d must
        be at most b_p times the mean separation s of galaxies.

        A photometric redshift is only a curve of probability, G(z). So the second test is a bet:
        the two must lie within a window w, set by b_z, with a probability of at least P_th. A link
        needs both."""
    equations = (
        r"d \le l_\mathrm{p} = b_\mathrm{p}\, s",
        r"P = \int G_1(z) \int_{z-w}^{z+w} G_2(u)\, du\, dz \ge P_\mathrm{th}",
    )
    attempt = """With pair A linked, raise σ until the link breaks, then mend it with P_th alone.
        Now choose pair B. Only one of the pairs shares a halo: can you tell which?"""
    start = Regime(sigma=_SIGMA, b_p=0.01, b_z=15, p_th=0.25)._asdict()
    frames = glide(12, b_p=(0.01, 0.03)) + glide(12, b_z=(15, 35))
    shows_scores = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._choice = pn.widgets.RadioButtonGroup(options={"Pair A": 0, "Pair B": 1}, margin=0)
        self._choice.param.watch(lambda event: self.refresh(), "value")
        sky = square_plot("link sky", "x (h⁻¹ Mpc)", "y (h⁻¹ Mpc)", (0.12, 0.12))
        self._galaxies = empty_source("link galaxies", "x", "colour")
        self._reach = empty_source("link reach", "radius")
        self._bond = empty_source("link bond", "x")
        reach = sky.circle(0, 0, "radius", source=self._reach, color=GREEN, fill_alpha=0.12)
        bond = sky.line("x", 0, source=self._bond, color=GREEN, line_width=4)
        sky.scatter("x", 0, source=self._galaxies, color="colour", size=16)
        add_legend(sky, [("within l_p of the blue galaxy", [reach]), ("a link", [bond])])
        self._pair = PairPlot("link pair")
        self._sky = Card("link-sky", "On the sky", sky, tools=[self._choice], tasks=self.tasks)
        depth = Card("link-pair", "Along the line of sight", self._pair.layout, tasks=self.tasks)
        self.layout = stack((self._sky.layout, 2), (depth.layout, 3))

    def study(self, run: Run) -> PairView:
        def pick() -> Any:
            return lookalike_pairs(run.source.at(_SIGMA, run.source.origin.seed).geometry)

        rows = run.source.memo.get("lookalikes", pick)[self._choice.value]
        return view_pair(run.field.geometry, run.groups.linking, *rows)

    def draw(self, run: Run, pair: PairView) -> str:
        self._pair.show(pair)
        self._galaxies.data = {"x": [0, pair.distance], "colour": list(PART_COLOURS[:2])}
        self._reach.data = {"radius": [pair.l_p]}
        self._bond.data = {"x": [0, pair.distance] if pair.linked else [math.nan]}
        self._sky.retitle(f"On the sky: {'friends' if pair.linked else 'no link'}")

        truth, (i, j) = run.field.catalog.truth, pair.rows
        assert truth is not None
        if truth.group_id[i] == truth.group_id[j] >= 0:
            fact = "they *share a halo*"
        else:
            distances = run.field.geometry.distances
            z = run.source.catalog.z
            gap = abs(distances.transverse(z[i]) - distances.transverse(z[j]))
            fact = f"they are *a chance alignment*, about {gap:.0f} h⁻¹ Mpc apart"
        return f"""{pair.sentence}

            In truth {fact}. The finder cannot know that: it sees only d and P, and at
            σ = {_SIGMA:g} these are much the same for both pairs. A setting that is sure to link
            the real pair also links its lookalikes. Better redshifts would tell them apart."""
