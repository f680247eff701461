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


def fade(layout: pn.viewable.Viewable, stale: bool) -> None:
    """Fade what is out of date. A style, unlike a class, does not lay the page out again."""
    layout.styles = layout.styles | {"opacity": "0.4" if stale else "1"}


def fade_while_stale(layout: pn.viewable.Viewable, tasks: Sequence[Task]) -> None:
    """Fade `layout` while any of `tasks` is busy or has failed."""

    def update(*events: Any) -> None:
        fade(layout, any(task.busy or task.error for task in tasks))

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
        sizing_mode: str = "stretch_both",
        **options: Any,
    ) -> None:
        self.title = text_block(styles={"flex": "1 1 auto", "width": "auto"}, align="center")
        self.retitle(title)
        for tool in tools:
            tool.align = "center"
        self._hint = text_block(visible=False, margin=(24, 16))
        self._body = pn.Column(*body, sizing_mode=sizing_mode, styles={"min-height": "0"})
        self._tools = list(tools)
        bar = pn.Row(
            self.title,
            *tools,
            css_classes=["bar"],
            sizing_mode="stretch_width",
            margin=(6, 10, 2, 10),
        )
        self.layout = pn.Column(
            bar,
            self._hint,
            self._body,
            css_classes=["card", name],
            sizing_mode=sizing_mode,
            **options,
        )
        fade_while_stale(self.layout, tasks)

    def retitle(self, html: str, aside: str = "") -> None:
        """Set the title, and the small print beside it, which is text."""
        small = f" &nbsp; <span class='small muted' style='font-weight:400'>{plain(aside)}</span>"
        self.title.text = f"<h3>{html}{small if aside else ''}</h3>"

    def hint(self, text: str) -> None:
        """Show `text` in place of the body; an empty text brings the body back."""
        self._hint.param.update(text=f"<span class=muted>{plain(text)}</span>", visible=bool(text))
        for part in (self._body, *self._tools):
            part.visible = not text
