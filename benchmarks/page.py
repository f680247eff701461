"""The page in headless Chromium, beside bare Panel pages."""

import statistics
import time

from benchmarks.harness import chromium, duration, fresh_seed, report, verdict
from tests.browser.driver import Driver, running_server

MOVES = 16
# The clock runs from the key press on the slider until the frame after the awaited model changes.
ARM = """([name, property]) => {
  const doc = Bokeh.documents[0]
  const model = name ? doc.get_model_by_name(name) : [...doc.all_models].find(m => m.type.endsWith("HTML"))
  let start
  addEventListener("keydown", () => start = performance.now(), {capture: true, once: true})
  window.painted = new Promise(resolve => {
    const changed = () => {
      model.properties[property].change.disconnect(changed)
      requestAnimationFrame(() => requestAnimationFrame(() => resolve(performance.now() - start)))
    }
    model.properties[property].change.connect(changed)
  })
}"""
SOURCE_HAS = """([name, column]) => window.Bokeh?.documents[0] && [...Bokeh.documents[0].all_models]
  .some(m => (!name || m.name == name) && m.data?.[column]?.length && m.data[column][0].length !== 0)"""


def round_trip(app, control, awaited, pause=350, key="ArrowRight"):
    """Return the median time from a step of a slider, always to a new value, to the new picture."""
    handle, times = app.page.locator(f".{control} .noUi-handle"), []
    for _ in range(MOVES):
        handle.focus()
        app.page.evaluate(ARM, awaited)
        app.page.keyboard.press(key)
        times.append(app.page.evaluate("painted") / 1000)
        app.page.wait_for_timeout(pause)
    return statistics.median(times)


def bare_round_trip(browser):
    with running_server("python", "-m", "benchmarks.bare_pages", "slider") as server:
        app = Driver(browser, server)
        app.page.goto(server.url)
        app.page.wait_for_timeout(1500)
        return round_trip(app, "bare", [None, "text"])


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
    circles, cells = ["found circles", "data"], ["heat cells", "data"]
    cases = [(1, name, circles, 2) for name in ("b_p", "b_z", "p_th", "sigma")]
    cases += [(1, name, cells, 6) for name in ("p_th", "sigma")]
    cases += [(7, name, circles, 3) for name in ("b_p", "b_z", "p_th", "sigma")]
    for k, (area, name, awaited, target) in enumerate(cases):
        app = Driver(browser, server).open(f"?area={area}&seed={seed + k}")  # nothing is cached
        app.until(
            lambda app=app: app.column("heat cells", "image") and app.column("sky image", "image")
        )
        key = "ArrowRight" if name.startswith("b") else "ArrowLeft"
        taken = round_trip(app, name, awaited, 350 if area == 1 else 1200, key)
        app.page.context.close()
        yield (
            f"{name} to {'groups' if awaited is circles else 'heat map'}, {area} deg²",
            taken,
            target,
        )


def main():
    serve = "pfof", "serve", "--no-browser"
    with chromium() as browser:
        bare = bare_round_trip(browser)
        with running_server(*serve) as server:
            rows = [
                (work, taken, bare, target)
                for work, taken, target in slider_times(browser, server, fresh_seed())
            ]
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
