"""What a user may choose about a study."""

from dataclasses import dataclass
from numbers import Integral

from pfof_engine.checks import checked_number
from pfof_engine.errors import InputError
from pfof_engine.mock.settings import DEFAULT_CONCENTRATION, MockSettings

PAPER_SIGMA = 0.06
AREA_LIMITS, SIGMA_LIMITS, REALIZATION_LIMITS = (0.05, 50.0), (0.0, 0.2), (1, 1000)


@dataclass(frozen=True)
class StudyOptions:
    """Equal options give equal results. The defaults are the paper's."""

    area: float = 7.0
    """The mock's sky area in deg²."""
    seed: int = 100
    """Of the light cone and of its photo-z. The mock was calibrated on lower seeds."""
    sigma_z: float = PAPER_SIGMA
    """The photo-z error, over 1 + z."""
    realizations: int = 50
    concentration: float = DEFAULT_CONCENTRATION
    """The satellites' NFW concentration over their halo's."""

    def __post_init__(self) -> None:
        checked_number("The area (--area)", self.area, *AREA_LIMITS)
        checked_number("The photo-z error (--sigma-z)", self.sigma_z, *SIGMA_LIMITS)
        checked_number("The number of realizations", self.realizations, *REALIZATION_LIMITS)
        if not isinstance(self.realizations, Integral):
            raise InputError(f"The number of realizations must be whole, not {self.realizations}.")
        MockSettings(seed=self.seed, concentration=self.concentration)
