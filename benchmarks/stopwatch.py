"""Time the page from inside the browser: from a click or key until the new picture is painted."""

import statistics

import numpy as np

from tests.browser.driver import Driver, running_server

MOVES = 15
_START = """awaited => {
  const models = [...Bokeh.documents[0].all_models]
  let start
  for (const type of ["click", "keydown"])
    addEventListener(type, () => { start ??= performance.now() }, {once: true, capture: true})
  window.laps = Promise.all(awaited.map(name => new Promise(done => {
    const {change} = name ? models.find(m => m.name == name).properties.data
                          : models.find(m => m.type.endsWith("HTML")).properties.text
    const painted = () => done(performance.now() - start)
    const changed = () => {
      change.disconnect(changed)
      requestAnimationFrame(() => requestAnimationFrame(painted))
    }
    change.connect(changed)
  })))
}"""


def laps(page, sources, act, pause=350):
    """Return the seconds from `act()` until the frame after each named data source has changed."""
    page.wait_for_timeout(pause)
    page.evaluate(_START, sources)
    act()
    return np.array(page.evaluate("window.laps")) / 1000


def round_trip(page, control, source, pause=350, key="ArrowRight"):
    """Return the median time from a step of a slider, always to a new value, to the new picture."""
    page.locator(f".{control} .noUi-handle").focus()
    steps = (laps(page, [source], lambda: page.keyboard.press(key), pause) for _ in range(MOVES))
    return statistics.median(step[0] for step in steps)


def bare_round_trip(browser):
    """Return the yardstick: a Panel page whose one slider changes one line of text."""
    with running_server("python", "-m", "benchmarks.bare_pages", "slider") as server:
        page = Driver(browser, server).page
        page.goto(server.url)
        page.wait_for_timeout(1500)
        taken = round_trip(page, "bare", None)
        page.context.close()
        return taken
