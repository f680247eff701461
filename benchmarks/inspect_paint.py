"""From a click on a group of about 500 members, in the 7 deg² field, to its picture.

The yardstick is a bare Panel page, in the same run: a slider that moves one point of one plot.
"""

import statistics
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from playwright.sync_api import expect

from benchmarks.harness import chromium, duration, report
from dashboard.state.controls import Controls
from dashboard.state.results import mock_source
from pfof_engine.groups.finder import regroup
from tests.browser.driver import Driver, running_server

AREA, RICHNESS, REPEATS, TARGET = 7, 500, 9, 3

BARE_PAGE = """
import panel as pn
from bokeh.models import ColumnDataSource
from bokeh.plotting import figure

source, plot = ColumnDataSource({"x": [0]}, name="point"), figure()
plot.scatter("x", "x", source=source)
slider = pn.widgets.IntSlider(end=100)
slider.param.watch(lambda event: source.update(data={"x": [event.new]}), "value")
pn.Column(slider, plot).servable()
"""

# Times the next click or key, until the frame after each named source has changed.
STOPWATCH = """names => {
  let start
  for (const type of ["click", "keydown"])
    addEventListener(type, () => { start ??= performance.now() }, {once: true, capture: true})
  window.laps = Promise.all(names.map(name => new Promise(done =>
    Bokeh.documents[0].get_model_by_name(name).properties.data.change.connect(() =>
      requestAnimationFrame(() => requestAnimationFrame(() => done(performance.now() - start)))))))
}"""


def laps(page, sources, act):
    page.wait_for_timeout(700)
    page.evaluate(STOPWATCH, sources)
    act()
    return np.array(page.evaluate("window.laps")) / 1000


def bare_round_trip(browser):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "bare.py").write_text(BARE_PAGE)
        with running_server("panel", "serve", Path(folder, "bare.py"), path="/bare") as server:
            page = browser.new_page()
            page.goto(server.url)
            page.locator(".noUi-handle").focus()
            times = [
                laps(page, ["point"], lambda: page.keyboard.press("ArrowRight"))[0]
                for _ in range(REPEATS)
            ]
            page.close()
            return statistics.median(times)


def setting_with_a_rich_group():
    """Return the lowest b_p, from the default up, at which the richest group is rich enough."""
    controls = Controls(area=AREA)
    geometry = mock_source(controls.mock).at(controls.sigma, controls.seed).geometry
    for b_p in np.round(controls.b_p + 0.0005 * np.arange(100), 4):
        richest = regroup(geometry, replace(controls.linking, b_p=b_p)).richness[0]
        if richest >= RICHNESS:
            return b_p, richest
    raise RuntimeError("no group is rich enough")


def selection_times(browser, b_p, richest):
    with running_server("pfof", "serve", "--no-browser") as server:
        app = Driver(browser, server).open(f"/?view=Inspect&area={AREA}&b_p={b_p}")
        app.until(lambda: app.column("tree branches", "start"))
        app.page.locator(".failure select").select_option(label="Richest found groups")
        cells = app.page.locator(".worst .tabulator-cell[tabulator-field=richness]")
        expect(cells.first).to_have_text(f"{richest:,}")
        expect(app.page.locator(".worst [tabulator-field=stability]").last).to_contain_text(".")
        sources, times = ["close-up galaxies", "tree branches"], []
        for _ in range(REPEATS + 1):
            laps(app.page, sources, cells.nth(5).click)
            times.append(laps(app.page, sources, cells.first.click))
        return np.median(times[1:], axis=0)


def main():
    b_p, richest = setting_with_a_rich_group()
    with chromium() as browser:
        bare, (picture, reasons) = bare_round_trip(browser), selection_times(browser, b_p, richest)
    steps = {
        "Bare Panel page": bare,
        f"Close-up, line of sight and flow (target: {TARGET}×)": picture,
        "Critical values and merge tree as well": reasons,
    }
    report(
        f"Selecting a group of {richest:,} in {AREA} deg², at b_p = {b_p}",
        ["Until painted", "Median", "Over the bare page"],
        [(name, duration(time), f"{time / bare:.1f}×") for name, time in steps.items()],
    )


if __name__ == "__main__":
    main()
