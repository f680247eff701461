"""The listed clusters on the sky."""

import numpy as np
from bokeh.models import HoverTool

from dashboard.data.clusters import ClusterPanel
from dashboard.parts.legend import Caption, key
from dashboard.parts.plots import empty_source
from dashboard.parts.view import View
from dashboard.sky.sky_map import SkyMap
from pfof_engine.matching.match import STATUS_COLOURS, Match

_RING_COLUMNS = ("x", "y", "width", "height", "id", "z", "status", "colour")
_MAX_RINGS = 2000


class ClusterSkyMap(SkyMap):
    """The sky map, with a dashed ring at each cluster's R200."""

    def __init__(self, view: View, panel: ClusterPanel) -> None:
        super().__init__(view)
        self._panel, plot = panel, self._frame.plot
        self._rings = empty_source("cluster rings", *_RING_COLUMNS)
        look = {"line_color": "colour", "fill_alpha": 0, "line_width": 2, "line_dash": [4, 2]}
        rings = plot.ellipse(*_RING_COLUMNS[:4], source=self._rings, **look)
        tips = [("cluster", "@id"), ("z", "@z{0.000}"), ("status", "@status")]
        plot.add_tools(HoverTool(renderers=[rings], tooltips=tips, visible=False))
        self._key = Caption(lines=1, name="rings")
        self.layout.append(self._key.layout)
        panel.param.watch(lambda event: self._draw_view(), "match")

    def _draw_groups(self) -> None:
        super()._draw_groups()
        match: Match | None = self._panel.match
        if match is None:
            self._rings.data = {name: [] for name in _RING_COLUMNS}
            self._key.show([])
            return
        clusters = match.clusters
        chart, (low, high) = self._survey.chart, self._controls.z_slice or (0, np.inf)
        x, y = chart.place(clusters.ra, clusters.dec)
        seen = self._window.holds(x, y, clusters.r200) & (clusters.z >= low) & (clusters.z <= high)
        rows = np.flatnonzero(seen)
        rows = rows[np.argsort(-clusters.r200[rows])[:_MAX_RINGS]]
        status, height = match.status[rows].tolist(), 2 * clusters.r200[rows]
        self._rings.data = {
            "x": x[rows],
            "y": y[rows],
            "width": height / chart.squeeze(y[rows]),
            "height": height,
            "id": [str(name) for name in clusters.id[rows]],
            "z": clusters.z[rows],
            "status": status,
            "colour": [STATUS_COLOURS[word] for word in status],
        }
        keys = [
            key("◌", colour, f"{status.count(word)} {word}")
            for word, colour in STATUS_COLOURS.items()
            if word in status
        ]
        self._key.show(keys, "At R200." if keys else "No cluster is in view.")
