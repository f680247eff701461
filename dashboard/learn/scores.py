"""Lesson: purity against completeness, one-way against two-way, and the false minimum."""

from bokeh.models import Range1d

from dashboard.explore.heat_map import HeatMap
from dashboard.learn.charts import add_legend, stack
from dashboard.learn.lesson import Lesson, example_cluster, percent, scores_along_b_p
from dashboard.parts.cards import Card
from dashboard.parts.plots import empty_source, new_plot
from dashboard.parts.text import number, plain
from dashboard.parts.theme import BLUE, GREEN, NEUTRAL, ORANGE, RED
from dashboard.state.player import glide
from dashboard.state.presets import REGIMES
from dashboard.state.results import Run
from dashboard.state.session import Session
from pfof_engine import Sweep
from pfof_engine.scoring.scores import Scores
from pfof_engine.teaching.examples import one_perfect_group


class Scoring(Lesson):
    label = "Scores"
    title = "Purity against completeness"
    question = "Which single number says that a catalog is good, and can it be fooled?"
    idea = """A found group is *pure* if most of it comes from one real group. A real group is
        *complete* if most of it is in one found group. The fractions of such groups are p₁ and c₁.

        A *two-way* match is both at once, and gives p₂ and c₂. Then g̃₁ is the distance from the
        perfect corner of the plot, scaled to run from 0 to 1."""
    equations = (r"\tilde{g}_1 = \sqrt{[(1-c_2)^2 + (1-p_2)^2]\, /\, 2}",)
    attempt = """Get p₁ above 0.9, then c₁ above 0.9, and watch p₂ and c₂. Then set “Satellite
        conc.” to 1, for looser groups. Can any setting now beat the one perfect group?"""
    frames = glide(26, b_p=(0.006, 0.08)) + glide(6, b_p=(0.08, REGIMES["Pan-STARRS"].b_p))

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        plot = new_plot(
            "trade-off",
            x_range=Range1d(-0.03, 1.03),
            y_range=Range1d(-0.05, 1.07),
            x_axis_label="completeness",
            y_axis_label="purity",
        )
        self._curves = empty_source("trade-off curves", "c1", "p1", "c2", "p2")
        self._now, self._cheat = (
            empty_source(f"trade-off {name}", "c", "p") for name in ("now", "one")
        )
        self._gap = empty_source("trade-off gap", "c", "p")
        line = {"source": self._curves, "line_width": 2.5}
        one_way = plot.line("c1", "p1", color=BLUE, **line)
        two_way = plot.line("c2", "p2", color=GREEN, **line)
        gap = plot.line(
            "c", "p", source=self._gap, color=NEUTRAL, line_dash="dashed", line_width=1.5
        )
        now = plot.scatter("c", "p", source=self._now, color=RED, size=10)
        cheat = plot.scatter("c", "p", source=self._cheat, color=ORANGE, size=14, marker="diamond")
        corner = plot.scatter([1], [1], color=NEUTRAL, size=14, marker="star")
        labels = "one-way", "two-way", "current", "g̃₁ × √2", "one perfect group"
        glyphs = one_way, two_way, now, gap, cheat, corner
        add_legend(plot, [(k, [g]) for k, g in zip((*labels, "perfect"), glyphs, strict=True)], 3)
        card = Card("trade-off", f"The trade-off as {plain('b_p')} varies", plot, tasks=self.tasks)
        self.layout = stack((card.layout, 3), (HeatMap(self).layout, 3))

    def study(self, run: Run) -> tuple[Sweep, Scores[float]]:
        cheat = one_perfect_group(run.field.catalog, example_cluster(run), run.limits)
        return scores_along_b_p(run), cheat

    def draw(self, run: Run, found: tuple[Sweep, Scores[float]]) -> str:
        assert run.outcomes
        (grid, cheat), now = found, run.outcomes.scores
        self._curves.data = {name: getattr(grid, name).ravel() for name in self._curves.data}
        self._now.data = {"c": [now.c1, now.c2], "p": [now.p1, now.p2]}
        self._gap.data = {"c": [now.c2, 1], "p": [now.p2, 1]}
        self._cheat.data = {"c": [cheat.c2], "p": [cheat.p2]}
        verdict = "worse than" if now.g1_tilde < cheat.g1_tilde else "*better* than"
        return f"""Now {now.n_pure:,} of {now.n_found:,} found groups are pure ({percent(now.p1)}),
            and {now.n_complete:,} of {now.n_real:,} real ones are complete ({percent(now.c1)}).
            Fragments are pure and swallowed groups are complete, so count two-way matches:
            p₂ = {percent(now.p2)}, c₂ = {percent(now.c2)}, and *g̃₁ = {number(now.g1_tilde)}*.

            It can be fooled. List one perfect group and nothing else, and g̃₁ =
            *{number(cheat.g1_tilde)}*, {verdict} this run. To bar that *false minimum*, an optimum
            here must find at least a third as many groups as there are. Other cells are
            marked ×."""
