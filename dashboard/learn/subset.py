"""Lesson: tuning without truth."""

from collections.abc import Iterator

from dashboard.learn.charts import CurvesAlongSky, stack
from dashboard.learn.lesson import B_P_AXIS, Lesson, scores_along_b_p, shared
from dashboard.parts.cards import Card
from dashboard.parts.text import number
from dashboard.parts.theme import BLUE, NEUTRAL, ORANGE
from dashboard.state.player import Frame, glide
from dashboard.state.presets import REGIMES
from dashboard.state.results import Run
from dashboard.state.session import Session
from pfof_engine import Sweep, draw_subset, sweep

_BRIGHT = 22.5
_SURVEYS = {"half of all galaxies": None, f"half of those at i ≤ {_BRIGHT}": _BRIGHT}


class WithoutTruth(Lesson):
    label = "No truth"
    title = "Tuning without truth"
    question = "The real sky comes with no list of halos. What do you tune on?"
    idea = """On the galaxies that have spectra, whose groups are far better known. Link the *whole*
        photometric sample, then score only those galaxies. This is the paper's *subset
        optimization*.

        Here two surveys take spectra in the mock, and we grant them perfect groups. An observer
        sees only the coloured curves. We can also see the grey one."""
    attempt = """Put b_p at the lowest point of each coloured curve, and read the true g̃₁ at the
        top of the page. Change the seed: which survey's choice is the steadier?"""
    start = REGIMES["Pan-STARRS"]._asdict() | {"b_p": 0.01}

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._chosen: float | None = None
        curves = {
            f"spectra for {name}": c for name, c in zip(_SURVEYS, (BLUE, ORANGE), strict=True)
        }
        self._curves = CurvesAlongSky("subset", "g̃₁ (lower is better)", {"truth": NEUTRAL} | curves)
        card = Card("subset", "What each survey would measure", self._curves.plot, tasks=self.tasks)
        self.layout = stack((card.layout, 4))

    def demonstrate(self) -> Iterator[Frame]:
        """Pass over the curves, then settle where the deeper survey would."""
        self.begin()
        yield from glide(16, b_p=(self.start["b_p"], 0.07))
        if self._chosen:
            yield from glide(8, b_p=(0.07, self._chosen))

    def study(self, run: Run) -> list[Sweep]:
        others, catalog = (run.groups.linking.b_z, run.groups.linking.p_th), run.field.catalog

        def survey() -> list[Sweep]:
            subsets = (draw_subset(catalog, 0.5, depth) for depth in _SURVEYS.values())
            return [sweep(subset, B_P_AXIS, *others, **vars(run.limits)) for subset in subsets]

        return [scores_along_b_p(run), *shared(run, ("subsets", others), survey)]

    def draw(self, run: Run, grids: list[Sweep]) -> str:
        self._curves.show(run.groups.linking.b_p, *(grid.g1_tilde for grid in grids))
        best, *choices = (grid.optimum() for grid in grids)
        self._chosen = choices[0].linking.b_p if choices[0] else None
        if best is None:
            return "At this b_z and P_th no b_p finds enough groups to tune on. Press Start over."
        verdicts = [
            f"""Spectra for {name} choose b_p = *{choice.linking.b_p:.3f}*. They report g̃₁ =
            {number(choice.scores.g1_tilde)}, where the whole catalog has
            *{number(grids[0].g1_tilde[choice.cell])}*."""
            if choice
            else f"Spectra for {name} find too few groups to choose."
            for name, choice in zip(_SURVEYS, choices, strict=True)
        ]
        return "\n\n".join(
            [
                f"""The truth would choose b_p = *{best.linking.b_p:.3f}*, for g̃₁ =
                *{number(best.scores.g1_tilde)}*.""",
                *verdicts,
                """Use a subset to choose the setting, but do not quote its score for the whole
                catalog: most small chance groups have too few spectra to count against it. A
                shallow survey misses more of them, and tends to choose links that are too long.""",
            ]
        )
