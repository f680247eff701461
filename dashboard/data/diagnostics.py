"""What was read, and the plots that show whether it makes sense."""

from typing import Any, NamedTuple

import numpy as np
import panel as pn
from bokeh.models import Slope

from dashboard.data.axes import from_zero, labelled_plot
from dashboard.data.forms import Status, form_card, paragraphs
from dashboard.parts.cards import Card
from dashboard.parts.plots import empty_source, plain_ticks, set_range
from dashboard.parts.text import plain, text_block
from dashboard.parts.theme import BLUE, NEUTRAL, ORANGE
from dashboard.parts.view import View
from dashboard.state.results import Field
from pfof_engine.output.diagnostics import OUTLIER, photo_z_quality

_MAX_POINTS = 4000
_NO_SPECTRA = (
    "No galaxy has both kinds of redshift. Under “More columns and options” choose z_spec, or add "
    "a reference with a z column."
)


class _Profile(NamedTuple):
    counts: dict[str, Any]
    density: dict[str, Any]
    pairs: dict[str, Any]
    quality: str

    @classmethod
    def of(cls, field: Field) -> "_Profile":
        z, nz = field.catalog.z, field.geometry.nz
        assert nz is not None
        count, edges = np.histogram(z, 60, (0, np.quantile(z, 0.999)))
        at = np.linspace(np.quantile(z, 0.001), edges[-1], 120)
        counts = {"left": edges[:-1], "right": edges[1:], "count": count.astype(float)}
        density = {"z": at, "n": np.interp(at, *nz)}
        quality = photo_z_quality(field.catalog)
        if quality is None:
            return cls(counts, density, {"z_spec": [], "z_phot": []}, "")
        n = len(quality.z_spec)
        shown = np.random.default_rng(0).choice(n, min(n, _MAX_POINTS), replace=False)
        pairs = {"z_spec": quality.z_spec[shown], "z_phot": quality.z_phot[shown]}
        words = (
            f"Δz/(1+z) of {n:,}: bias {quality.bias:+.4f}, scatter {quality.scatter:.4f} (NMAD), "
            f"{quality.outlier_rate:.1%} outliers beyond {OUTLIER}. {len(shown):,} are drawn."
        )
        return cls(counts, density, pairs, words)


class Diagnostics:
    def __init__(self, view: View, status: Status) -> None:
        self._session, self._task = view.session, view.session.task("slow")
        self._report = text_block(css_classes=["lines"])
        self._counts = empty_source("counts", "left", "right", "count")
        self._density = empty_source("density", "z", "n")
        self._lengths = empty_source("lengths", "z", "l_p", "l_z")
        self._pairs = empty_source("redshift pairs", "z_spec", "z_phot")

        counts = _plot("redshift-counts", "galaxies in each bin")
        counts.quad("left", "right", "count", 0, source=self._counts, color=BLUE, line_width=0)
        density = _plot("mean-density", "n (h³ Mpc⁻³)", y_axis_type="log")
        density.line("z", "n", source=self._density, color=BLUE, line_width=2)
        density.yaxis.formatter = plain_ticks()
        lengths = {}
        for name, label in ("l_p", "on the sky"), ("l_z", "in depth"):
            plot = _plot(f"length-{name}", "comoving h⁻¹ Mpc")
            plot.line("z", name, source=self._lengths, color=ORANGE, line_width=2)
            lengths[name] = f"{plain(name)}(z), {label}", plot
        pairs = _plot("photo-z", "photometric redshift")
        pairs.xaxis.axis_label = "spectroscopic or true redshift"
        pairs.scatter("z_spec", "z_phot", source=self._pairs, size=2.5, color=BLUE, line_width=0)
        pairs.add_layout(Slope(gradient=1, y_intercept=0, line_color=NEUTRAL))

        self._plots = {name: plot for name, (_, plot) in lengths.items()}
        self._plots |= {"count": counts, "n": density, "z_phot": pairs}
        self._quality = text_block(margin=(0, 10), css_classes=["quality"])

        def card(name: str, title: str, *body: Any, span: int) -> Card:
            styles = {"min-width": "0", "grid-column": f"span {span}"}
            return Card(name, title, *body, tasks=[view.session.finding], styles=styles)

        self._photo_z = card("photo-z", "Photo-z against spectra", self._quality, pairs, span=3)
        plots = pn.Column(
            card("counts", "Redshift distribution", counts, span=3).layout,
            self._photo_z.layout,
            card("density", "Mean density n(z)", density, span=2).layout,
            *(card(f"length-{k}", *body, span=2).layout for k, body in lengths.items()),
            sizing_mode="stretch_both",
            styles={
                "display": "grid",
                "grid-template": "minmax(20em, 3fr) minmax(15em, 2fr) / repeat(6, minmax(0, 1fr))",
                "gap": "8px",
            },
        )
        self.cards = [form_card("report", "Report", status.layout, self._report), plots]
        view.follow(self._update, "run")

    def _update(self) -> None:
        run = self._session.run
        report, field = run.source.catalog.report, run.field
        mock = [f"Until a file of galaxies has been read, the page shows: {run.source.name}."]
        self._report.text = paragraphs(report.lines() if report else mock)
        self._task.submit(lambda: field.memo.get("profile", lambda: _Profile.of(field)), self._draw)

    def _draw(self, profile: _Profile) -> None:
        if self._counts.data["count"] is not profile.counts["count"]:
            self._counts.data, self._density.data = dict(profile.counts), dict(profile.density)
            self._pairs.data = dict(profile.pairs)
            self._quality.text = paragraphs([profile.quality])
            self._photo_z.hint("" if profile.quality else _NO_SPECTRA)
        linking, separation = self._session.controls.linking, profile.density["n"] ** (-1 / 3)
        self._lengths.data = {
            "z": profile.density["z"],
            "l_p": linking.b_p * separation,
            "l_z": linking.b_z * separation,
        }
        drawn = profile.counts | profile.density | profile.pairs | dict(self._lengths.data)
        for name, plot in self._plots.items():
            from_zero(plot.x_range, drawn["z_spec" if name == "z_phot" else "right"])
            if name == "n":
                set_range(plot.y_range, drawn[name].min() / 2, drawn[name].max() * 2)
            else:
                from_zero(plot.y_range, drawn[name])


def _plot(name: str, label: str, **options: Any) -> Any:
    return labelled_plot(name, "redshift", label, **options)
