"""What tuning found, as data and in words."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from pfof_engine.linking.parameters import Linking
from pfof_engine.scoring.scores import Scores

if TYPE_CHECKING:
    from pfof_engine.tuning.optimum import Optimum
    from pfof_engine.tuning.sweep import Sweep

FLAGS = {
    "no_real_groups": "No useful catalog exists: the reference holds no group that is rich enough "
    "to count. Lower the minimum richness, or use a larger reference.",
    "too_few_found": "No useful catalog exists: no setting finds even a third as many groups as "
    "the reference holds.",
    "no_better_than_shuffled": "No useful catalog exists: the best setting does not score clearly "
    "better than it does with the redshifts shuffled. The redshifts are too poor, or the reference "
    "is too small or does not describe these galaxies.",
    "shorter_lengths_taken": "The reference is shallower than the sample, so the minimum with the "
    "shorter lengths was taken although another is lower, as Jian et al. (2014) advise.",
    "shallower_reference": "The reference is shallower than the sample. Its optimum tends to link "
    "too far for the fainter galaxies, whose groups these scores do not describe.",
    "depth_unknown": "Another minimum has shorter lengths. If the reference is shallower than the "
    "sample, that one is likely right; give magnitudes (--column mag=NAME) to have this checked.",
    "on_boundary": "The optimum finds barely a third as many groups as there are. Only that rule "
    "keeps it from the false minimum of a few perfect groups.",
    "at_edge": "The optimum lies at the edge of the widest search, so it is a limit and not a "
    "minimum.",
    "few_real_groups": "The reference holds so few groups that neither the optimum nor its errors "
    "can be trusted.",
    "p_th_has_no_effect": "The redshifts have no errors, so P_th has no effect.",
    "members_only": "The reference holds almost no field galaxies. It cannot measure purity, and "
    "the lengths tuned on it are too long.",
}
"""What each flag of a `Tuning` means."""


class Estimate(NamedTuple):
    """Scores, with their 1σ errors from resampling sky regions."""

    scores: Scores[float]
    errors: dict[str, float]

    def as_dict(self) -> dict[str, Any]:
        errors = {name: None if math.isnan(e) else e for name, e in self.errors.items()}
        return {"scores": self.scores.as_dict(), "errors": errors}

    def text(self, name: str) -> str:
        """Return one score as "0.512 ± 0.004", or a dash if it is undefined."""
        value, error = getattr(self.scores, name), self.errors[name]
        if math.isnan(value):
            return "–"
        return f"{value:.3f}" if math.isnan(error) else f"{value:.3f} ± {error:.3f}"

    def __str__(self) -> str:
        return f"g̃1 = {self.text('g1_tilde')}, p1 = {self.text('p1')}, c1 = {self.text('c1')}"


class NearOptimal(NamedTuple):
    """Settings whose g̃1 is within `tolerance` of the optimum's."""

    tolerance: float
    b_p: tuple[float, float]
    b_z: tuple[float, float]
    """With `b_p`, their range at the optimum's P_th."""
    valley: list[Linking]
    """The best setting at each refined P_th that comes as close."""


def describe(linking: Linking) -> str:
    return f"b_p = {linking.b_p:g}, b_z = {linking.b_z:g}, P_th = {linking.p_th:g}"


@dataclass(frozen=True, repr=False)
class Tuning:
    """The best setting, and how far to trust it."""

    linking: Linking | None = None
    """None where no useful catalog exists; `lines` then says why."""
    tuned: Estimate | None = None
    """The scores of the best setting that was tried, useful or not."""
    held_out: Estimate | None = None
    """The scores of each quarter of the sky at the setting that the other three choose."""
    shuffled_g1_tilde: float | None = None
    other_minima: list[Optimum] = field(default_factory=list)
    near_optimal: NearOptimal | None = None
    flags: tuple[str, ...] = ()
    """Keys of `FLAGS`."""
    survey: Sweep | None = None
    """The coarse plane, at the optimum's P_th, in which the minima were sought."""

    @property
    def scores(self) -> Scores[float] | None:
        """The scores of the best setting; None if no setting finds enough groups."""
        return None if self.tuned is None else self.tuned.scores

    def __repr__(self) -> str:
        return "\n".join(self.lines())

    def as_dict(self) -> dict[str, Any]:
        """Return the result ready for JSON."""
        near = self.near_optimal
        return {
            "parameters": self.linking and self.linking.named,
            **(self.tuned.as_dict() if self.tuned else {"scores": None, "errors": None}),
            "held_out": self.held_out and self.held_out.as_dict(),
            "shuffled_g1_tilde": self.shuffled_g1_tilde,
            "other_minima": [
                {"parameters": other.linking.named, "scores": other.scores.as_dict()}
                for other in self.other_minima
            ],
            "near_optimal": near
            and {
                "tolerance": near.tolerance,
                "b_p": list(near.b_p),
                "b_z": list(near.b_z),
                "valley": [linking.named for linking in near.valley],
            },
            "flags": list(self.flags),
        }

    def lines(self) -> list[str]:
        """Return the result in plain sentences, the most important first."""
        warnings = [FLAGS[flag] for flag in self.flags]
        if self.tuned is None:
            return warnings
        shuffled = f"With the redshifts shuffled, it scores g̃1 = {self.shuffled_g1_tilde:.3f}."
        if self.linking is None or self.near_optimal is None:
            return [*warnings, f"That setting has {self.tuned}.", shuffled]
        scores, near = self.tuned.scores, self.near_optimal
        said = [
            f"The optimum is {describe(self.linking)}.",
            f"It has {self.tuned}, with {scores.n_found:,} groups found for {scores.n_real:,} real "
            f"ones ({scores.min_richness} or more members; partners {scores.min_partner_richness} "
            "or more).",
            f"On sky regions held out from tuning, {self.held_out}: quote these."
            if self.held_out
            else "The reference is too small to hold regions out, so these scores are optimistic.",
            shuffled,
            f"Settings within {near.tolerance:.3f} of its g̃1 span b_p = {near.b_p[0]:g} to "
            f"{near.b_p[1]:g} and b_z = {near.b_z[0]:g} to {near.b_z[1]:g}.",
        ]
        if len(near.valley) > 1:
            low, high = near.valley[0], near.valley[-1]
            said.append(
                f"Along the valley, settings from b_z = {low.b_z:g} at P_th = {low.p_th:g} to "
                f"b_z = {high.b_z:g} at P_th = {high.p_th:g} come as close."
            )
        said += [
            f"Another minimum lies at {describe(other.linking)}, "
            f"with g̃1 = {other.scores.g1_tilde:.3f}."
            for other in self.other_minima
        ]
        return said + warnings
