"""The page: a header with tabs, the sidebar, and one view at a time."""

from importlib import import_module
from typing import Any

import panel as pn
from bokeh.models import Div, GlobalInlineStyleSheet

from dashboard.link import Link
from dashboard.parts import theme
from dashboard.parts.inputs import bound
from dashboard.parts.text import plain, text_block
from dashboard.parts.view import View
from dashboard.sidebar import Sidebar
from dashboard.state.policy import Policy
from dashboard.state.results import Source
from dashboard.state.session import Session
from dashboard.state.warm_up import COMPILING, has_compiled
from pfof_engine.output.recipe import Recipe

_CHECK_COMPILING_MS = 500

# When Enter or a click follows closely on typing, Panel handles both without the document's lock,
# and then no Bokeh model may change. This is the mark that `pn.io.with_lock` sets.
pn.reactive.Syncable._event_coroutine.lock = True

# A view's module loads when its tab is first opened.
VIEWS = {
    "Explore": "dashboard.explore.view:ExploreView",
    "Inspect": "dashboard.inspect.view:InspectView",
    "Methods": "dashboard.methods.view:MethodsView",
    "Data": "dashboard.data.view:DataView",
    "Studies": "dashboard.studies.view:StudiesView",
    "Learn": "dashboard.learn.view:LearnView",
}


class Page:
    """All that one visitor sees."""

    def __init__(
        self, policy: Policy, source: Source | None = None, recipe: Recipe | None = None
    ) -> None:
        pn.extension("tabulator", "filedropper")  # scripts come with the page, even for a later tab
        pn.config.raw_css = [theme.COMPONENT_CSS]
        pn.config.respect_explicit_sizing = True
        document = pn.state.curdoc
        self.session = session = Session(document, policy)
        if source is not None:
            session.open(source)
        if recipe is not None:
            session.adopt(recipe)
        controls, link = session.controls, Link(session, VIEWS)
        self._views: dict[str, View] = {}
        self._style = Div(margin=0)
        self._notice = text_block(
            margin=(0, 16), css_classes=["notice"], spoken=True, min_width=20, align="center"
        )
        self._sidebar = Sidebar(session)
        self._stage = pn.Column(
            sizing_mode="stretch_both",
            css_classes=["scrolls"],
            styles={"padding": "8px", "min-width": "0"},
        )
        header = pn.Row(
            text_block(
                f"<h3>{theme.TITLE}</h3>",
                "h3{font-size:1.3em}",
                sizing_mode=None,
                margin=(0, 16, 0, 12),
                align="center",
            ),
            bound(
                pn.widgets.RadioButtonGroup,
                controls,
                "view",
                options=list(VIEWS),
                css_classes=["tabs"],
            ),
            self._notice,
            *(
                bound(pn.widgets.Toggle, controls, name, label=name.title(), margin=(4, 8, 4, 0))
                for name in ("projector", "dark")
            ),
            self._style,
            link.model,
            css_classes=["header"],
            sizing_mode="stretch_width",
        )
        body = pn.Row(
            self._sidebar.layout,
            self._stage,
            sizing_mode="stretch_both",
            styles={"min-height": "0"},
        )
        self.layout = pn.Column(
            header, body, sizing_mode="stretch_both", styles={"height": "100vh"}
        )

        controls.param.watch(self._show_view, "view")
        controls.param.watch(self._apply_theme, ["dark", "projector"])
        session.param.watch(self._on_result, ["run", "message"])
        session.finding.param.watch(self._show_notice, ["busy", "error"])
        document.on_session_destroyed(lambda context: session.close())
        self._apply_theme()
        self._show_view()
        self._show_notice()
        session.start()

    def _apply_theme(self, *events: Any) -> None:
        look = self.session.controls.dark, self.session.controls.projector
        self._style.stylesheets = [GlobalInlineStyleSheet(css=theme.page_css(*look))]
        self.session.document.theme = theme.plot_theme(*look)

    def _show_view(self, *events: Any) -> None:
        name = self.session.controls.view
        if name not in self._views:
            module, view_class = VIEWS[name].split(":")
            self._views[name] = getattr(import_module(module), view_class)(self.session)
        for other in self._views.values():
            other.set_visible(other is self._views[name])
        self._sidebar.layout.visible = self._views[name].shows_controls
        self._stage[:] = [self._views[name].layout]

    def _on_result(self, *events: Any) -> None:
        self._show_notice()
        self._views[self.session.controls.view].catch_up()

    def _show_notice(self, *events: Any) -> None:
        session = self.session
        said = [session.finding.error or " ".join(session.run.notices if session.run else [])]
        text, style = " ".join([session.message, *said]).strip(), "warning"
        if session.run is None and not session.finding.error:
            text, style = COMPILING if has_compiled.is_set() else "Finding groups…", "muted"
            session.courier.send_later(self._show_notice, _CHECK_COMPILING_MS)
        elif session.finding.busy:
            text, style = "Finding groups…", "muted"
        self._notice.text = f"<div class='small {style}'>{plain(text)}</div>"
