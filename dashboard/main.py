"""The entry point of `panel serve dashboard`."""

from dashboard.page import TITLE, Page
from dashboard.state.policy import Policy

if __name__.startswith("bokeh_app"):
    Page(Policy()).layout.servable(title=TITLE)
