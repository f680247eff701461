"""The scores of the current run."""

import panel as pn

from dashboard.parts.cards import NO_TRUTH, fade_while_stale
from dashboard.parts.text import SCORE_TITLES, number, plain, text_block
from dashboard.parts.view import View
from dashboard.state.results import Run
from pfof_engine.tuning.optimum import has_enough_groups

_CSS = """
.tiles { display: flex; flex-wrap: wrap; justify-content: space-between; gap: 2px 14px; }
.tile { white-space: nowrap; min-width: 4.5em; }
.tile b { display: block; font-size: 1.6em; line-height: 1.2; font-variant-numeric: tabular-nums; }
.tile b small { font-size: 0.6em; font-weight: 400; color: var(--muted); }
.tile .small { font-size: min(0.92em, max(12px, 0.93vw)); }
.g1_tilde b { color: var(--accent); }
@media (max-width: 1200px) { .tiles { justify-content: start; } .tile { min-width: 8.3em; } }
.note { flex: 1 1 20em; align-self: center; }
"""
_SCORES = {
    "g1_tilde": "The distance from perfect two-way purity and completeness.",
    "p1": "Found groups with most members in one real group.",
    "c1": "Real groups with most members in one found group.",
    "p2": "Found groups that are pure, and in which their real group is complete.",
    "c2": "Real groups that are complete in a found group that is pure for them.",
}
_FAILURES = {"n_broken": "Fragmented or shattered.", "n_swallowed": "In an overmerged group."}


def _tile(name: str, value: str, label: str, meaning: str) -> str:
    caption = f"<span class='small muted'>{label}</span>"
    return f"<div class='tile {name}' title='{meaning}'><b>{value}</b>{caption}</div>"


def _tiles(run: Run) -> list[str]:
    limits, groups = run.limits, run.groups
    label = f"groups, N ≥ {limits.min_richness}"
    if run.outcomes is None:
        share = groups.richness.sum() / len(groups.group_id)
        return [
            _tile("n_groups", f"{len(groups):,}", label, "Groups found."),
            _tile("grouped", f"{share:.0%}", "of galaxies in groups", ""),
            _tile("largest", f"{groups.richness.max(initial=0):,}", "in the richest", ""),
            f"<div class='note small muted'>Purity and completeness: {plain(NO_TRUTH)}</div>",
        ]
    scores = run.outcomes.scores
    tiles = [
        _tile(name, number(getattr(scores, name)), SCORE_TITLES[name], meaning)
        for name, meaning in _SCORES.items()
    ]
    if not has_enough_groups(scores.n_found, scores.n_real):
        warning = "<span class=warning>g̃₁: too few groups</span>"
        tiles[0] = _tile(
            "g1_tilde", number(scores.g1_tilde), warning, "Under a third of the real ones."
        )
    judged = (
        "" if scores.n_found == len(groups) else f" <small>{scores.n_found:,.0f} judged</small>"
    )
    real = f"real; partners ≥ {limits.min_partner_richness}"
    return [
        *tiles,
        _tile("n_groups", f"{len(groups):,}{judged}", label, "Groups found."),
        _tile(
            "n_real", f"{scores.n_real:,}", real, "Real groups, and the convention of the scores."
        ),
        *(
            _tile(name, f"{getattr(scores, name):,}", SCORE_TITLES[name], meaning)
            for name, meaning in _FAILURES.items()
        ),
    ]


class Scoreboard:
    def __init__(self, view: View) -> None:
        self._session = view.session
        self._text = text_block(css=_CSS, margin=(5, 14), styles={"min-height": "3.35em"})
        self.layout = pn.Row(
            self._text, css_classes=["card", "scoreboard"], sizing_mode="stretch_width"
        )
        fade_while_stale(self.layout, [view.session.finding])
        view.follow(self._draw, "run")

    def _draw(self) -> None:
        self._text.text = f"<div class=tiles>{''.join(_tiles(self._session.run))}</div>"
