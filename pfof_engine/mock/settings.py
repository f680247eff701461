"""What a user may choose about a mock."""

from dataclasses import dataclass
from numbers import Integral, Real

from pfof_engine.errors import InputError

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


def checked_number(name: str, value: object, low: float, high: float) -> float:
    """Return `value` as a float, if it is a number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        raise InputError(f"{name} must be a number from {low:g} to {high:g}, not {value}.")
    return float(value)


def checked_seed(seed: object) -> int:
    """Return `seed` as an int, if it is a whole number that a FITS header can hold."""
    if isinstance(seed, bool) or not isinstance(seed, Integral) or not 0 <= int(seed) < 2**63:
        raise InputError(f"seed must be a whole number from 0 to 2⁶³ − 1, not {seed}.")
    return int(seed)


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
