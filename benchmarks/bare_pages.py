"""The yardsticks of the page: `python -m benchmarks.bare_pages slider|datashader --port N`."""

import sys

import panel as pn


def slider():
    """One slider that changes one line of text."""
    widget, text = pn.widgets.FloatSlider(end=200, step=1, css_classes=["bare"]), pn.pane.HTML("0")
    widget.param.watch(lambda event: setattr(text, "object", f"{event.new:g}"), "value")
    return pn.Column(widget, text)


def datashader():
    """50,000 random points, rasterized."""
    import holoviews as hv
    import numpy as np
    from holoviews.operation.datashader import rasterize

    hv.extension("bokeh")
    return pn.pane.HoloViews(rasterize(hv.Points(np.random.default_rng(0).random((50_000, 2)))))


if __name__ == "__main__":
    page = {"slider": slider, "datashader": datashader}[sys.argv[1]]
    pn.serve(page, address="127.0.0.1", port=int(sys.argv[-1]), show=False)
