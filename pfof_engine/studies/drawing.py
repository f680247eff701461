"""The look that all figures share, and their files."""

from __future__ import annotations

import io
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pfof_engine.arrays import Bools, Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.cm import ScalarMappable
    from matplotlib.figure import Figure

WIDTH = 7.2
"""In inches: two columns of a journal."""
BLUE, ORANGE, GREEN, PURPLE, GREY = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#999999"
LABELS = {"p1": "Purity $p_1$", "c1": "Completeness $c_1$", "g1_tilde": r"$\tilde{g}_1$"}
POINTS: dict[str, Any] = {"marker": "o", "markersize": 3.5, "capsize": 1.5, "linewidth": 1}
CONTOURS = "Contours: 0.02, 0.05 and 0.1 above the lowest cell"
FADED = "faded where too few groups are found"

_STYLE: Any = {
    "font.size": 8,
    "axes.titlesize": 8,
    "legend.frameon": False,
    "xtick.direction": "in",
    "ytick.direction": "in",
    "xtick.top": True,
    "ytick.right": True,
    "pdf.fonttype": 42,  # journals refuse Type 3
    "svg.hashsalt": "pfof",
}
_UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}
_lock = threading.RLock()  # matplotlib's settings and its parser of mathematics are global


class Look(NamedTuple):
    """The colours of a figure's lettering and of its background."""

    ink: str
    ground: str

    @property
    def style(self) -> Any:
        inked = "text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color"
        grounds = "figure.facecolor", "axes.facecolor"
        return _STYLE | dict.fromkeys(inked, self.ink) | dict.fromkeys(grounds, self.ground)


PRINT = Look("black", "white")


def ink() -> str:
    """Return the colour of the lettering of the figure that is being drawn."""
    from matplotlib import rcParams

    return str(rcParams["text.color"])


def paper_points() -> dict[str, Any]:
    return {"color": ink(), "markerfacecolor": "none", "linestyle": "none"}


def make_figure(draw: Callable[[Figure], None], look: Look = PRINT) -> Figure:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with _lock, rc_context(look.style):
        figure = Figure(layout="constrained")
        draw(figure)
    return figure


def render(
    draw: Callable[[Figure], None], format: str = "png", dpi: int = 200, look: Look = PRINT
) -> bytes:
    """Return the figure that `draw` fills as a PNG, PDF or SVG file."""
    from matplotlib import rc_context

    file = io.BytesIO()
    with _lock, rc_context(look.style):
        figure = make_figure(draw, look)
        figure.savefig(file, format=format, dpi=dpi, metadata=_UNDATED.get(format))
    return file.getvalue()


def legend_above(figure: Figure, axes: Axes, columns: int = 4) -> None:
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=columns)


def plain_log_ticks(axis: Any, steps: tuple[float, ...] = (1, 2, 5)) -> None:
    from matplotlib import ticker

    axis.set_major_locator(ticker.LogLocator(subs=steps))
    axis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
    axis.set_minor_formatter(ticker.NullFormatter())


def draw_plane(
    axes: Axes, b_p: Floats, b_z: Floats, g1_tilde: Floats, eligible: Bools
) -> ScalarMappable:
    """Draw g̃1 (axes b_p, b_z), faded where too few groups are found for an optimum."""
    lowest = np.nanmin(np.where(eligible, g1_tilde, 0.9), initial=0.9)
    scale: dict[str, Any] = {"cmap": "viridis_r", "vmin": lowest, "vmax": 1, "rasterized": True}
    allowed = np.where(eligible, g1_tilde, np.nan).T
    axes.pcolormesh(b_p, b_z, np.where(eligible, np.nan, g1_tilde).T, alpha=0.25, **scale)
    mesh = axes.pcolormesh(b_p, b_z, allowed, **scale)
    levels = lowest + np.array([0.02, 0.05, 0.1])
    if eligible.any():
        axes.contour(b_p, b_z, allowed, levels, colors="black", linewidths=0.4)
    axes.set(xscale="log", xlim=b_p[[0, -1]], xlabel="$b_p$ [mean separations]")
    axes.set(yscale="log", ylim=b_z[[0, -1]], ylabel="$b_z$ [mean separations]")
    plain_log_ticks(axes.xaxis)
    plain_log_ticks(axes.yaxis, (1, 3) if b_z[-1] > 30 * b_z[0] else (1, 2, 3, 5))
    return mesh


def mark(axes: Axes, b_p: Any, b_z: Any, marker: str, colour: str, label: str) -> None:
    size = 10 if marker == "*" else 5
    style: dict[str, Any] = {"markeredgecolor": "black", "markeredgewidth": 0.5}
    axes.plot(b_p, b_z, marker, color=colour, markersize=size, label=label, **style)


def binomial(counts: Any) -> tuple[Floats, Floats]:
    """Return the rate and its error from pairs of successes and trials."""
    successes, trials = np.transpose(counts)
    smoothed = (successes + 0.5) / (trials + 1)  # so that 0 of 6 has an error
    return successes / trials, np.sqrt(smoothed * (1 - smoothed) / trials)
