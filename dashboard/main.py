"""The entry point of `panel serve dashboard`."""

import panel as pn

from dashboard.state.policy import Policy
from dashboard.visit import visit

if __name__.startswith("bokeh_app"):
    visit(pn.state.curdoc, Policy())
