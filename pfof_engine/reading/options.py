"""Every choice that reading offers, as plain data from which other interfaces are built."""

from __future__ import annotations

import difflib
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from pfof_engine.checks import checked_number
from pfof_engine.errors import InputError
from pfof_engine.reading.questions import flag


def _about(help: str, kind: str, **more: Any) -> dict[str, Any]:
    return {"help": help, "kind": kind, "path": False, **more}


def _text(help: str) -> Any:
    return field(default=None, metadata=_about(help, "text"))


def _path(help: str) -> Any:
    return field(default=None, metadata=_about(help, "text", path=True))


def _number(help: str, low: float, high: float, default: float | None = None) -> Any:
    return field(default=default, metadata=_about(help, "number", limits=(low, high)))


def _choice(help: str, *choices: str) -> Any:
    return field(default=choices[0], metadata=_about(help, "choice", choices=choices))


def _list(help: str, path: bool = False) -> Any:
    return field(default=(), metadata=_about(help, "list", path=path))


def _mapping(help: str) -> Any:
    return field(default_factory=dict, hash=False, metadata=_about(help, "mapping"))


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a catalog.

    Each field's metadata holds `help`, `kind` (text, number, choice, list or mapping), `path`
    (whether it names files) and, by kind, `limits` or `choices`.

    >>> ReadOptions(columns={"z": "photo_z"}, sigma_z=0.008).updated(hdu=2).hdu
    '2'
    """

    columns: Mapping[str, str] = _mapping(
        "The column for a role, as ROLE=NAME, by name or number from 1; an empty name means none."
    )
    where: str | None = _text('The rows to use, such as "mag <= 24.1 and z <= 1.4".')
    cone: str | None = _text("Read only a round field: RA,DEC,RADIUS in degrees.")
    keep: tuple[str, ...] = _list("A further column to carry to the output.")
    join: tuple[str, ...] = _list("A further file whose columns are joined on id.", path=True)
    hdu: str | None = _text("The table to read from a file with several, by name or number.")
    separator: str = _choice(
        "What separates the columns of a text table.",
        *("auto", "comma", "semicolon", "tab", "bar", "space"),
    )

    sigma_z: float | None = _number(
        "Use σ = S (1+z) in place of the catalog's errors; 0 for spectroscopic redshifts.", 0, 1
    )
    error_kind: str = _choice(
        "Whether the z_err column holds σ (absolute) or σ/(1+z) (scaled).", "absolute", "scaled"
    )
    confidence: float | None = _number(
        "The probability between z_low and z_high; by default that in their names, else 0.683.",
        *(0.01, 0.99999),
    )
    pz: str | None = _path("Tabulated p(z) in row order: a qp ensemble on a grid, or a .npy array.")
    pz_grid: str | None = _text(
        "The redshifts of p(z): FIRST:LAST, a column or header entry, or last-row of a .npy array."
    )

    area: float | None = _number("The sky area in deg²; by default estimated.", 1e-8, 41_254)
    footprint: str | None = _path("A MOC or HEALPix mask of the sky that the catalog covers.")
    cosmology: str | None = _text("The name of an astropy cosmology; by default Planck18.")
    omega_m: float | None = _number("Use flat ΛCDM with this Ω_m.", 0.01, 1)
    nz: str | None = _path("A table of z and density (h³ Mpc⁻³), in place of the sample's n(z).")

    reference: str | None = _path("A table of known group membership, field galaxies included.")
    reference_columns: Mapping[str, str] = _mapping(
        "The reference's column for a role (id, ra, dec, group_id, z), as ROLE=NAME."
    )
    reference_where: str | None = _text("The rows of the reference to use.")
    reference_hdu: str | None = _text("The table to read from a reference with several.")
    reference_by: str = _choice(
        "How to join the reference; auto uses ids where both tables have them.",
        *("auto", "id", "position"),
    )
    match_radius: float = _number(
        "The largest offset, in arcseconds, in a join by position.", 1e-3, 600, default=1.0
    )
    reference_unlisted: str = _choice(
        "What the galaxies that the reference does not list are.", "unknown", "field"
    )
    group_zero: str = _choice(
        "What a true group id of 0 means; auto asks if it would make one huge group.",
        *("auto", "field", "group"),
    )

    def __post_init__(self) -> None:
        for spec in fields(self):
            value = getattr(self, spec.name)
            if value is not None or spec.default is not None:
                object.__setattr__(self, spec.name, _checked(flag(spec.name), value, spec.metadata))
        for one, other in (("cosmology", "omega_m"), ("pz", "sigma_z")):
            if getattr(self, one) is not None and getattr(self, other) is not None:
                raise InputError(f"Give {flag(one)} or {flag(other)}, not both.")

    def updated(self, **changes: Any) -> ReadOptions:
        """Return a copy with some options changed, refusing names that are not options."""
        known = [spec.name for spec in fields(self)]
        for name in changes:
            if name not in known:
                hint = "".join(f" Try {n}." for n in difflib.get_close_matches(name, known, 1))
                raise InputError(f"{name!r} is not an option of reading.{hint}")
        return replace(self, **changes)


def _checked(option: str, value: Any, about: Mapping[str, Any]) -> Any:
    """Return an option's value in its one plain form."""
    match about["kind"]:
        case "number":
            return checked_number(option, value, *about["limits"])
        case "choice":
            if value not in about["choices"]:
                raise InputError(f"{option} must be one of {', '.join(about['choices'])}.")
            return value
        case "mapping":
            if not isinstance(value, Mapping):
                raise InputError(f"{option} must map roles to columns, as ROLE=NAME.")
            return {str(role): _word(option, name) for role, name in value.items()}
        case "list":
            several = value if isinstance(value, list | tuple) else [value]
            return tuple(_word(option, item) for item in several)
        case _:
            return _word(option, value).strip() or None


def _word(option: str, value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | os.PathLike):
        raise InputError(f"{option} must be text, not {type(value).__name__}.")
    return str(value)
