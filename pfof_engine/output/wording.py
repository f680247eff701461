"""A run in plain sentences."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pfof_engine.matching.match import Rate
    from pfof_engine.output.bins import RedshiftBin
    from pfof_engine.run import Run
    from pfof_engine.scoring.scores import Scores


def run_lines(run: Run) -> list[str]:
    """Return what was tuned, found and scored, and any warning."""
    groups, lines = run.groups, run.tuning.lines() if run.tuning else []
    setting = ", ".join(f"{name} = {value:.4g}" for name, value in groups.linking.named.items())
    noun, hold = ("group", "it holds") if len(groups) == 1 else ("groups", "they hold")
    lines.append(
        f"Found {len(groups):,} {noun} of {groups.min_richness} or more at {setting}; {hold} "
        f"{groups.richness.sum() / run.n_galaxies:.1%} of the galaxies."
    )
    if run.n_replaced:
        lines.append(
            f"Spectroscopic redshifts replaced {run.n_replaced:,} photo-z in the final run, and "
            "in no score. Keep them out with --spec-z none."
        )
    if run.outcomes:
        lines += [_score_line(run.outcomes.scores), *_bin_lines(run.by_redshift)]
    return [*lines, *run.notes]


def mass_lines(rates: list[Rate]) -> list[str]:
    """Return a table of the match above each mass limit."""
    rows = [
        (
            f"{rate.log_mass:.1f}",
            f"{rate.n_matched}/{rate.n_clusters}",
            number(rate.fraction),
            number(rate.chance, ".2g"),
            "≥ " * rate.is_lower_limit + number(rate.significance, ".1f"),
        )
        for rate in rates
    ]
    return _aligned(("log mass ≥", "matched", "fraction", "chance", "significance"), rows)


def _bin_lines(bins: list[RedshiftBin]) -> list[str]:
    rows = [
        (
            f"{low:g}–{high:g}",
            f"{scores.n_pure}/{scores.n_found}",
            number(scores.p1, ".2f"),
            f"{scores.n_complete}/{scores.n_real}",
            *(number(score, ".2f") for score in (scores.c1, scores.g1_tilde)),
        )
        for low, high, scores in bins
    ]
    return _aligned(("z", "pure/found", "p1", "complete/real", "c1", "g1_tilde"), rows)


def _aligned(header: Sequence[str], rows: Sequence[Iterable[str]]) -> list[str]:
    return ["".join(cell.rjust(14) for cell in row) for row in (header, *rows) if rows]


def number(value: float, style: str = ".3f") -> str:
    """Format a number, or a dash if it is undefined."""
    return "–" if math.isnan(value) else format(value, style)


def _score_line(scores: Scores[float]) -> str:
    names = ("p1", "c1", "p2", "c2", "g1_tilde")
    values = ", ".join(f"{name} = {number(getattr(scores, name))}" for name in names)
    return (
        f"Scores of {scores.n_found:,} found and {scores.n_real:,} real groups (partners of "
        f"{scores.min_partner_richness} or more): {values}."
    )
