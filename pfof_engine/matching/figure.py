"""The paper's Figure 13, beside a map of the clusters and groups."""

import numpy as np
from astropy.stats import circmean
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection
from matplotlib.figure import Figure

from pfof_engine.geometry.sphere import offsets
from pfof_engine.matching.match import MASS_LABEL, STATUS_COLOURS, Match, Rate


def match_figure(match: Match) -> Figure:
    figure = Figure(figsize=(11, 5.5), layout="constrained")
    axes = figure.subplot_mosaic([["fraction", "sky"], ["significance", "sky"]])
    by_mass = match.by_mass
    rates = by_mass or [match.overall._replace(log_mass=0)]
    rate = Rate._make(np.array(rates).T)
    top, bottom = axes["fraction"], axes["significance"]
    top.fill_between(rate.log_mass, rate.fraction_low, rate.fraction_high, alpha=0.2, linewidth=0)
    top.plot(rate.log_mass, rate.fraction, "o-", label="clusters (68% interval)")
    top.plot(rate.log_mass, rate.chance, "s--", color="grey", label="random positions")
    top.set(ylabel="matched fraction", ylim=(0, 1.03))
    top.legend(frameon=False)
    bottom.sharex(top)
    bottom.plot(rate.log_mass, rate.significance, "o-")
    if limits := [(each.log_mass, each.significance) for each in rates if each.is_lower_limit]:
        bottom.plot(*np.transpose(limits), "C0^", markersize=10, label="lower limit")
    bottom.axhline(1, color="grey", linestyle="--", label="as by chance")
    bottom.legend(frameon=False)
    bottom.set(ylabel="significance", xlabel=MASS_LABEL, ylim=(0, None))
    if not by_mass:
        bottom.set(xlabel="all clusters: there are no masses", xticks=[])
    _draw_sky(axes["sky"], match)
    return figure


def _draw_sky(axes: Axes, match: Match) -> None:
    catalog, circles, clusters = match.groups.catalog, match.groups.circles, match.clusters
    ra_0 = float(np.degrees(circmean(np.radians(catalog.ra))) % 360)
    centre = round(ra_0, 2), round(float(np.median(catalog.dec)), 2)
    east, north = offsets(circles.ra, circles.dec, *centre)
    axes.scatter(east, north, s=3, color="#555555", linewidths=0, label="groups", rasterized=True)
    places = np.column_stack(offsets(clusters.ra, clusters.dec, *centre))
    for status, colour in STATUS_COLOURS.items():
        if (chosen := match.status == status).any():
            width, look = 2 * clusters.r200[chosen], {"facecolors": "none", "edgecolors": colour}
            where = {"offsets": places[chosen], "offset_transform": axes.transData}
            rings = EllipseCollection(width, width, 0, units="xy", **where, **look)
            axes.add_collection(rings, autolim=False)
            axes.scatter([], [], label=f"{status} ({chosen.sum():,})", **look)  # type: ignore[arg-type]
    axes.set(xlabel=f"east of RA {centre[0]:g}° (deg)", ylabel=f"north of Dec {centre[1]:g}° (deg)")
    axes.set_aspect("equal", "datalim")
    axes.invert_xaxis()
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)
