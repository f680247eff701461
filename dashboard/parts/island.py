"""A part of the page that is laid out by itself."""

from typing import Any

import panel as pn
from bokeh.models import Column, Pane

_FILL = {"display": "flex", "flex-direction": "column", "flex": "1 1 auto", "min-height": "0"}


class Island(pn.Column):
    """A column whose changes do not lay out the rest of the page.

    Each new class or disabled button makes Bokeh measure everything up to the nearest ancestor that
    is not a layout, and repaint the plots on the way. A `Pane` is such an ancestor. `outer` holds
    the styles by which the island's parent places it.
    """

    def __init__(self, *objects: Any, outer: dict[str, str] | None = None, **options: Any) -> None:
        super().__init__(*objects, **{"sizing_mode": "stretch_both", "styles": _FILL} | options)
        self._outer = outer or {}

    def _get_model(self, *arguments: Any, **options: Any) -> Column:
        pane = Pane(
            elements=[super()._get_model(*arguments, **options)], styles=_FILL | {"width": "100%"}
        )
        return Column(children=[pane], sizing_mode=self.sizing_mode, styles=self._outer)
