"""The lessons and the sidebar's shortcuts, driven as a student would."""

from playwright.sync_api import expect

from pfof_engine.mock import MockSettings, make_mock, mock_table
from tests.browser.driver import running_server


def button(app, name):
    return app.page.get_by_role("button", name=name, exact=True)


def lesson(app, number):
    app.page.locator(".lessons").get_by_role("button").nth(number - 1).click()
    expect(app.page.locator(".words h2")).to_contain_text(f"{number}.")


def answer(app):
    return app.page.locator(".answer")


def quotes(app, tile):
    """Whether the answer holds the number on a tile of the scoreboard."""
    return app.tile(tile).inner_text() in " ".join(answer(app).locator("p").all_inner_texts())


def test_every_answer_follows_the_run(visit, server):
    app = visit(server, "?view=Learn")
    expect(app.page.locator(".words math")).to_have_count(2)
    button(app, "Answer").click()
    expect(answer(app)).to_contain_text("Not linked")
    app.type("b_p", 0.03)
    app.type("b_z", 35)
    expect(answer(app)).to_contain_text("Linked: d")
    button(app, "Pair B").click()
    expect(answer(app)).to_contain_text("a chance alignment")

    tiles = {3: "n_broken", 4: "n_swallowed", 5: "g1_tilde", 6: "g1_tilde", 7: "n_groups"}
    for number, tile in tiles.items():
        typed = app.box("b_p").input_value()
        lesson(app, number)
        expect(app.box("b_p")).not_to_have_value(typed)  # the lesson's starting point has come
        expect(answer(app)).to_be_hidden()
        app.type("b_p", b_p := (30 + number) / 1000)
        button(app, "Answer").click()
        app.until(lambda b_p=b_p: f"b_p={b_p:g}" in app.page.url)
        app.until(lambda tile=tile: quotes(app, tile))
        if number == 5:
            expect(answer(app)).to_contain_text("the two finders agree")
            app.type("sigma", 0.02)
            expect(answer(app)).to_contain_text("Errors carry members")
    button(app, "Next →").click()
    expect(app.box("b_p")).to_have_value("0.01")
    button(app, "Answer").click()
    expect(answer(app)).to_contain_text("The truth would choose")


def test_the_chain_grows_and_a_drag_breaks_it(visit, server):
    app = visit(server, "?view=Learn&lesson=2")
    caption = app.page.locator(".toy .caption")
    expect(caption).to_contain_text("Step 0: 1 in the group")
    button(app, "Next step").press("Enter")
    expect(caption).to_contain_text("Step 1: 5 in the group")
    button(app, "Answer").click()
    expect(answer(app)).to_contain_text("22, 4, 2")

    app.click("toy", 0.08, 0.70)
    expect(answer(app)).to_contain_text("a group of 4")
    app.page.mouse.move(*app.point("toy", 0, 0))
    app.page.mouse.down()
    app.page.mouse.move(*app.point("toy", 0, -0.42), steps=10)
    app.page.mouse.up()
    expect(answer(app)).to_contain_text("12, 9, 4, 2")
    button(app, "Move the bridge").press("Enter")
    expect(answer(app)).to_contain_text("22, 4, 2")
    button(app, "Show me").click()
    expect(caption).to_contain_text("4 in the group. Nobody is left")


def test_the_challenge_hides_the_map_and_keeps_the_record(visit, server):
    app = visit(server, "?view=Learn&lesson=9&sigma=0.04&b_p=0.04&b_z=2&p_th=0.01")
    record, first = app.page.locator(".record"), app.tile("g1_tilde").inner_text()
    expect(record).to_contain_text(first)
    expect(app.box("b_p")).to_have_value("0.04")  # a link's settings outrank the lesson's
    app.type("b_p", 0.06)
    expect(app.tile("g1_tilde")).not_to_have_text(first)
    assert not app.column("heat cells", "image")
    button(app, "Show me").click()
    best = min(v for v in app.until(lambda: app.column("heat cells", "image")) if v is not None)
    expect(app.tile("g1_tilde")).to_have_text(f"{best:.3f}")
    expect(answer(app)).to_contain_text("above it")
    expect(record).to_contain_text(first)


def test_presets_play_reset_and_the_keyboard(app):
    start = app.box("b_p").input_value()
    button(app, "COSMOS").press("Enter")
    expect(app.box("sigma")).to_have_value("0.01")
    slider = app.page.get_by_role("slider", name="Photo-z error σ")
    slider.press("ArrowRight")
    expect(app.box("sigma")).to_have_value("0.0103")
    expect(slider).to_have_attribute("aria-valuetext", "0.0103")
    expect(app.page.get_by_role("slider", name="Redshift slice, from")).to_be_visible()
    expect(app.page.get_by_role("textbox", name="Sky length b_p")).to_have_value("0.044")

    button(app, "▶ Play bₚ").click()
    app.until(lambda: 0.006 < float(app.box("b_p").input_value()) < 0.04)
    button(app, "❚❚ Pause").click()
    expect(button(app, "▶ Play bₚ")).to_be_visible()
    paused = app.box("b_p").input_value()
    app.page.wait_for_timeout(500)
    assert app.box("b_p").input_value() == paused
    button(app, "▶ Play σ").click()
    app.until(lambda: float(app.box("sigma").input_value()) < 0.01)
    button(app, "Reset").click()
    expect(button(app, "▶ Play σ")).to_be_visible()
    expect(app.box("b_p")).to_have_value(start)
    expect(app.box("sigma")).to_have_value("0.06")


def test_a_tablet_holds_large_dark_type(visit, server):
    app = visit(server, "?view=Learn&lesson=7&projector=true&dark=true", size=(768, 1024))
    app.until(lambda: app.column("valley cells", "image"))
    for part in (".lessons button", ".lesson", ".words math", ".valley", ".shortcuts button"):
        box = app.page.locator(part).last.bounding_box()
        assert box["width"] > 50 and box["x"] + box["width"] <= 768, part
    ink = app.page.locator(".words h2").evaluate("title => getComputedStyle(title).color")
    expect(app.page.locator(".seed label")).to_have_css("color", ink)


def test_an_own_catalog_is_set_aside_and_comes_back(visit, tmp_path):
    file = tmp_path / "<b>mine.csv"
    mock_table(make_mock(MockSettings(area=0.05))).write(file)
    with running_server("pfof", "serve", file, "--no-browser") as server:
        app = visit(server, "?view=Learn&b_p=0.077")
        expect(app.page.locator(".offer")).to_contain_text("<b>mine.csv")
        expect(button(app, "COSMOS")).to_be_disabled()
        button(app, "Switch to the mock").click()
        expect(app.page.locator(".catalog")).to_contain_text("Mock")
        assert app.until(lambda: app.column("link galaxies", "x"))
        button(app, "Back to my catalog").click()
        expect(app.page.locator(".catalog")).to_contain_text("mine.csv")
        expect(app.box("b_p")).to_have_value("0.077")
        app.page.close()
        assert app.problems() == []
