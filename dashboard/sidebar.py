"""The sliders, and the controls of the catalog."""

from typing import Any

import numpy as np
import panel as pn

from dashboard.parts.inputs import ValueSlider, bound
from dashboard.parts.shortcuts import Shortcuts
from dashboard.parts.text import plain, text_block
from dashboard.state.results import Run
from dashboard.state.session import Session

_SIGMA_HELP = {
    "degraded": "Degrades the precise redshifts by σ(1+z), with 4% outliers. Type 0 for none.",
    "assumed": "Sets the error that the finder assumes, σ(1+z). The redshifts stay as they are.",
    "scaled": "Scales the catalog's own errors so that their median is σ(1+z).",
    "tabulated": "The catalog's tabulated p(z) are used as they are; this is their median width.",
}
_WIDE: dict[str, Any] = {"sizing_mode": "stretch_width"}


def _row(*widgets: Any) -> pn.Row:
    return pn.Row(*widgets, margin=(3, 12), styles={"gap": "8px"}, **_WIDE)


def _heading(text: str) -> Any:
    rule = {"border-top": "1px solid var(--rule)", "padding-top": "6px"}
    return text_block(f"<h3>{text}</h3>", margin=(6, 12, 0, 12), styles=rule)


class Sidebar:
    def __init__(self, session: Session) -> None:
        self._session, controls = session, session.controls
        self._b_p = ValueSlider(controls, "b_p", "Sky length b_p", logarithmic=False)
        self._b_z = ValueSlider(controls, "b_z", "Depth b_z", logarithmic=True)
        self._p_th = ValueSlider(controls, "p_th", "Threshold P_th", logarithmic=True)
        self._sigma = ValueSlider(controls, "sigma", "Photo-z error σ", logarithmic=True)

        def box(name: str, label: str, step: float) -> Any:
            kind = pn.widgets.IntInput if isinstance(step, int) else pn.widgets.FloatInput
            low, high = controls.param[name].bounds
            limits = {"start": low, "end": high, "step": step, "min_width": 60}
            return bound(kind, controls, name, label=label, css_classes=[name], **limits, **_WIDE)

        conventions = {"same limit": False, "2 or more": True}
        partners = bound(
            pn.widgets.Select,
            controls,
            "small_partners",
            label="Partners",
            options=conventions,
            **_WIDE,
        )
        methods = {"PFOF (the paper's)": "pfof", "Refined": "refined"}
        method = bound(
            pn.widgets.RadioButtonGroup,
            controls,
            "method",
            options=methods,
            css_classes=["method"],
            **_WIDE,
        )
        self._reliability = ValueSlider(
            controls, "min_reliability", "Reliability ≥", logarithmic=False
        )
        self._catalog = text_block(margin=(0, 12), css_classes=["catalog"])
        self._mock = pn.Column(
            _row(box("area", "Field size (deg²)", 0.1), box("depth", "Depth, i ≤", 0.1)),
            _row(box("seed", "Seed", 1), box("concentration", "Satellite conc. ×", 0.5)),
            **_WIDE,
        )
        self.layout = pn.Column(
            _row(method),
            *(s.layout for s in (self._b_p, self._b_z, self._p_th, self._reliability, self._sigma)),
            _heading("Presets"),
            Shortcuts(session).layout,
            _heading("Groups"),
            _row(box("min_richness", "Minimum richness", 1), partners),
            _heading("Catalog"),
            self._catalog,
            self._mock,
            css_classes=["sidebar", "scrolls"],
            sizing_mode="stretch_height",
            styles={"flex": "0 0 21.5em", "padding-top": "4px"},
        )
        session.param.watch(lambda event: self._describe(event.new), "run")
        controls.param.watch(self._show_method, "method")
        self._show_method()

    def _show_method(self, *events: Any) -> None:
        refined = self._session.controls.method == "refined"
        for slider in (self._b_p, self._b_z, self._p_th):
            slider.layout.visible = not refined
        self._reliability.layout.visible = refined

    def _describe(self, run: Run) -> None:
        geometry, linking, source = run.field.geometry, run.linking, run.source
        low, high = run.field.memo.get(
            "s", lambda: np.percentile(geometry.separation[::7], [2, 98])
        )
        for slider, name, factor in (
            (self._b_p, "l_p", linking.b_p),
            (self._b_z, "l_z", linking.b_z),
        ):
            slider.set_result(
                f"{name} = {_length(factor * low)} to {_length(factor * high)} h⁻¹ Mpc"
            )
        self._p_th.set_result(f"Links need P ≥ {linking.p_th:.3g}")
        if model := getattr(run.groups, "model", None):
            self._reliability.set_default(model.min_reliability)
            self._reliability.set_result(f"The model's own cut is {model.min_reliability:.2f}")
        z, depth = run.field.memo.get("typical", lambda: _typical_error(run))
        self._sigma.set_result(f"± {_length(depth)} h⁻¹ Mpc at z = {z:.2g}")
        self._sigma.set_help(_SIGMA_HELP[source.errors.mode])
        self._sigma.set_enabled(source.errors.mode != "tabulated")
        catalog = source.catalog
        area = f"{catalog.area:,.4g} deg²{' (estimated)' * catalog.area_is_estimate}"
        self._catalog.text = (
            f"<div class=small style='overflow-wrap:anywhere'>{plain(source.name)}<br>"
            f"<span class=muted>{len(catalog):,} galaxies in {area}</span></div>"
        )
        self._mock.visible = source.is_mock


def _typical_error(run: Run) -> tuple[float, float]:
    catalog = run.field.catalog
    z = float(np.median(run.source.catalog.z[::7]))
    relative = np.median(catalog.z_err[::7] / (1 + catalog.z[::7]))
    return z, float(relative * (1 + z) * run.field.geometry.distances.depth(z))


def _length(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.2g}" if value < 10 else f"{value:.0f}"
