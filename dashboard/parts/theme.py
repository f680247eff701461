"""Colours and type, for the page and its plots: light or dark, desk or projector."""

from importlib.resources import files
from typing import NamedTuple

import numpy as np
from bokeh.palettes import Plasma256, Viridis256
from bokeh.themes import Theme
from numpy.typing import ArrayLike

from pfof_engine.scoring.outcomes import Outcome

TITLE = "PFOF Explorer"
COMPONENT_CSS = files(__package__).joinpath("theme.css").read_text(encoding="utf-8")
FONT = "system-ui, 'Segoe UI', Roboto, Helvetica, Arial, sans-serif"

OUTCOME_COLOURS = {  # Okabe and Ito's palette, safe for colour-blind readers
    Outcome.TWO_WAY: "#009E73",
    Outcome.ONE_WAY: "#56B4E9",
    Outcome.FRAGMENTED: "#E69F00",
    Outcome.OVERMERGED: "#CC79A7",
    Outcome.SPURIOUS: "#D55E00",
    Outcome.MISSED: "#0072B2",
    Outcome.UNJUDGED: "#999999",
}
PART_COLOURS = "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#A08000"
"""For the counterparts of a group, in order."""
BLUE, ORANGE, GREEN, PINK, RED = "#2b8fd0", "#E69F00", "#009E73", "#CC79A7", "#e4322b"
"""For curves and marks: each shows on both themes."""
INTERLOPER, NEUTRAL = "#D55E00", "#8A93A0"
REDSHIFT_PALETTE = list(Plasma256[20:232])  # less its ends, which vanish on black or white
REDSHIFT_PALETTE_ON_DARK = list(Plasma256[80:])
SCORE_PALETTE = list(Viridis256)


def part_colours(part: ArrayLike) -> np.ndarray:
    """Colour places in a case's counterparts; −1 and those past the palette are grey."""
    part = np.asarray(part)
    return np.array([*PART_COLOURS, NEUTRAL])[np.where(part < len(PART_COLOURS), part, -1)]


class Colours(NamedTuple):
    """Each is also a CSS variable of the page, such as `var(--muted)`."""

    page: str
    card: str
    ink: str
    muted: str
    rule: str
    accent: str
    warning: str


def colours(dark: bool) -> Colours:
    if dark:
        return Colours("#14171c", "#1e232b", "#e7eaee", "#a3acb9", "#3a424e", "#6cb8ee", "#f2b84b")
    return Colours("#f2f4f7", "#ffffff", "#1b2430", "#566273", "#d3d9e1", "#0b6aa8", "#9a5200")


def _font_size(projector: bool) -> int:
    return 17 if projector else 13


def page_css(dark: bool, projector: bool) -> str:
    variables = "".join(f"--{name}:{value};" for name, value in colours(dark)._asdict().items())
    variables += (  # the ones that Panel's own widgets read
        "--design-background-color:var(--card);--design-background-text-color:var(--ink);"
        "--design-surface-text-color:var(--ink);"
        f"--design-surface-color:var(--{'rule' if dark else 'page'});"
    )
    return (
        f":root{{{variables}--bokeh-base-font:{FONT};--bokeh-font-size:{_font_size(projector)}px;"
        f"color-scheme:{'dark' if dark else 'light'}}}"
        "html,body{height:100%;margin:0;background:var(--page)!important;color:var(--ink)}"
    )


def plot_theme(dark: bool, projector: bool) -> Theme:
    """Return the look of every Bokeh plot. Plots leave these properties unset."""
    colour, size = colours(dark), _font_size(projector)

    def text(prefix: str, smaller: int, style: str = "normal") -> dict[str, str]:
        values = {"color": colour.ink, "font": FONT, "font_size": f"{size - smaller}px"}
        return {f"{prefix}text_{k}": v for k, v in (values | {"font_style": style}).items()}

    backing = {"background_fill_color": colour.card}
    ticks = {"major_tick_line_color": colour.muted, "minor_tick_line_color": colour.rule}
    return Theme(
        json={
            "attrs": {
                "Plot": backing
                | {"border_fill_color": colour.card, "outline_line_color": colour.rule},
                "Axis": text("axis_label_", 1)
                | text("major_label_", 2)
                | ticks
                | {"axis_line_color": colour.muted},
                "Grid": {"grid_line_color": None},
                "Title": text("", 1, "bold"),
                "Label": text("", 1),
                "Legend": text("label_", 2)
                | backing
                | {"border_line_color": None, "background_fill_alpha": 0.8},
                "BaseColorBar": text("title_", 1) | text("major_label_", 2) | backing,
            }
        }
    )
