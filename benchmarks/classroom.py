"""A class on one machine: response under load, a costly visitor, and memory.

`pfof serve --classroom` is visited over loopback only. One visitor is Chromium, and the others
speak Bokeh's protocol. Each response is compared with that of the same kind of visitor alone.
The exit status is 1 if a target is missed.
"""

import argparse
import asyncio
import os
import random
import sys
import time
from itertools import count

import numpy as np
import psutil

from benchmarks.harness import chromium, duration, report
from benchmarks.visitor import Visitor
from pfof_engine import MockSettings, find_groups, make_mock, score_groups, simulate_photo_z
from tests.browser.driver import Driver, running_server

PERIOD = 2.0  # seconds between one visitor's moves
SLOWDOWN = 5
LEVEL = 1.1  # memory after all visitors, over memory after the first quarter of them
# Stretches of the sliders in which every move changes the scores.
POSITIONS = {"b_p": (10, 45), "b_z": (80, 115), "p_th": (5, 40), "sigma": (120, 175)}
COSTLY = "/?area=7&depth=25.8&sigma=0.2&seed={seed}"
TILES = ("g1_tilde", "p1", "c1", "n_groups")

# From a key press to the frame after the next change of the scores.
PRESS = """async key => {
    const model = [...Bokeh.documents[0].all_models].find(m => m.text?.includes?.("tile g1_tilde"))
    const start = performance.now(), changed = new Promise(resolve => {
        const once = () => { model.change.disconnect(once); resolve() }
        model.change.connect(once)
    })
    window.handle.dispatchEvent(new KeyboardEvent("keydown", {key}))
    await changed
    await new Promise(frame => requestAnimationFrame(() => setTimeout(frame)))
    return (performance.now() - start) / 1000
}"""


def expected_tiles(b_p, b_z, p_th, sigma):
    catalog = simulate_photo_z(make_mock(MockSettings()), sigma)
    scores = score_groups(find_groups(catalog, b_p, b_z, p_th), catalog)
    shown = [f"{getattr(scores, name):.3f}".replace("nan", "—") for name in TILES[:3]]
    return [*shown, f"{scores.n_found:,}"]


class Student(Visitor):
    async def arrive(self, query=""):
        await self.open(query)
        await self.until(lambda: self.tiles and self.mapped_at)
        return self

    async def explore(self, sliders, seconds, seed, period=PERIOD):
        """Move a random slider at each period, and return the times until the scores changed."""
        rng, times, begin = random.Random(seed), [], time.perf_counter()
        widgets = {name: self.widget(name, "Slider") for name in sliders}
        for due in np.arange(begin + rng.random() * period, begin + seconds, period):
            await asyncio.sleep(due - time.perf_counter())
            name = rng.choice(sliders)
            (low, high), now = POSITIONS[name], self.values[widgets[name], "value"]
            sent = time.perf_counter()
            self.set(widgets[name], rng.choice([k for k in range(low, high) if abs(k - now) > 4]))
            await self.until(lambda sent=sent: self.scored_at > sent)
            times.append(time.perf_counter() - sent)
        return times

    def is_right(self):
        setting = (float(self.values[self.widget(n, "TextInput"), "value"]) for n in POSITIONS)
        return [self.tiles[name] for name in TILES] == expected_tiles(*setting)


def browse(server, seconds, ready, go):
    """Step b_p from the keyboard, alone and then with the class; return both lists of times."""
    with chromium() as browser:
        app = Driver(browser, server).open()
        app.until(lambda: app.column("heat cells", "image") and app.column("sky image", "image"))
        app.page.locator(".b_p .noUi-handle").evaluate("handle => window.handle = handle")
        keys = (("ArrowRight", "ArrowLeft")[k // 5 % 2] for k in count())

        def press(n, period):
            for _ in range(n):
                taken = app.page.evaluate(PRESS, next(keys))
                yield taken
                app.page.wait_for_timeout(1000 * max(period - taken, 0))

        alone = list(press(max(int(seconds / 3), 5), 0.6))
        ready()
        go()
        together = list(press(int(seconds / PERIOD), PERIOD))
        setting = (float(app.box(name).input_value()) for name in POSITIONS)
        shown = [app.tile(name).inner_text() for name in TILES]
        return alone, together, app.problems(), shown, list(setting)


def compare(label, alone, loaded):
    one, many = (np.percentile(times, 95) for times in (alone, loaded))
    figures = f"{duration(many)} / {duration(one)} = {many / one:.1f}×"
    medians = f"medians {duration(np.median(loaded))} / {duration(np.median(alone))}"
    return f"{label}, 95th percentile", f"{figures}; {medians}", many <= SLOWDOWN * one


async def alone(server, options):
    student = await Student(server.url).arrive()
    times = await student.explore(options.sliders, max(options.seconds / 3, 6), 0, period=0.6)
    await student.close()
    return times


async def whole_class(server, options):
    loop, ready, go = asyncio.get_running_loop(), asyncio.Event(), asyncio.Event()
    single, browsing = await alone(server, options), None
    if options.browser:
        signals = (
            lambda: loop.call_soon_threadsafe(ready.set),
            lambda: asyncio.run_coroutine_threadsafe(go.wait(), loop).result(),
        )
        browsing = loop.run_in_executor(None, browse, server, options.seconds, *signals)
        browsing.add_done_callback(lambda future: ready.set())
        await ready.wait()
    try:
        n = options.visitors - options.browser
        students = await asyncio.gather(*(Student(server.url).arrive() for _ in range(n)))
    finally:
        go.set()
    used = cpu_seconds(server)
    moves = await asyncio.gather(
        *(each.explore(options.sliders, options.seconds, k) for k, each in enumerate(students))
    )
    times, used = np.concatenate(moves), cpu_seconds(server) - used
    yield compare(f"{options.visitors} visitors", single, times)
    yield "Server time a move", f"{duration(used / len(times))} over {len(times)} moves", None
    errors, right = [error for each in students for error in each.errors], 0
    if browsing:
        by_itself, together, problems, shown, setting = await browsing
        errors, right = errors + problems, shown == expected_tiles(*setting)
        yield compare("The browser among them", by_itself, together)
    right += sum(each.is_right() for each in students)
    yield "Right answers at the end", f"{right} of {options.visitors}", right == options.visitors
    yield "Errors", "; ".join(map(str, errors))[:200] or "none", not errors
    await asyncio.gather(*(each.close() for each in students))


async def costly_visitor(server, options):
    """One asks for the largest mock and its heat map, then for b_p = 2, and then leaves."""
    single, before = await alone(server, options), megabytes(server)
    students = await asyncio.gather(*(Student(server.url).arrive() for _ in range(3)))
    greedy, peak = await Visitor(server.url).open(COSTLY.format(seed=1)), before

    async def be_costly():
        await greedy.until(lambda: greedy.mapped_at, timeout=600)
        greedy.set(greedy.widget("b_p", "TextInput"), "2")
        await asyncio.sleep(options.seconds / 6 + 2)

    costing, times = asyncio.create_task(be_costly()), []
    while not costing.done():
        rounds = (
            each.explore(options.sliders, PERIOD, len(times) + k) for k, each in enumerate(students)
        )
        times += [taken for each in await asyncio.gather(*rounds) for taken in each]
        peak = max(peak, megabytes(server))
    await costing
    yield compare("Three beside the costliest setting", single, times)
    yield "Memory with it", f"{before:.0f} MB, then at most {peak:.0f} MB", None

    await asyncio.gather(*(each.close() for each in students))
    working = await cores_in_use(server)
    await greedy.close()
    await asyncio.sleep(0.5)
    idle = await cores_in_use(server)
    yield (
        "Cores in use, and 0.5 s after it closed",
        f"{working:.2f}, {idle:.2f}",
        idle < working / 4,
    )


async def come_and_go(server, options):
    """Visitors come ten at a time, each to a mock of its own, move a slider and leave."""

    async def drop_in(k):
        student = await Student(server.url).arrive(f"/?seed={k + 2}")
        await student.explore(["b_p"], 0.1, k, period=0.1)
        await student.close()

    levels = []
    for quarter in np.array_split(np.arange(options.passers_by), 4):
        for group in np.array_split(quarter, -(-len(quarter) // 10)):
            await asyncio.gather(*map(drop_in, group.tolist()))
        await asyncio.sleep(8)  # garbage is collected within 6 s of a visitor's leaving
        levels.append(megabytes(server))
    figures = ", ".join(f"{level:.0f}" for level in levels)
    label = f"Memory after each quarter of {options.passers_by} visitors"
    yield label, f"{figures} MB", levels[-1] <= LEVEL * levels[0]


def cpu_seconds(server):
    return sum(psutil.Process(server.process.pid).cpu_times()[:2])


async def cores_in_use(server):
    used = cpu_seconds(server)
    await asyncio.sleep(1)
    return cpu_seconds(server) - used


def megabytes(server):
    return psutil.Process(server.process.pid).memory_info().rss / 1e6


PARTS = {"class": whole_class, "costly": costly_visitor, "memory": come_and_go}


async def measure(server, options):
    await (await Student(server.url).arrive()).close()  # it may have to compile
    rows = [row for part in options.parts async for row in PARTS[part](server, options)]
    n_tracebacks = server.log.read_text().count("Traceback")
    return [*rows, ("Tracebacks in the server's log", n_tracebacks, n_tracebacks == 0)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--visitors", type=int, default=30)
    parser.add_argument("--seconds", type=float, default=120, help="that the class lasts")
    parser.add_argument("--passers-by", type=int, default=200, help="for the memory part")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--sliders", nargs="+", choices=POSITIONS, default=list(POSITIONS))
    parser.add_argument("--layers", nargs="+", default=["default", "workqueue"], help="numba's")
    parser.add_argument("--browser", action=argparse.BooleanOptionalAction, default=True)
    options, verdicts = parser.parse_args(), []
    for layer in options.layers:
        environment = os.environ | {"NUMBA_THREADING_LAYER": layer}
        command = "pfof", "serve", "--classroom", "--no-browser"
        with running_server(*command, env=environment) as server:
            rows = asyncio.run(measure(server, options))
        words = {True: "met", False: "MISSED", None: ""}
        table = [(name, figures, words[met]) for name, figures, met in rows]
        report(f"A class, with the {layer} threading layer", ("", "Measured", "Target"), table)
        verdicts += [row[2] for row in table]
    sys.exit("MISSED" in verdicts)


if __name__ == "__main__":
    main()
