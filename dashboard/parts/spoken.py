"""Names for screen readers, which Bokeh's sliders lack."""

from dashboard.parts.text import Text

UNSEEN_LABEL = "label, .bk-slider-title { position: absolute; clip-path: inset(50%); }"
"""A stylesheet for a widget whose label is to be spoken and not shown."""

NAME_SLIDERS = """
for (const {model, slider_el} of Bokeh.index.query((view) => view.slider_el != null)) {
  const handles = slider_el.querySelectorAll("[role=slider]")
  handles.forEach((handle, k) => {
    const end = handles.length > 1 ? [", from", ", to"][k] : ""
    handle.setAttribute("aria-label", model.title + end)
    if (model.tags.length > 0) handle.setAttribute("aria-valuetext", model.tags[0])
  })
}
"""
"""Names each slider on the page by its label. Its first tag, if any, is spoken as its value."""


def name_sliders_after(text: Text) -> None:
    """Name the sliders whenever `text` changes: by then, those beside it are on the page."""
    text.jscallback(text=NAME_SLIDERS)
