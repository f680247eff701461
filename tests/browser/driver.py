"""Start a server and work its page as a user would."""

import socket
import subprocess
import sysconfig
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import expect

PATIENCE = 120  # seconds: a first start compiles the engine
expect.set_options(timeout=PATIENCE * 500)


class Server(NamedTuple):
    url: str
    log: Path
    process: subprocess.Popen


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def running_server(program, *arguments, path="", **options):
    """Run one of this environment's programs with `--port`, until the block ends."""
    port = free_port()
    command = [Path(sysconfig.get_path("scripts"), program), *arguments, "--port", str(port)]
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("w") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log, **options)
        try:
            deadline = time.monotonic() + PATIENCE
            while True:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                alive = process.poll() is None and time.monotonic() < deadline
                assert alive, Path(log.name).read_text()
                time.sleep(0.02)
            yield Server(f"http://localhost:{port}{path}", Path(log.name), process)
        finally:
            process.kill()
            process.wait()


class Driver:
    """A browser tab. `page` is Playwright's; its CSS selectors reach into shadow roots."""

    def __init__(self, browser, server, size=(1440, 900)):
        self.server, self._problems = server, []
        self._log_start = len(server.log.read_text())
        self.page = browser.new_page(viewport={"width": size[0], "height": size[1]})
        self.page.set_default_timeout(PATIENCE * 500)
        self.page.on("pageerror", lambda error: self._problems.append(str(error)))
        self.page.on("console", self._on_console)
        self.page.on("request", self._on_request)

    def _on_console(self, message):
        ended = self.server.process and self.server.process.returncode is not None
        if ended and "net::ERR_" in message.text:  # a test's own server stops before its page
            return
        if message.type == "error" or message.text.endswith("could not set initial ranges"):
            self._problems.append(message.text)

    def _on_request(self, request):
        origin = "/".join(self.server.url.split("/")[:3])
        if not request.url.startswith((origin, "data:", "blob:")):
            self._problems.append(f"external request: {request.url}")

    def problems(self):
        log = self.server.log.read_text()[self._log_start :] if self.server.log.exists() else ""
        return self._problems + [log] * ("Traceback" in log)

    def open(self, query=""):
        self.page.goto(self.server.url + query)
        expect(self.page.locator(".catalog")).to_contain_text("galaxies", timeout=PATIENCE * 1000)
        return self

    def tab(self, name):
        self.page.locator(".tabs").get_by_role("button", name=name).click()

    def box(self, control):
        return self.page.locator(f".{control} input")

    def type(self, control, value):
        self.box(control).fill(str(value))
        self.box(control).press("Enter")

    def drag(self, control, pixels, steps=5):
        handle = self.page.locator(f".{control} .noUi-handle").first.bounding_box()
        x, y = handle["x"] + handle["width"] / 2, handle["y"] + handle["height"] / 2
        self.page.mouse.move(x, y)
        self.page.mouse.down()
        self.page.mouse.move(x + pixels, y, steps=steps)
        self.page.mouse.up()

    def tile(self, name):
        return self.page.locator(f".tile.{name} b")

    def model(self, name, expression):
        """Evaluate JavaScript in which `m` is the Bokeh model called `name`."""
        find = "const m = [...Bokeh.documents[0].all_models].findLast(m => m.name == name)"
        return self.page.evaluate(f"name => {{ {find}; return m ? {expression} : null }}", name)

    def column(self, source, name):
        """Return a column of a named data source; an image column comes flattened, NaN as None."""
        flat = "flatMap(v => ArrayBuffer.isView(v) ? Array.from(v) : [v])"
        values = f"Array.from(m.data['{name}'] ?? []).{flat}.map(v => v !== v ? null : v)"
        return self.model(source, values) or []

    def until(self, condition, seconds=PATIENCE / 2):
        """Wait until `condition()` is true, and return its value."""
        deadline = time.monotonic() + seconds
        while not (value := condition()):
            assert time.monotonic() < deadline, f"timed out; problems: {self.problems()}"
            self.page.wait_for_timeout(40)
        return value

    def point(self, plot, x, y):
        """Return the page coordinates of a data point of a named plot."""
        return self.model(
            plot,
            "(v => { const r = v.canvas_view.el.getBoundingClientRect();"
            f"return [r.x + v.frame.x_scale.compute({x}), r.y + v.frame.y_scale.compute({y})] }})"
            "(Bokeh.index.find_one(m))",
        )

    def hover(self, plot, x, y):
        """Point at a data point until a tooltip shows, and return the text of all tooltips."""

        def tooltips():
            self.page.mouse.move(0, 0)
            self.page.mouse.move(*self.point(plot, x, y))
            self.page.wait_for_timeout(100)
            return " ".join(self.page.locator(".bk-tooltip-content:visible").all_inner_texts())

        return self.until(tooltips)

    def click(self, plot, x, y):
        self.page.mouse.click(*self.point(plot, x, y))
