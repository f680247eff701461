"""One found or real group, with its counterparts on the other side."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from pfof_engine.arrays import Ints
from pfof_engine.buckets import Buckets
from pfof_engine.errors import InputError
from pfof_engine.groups.circles import Circles, draw_circles
from pfof_engine.groups.groups import Groups
from pfof_engine.scoring.outcomes import Outcome, Outcomes, judge_groups

Kind = Literal["found", "real"]

OTHER_METHOD = (
    "These groups come from another method. Links, critical values, the merge tree and stability "
    "follow the link rule, so they apply to the paper's method only."
)


def follows_link_rule(groups: Groups) -> bool:
    """Tell whether `groups` are the link rule's components, which a subclass's need not be."""
    return type(groups) is Groups


@dataclass(frozen=True, eq=False, repr=False)
class Case:
    """A group under inspection. Real groups go by their ids in the truth, found ones by number."""

    groups: Groups
    outcomes: Outcomes | None
    kind: Kind
    id: int
    found: tuple[int, ...]
    """The found group itself, or those that hold the real one; largest share first."""
    real: tuple[int, ...]
    """The real group itself, or those that make up the found one; largest share first."""

    def __repr__(self) -> str:
        return f"<{self.name}: {len(self.members):,} members, {self.verdict}>"

    @property
    def name(self) -> str:
        return f"{self.kind} group {self.id}"

    @property
    def judged(self) -> Outcomes:
        if self.outcomes is None:
            raise InputError("This needs real groups: give --column halo_id=NAME or --reference.")
        return self.outcomes

    def place(self, real: int) -> int:
        """Return where a real group is in `truth.groups`."""
        return int(np.searchsorted(self.judged.truth.groups.id, real))

    def real_members(self, real: int) -> Ints:
        """Return the catalog rows of a real group's covered members."""
        return Buckets(*self.judged.truth.groups[1:]).of(self.place(real))

    @cached_property
    def members(self) -> Ints:
        """The group's own catalog rows."""
        is_found = self.kind == "found"
        return self.groups.members.of(self.id) if is_found else self.real_members(self.id)

    @cached_property
    def rows(self) -> Ints:
        """The rising catalog rows of the group and of its counterparts."""
        found = [self.groups.members.of(k) for k in self.found]
        return np.unique(np.concatenate([*found, *map(self.real_members, self.real)]))

    @cached_property
    def circle(self) -> Circles:
        """The group's centre, radius and redshift as the finder sees them: one number a field."""
        if self.kind == "found":
            return Circles._make(column[self.id] for column in self.groups.circles)
        catalog = self.groups.catalog
        by_z = self.members[np.argsort(catalog.z[self.members])]
        one = Buckets(np.array([0, len(by_z)], np.int32), by_z)
        return Circles._make(column[0] for column in draw_circles(catalog, one))

    @property
    def outcome(self) -> Outcome:
        if self.outcomes is None:
            return Outcome.UNJUDGED
        if self.kind == "found":
            return Outcome(self.outcomes.found.outcome[self.id])
        return Outcome(self.outcomes.real.outcome[self.place(self.id)])

    @property
    def verdict(self) -> str:
        """The outcome in the word that suits this side: a real group is swallowed, say."""
        if self.kind == "found":
            return self.outcome.label
        return str(real_verdicts(self.judged, np.array([self.place(self.id)]))[0])


def real_verdicts(outcomes: Outcomes, places: Ints) -> np.ndarray:
    """Return the word for each of some of `truth.groups`."""
    real = outcomes.real
    words = np.array([outcome.label for outcome in Outcome])[real.outcome[places]]
    broken = np.select(
        [real.fragmented[places], real.shattered[places]], ["fragmented", "shattered"], ""
    )
    swallowed = np.where(broken == "", "swallowed", np.char.add("swallowed, ", broken))
    return np.select([real.swallowed[places], broken != ""], [swallowed, broken], words)


def inspect_group(
    run: Groups | Outcomes, *, found: int | None = None, real: int | None = None
) -> Case:
    """Pick out one group of a run: a found one by `group_id`, or a real one by its id.

    Groups are judged against their catalog's truth, if it has one; pass the result of
    `judge_groups` to save doing that for each case.
    """
    if isinstance(run, Groups) and run.catalog.truth is not None:
        run = judge_groups(run)
    groups, outcomes = (run, None) if isinstance(run, Groups) else (run.groups, run)
    if found is not None and real is None:
        if not 0 <= found < len(groups):
            raise InputError(f"There is no found group {found}: this run has {len(groups):,}.")
        partners = _real_partners(outcomes, found) if outcomes else ()
        return Case(groups, outcomes, "found", int(found), (int(found),), partners)
    if real is None or found is not None:
        raise InputError("Name one group: found=GROUP_ID or real=HALO_ID.")
    alone = Case(groups, outcomes, "real", int(real), (), (int(real),))
    ids, place = alone.judged.truth.groups.id, alone.place(real)
    if place == len(ids) or ids[place] != real:
        raise InputError(f"There is no real group {real} with two or more covered members.")
    holders = by_share(groups.group_id[alone.members])[0]
    matched = alone.judged.found.pure_for[holders] == place
    matched |= holders == alone.judged.real.complete_in[place]
    pieces = holders[matched] if matched.any() else holders[:1]
    return Case(groups, outcomes, "real", alone.id, tuple(pieces.tolist()), alone.real)


def by_share(labels: Ints) -> tuple[Ints, Ints]:
    """Return the labels that are not negative and how often each occurs, commonest first."""
    values, counts = np.unique(labels[labels >= 0], return_counts=True)
    order = np.argsort(-counts, kind="stable")
    return values[order], counts[order]


def _real_partners(outcomes: Outcomes, found: int) -> tuple[int, ...]:
    """Return the real groups matched with a found one; failing that, its main source."""
    truth, members = outcomes.truth, outcomes.groups.members.of(found)
    sources, counts = by_share(truth.group_id[members[truth.covered[members]]])
    sources = sources[counts >= 2]
    places = np.searchsorted(truth.groups.id, sources)
    matched = outcomes.real.complete_in[places] == found
    matched |= places == outcomes.found.pure_for[found]
    return tuple((sources[matched] if matched.any() else sources[:1]).tolist())
