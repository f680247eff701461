"""The Studies tab, driven as a user would."""

import re
from base64 import b64decode
from io import BytesIO

from astropy.table import Table
from matplotlib.image import imread
from playwright.sync_api import expect

from pfof_engine import run_study


def press(part, label):
    part.get_by_role("button", name=label, exact=True).click()


def is_dark(png):
    return imread(BytesIO(png))[0, 0, :3].max() < 0.3


def darkens(app, part):
    """Switch to the dark theme, and wait for the figure in `part` to follow."""

    def shown():
        return b64decode(part.locator("img").get_attribute("src").partition(",")[2])

    assert not is_dark(shown())
    press(app.page, "Dark")
    app.until(lambda: is_dark(shown()))


def open_study(app, title):
    app.tab("Studies")
    press(app.page.locator(".menu"), title)
    study = app.page.locator(".study")
    expect(study.locator("h3")).to_have_text(title)
    return study


def test_a_subset_is_tuned_reported_and_explored(app):
    app.tab("Studies")
    report = app.page.locator(".tuning-report")
    expect(report).to_contain_text("Press Tune")
    report.get_by_role("checkbox").check()
    expect(report.locator(".rate")).to_be_visible()
    press(report, "Tune")
    expect(report.locator("img")).to_be_visible()
    darkens(app, report)
    for words in ("50% of the galaxies to i = 22.5", "On held-out regions", "shallower"):
        expect(report).to_contain_text(words)
    b_p = re.search(r"The optimum is bp = ([\d.]+),", report.locator(".words").inner_text())[1]
    press(report, "Explore this setting")
    expect(app.box("b_p")).to_have_value(b_p)

    app.type("sigma", 0.01)
    app.tab("Studies")
    expect(report).to_contain_text("Press Tune")  # that report was of another field


def test_points_arrive_until_cancelled_and_another_study_then_runs(app):
    study = open_study(app, "Scores against photo-z error")
    app.type("study .area", 0.1)
    press(study, "Run")
    expect(study.locator("img")).to_be_visible()
    expect(study).to_contain_text("result so far")
    expect(study.locator("progress")).to_be_visible()
    press(study, "Cancel")
    expect(study.locator("progress")).to_have_count(0)

    open_study(app, "Red and blue members")
    app.type("study .area", 0.2)
    app.type("study .sigma_z", 0)
    press(study, "Run")
    expect(study.locator("code")).to_contain_text("pfof study colours --area 0.2")
    box = study.bounding_box()
    assert box["x"] + box["width"] <= 1440
    darkens(app, study)
    with app.page.expect_download() as picture:
        study.get_by_text("PNG", exact=True).click()
    assert not is_dark(picture.value.path().read_bytes())  # files are for print
    with app.page.expect_download() as download:
        study.get_by_text("Table", exact=True).click()
    assert download.value.suggested_filename == "colours.ecsv"
    table = Table.read(download.value.path(), format="ascii.ecsv")
    expected = run_study("colours", area=0.2, sigma_z=0).table
    assert list(table["n_recovered"]) == list(expected["n_recovered"])
