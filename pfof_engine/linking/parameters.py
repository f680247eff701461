"""The three parameters of the link rule."""

import math
from dataclasses import dataclass

from pfof_engine.errors import InputError
from pfof_engine.geometry.geometry import Lengths

_NAMES: dict[Lengths, tuple[str, str]] = {
    "scaled": ("b_p", "b_z"),
    "fixed": ("l_p", "l_z"),
    "window": ("l_p", "z_window"),
}


@dataclass(frozen=True)
class Linking:
    """A setting of the finder. With fixed lengths, `b_p` is l_p and `b_z` is l_z or the window."""

    b_p: float
    b_z: float
    p_th: float
    lengths: Lengths = "scaled"

    def __post_init__(self) -> None:
        for field, (name, given) in zip(("b_p", "b_z", "p_th"), self.named.items(), strict=True):
            if not 0 < given < math.inf:
                raise InputError(f"{name} must be a number above 0, not {given}.")
            object.__setattr__(self, field, float(given))
        if self.p_th > 1:
            raise InputError(f"p_th is a probability, at most 1, not {self.p_th:g}.")

    @property
    def named(self) -> dict[str, float]:
        """The parameters under the names that `find_groups` takes."""
        across, along = _NAMES[self.lengths]
        return {across: self.b_p, along: self.b_z, "p_th": self.p_th}

    @classmethod
    def from_names(cls, **values: float | None) -> "Linking":
        """Make a setting from b_p and b_z, or l_p and one of l_z and z_window; and p_th."""
        given = {name: value for name, value in values.items() if value is not None}
        for lengths, (across, along) in _NAMES.items():
            if given.keys() == {across, along, "p_th"}:
                return cls(given[across], given[along], given["p_th"], lengths)
        raise InputError(
            "Give p_th with either b_p and b_z, or l_p and one of l_z and z_window "
            f"(given: {', '.join(given) or 'none'})."
        )
