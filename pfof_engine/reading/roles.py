"""What each column is for: the roles, their usual names, and the rule that never guesses."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from numpy.typing import NDArray

from pfof_engine.errors import InputError
from pfof_engine.reading import values
from pfof_engine.reading.questions import ColumnQuestion, flag, listing
from pfof_engine.reading.source import Column, Source


class Role(NamedTuple):
    """A purpose that a column can serve."""

    name: str
    convert: Callable[[Column], NDArray[Any]]
    usual: str = ""
    """A pattern for other names, in lower case without punctuation. {z} is the z column's name."""
    required: bool = False
    """Whether a table without it is refused, and a row without it dropped."""
    unless: tuple[str, ...] = ()
    """Roles that, once named by the user, make it pointless to look for this one."""


_SPECTROSCOPIC = "zspec|specz|zsp"
_PHOTOMETRIC = "zphot|photo?z|zphoto|zph|zb|zbest|zpeak|zpdf|zmode|zmean|zmedian"
_EPOCH = "(j?2000|icrs)?(deg)?"

ID = Role("id", values.identifiers, "(obj|object|gal|galaxy|source)id|number")
RA = Role("ra", values.right_ascensions, f"(ra|alpha|rightascension){_EPOCH}", required=True)
DEC = Role("dec", values.declinations, f"(de|decl?|delta|declination){_EPOCH}", required=True)
Z = Role("z", values.redshifts, f"redshift|zobs|zcmb|cz|{_SPECTROSCOPIC}|{_PHOTOMETRIC}")

GALAXY_ROLES = (
    ID,
    RA,
    DEC,
    Z._replace(unless=("cz",)),
    Role("cz", values.velocities, unless=("z",)),
    Role("z_err", values.redshifts, "{z}(err|error|sigma)|(e|err|sigma){z}", unless=("z_low",)),
    Role("z_low", values.redshifts, "z?l68|{z}(l68|low?|lower)", unless=("z_err",)),
    Role("z_high", values.redshifts, "z?u68|{z}(u68|hi|high|upper)", unless=("z_err",)),
    Role("z_spec", values.redshifts, _SPECTROSCOPIC),
    Role("z_true", values.redshifts),
    Role("pz", values.vectors),
    Role("mag", values.magnitudes, "magnitude|magauto|appmag|mi|imag|magi"),
    Role("halo_id", values.identifiers),
    Role("log_halo_mass", values.measurements, "loghalom|logmhalo"),
)
REFERENCE_ROLES = (
    ID,
    RA._replace(required=False),
    DEC._replace(required=False),
    Role("group_id", values.identifiers, "group|grpid|haloid|clusterid|clid", required=True),
    Role("z", values.redshifts),
)
CLUSTER_ROLES = (
    Role("id", values.identifiers, "(group|cluster)id"),
    RA,
    DEC,
    Z._replace(required=True),
    Role("r200", values.measurements, "r200[cm]?(as|arcsec|arcmin|deg|kpc|mpc)?", required=True),
    Role("mass", values.measurements, "(log)?m(200|500)[cm]?|logmass"),
)


def assign(
    source: Source, roles: Sequence[Role], given: Mapping[str, str], option: str = "columns"
) -> dict[str, str]:
    """Return the column of each role that has one.

    The user's word comes first, then a column named as the role, then one with a usual name.
    """
    known = [role.name for role in roles]
    found = {}
    for name, wanted in given.items():
        if name not in known:
            raise InputError(f"{flag(option)}: {name!r} is not a role. Use {', '.join(known)}.")
        if wanted:
            column = source.find(wanted)
            if column is None:
                message = source.lacks(wanted, f"{flag(option)} {name}")
                raise ColumnQuestion(message, option, source.names, name)
            found[name] = column

    for role in roles:
        if role.name not in given and not any(given.get(other) for other in role.unless):
            free = [name for name in source.names if name not in found.values()]
            candidates = _candidates(role, free, found.get("z", found.get("cz", "z")))
            if len(candidates) > 1:
                none = "" if role.required or role.name == "z" else " (no NAME for none)"
                message = (
                    f"In {source.name}, {role.name} could be {' or '.join(candidates[:20])}. "
                    f"Choose with {flag(option)} {role.name}=NAME{none}."
                )
                raise ColumnQuestion(message, option, candidates, role.name)
            if candidates:
                found[role.name] = candidates[0]
        if role.required and role.name not in found:
            raise missing(source, role.name, option)
    return {name: found[name] for name in known if name in found}


def missing(source: Source, role: str, option: str = "columns") -> ColumnQuestion:
    """Return the question to ask when no column was found for a role."""
    message = (
        f"{source.name} has no column that looks like {role}. Give its name or number with "
        f"{flag(option)} {role}=NAME. The columns are {listing(source.names)}."
    )
    return ColumnQuestion(message, option, source.names, role)


def _candidates(role: Role, names: list[str], z_column: str) -> list[str]:
    if role.name in names:
        return [role.name]
    usual = re.compile(role.usual.replace("{z}", _bare(z_column)) or "(?!)")
    named = [name for name in names if _bare(name) == _bare(role.name)]
    return named or [name for name in names if usual.fullmatch(_bare(name))]


def _bare(name: str) -> str:
    return re.sub(rf"{values.UNIT_IN_NAME}|[\W_]", "", name.casefold())
