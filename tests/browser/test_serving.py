"""Links, the notebook, and what keeps the visitors of one server apart. All on loopback."""

import asyncio
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import parse_qs, urlsplit
from urllib.request import urlopen
from zipfile import ZipFile

import numpy as np
import psutil
import pytest
from astropy.table import Table
from playwright.sync_api import expect
from tornado.httpclient import HTTPClientError

import dashboard
from benchmarks.classroom import cores_in_use
from benchmarks.visitor import Visitor
from dashboard import network
from dashboard.link import decode, encode
from dashboard.state.controls import Controls
from pfof_engine import InputError, MockSettings, find_groups, make_mock, read_catalog
from tests.browser.driver import Driver, Server, running_server

MARKUP = "<img src=x onerror=alert(1)>"


def run(coroutine):
    with ThreadPoolExecutor(1) as thread:  # Playwright has this thread's event loop
        return thread.submit(asyncio.run, coroutine).result()


def listening(process):
    return {c.laddr.ip for c in process.net_connections() if c.status == psutil.CONN_LISTEN}


@pytest.fixture(scope="module")
def table():
    mock = make_mock(MockSettings(area=0.05, seed=3))
    return Table({"ra": mock.ra, "dec": mock.dec, "z": mock.z, "halo_id": mock.truth.group_id})


@pytest.fixture(scope="module")
def classroom(table, tmp_path_factory):
    file = tmp_path_factory.mktemp("private-folder") / "field.ecsv"
    table.write(file)
    options = "--sigma-z", "0", "--area", "0.05", "--host-name", "pfof.test", "--no-browser"
    with running_server("pfof", "serve", file, "--classroom", *options) as server:
        yield server


def test_every_control_survives_as_text():
    controls = Controls(b_p=0.1 / 3, p_th=1e-7, viewport=(np.pi, -1.0, 1e-3), z_slice=(0.1, 0.7))
    for values in (Controls(), controls):
        for name in set(values.param) - {"name"}:
            value = getattr(values, name)
            assert decode(values.param[name], encode(value)) == value, name


def test_the_address_restores_the_view_and_reports_bad_values(visit, server):
    member = make_mock(MockSettings(area=0.2)).truth.groups.members[0]
    good = f"b_p=0.0312345678912&area=0.2&dark=true&lesson=3&selection=real,{member}"
    app = visit(server, f"/?b_z={MARKUP}&sgima=1&seed=-1&viewport=nan,0,1&{good}")
    for words in (f"b_z={MARKUP}", "try sigma", "seed=-1 (it takes a whole", "viewport=nan"):
        expect(app.page.locator(".notice")).to_contain_text(words)
    expect(app.page.locator(".catalog")).to_contain_text("in 0.2 deg²")
    selected = app.until(lambda: app.column("selected circle", "x"))

    entries = app.page.evaluate("history.length")
    app.drag("b_z", 20)
    app.page.mouse.move(*app.point("sky-map", selected[0], app.column("selected circle", "y")[0]))
    app.page.mouse.wheel(0, -200)
    app.until(lambda: "viewport" in app.page.url)
    query = parse_qs(urlsplit(app.page.url).query)
    assert query.items() >= parse_qs(good).items()
    assert query["b_z"] == [app.box("b_z").input_value()]
    assert app.page.evaluate("history.length") == entries

    again = visit(server, f"/?{urlsplit(app.page.url).query}")
    expect(again.tile("g1_tilde")).to_have_text(app.tile("g1_tilde").inner_text())
    assert again.until(lambda: again.column("selected circle", "x")) == selected
    ends = "[m.y_range.start, m.y_range.end]"
    assert again.model("sky-map", ends) == pytest.approx(app.model("sky-map", ends), abs=1e-3)


def test_only_a_classroom_listens_beyond_loopback(server, classroom):
    assert listening(psutil.Process(server.process.pid)) == {"127.0.0.1"}
    assert listening(psutil.Process(classroom.process.pid)) == {"0.0.0.0"}


def test_origins(server, classroom):
    async def admits(running, host, port=None):
        visitor = Visitor(running.url)
        origin = f"http://{host}:{port or urlsplit(running.url).port}"
        try:
            return await visitor.connect(await visitor.fetch_token(), origin)
        except HTTPClientError as refusal:
            assert refusal.code == 403
            return False

    printed = re.findall(r"http://([\w.-]+):", classroom.log.read_text())
    assert {"pfof.test", *network.own_addresses()} <= set(printed)
    for host in {*printed[1:3], socket.gethostname()}:
        assert run(admits(classroom, host)), host
    assert not run(admits(classroom, "elsewhere.test"))
    assert not run(admits(classroom, "localhost", port=1))
    assert run(admits(server, "127.0.0.1"))
    assert not run(admits(server, "pfof.test"))


def test_a_student_gets_no_other_session_no_traceback_and_no_long_work(classroom):
    async def try_things():
        owner, other = await Visitor(classroom.url).open(), Visitor(classroom.url)
        await owner.until(lambda: owner.tiles)
        assert not await other.connect(owner.token)
        with pytest.raises(HTTPClientError, match="403"):
            await other.fetch_token("/?bokeh-session-id=chosen")

        owner.click("Tune all three")  # which the page shows as disabled
        await owner.until(lambda: owner.says("--allow-studies"))
        owner.set(owner.widget("b_p", "Slider"), {"not": "a number"})
        await owner.until(lambda: owner.errors)
        assert owner.errors[0]["traceback"] is None

    run(try_things())


def test_the_lecturers_folder_reaches_neither_the_page_nor_a_download(browser, classroom):
    app, received = Driver(browser, classroom), []
    app.page.on("websocket", lambda link: link.on("framereceived", lambda f: received.append(f)))
    app.open().tab("Data")
    expect(app.page.get_by_text("This server takes no uploads")).to_be_visible()
    app.page.get_by_role("button", name="Download", exact=True).click()
    app.page.get_by_role("button", name="Make the files").click()
    with app.page.expect_download() as download:
        app.page.get_by_text("Download groups.zip").click()
    with ZipFile(download.value.path()) as archive:
        received += [archive.read(name) for name in archive.namelist()]
    app.page.close()
    assert "field.ecsv" in str(received)
    assert not re.findall(r".{40}private-folder.{40}", str(received))


def test_values_are_checked_on_the_server_and_leaving_ends_the_work(server):
    async def overreach():
        visitor = await Visitor(server.url).open()
        await visitor.until(lambda: visitor.mapped_at)
        area, b_p = visitor.widget("area", "Spinner"), visitor.widget("b_p", "TextInput")
        visitor.set(area, 900)
        visitor.set(b_p, "1e9")
        await visitor.until(lambda: visitor.says("Type a number"))
        visitor.set(b_p, "0.03")
        await visitor.until(lambda: visitor.values[area, "value"] == 1, timeout=20)
        assert visitor.says("in 1 deg²")
        await visitor.close()

        visitor = await Visitor(server.url).open("/?area=2&b_p=9&b_z=1000")  # minutes of work
        await visitor.until(lambda: visitor.says("groups…") or visitor.says("Compiling"))
        assert await cores_in_use(server) > 0.04
        await visitor.close()
        assert any([await cores_in_use(server) < 0.04 for _ in range(2)])

    run(overreach())


def test_a_notebook_shows_its_own_table(visit, table, monkeypatch):
    with pytest.raises(InputError, match="Try sigma_z"):
        dashboard.show(table, sigmaz=0)
    setting = {"b_p": 0.05, "b_z": 1.5, "p_th": 0.5}
    explorer = dashboard.show(table, area=0.05, sigma_z=0, **setting)
    assert f'<iframe src="{explorer.url}"' in explorer._repr_html_()
    assert listening(psutil.Process()) == {"127.0.0.1"}
    with pytest.raises(OSError, match="404"):
        urlopen(f"http://{urlsplit(explorer.url).netloc}/")

    app = visit(Server(explorer.url, Path(__file__), None))
    expected = find_groups(read_catalog(table, area=0.05, sigma_z=0), **setting)
    expect(app.tile("n_groups")).to_have_text(f"{len(expected):,}")
    assert np.array_equal(explorer.groups.group_id, expected.group_id)

    monkeypatch.setattr("dashboard.page.Sidebar", lambda session: Path("/no/such").read_text())
    broken = app.page.context.browser.new_page()
    broken.goto(explorer.url)
    expect(broken.locator(".bk-Div")).to_have_text(re.compile(r"^Something went wrong[^/]*$"))
    broken.close()

    explorer.close()
    expect(app.page.get_by_role("alert")).to_contain_text("Reload the page")
    assert listening(psutil.Process()) == set()
