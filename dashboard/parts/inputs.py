"""Widgets tied to the controls."""

import math
from typing import Any

import panel as pn
import param

from dashboard.parts.spoken import NAME_SLIDERS, UNSEEN_LABEL, name_sliders_after
from dashboard.parts.text import plain, text_block

_STEPS = 200


class _PromptSlider(pn.widgets.FloatSlider):
    _debounce = 0  # Panel waits 50 ms for more events; here the latest job wins anyway


class Checkbox(pn.custom.JSComponent):
    """A box inside its label. Bokeh's own label neither takes clicks nor names the box."""

    value = param.Boolean(False)
    label = param.String()
    _esm = """
    export function render({model}) {
      const [label, box] = ["label", "input"].map((tag) => document.createElement(tag))
      label.style = "display: flex; align-items: center; gap: 4px; cursor: pointer"
      box.type = "checkbox"
      box.onchange = () => { model.value = box.checked }
      const show = () => { box.checked = model.value; label.replaceChildren(box, model.label) }
      model.on("value", () => { box.checked = model.value })
      model.on("label", show)
      show()
      return label
    }
    """


def bound(widget_type: Any, owner: param.Parameterized, name: str, **options: Any) -> Any:
    """Return a widget that shows and sets the parameter `name` of `owner`."""
    widget = widget_type(value=getattr(owner, name), **{"margin": 0} | options)

    def on_widget(event: Any) -> None:
        try:
            setattr(owner, name, event.new)
        except ValueError:  # an emptied or out-of-range box goes back to the value in use
            widget.value = getattr(owner, name)

    widget.param.watch(on_widget, "value")
    owner.param.watch(lambda event: setattr(widget, "value", event.new), name)
    return widget


class ValueSlider:
    """A slider over a parameter's soft bounds, a box to type into, help, and a line of results."""

    def __init__(
        self, owner: param.Parameterized, name: str, label: str, *, logarithmic: bool
    ) -> None:
        self._owner, self._name, self._logarithmic = owner, name, logarithmic
        self._parameter = owner.param[name]
        wide = {"sizing_mode": "stretch_width"}
        spoken = {"label": label, "stylesheets": [UNSEEN_LABEL]}
        self._slider = _PromptSlider(
            start=0,
            end=_STEPS,
            step=1,
            show_value=False,
            tooltips=False,
            margin=(2, 6, 0, 6),
            **wide | spoken,
        )
        self._box = pn.widgets.TextInput(width=84, margin=0, **spoken)
        self._help, self._result = text_block(), text_block(css_classes=["result"])
        self._slider.jscallback(tags=NAME_SLIDERS)
        name_sliders_after(self._result)
        self.set_help(self._parameter.doc or "")
        heading = pn.Row(
            text_block(f"<h3>{plain(label)}</h3>", align="center"),
            self._box,
            css_classes=["bar"],
            **wide,
        )
        heading.styles = {"flex-wrap": "nowrap"}
        self.layout = pn.Column(
            heading,
            self._slider,
            self._result,
            self._help,
            css_classes=[name],
            margin=(5, 12),
            **wide,
        )
        self._showing, self._default = False, 0.0
        self._show()
        owner.param.watch(self._show, name)
        self._slider.param.watch(self._on_slide, "value")
        self._box.param.watch(self._on_type, "value")

    def set_help(self, text: str) -> None:
        self._help.text = f"<div class='small muted'>{plain(text)}</div>"

    def set_result(self, text: str) -> None:
        self._result.text = f"<div class=small>{plain(text)}</div>"

    def set_default(self, value: float) -> None:
        """Say what to show while the parameter is None."""
        self._default = value
        self._show()

    def set_enabled(self, enabled: bool) -> None:
        self._slider.disabled = self._box.disabled = not enabled

    def _value_at(self, position: float) -> float:
        low, high = self._parameter.softbounds
        share = position / _STEPS
        value = low * (high / low) ** share if self._logarithmic else low + (high - low) * share
        return float(f"{value:.3g}")

    def _position_of(self, value: float) -> int:
        low, high = self._parameter.softbounds
        value = min(max(value, low), high)
        scale = math.log if self._logarithmic else float
        return round(_STEPS * (scale(value) - scale(low)) / (scale(high) - scale(low)))

    def _show(self, *events: Any) -> None:
        value, self._showing = getattr(self._owner, self._name), True
        value = self._default if value is None else value
        try:
            self._box.value = f"{value:.6g}"
            if self._value_at(self._slider.value) != value:  # leave a handle in the hand alone
                self._slider.value = self._position_of(value)
            self._slider.tags = [self._box.value]
        finally:
            self._showing = False

    def _on_slide(self, event: Any) -> None:
        if not self._showing:
            setattr(self._owner, self._name, self._value_at(event.new))

    def _on_type(self, event: Any) -> None:
        if self._showing:
            return
        try:
            value = float(event.new.replace(",", "."))
            setattr(self._owner, self._name, value if math.isfinite(value) else None)
        except ValueError:
            low, high = self._parameter.bounds
            lowest = "from" if self._parameter.inclusive_bounds[0] else "above"
            self._show()
            self._result.text = (
                f"<div class='small warning'>Type a number {lowest} {low:g}, up to {high:g}.</div>"
            )
