"""The page in headless Chromium, beside bare Panel pages."""

import statistics
import time
from dataclasses import replace

import numpy as np
from playwright.sync_api import expect

from benchmarks.harness import chromium, duration, fresh_seed, report, verdict
from benchmarks.stopwatch import bare_round_trip, laps, round_trip
from dashboard.state.controls import Controls
from dashboard.state.results import mock_source
from pfof_engine.groups.finder import regroup
from tests.browser.driver import Driver, running_server

SOURCE_HAS = """([name, column]) => [...window.Bokeh?.documents[0]?.all_models ?? []]
  .some(m => (!name || m.name == name) && m.data?.[column]?.length)"""


def first_paint(browser, command, awaited):
    """Return the median time from starting a server to its first plotted data."""
    times = []
    for _ in range(3):
        start = time.perf_counter()
        with running_server(*command) as server:
            app = Driver(browser, server)
            app.page.goto(server.url)
            app.page.wait_for_function(SOURCE_HAS, arg=awaited)
            times.append(time.perf_counter() - start)
            app.page.context.close()
    return statistics.median(times)


def slider_times(browser, server, seed):
    circles, cells = "found circles", "heat cells"
    cases = [(1, name, circles, 2) for name in ("b_p", "b_z", "p_th", "sigma")]
    cases += [(1, name, cells, 6) for name in ("p_th", "sigma")]
    cases += [(7, name, circles, 3) for name in ("b_p", "b_z", "p_th", "sigma")]
    for k, (area, name, awaited, target) in enumerate(cases):
        app = Driver(browser, server).open(f"?area={area}&seed={seed + k}")  # nothing is cached
        app.until(
            lambda app=app: app.column("heat cells", "image") and app.column("sky image", "image")
        )
        key = "ArrowRight" if name.startswith("b") else "ArrowLeft"
        taken = round_trip(app.page, name, awaited, 350 if area == 1 else 1200, key)
        app.page.context.close()
        yield (
            f"{name} to {'groups' if awaited is circles else 'heat map'}, {area} deg²",
            taken,
            target,
        )


def selection_times(browser, server, seed):
    """Select a group of about 500 members in the 7 deg² field."""
    controls = Controls(area=7, seed=seed)
    geometry = mock_source(controls.mock).at(controls.sigma, seed).geometry
    for b_p in np.round(np.arange(0.02, 0.1, 0.0005), 4):
        if (richest := regroup(geometry, replace(controls.linking, b_p=b_p)).richness[0]) >= 500:
            break
    app = Driver(browser, server).open(f"?view=Inspect&area=7&seed={seed}&b_p={b_p}")
    app.until(lambda: app.column("tree branches", "start"))
    app.page.locator(".failure select").select_option(label="Richest found groups")
    cells = app.page.locator(".worst .tabulator-cell[tabulator-field=richness]")
    expect(cells.first).to_have_text(f"{richest:,}")
    expect(app.page.locator(".worst [tabulator-field=stability]").last).to_contain_text(".")
    sources, times = ["close-up galaxies", "tree branches"], []
    for _ in range(7):
        laps(app.page, sources, cells.nth(5).click, 900)
        times.append(laps(app.page, sources, cells.first.click, 900))
    app.page.context.close()
    picture, reasons = np.median(times, axis=0)
    yield f"A group of {richest} in 7 deg²: click to close-up", picture, 3
    yield "The same, to its reasons and merge tree", reasons, 3


def main():
    serve = "pfof", "serve", "--no-browser"
    with chromium() as browser:
        bare = bare_round_trip(browser)
        with running_server(*serve) as server:
            seed = fresh_seed()
            timed = *slider_times(browser, server, seed), *selection_times(browser, server, seed)
            rows = [(work, taken, bare, target) for work, taken, target in timed]
        ours = first_paint(browser, serve, ["found circles", "x"])
        theirs = first_paint(
            browser, ("python", "-m", "benchmarks.bare_pages", "datashader"), [None, "image"]
        )
        rows.append(("`pfof serve` to first groups", ours, theirs, 3))
    report(
        "From a slider to paint",
        ("Work", "Ours", "Bare page", "Ratio", "Target"),
        [
            (work, duration(a), duration(b), f"{a / b:.2f}×", verdict(a / b <= t, f"≤ {t}×"))
            for work, a, b, t in rows
        ],
    )


if __name__ == "__main__":
    main()
