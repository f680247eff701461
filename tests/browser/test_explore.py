"""The main view, driven as a user would."""

import re
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from pfof_engine import MockSettings, find_groups, make_mock, score_groups, simulate_photo_z
from tests.browser.driver import running_server

SLIDERS = ("b_p", "b_z", "p_th", "sigma")


def engine_scores(app):
    b_p, b_z, p_th, sigma = (float(app.box(name).input_value()) for name in SLIDERS)
    catalog = simulate_photo_z(make_mock(MockSettings()), sigma)
    return score_groups(find_groups(catalog, b_p, b_z, p_th), catalog)


def sky_ranges(app):
    return app.model("sky-map", "[m.x_range.start, m.x_range.end, m.y_range.start, m.y_range.end]")


def test_first_view_is_whole_legible_and_good(app):
    app.until(lambda: app.column("sky image", "image") and app.column("heat cells", "image"))
    for part in (*SLIDERS, "scoreboard", "sky-map", "heat-map", "mass-maps"):
        box = app.page.locator(f".{part}").first.bounding_box()
        assert box["y"] + box["height"] <= 900 and box["x"] + box["width"] <= 1440, part
    expect(app.page.locator(".sky-map .caption")).to_contain_text("richest of")
    best = min(value for value in app.column("heat cells", "image") if value is not None)
    assert float(app.tile("g1_tilde").inner_text()) < best + 0.02

    left, right, bottom, top = sky_ranges(app)
    width, height = app.model("sky-map", "[m.inner_width, m.inner_height]")
    assert left > right  # east is to the left
    assert (left - right) / width == pytest.approx((top - bottom) / height, rel=0.01)


def test_each_slider_changes_the_plots_and_zoom_survives(app):
    app.until(lambda: app.column("heat cells", "image"))
    whole = sky_ranges(app)
    app.page.mouse.move(*app.point("sky-map", 150, 0))
    app.page.mouse.wheel(0, -200)
    app.until(lambda: sky_ranges(app) != whole)
    app.page.wait_for_timeout(400)
    zoomed = sky_ranges(app)

    for name in SLIDERS:
        plots = [("found circles", "x"), ("purity-map cells", "image")]
        plots.append(
            ("heat cells", "image") if name in ("p_th", "sigma") else ("heat current", name)
        )
        before = [app.column(*plot) for plot in plots]
        app.drag(name, 14 if name.startswith("b") else -14, steps=7)
        for plot, old in zip(plots, before, strict=True):
            app.until(lambda plot=plot, old=old: app.column(*plot) != old)
        app.page.wait_for_timeout(300)

    def shows_the_latest_setting():
        scores = engine_scores(app)
        shown = [app.tile(name).inner_text() for name in ("g1_tilde", "n_groups", "n_swallowed")]
        return shown == [f"{scores.g1_tilde:.3f}", f"{scores.n_found:,}", f"{scores.n_swallowed:,}"]

    app.until(shows_the_latest_setting)
    assert sky_ranges(app) == pytest.approx(zoomed, abs=2e-3)

    for _ in range(6):
        app.page.mouse.move(*app.point("sky-map", 150, 0))
        app.page.mouse.wheel(0, -150)
    app.until(lambda: app.column("sky points", "id") and not app.column("sky image", "image"))


def test_heat_map_moves_the_sliders(app):
    app.tab("Learn")  # plots must still take clicks after their tab has been left
    expect(app.page.locator(".heat-map")).to_have_count(0)
    app.tab("Explore")
    expect(app.page.get_by_text("Best cell: g")).to_be_visible()
    b_p, b_z = (
        np.array(app.until(lambda n=n: app.column("heat cells", n))) for n in ("b_p", "b_z")
    )
    cell = 24 * 12 + 6
    app.click("heat-map", b_p[cell], b_z[cell])
    expect(app.tile("g1_tilde")).to_have_text(f"{app.column('heat cells', 'image')[cell]:.3f}")
    assert float(app.box("b_p").input_value()) == pytest.approx(b_p[cell], rel=1e-5)
    assert app.column("heat barred", "b_p")

    app.page.get_by_role("button", name="Go to optimum").click()
    best = re.search(r"= (0\.\d+) at", app.page.get_by_text("Best cell: g").inner_text())[1]
    expect(app.tile("g1_tilde")).to_have_text(best)


def test_hopeless_settings_are_explained(app):
    notice = app.page.locator(".notice")
    app.type("b_p", 0.25)
    expect(notice).to_contain_text("percolate")
    app.type("b_p", 0.03)
    app.type("p_th", 0.0035)
    expect(notice).to_contain_text("Nothing links at 0.")
    app.type("p_th", 1)
    expect(app.tile("p1")).to_have_text("—")
    app.type("p_th", "many")
    expect(app.page.locator(".p_th .result")).to_contain_text("Type a number")
    expect(app.box("p_th")).to_have_value("1")


def test_outcome_colours_filter_and_a_click_selects(app):
    app.page.locator(".colour_by select").select_option(label="Colour by outcome")
    for label in ("two-way", "one-way", "fragmented", "spurious", "missed"):
        app.page.locator(".legend").get_by_label(label).uncheck()
    app.until(lambda: set(app.column("found circles", "outcome")) == {6})
    x, y = (app.column("found circles", name)[0] for name in "xy")
    app.click("sky-map", x, y)
    assert app.until(lambda: app.column("selected circle", "x")) == pytest.approx([x], abs=0.01)


def test_the_sky_map_names_a_real_group_by_its_id(app):
    real = make_mock(MockSettings()).truth.groups
    x, y = (app.until(lambda n=n: app.column("real circles", n))[0] for n in "xy")
    assert re.search(
        rf"real group:\s*{real.id[real.richness.argmax()]}\b", app.hover("sky-map", x, y)
    )


def test_the_map_of_richness_spans_its_colour_bar(app):
    app.page.locator(".mass-maps select").select_option(label="Richness")
    app.until(lambda: app.model("purity-map", "m.title.text") == "Real richness")

    def cells(column):
        return np.array(app.column("purity-map cells", column), float)

    app.until(lambda: np.nanmax(cells("value")) > 50)
    assert 2 * 100 ** cells("image") == pytest.approx(cells("value"), rel=1e-4, nan_ok=True)


def test_a_checkbox_takes_clicks_on_its_label(app):
    app.tab("Studies")
    box = app.page.get_by_role("checkbox").first
    box.locator("..").click()
    expect(box).to_be_checked()


def test_a_slow_change_fades_the_plots_and_the_page_still_answers(app):
    app.type("area", 7)
    expect(app.page.locator(".sky-map")).to_have_css("opacity", "0.4")
    app.type("area", 0.2)
    expect(app.page.locator(".catalog")).to_contain_text("in 0.2 deg²")
    expect(app.page.locator(".sky-map")).to_have_css("opacity", "1")


def test_dark_theme_switches_on_and_off(app):
    for colour, plot in (("rgb(20, 23, 28)", "#1e232b"), ("rgb(242, 244, 247)", "#ffffff")):
        app.page.get_by_role("button", name="Dark").click()
        expect(app.page.locator("body")).to_have_css("background-color", colour)
        app.until(lambda plot=plot: app.model("sky-map", "m.background_fill_color") == plot)


def test_the_refined_method_takes_the_sliders_place(app):
    papers = float(app.tile("g1_tilde").inner_text())
    app.page.locator(".method").get_by_role("button", name="Refined").click()
    app.until(lambda: float(app.tile("g1_tilde").inner_text()) < 0.85 * papers)
    expect(app.page.locator(".b_p")).to_be_hidden()
    purity = float(app.tile("p2").inner_text())
    app.type("min_reliability", 0.8)
    app.until(lambda: float(app.tile("p2").inner_text()) > purity + 0.1)


def test_cosmos_shows_groups_and_says_what_scores_need(visit, shared_data):
    file = shared_data / "cosmos" / "mass_complete_environment_catalog.csv"
    options = "--column", "z=photo_z", "--sigma-z", "0.008", "--no-browser"
    with running_server("pfof", "serve", file, *options) as server:
        app = visit(server)
        assert int(app.tile("n_groups").inner_text().replace(",", "")) > 500
        assert app.until(lambda: app.column("found circles", "x"))
        expect(app.page.locator(".sigma")).to_contain_text("the finder assumes")
        expect(app.page.locator(".heat-map")).to_contain_text("--reference")
        app.page.close()
        assert app.problems() == []


def test_plain_panel_serve(visit):
    root = Path(__file__).parents[2]
    command = "panel", "serve", "dashboard", "--address", "127.0.0.1"
    with running_server(*command, path="/dashboard", cwd=root) as server:
        app = visit(server)
        assert app.until(lambda: app.column("found circles", "x"))
        app.page.close()
        assert app.problems() == []
