"""Cards: the frames around plots, which fade while out of date and can give way to a hint."""

from collections.abc import Sequence
from typing import Any

import panel as pn

from dashboard.parts.text import plain, text_block
from dashboard.state.tasks import Task

NO_TRUTH = (
    "This needs real groups to compare with. In the Data view, add a reference catalog or choose a "
    "halo id column; or start with --reference FILE or --column halo_id=NAME."
)


def fade_while_stale(layout: pn.layout.Panel, tasks: Sequence[Task]) -> None:
    """Fade `layout` while any of `tasks` is busy or has failed."""
    fresh = list(layout.css_classes)

    def update(*events: Any) -> None:
        stale = any(task.busy or task.error for task in tasks)
        layout.css_classes = [*fresh, "stale"] if stale else fresh

    for task in tasks:
        task.param.watch(update, ["busy", "error"])


class Card:
    """A title, tools beside it, and a body. `name` becomes a CSS class."""

    def __init__(
        self,
        name: str,
        title: str,
        *body: Any,
        tools: Sequence[Any] = (),
        tasks: Sequence[Task] = (),
        **options: Any,
    ) -> None:
        self.title = text_block(
            f"<h3>{title}</h3>", styles={"flex": "1 1 auto", "width": "auto"}, align="center"
        )
        for tool in tools:
            tool.align = "center"
        self._hint = text_block(visible=False, margin=(24, 16))
        self._body = pn.Column(*body, sizing_mode="stretch_both", styles={"min-height": "0"})
        self._tools = list(tools)
        bar = pn.Row(
            self.title,
            *tools,
            css_classes=["bar"],
            sizing_mode="stretch_width",
            margin=(6, 10, 2, 10),
        )
        options = {"sizing_mode": "stretch_both"} | options
        self.layout = pn.Column(bar, self._hint, self._body, css_classes=["card", name], **options)
        fade_while_stale(self.layout, tasks)

    def hint(self, text: str) -> None:
        """Show `text` in place of the body; an empty text brings the body back."""
        self._hint.param.update(text=f"<span class=muted>{plain(text)}</span>", visible=bool(text))
        for part in (self._body, *self._tools):
            part.visible = not text
