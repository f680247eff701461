"""The page's other features, from a click until the answer shows, on each catalog."""

import argparse
import re
import tempfile
import time
from pathlib import Path

import pfof_engine as pfof
from benchmarks.harness import chromium, command, duration, fresh_seed, report
from benchmarks.inputs import AREAS, REAL, SIGMA, as_options, cluster_list
from pfof_engine.mock import mock_table
from pfof_engine.output.files import save_table
from tests.browser.driver import Driver, running_server

PATIENCE = 600  # seconds


def prepare(name, folder):
    """Write an input's files. Return the path to type, and the name that the page then shows."""
    if name in REAL:  # a run's recipe carries the options that read the original files
        real, path = REAL[name], folder / "run"
        command("find", *real.reading, *as_options(real.setting), "--out", path)
        catalog, shown = real.read(), real.reading[0].name
    else:
        settings = pfof.MockSettings(area=AREAS[name], seed=fresh_seed())
        catalog, path = (
            pfof.simulate_photo_z(pfof.make_mock(settings), SIGMA),
            folder / "field.parquet",
        )
        save_table(mock_table(catalog), path)
        shown = path.name
    cluster_list(catalog).write(folder / "clusters.fits")
    return path, shown


def steps(app, folder, path, shown):
    """Yield each feature's name, the action that starts it, and the text that shows it done."""
    page = app.page

    def press(name, within=":root"):
        return page.locator(within).get_by_role("button", name=name).first.click

    def shows(selector, text):
        # Playwright's `expect` backs off to one look a second, which would round the times up.
        return lambda: app.until(page.locator(selector, has_text=text).count, PATIENCE)

    app.tab("Data")
    yield "Read, find and score", lambda: app.type("path", path), shows(".catalog", shown)
    yield (
        "Open Explore, with its heat map",
        press("Explore", ".tabs"),
        shows(".heat-map", "Best cell"),
    )
    yield "Tune", press("Tune all three"), shows(".notice", "More under Studies")

    def explained():
        if page.get_by_text("None here").count():  # a small field may have no overmerged group
            page.locator(".failure select").select_option(label="Richest found groups")
        return app.column("tree branches", "start")

    yield "Open Inspect, with a reason", press("Inspect", ".tabs"), lambda: app.until(explained)
    app.tab("Data")
    app.type("path", folder / "clusters.fits")
    press("Clusters", ".steps")()
    choice = page.locator(".clusters .file select")
    yield (
        "Match 100 clusters",
        lambda: choice.select_option(label="clusters.fits"),
        shows(".match .status", re.compile(r"of \d+ clusters")),
    )
    press("Download", ".steps")()
    page.get_by_label("Folder on this computer").fill(str(folder / "out"))
    yield "Export as FITS", press("Make the files"), shows(".deliver .status", "Wrote")
    yield (
        "Refined: fit and find",
        press("Refined", ".method"),
        shows(".min_reliability", "own cut is"),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inputs", nargs="+", choices=[*AREAS, *REAL], default=[*AREAS, *REAL])
    chosen, times = parser.parse_args().inputs, {}
    with chromium() as browser, running_server("pfof", "serve", "--no-browser") as server:
        for name in ["5k", *chosen]:  # the first round only loads the modules
            with tempfile.TemporaryDirectory() as scratch:
                opened = prepare(name, Path(scratch))
                app = Driver(browser, server).open()
                for feature, act, wait in steps(app, Path(scratch), *opened):
                    app.page.wait_for_timeout(1000)
                    start = time.perf_counter()
                    act()
                    wait()
                    times.setdefault(feature, {})[name] = time.perf_counter() - start
                app.page.context.close()
    rows = [[feature, *(duration(row[name]) for name in chosen)] for feature, row in times.items()]
    report(f"Each feature in the page, with mocks at σ = {SIGMA}", ["Feature", *chosen], rows)


if __name__ == "__main__":
    main()
