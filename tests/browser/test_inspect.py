"""The click paths of the Inspect view, on the default mock and on a catalog with no truth."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from pfof_engine import MockSettings, make_mock, simulate_photo_z
from tests.browser.driver import running_server


def press(app, card, name):
    app.page.locator(card).get_by_role("button", name=name, exact=True).click()


def title(app):
    return app.page.locator(".reason h3")


def cell(app, table, row, field="id"):
    return (
        app.page.locator(f".{table} .tabulator-row").nth(row).locator(f"[tabulator-field={field}]")
    )


def choose(app, table, row, kind):
    """Click a row, and wait until its group and that group's reasons are on the page."""
    group = cell(app, table, row).inner_text()
    cell(app, table, row).click()
    expect(title(app)).to_contain_text(re.compile(rf"{kind} group {group}\b"))
    if table == "worst" and "unknown" not in app.page.locator(".summary .small").inner_text():
        expect(app.page.locator(".why")).to_contain_text(re.compile(rf"group {group}\b"))
        expect(app.page.locator(".along-p_th")).to_contain_text(re.compile(r"Pth \S"))
    return group


def open_inspect(visit, server):
    app = visit(server, "/?view=Inspect")
    app.until(lambda: app.column("tree branches", "start"))
    return app


@pytest.fixture
def view(visit, server):
    return open_inspect(visit, server)


def test_lists_and_sky_map_select_each_other(view):
    page = view.page
    expect(title(view)).to_contain_text(f"group {cell(view, 'worst', 0).inner_text()}:")
    page.locator(".worst .tabulator-col[tabulator-field=z]").click()
    redshifts = page.locator(".worst .tabulator-cell[tabulator-field=z]")
    view.until(lambda: (z := redshifts.all_inner_texts()) and z == sorted(z))
    first = choose(view, "worst", 1, "Found")
    circle = [view.column("selected circle", name) for name in "xy"]
    press(view, ".worst", "Next")
    expect(title(view)).to_contain_text(f"group {cell(view, 'worst', 2).inner_text()}:")
    assert [view.column("selected circle", name) for name in "xy"] != circle
    press(view, ".worst", "Previous")
    expect(title(view)).to_contain_text(f"group {first}:")

    richest = np.argmax(view.column("found circles", "richness"))
    view.click("sky-map", *(view.column("found circles", name)[richest] for name in "xy"))
    expect(title(view)).not_to_contain_text(f"group {first}:")
    members = int(re.search(r"(\d+) members", title(view).inner_text())[1])
    assert len(view.column("line-of-sight galaxies", "true_z")) >= members


def test_axes_follow_the_selection_after_the_tab_was_left(view):
    view.tab("Explore")
    expect(view.page.locator(".heat-map")).to_be_visible()
    view.tab("Inspect")
    choose(view, "worst", 6, "Found")
    shown = len(view.column("line-of-sight galaxies", "true_z"))
    view.until(lambda: 0.9 * shown < view.model("line-of-sight", "m.x_range.end") < 1.3 * shown)


def test_a_tablet_has_room_for_the_reasons_and_a_remark(view):
    def box(name):
        return view.page.locator(name).bounding_box()

    def is_above(upper, lower):
        return box(upper)["y"] + box(upper)["height"] <= box(lower)["y"]

    for width, height in (768, 1024), (1024, 768):
        view.page.set_viewport_size({"width": width, "height": height})
        view.until(lambda: is_above(".sky-map", ".reason") and is_above(".along-p_th", ".mark"))
        assert box(".remark input")["width"] > 150


def test_markup_in_a_catalog_stays_text(visit, tmp_path):
    catalog, markup = simulate_photo_z(make_mock(MockSettings(area=0.05)), 0.01), "<img src=x>"
    halos = [f"{markup}{halo}" if halo >= 0 else "" for halo in catalog.truth.group_id]
    columns = {name: getattr(catalog, name) for name in ("ra", "dec", "z", "z_err")}
    columns |= {f"{markup}id": [f"{markup}{row}" for row in catalog.row], f"{markup}halo": halos}
    pd.DataFrame(columns).to_csv(file := tmp_path / f"{markup}.csv", index=False)
    roles = "--column", f"id={markup}id", "--column", f"halo_id={markup}halo"
    with running_server("pfof", "serve", file, *roles, "--no-browser") as server:
        view = visit(server, "/?view=Inspect")
        view.page.locator(".failure select").select_option(label="Richest found groups")
        expect(view.page.locator(".catalog")).to_contain_text(file.name)
        expect(view.page.locator(".pair .tests")).to_contain_text(f"id {markup}")
        for plot, source, x, y in [
            ("sky-map", "sky points", "x", "y"),
            ("close-up", "close-up galaxies", "east", "north"),
            ("line-of-sight", "line-of-sight galaxies", "x", "z"),
        ]:
            point = (view.until(lambda s=source, c=c: view.column(s, c))[0] for c in (x, y))
            assert markup in view.hover(plot, *point)
        assert view.page.locator("img[src=x]").count() == 0
        assert view.problems() == []


def test_the_buttons_split_and_join_and_the_pin_shows_it(view):
    page = view.page
    for row in range(7):
        found = choose(view, "worst", row, "Found")
        is_one_pair = cell(view, "worst", row, "swallowed").inner_text() == "2"
        if is_one_pair and "part below" in page.locator(".along-b_p .small").inner_text():
            break
    stated = float(re.search(r"= ([\d.]+)", page.locator(".along-b_p .small").inner_text())[1])
    expect(page.locator(".pair h3")).to_contain_text("Pair: linked")
    press(view, ".reason", "Apply bₚ")
    expect(page.locator(".pair .tests")).to_contain_text(re.compile("Sky fails.*just over"))
    expect(title(view)).not_to_contain_text("overmerged")
    assert float(view.box("b_p").input_value()) == pytest.approx(stated, rel=1e-4)
    press(view, ".reason", "Undo apply")
    expect(title(view)).to_contain_text(f"Found group {found}: overmerged")

    page.locator(".failure select").select_option(index=1)
    expect(title(view)).to_contain_text("Real group")
    expect(page.locator(".worst .tabulator-selected")).to_have_count(1)
    for row in range(7):
        choose(view, "worst", row, "Real")
        if "They join" in page.locator(".along-b_p .small").inner_text():
            break
    before = page.locator(".why .small").inner_text().split(".")[0]
    held = re.search(r"holds (\d+) of", page.locator(".along-b_p .small").inner_text())[1]
    press(view, ".lists", "Compare")
    page.get_by_role("button", name="Pin this setting").click()
    expect(page.locator(".comparison")).to_contain_text("0 fixed")
    press(view, ".reason", "Apply bₚ")
    expect(page.locator(".summary")).to_contain_text(f"it has {held} in found group")
    expect(page.locator(".why")).not_to_contain_text(before)
    expect(page.locator(".changes .c1")).to_contain_text(re.compile(r"\+0\.\d*[1-9]"))
    choose(view, "changed", 0, "Real")
    expect(title(view)).to_contain_text("two-way")


def test_without_truth_pairs_stability_and_marks_work(visit, tmp_path):
    catalog = simulate_photo_z(make_mock(MockSettings(area=0.1)), 0.01)
    columns = {name: getattr(catalog, name) for name in ("ra", "dec", "z", "z_err")}
    ids = [f"<b>{row}</b>" for row in catalog.row]
    pd.DataFrame(columns | {"id": ids}).to_csv(tmp_path / "field.csv", index=False)
    with running_server("pfof", "serve", tmp_path / "field.csv", "--no-browser") as server:
        view = open_inspect(visit, server)
        page = view.page
        choose(view, "worst", 6, "Found")
        expect(page.locator(".summary")).to_contain_text("Stability")
        expect(page.locator(".flow")).to_contain_text("needs real groups")
        view.tab("Explore")  # plots must still take clicks after their tab was closed
        expect(page.locator(".scoreboard")).to_be_visible()
        view.tab("Inspect")
        expect(page.locator(".close-up .caption")).to_contain_text("members")
        view.until(lambda: view.model("close-up", "Bokeh.index.find_one(m)?.has_finished()"))

        east, north, names = (view.column("close-up galaxies", c) for c in ("east", "north", "id"))
        ends = np.argsort(east)[[0, -1]]
        view.click("close-up", east[ends[0]], north[ends[0]])
        expect(page.locator(".pair .tests")).to_contain_text("click a second")
        page.wait_for_timeout(350)  # or it would be a double click
        view.click("close-up", east[ends[1]], north[ends[1]])
        expect(page.locator(".pair .tests")).to_contain_text(f"id {names[ends[1]]}")
        expect(page.locator(".pair .tests")).to_contain_text("Sky fails")

        x0, y0, x1, y1 = (
            np.array(view.column("close-up links", c)) for c in ("x0", "y0", "x1", "y1")
        )
        x, y = (x0 + x1) / 2, (y0 + y1) / 2
        clearest = np.hypot(x[:, None] - east, y[:, None] - north).min(axis=1).argmax()
        page.wait_for_timeout(350)
        view.click("close-up", x[clearest], y[clearest])
        expect(page.locator(".pair h3")).to_contain_text("Pair: linked")

        marked_at, remark = (
            float(view.box("b_p").input_value()),
            "=<img src=x>, two cores",
        )
        page.locator(".remark input").fill(remark)
        press(view, ".mark", "overmerged")
        summary = title(view).inner_text()
        view.type("b_p", 0.1)
        expect(title(view)).not_to_have_text(summary)
        press(view, ".lists", "Marks")
        expect(cell(view, "marked", 0, "remark")).to_have_text(remark)
        cell(view, "marked", 0, "verdict").click()
        expect(page.locator(".detail")).to_contain_text(f"{len(names)} of its {len(names)} members")
        with page.expect_download() as download:
            page.get_by_role("button", name="Download").click()
        (mark,) = pd.read_csv(download.value.path()).to_dict("records")
        assert (mark["verdict"], mark["b_p"]) == ("overmerged", marked_at)
        assert mark["remark"] == f"'{remark}"  # no formula to a spreadsheet
        assert json.loads(mark["members"]) == names
        assert view.problems() == []
