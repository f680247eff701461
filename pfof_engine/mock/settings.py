"""What a user may choose about a mock."""

from dataclasses import dataclass

from pfof_engine.checks import checked_number, checked_seed

DEFAULT_CONCENTRATION = 12.0
"""Calibrated to the paper's purity and completeness at σ = 0.06; see docs/mock.md."""

LIMITS = {
    "area": (0.01, 1000.0),
    "mag_limit": (16.0, 27.0),
    "z_max": (0.05, 4.0),
    "concentration": (0.1, 100.0),
    "abs_mag_limit": (-24.0, -15.0),
}
"""The lowest and highest value of each setting, both allowed."""


@dataclass(frozen=True)
class MockSettings:
    """The recipe of a mock: equal settings give equal catalogs. `LIMITS` has the allowed ranges."""

    area: float = 1.0
    """Sky area in deg²."""
    seed: int = 0
    mag_limit: float = 24.1
    """The faintest apparent i magnitude."""
    z_max: float = 1.4
    """The highest observed redshift."""
    concentration: float = DEFAULT_CONCENTRATION
    """The satellites' NFW concentration over their halo's. At 1 they follow the dark matter."""
    abs_mag_limit: float | None = None
    """The faintest M_i − 5 log h. Where given, it replaces `mag_limit`."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "seed", checked_seed(self.seed))
        for name, limits in LIMITS.items():
            value = getattr(self, name)
            if value is not None or name != "abs_mag_limit":
                object.__setattr__(self, name, checked_number(name, value, *limits))
