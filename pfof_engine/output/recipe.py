"""A recipe: every choice that a run depends on, as one frozen value."""

from __future__ import annotations

import difflib
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Literal, cast, get_args

from pfof_engine.errors import InputError
from pfof_engine.output.files import Format
from pfof_engine.reading.options import ReadOptions
from pfof_engine.reading.questions import as_flags, flag

if TYPE_CHECKING:
    from pfof_engine.linking.parameters import Linking

Method = Literal["pfof", "refined"]
SpecZ = Literal["catalog", "reference", "none"]

PARAMETERS = ("b_p", "b_z", "l_p", "l_z", "z_window", "p_th")
_DISPLACES = {
    "b_p": ("l_p", "l_z", "z_window"),
    "b_z": ("l_p", "l_z", "z_window"),
    "l_p": ("b_p", "b_z"),
    "l_z": ("b_p", "b_z", "z_window"),
    "z_window": ("b_p", "b_z", "l_z"),
    "cone": ("area",),
    "cosmology": ("omega_m",),
    "omega_m": ("cosmology",),
    "sigma_z": ("pz",),
    "pz": ("sigma_z",),
}


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """What to read, how to link it and how to write the result.

    >>> recipe = Recipe.of("field.fits", area=7.0, b_p=0.05, b_z=1.0, p_th=0.01)
    >>> recipe.updated(l_p=0.2, l_z=5.0).parameters
    {'l_p': 0.2, 'l_z': 5.0, 'p_th': 0.01}
    """

    catalog: str | None = None
    reading: ReadOptions = field(default_factory=ReadOptions)
    method: Method = "pfof"
    parameters: Mapping[str, float] = field(default_factory=dict)
    """The link rule's parameters, under the names that `find_groups` takes."""
    model: Mapping[str, Any] | None = None
    """What the refined method has learned."""
    min_richness: int = 4
    min_reliability: float | None = None
    spec_z: SpecZ = "catalog"
    """Whose spectroscopic redshifts replace photo-z in the final run."""
    min_partner_richness: int | None = None
    z_bins: tuple[float, ...] = ()
    """The edges of the redshift bins to score in."""
    format: Format = "fits"
    expected: str | None = None
    """The fingerprint of the groups that this recipe gave before. Any change clears it."""

    def __post_init__(self) -> None:
        for name, kind in ("method", Method), ("spec_z", SpecZ), ("format", Format):
            if getattr(self, name) not in get_args(kind):
                raise InputError(f"{flag(name)} must be one of {', '.join(get_args(kind))}.")
        _require("min_richness", self.min_richness, int, 1, math.inf)
        if self.min_partner_richness is not None:
            _require("min_partner_richness", self.min_partner_richness, int, 2, self.min_richness)
        if self.min_reliability is not None:
            _require("min_reliability", self.min_reliability, float, 0, 1)
        for name, value in self.parameters.items():
            _require(name, value, float, 0, 1 if name == "p_th" else math.inf)
        if not isinstance(self.z_bins, list | tuple):
            raise InputError("--z-bins must be a list of redshifts.")
        for edge in self.z_bins:
            _require("z_bins", edge, float, 0, 20)
        if len(self.z_bins) == 1 or any(low >= high for low, high in pairwise(self.z_bins)):
            raise InputError("--z-bins needs two or more rising edges, such as 0,0.5,1.")
        object.__setattr__(self, "z_bins", tuple(map(float, self.z_bins)))
        if self.catalog is not None:
            object.__setattr__(self, "catalog", str(self.catalog))

    @classmethod
    def of(cls, catalog: Any = None, **settings: Any) -> Recipe:
        """Make a recipe from a path and the settings that `updated` takes."""
        return cls(catalog=catalog).updated(**settings)

    def updated(self, **changes: Any) -> Recipe:
        """Return a copy with new fields, reading options or linking parameters.

        A setting displaces those that it cannot go with; column mappings are merged.
        """
        own, reading = {spec.name for spec in fields(self)}, vars(self.reading)
        known = [*own, *reading, *PARAMETERS]
        for name in sorted(changes.keys() - known):
            hint = "".join(f" Try {near}." for near in difflib.get_close_matches(name, known, 1))
            raise InputError(f"{name!r} is not a setting.{hint}")
        displaced = (old for new in changes if changes[new] for old in _DISPLACES.get(new, ()))
        changes = dict.fromkeys(displaced) | changes
        if changes.get("method") == "pfof":
            changes.setdefault("min_reliability", None)
        for name in ("columns", "reference_columns"):
            if isinstance(changes.get(name), Mapping):
                changes[name] = {**reading[name], **changes[name]}
        merged = {**self.parameters, **changes}
        derived: dict[str, Any] = {
            "reading": replace(self.reading, **{k: v for k, v in changes.items() if k in reading}),
            "parameters": {k: merged[k] for k in PARAMETERS if merged.get(k) is not None},
        }
        new = replace(self, **derived | {k: v for k, v in changes.items() if k in own})
        same = replace(new, format=self.format, z_bins=self.z_bins) == self
        return new if same or "expected" in changes else replace(new, expected=None)

    def linking(self) -> Linking:
        """Return the link rule's setting; refuse parameters that do not make one."""
        from pfof_engine.linking.parameters import Linking

        with as_flags(PARAMETERS):
            return Linking.from_names(**self.parameters)

    @property
    def richness_limits(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("min_richness", "min_partner_richness")}

    @property
    def inputs(self) -> list[str]:
        """The files that the run reads."""
        paths: list[str] = []
        self.with_paths(lambda option, path: paths.append(path) or path)  # type: ignore[func-returns-value]
        return paths

    def with_paths(self, change: Callable[[str, str], str]) -> Recipe:
        """Return a copy in which each input's path is `change(option, path)`."""
        catalog = self.catalog and change("catalog", self.catalog)
        paths: dict[str, Any] = {}
        for spec in fields(self.reading):
            if spec.metadata["path"] and (value := getattr(self.reading, spec.name)):
                several = isinstance(value, tuple)
                changed = tuple(change(spec.name, path) for path in (value if several else [value]))
                paths[spec.name] = changed if several else changed[0]
        return replace(self, catalog=catalog, reading=replace(self.reading, **paths))


def parse_edges(text: str) -> list[float]:
    """Return the `z_bins` that text such as "0,0.5,1" spells out."""
    try:
        return [float(edge) for edge in text.replace(",", " ").split()]
    except ValueError:
        raise InputError(f"--z-bins takes edges such as 0,0.5,1, not {text!r}.") from None


def _require(name: str, value: Any, kind: type, low: float, high: float) -> None:
    if (
        type(value) is bool
        or not isinstance(value, int | kind)
        or not low <= cast(float, value) <= high
    ):
        what = "a whole number" if kind is int else "a number"
        limit = f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise InputError(f"{flag(name)} must be {what} {limit}, not {value!r}.")
