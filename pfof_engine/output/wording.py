"""A run in plain sentences."""

import math

from pfof_engine.run import Run
from pfof_engine.scoring.scores import Scores


def run_lines(run: Run) -> list[str]:
    """Return what was tuned, found and scored, and any warning."""
    groups, lines = run.groups, run.tuning.lines() if run.tuning else []
    setting = ", ".join(f"{name} = {value:.4g}" for name, value in groups.linking.named.items())
    lines.append(
        f"Found {len(groups):,} groups of {groups.min_richness} or more at {setting}; they hold "
        f"{groups.richness.sum() / len(run.catalog):.1%} of the galaxies."
    )
    if run.n_replaced:
        lines.append(
            f"Spectroscopic redshifts replaced {run.n_replaced:,} photo-z in the final run, and "
            "in no score. Keep them out with --spec-z none."
        )
    if run.outcomes:
        lines.append(_score_line(run.outcomes.scores))
    return [*lines, *run.notes]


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
