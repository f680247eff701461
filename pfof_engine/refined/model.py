"""What the refined finder has learned, as a frozen value and as plain data."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pfof_engine.checks import checked_number
from pfof_engine.errors import InputError
from pfof_engine.refined.features import CURVE_FEATURES, GALAXY_FEATURES, GROUP_FEATURES
from pfof_engine.refined.halos import Template

VERSION = 2
"""Names the finder's constants and features. A stored model keeps the meaning of its version."""

LIMITS = {
    "radius": (0.02, 0.3),
    "core": (0.002, 1.0),
    "dispersion": (0.05, 2.0),
    "threshold": (-3.0, 10.0),
    "min_share": (0.01, 0.99),
    "min_reliability": (0.0, 1.0),
}
"""The lowest and highest value of each parameter, both allowed."""

_WEIGHTS = {
    "reliability": GROUP_FEATURES,
    "reliability_curve": CURVE_FEATURES,
    "membership": GALAXY_FEATURES,
}
_MAX_WEIGHT = 1e12


@dataclass(frozen=True, kw_only=True, repr=False)
class RefinedModel:
    """The result of `fit_refined`. The first four fields are explained in `Template`."""

    radius: float
    core: float
    dispersion: float
    threshold: float
    min_share: float
    """A galaxy is a member if its halo's share of the density there is above this."""
    min_reliability: float
    """The tuned cut: groups at least this reliable are kept."""
    min_richness: int
    """The richness from which groups were calibrated."""
    uses_magnitudes: bool
    reliability: tuple[float, ...]
    """Logistic weights of `GROUP_FEATURES`."""
    reliability_curve: tuple[float, ...]
    """Logistic weights of `CURVE_FEATURES`."""
    membership: tuple[float, ...]
    """Logistic weights of `GALAXY_FEATURES`."""

    def __post_init__(self) -> None:
        for name, limits in LIMITS.items():
            value = checked_number(f"The refined model's {name}", getattr(self, name), *limits)
            object.__setattr__(self, name, value)
        for name, features in _WEIGHTS.items():
            about, given = f"The refined model's {name}", getattr(self, name)
            if len(given) != len(features):
                raise InputError(f"{about} needs {len(features)} weights, not {len(given)}.")
            weights = (
                checked_number(f"{about} weight", w, -_MAX_WEIGHT, _MAX_WEIGHT) for w in given
            )
            object.__setattr__(self, name, tuple(weights))
        if type(self.min_richness) is not int or self.min_richness < 2:
            raise InputError("The refined model's min_richness must be a whole number from 2.")
        if not isinstance(self.uses_magnitudes, bool):
            raise InputError("The refined model's uses_magnitudes must be true or false.")

    def __repr__(self) -> str:
        values = ", ".join(f"{name} = {getattr(self, name):.3g}" for name in LIMITS)
        return f"<RefinedModel: {values}; {'with' if self.uses_magnitudes else 'no'} magnitudes>"

    @property
    def template(self) -> Template:
        return Template(self.radius, self.core, self.dispersion, self.threshold)

    def as_dict(self) -> dict[str, Any]:
        """Return the model ready for TOML or JSON, with each weight under its feature's name."""
        named = {k: dict(zip(_WEIGHTS[k], getattr(self, k), strict=True)) for k in _WEIGHTS}
        return {"version": VERSION, **vars(self), **named}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> RefinedModel:
        """Read what `as_dict` wrote."""
        if not isinstance(data, Mapping) or "version" not in data:
            raise InputError("This is no refined model. Fit one with `pfof tune --method refined`.")
        if data["version"] != VERSION:
            raise InputError(
                f"The refined model has version {data['version']!r}, and this release knows "
                f"version {VERSION}. Upgrade PFOF Explorer, or fit the model again."
            )
        values = _entries("The refined model", data, ["version", *cls.__dataclass_fields__])
        del values["version"]
        for name, features in _WEIGHTS.items():
            weights = _entries(f"The refined model's {name}", values[name], features)
            values[name] = tuple(weights.values())
        return cls(**values)


def _entries(about: str, table: object, names: Sequence[str]) -> dict[str, Any]:
    """Return the table's values in the order of `names`, which must be exactly its keys."""
    if not isinstance(table, Mapping):
        raise InputError(f"{about} must be a table of {', '.join(names)}.")
    if missing := [name for name in names if name not in table]:
        raise InputError(f"{about} lacks {', '.join(missing)}.")
    if unknown := [str(name) for name in table if name not in names]:
        raise InputError(f"{about} has unknown entries: {', '.join(unknown)}.")
    return {name: table[name] for name in names}
