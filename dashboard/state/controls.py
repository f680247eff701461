"""Everything that a visitor can set."""

import param

from pfof_engine import Linking, MockSettings
from pfof_engine.groups.groups import MIN_RICHNESS
from pfof_engine.scoring.scores import SCORE_NAMES, RichnessLimits

_MOCK = MockSettings()


def _positive(default: float, slider: tuple[float, float], top: float, doc: str) -> param.Number:
    """A number above 0. A typed value may lie beyond the slider's ends, up to `top`."""
    return param.Number(
        default, bounds=(0, top), inclusive_bounds=(False, True), softbounds=slider, doc=doc
    )


class Controls(param.Parameterized):
    """Plain values with bounds. The finder starts near the optimum of the default mock."""

    b_p = _positive(
        0.027, (0.005, 0.25), 10, "How close two galaxies must be on the sky, in mean separations."
    )
    b_z = _positive(
        0.23, (0.001, 300), 1e5, "Half the window along the line of sight, in mean separations."
    )
    p_th = _positive(
        0.001, (1e-4, 1), 1, "How likely it must be that the pair lies within that window."
    )
    sigma = param.Number(0.06, bounds=(0, 0.2), softbounds=(1e-4, 0.2))

    min_richness = param.Integer(MIN_RICHNESS, bounds=(2, 100))
    small_partners = param.Boolean(False, doc="A counted group's partner may have only 2 members.")
    method = param.Selector(default="pfof", objects=["pfof", "refined"])
    min_reliability = param.Number(  # None for the refined model's own cut
        None,
        bounds=(0, 1),
        softbounds=(0, 1),
        doc="The refined finder fits halo profiles, and is not the paper's method. It keeps the "
        "groups that are at least this likely to be real.",
    )

    area = param.Number(_MOCK.area, bounds=(0.1, 7))
    depth = param.Number(_MOCK.mag_limit, bounds=(20, 25.8))
    seed = param.Integer(_MOCK.seed, bounds=(0, 999_999))
    concentration = param.Number(_MOCK.concentration, bounds=(0.5, 40))

    view = param.String("Explore")
    lesson = param.Integer(1, bounds=(1, 9), doc="Of the Learn view; the last is the challenge.")
    z_slice = param.Range(None, bounds=(0, 20), doc="The redshifts on the sky map; None for all.")
    viewport = param.NumericTuple(None, length=3, doc="The sky map's centre and height; None: all.")
    colour_by = param.Selector(default="redshift", objects=["redshift", "outcome"])
    heat_score = param.Selector(default="g1_tilde", objects=list(SCORE_NAMES))
    mass_maps = param.Selector(default="paper", objects=["paper", "orca", "richness"])
    dark = param.Boolean(False)
    projector = param.Boolean(False)

    @property
    def linking(self) -> Linking:
        return Linking(self.b_p, self.b_z, self.p_th)

    @property
    def limits(self) -> RichnessLimits:
        return RichnessLimits.of(self.min_richness, 2 if self.small_partners else None)

    @property
    def mock(self) -> MockSettings:
        return MockSettings(
            area=self.area, seed=self.seed, mag_limit=self.depth, concentration=self.concentration
        )

    def set_linking(self, linking: Linking) -> None:
        """Run the paper's method, with the three sliders at exactly these values."""
        self.param.update(b_p=linking.b_p, b_z=linking.b_z, p_th=linking.p_th, method="pfof")
