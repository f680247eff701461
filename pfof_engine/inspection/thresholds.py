"""Critical values of b_p and P_th, and the reasons that they make up."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from pfof_engine.groups.groups import Groups
from pfof_engine.inspection.dendrogram import SIGN, Dendrogram, Parameter
from pfof_engine.linking.parameters import Linking

Pair = tuple[int, int]
Cause = Literal["outlier", "gap", "redshift", "ceiling"]

_STEP = 1e-9  # far above rounding, far below the distance between two links


@dataclass(frozen=True)
class Threshold:
    """Where something changes along one parameter, with the other two as they are."""

    parameter: Parameter
    sentence: str
    value: float | None = None
    """The deciding link's own value, at which it still holds. None if no value does it."""
    link: Pair | None = None
    """The deciding link, as two catalog rows."""
    setting: Linking | None = None
    """The setting just past `value`."""
    breaks_up: tuple[int, ...] = ()
    """The real groups of a merged pair that no component holds most of at `setting`."""


@dataclass(frozen=True)
class Reason:
    """One failure, and what would end it."""

    headline: str
    b_p: Threshold
    p_th: Threshold
    real: tuple[int, ...]
    """The two real groups that are merged, or the one that is in pieces."""
    pieces: tuple[int, ...] = ()
    """The found groups that are to join; none if the aim is one group with most of the members."""
    why: str = ""
    """What keeps the pieces apart now."""
    cause: Cause | None = None
    near_miss: Pair | None = None
    """The two members that come closest to bridging the pieces."""

    def __str__(self) -> str:
        parts = self.headline, self.why, self.b_p.sentence, self.p_th.sentence
        return " ".join(filter(None, parts))


def symbol(linking: Linking, parameter: Parameter) -> str:
    """Return the parameter as it is written: b_p, l_p or P_th."""
    return "P_th" if parameter == "p_th" else next(iter(linking.named))


def just_past(linking: Linking, parameter: Parameter, value: float, linked: bool) -> Linking:
    """Return the setting next to `value` at which a link of that value holds, or fails."""
    value *= 1 + SIGN[parameter] * (_STEP if linked else -_STEP)
    if parameter == "b_p":
        return replace(linking, b_p=value)
    return replace(linking, p_th=min(value, 1.0))


def deciding_link(groups: Groups, tree: Dendrogram, node: int) -> tuple[float, Pair, str]:
    """Return the value at which `node` forms, the link that forms it, and that link in words."""
    i, j = tree.link[node].tolist()
    ids = groups.catalog.id
    return abs(float(tree.level[node])), (i, j), f"the link between galaxies {ids[i]} and {ids[j]}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Iterable[object]) -> str:
    *most, last = map(str, items)
    return f"{', '.join(most)} and {last}" if most else last
