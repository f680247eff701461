"""The Methods view shows what the engine computes."""

import pytest
from playwright.sync_api import expect

from pfof_engine import (
    MockSettings,
    find_groups,
    find_refined,
    fit_refined,
    judge_groups,
    make_mock,
    simulate_photo_z,
)
from pfof_engine.inspection import compare_runs
from pfof_engine.refined import calibrations

SETTING = {"b_p": 0.04, "b_z": 1.6, "p_th": 0.04}
QUERY = "?view=Methods&area=0.4&sigma=0.01&" + "&".join(f"{k}={v}" for k, v in SETTING.items())


def mock(area, seed):
    return simulate_photo_z(make_mock(MockSettings(area=area, seed=seed)), 0.01, seed)


def expect_scores(app, method, outcomes):
    row = app.page.locator(f".methods-scores .{method}")
    expect(row.locator(".g1_tilde")).to_have_text(f"{outcomes.scores.g1_tilde:.3f}")
    expect(row.locator(".n_found")).to_have_text(f"{outcomes.scores.n_found:,}")


def test_scores_lists_calibration_and_slider_follow_the_engine(visit, server):
    app, field = visit(server, QUERY), mock(0.4, 0)
    groups = find_refined(field, fit_refined(mock(1, 1)))
    pfof, refined = judge_groups(find_groups(field, **SETTING)), judge_groups(groups)
    expect_scores(app, "refined", refined)
    expect(app.page.locator(".methods-status")).to_contain_text("not the paper's method")
    app.page.get_by_role("button", name="at the sliders").click()
    expect_scores(app, "pfof", pfof)

    for name, check in calibrations(groups)._asdict().items():
        drawn = app.until(lambda name=name: app.column(f"{name} calibration", "observed"))
        assert drawn == pytest.approx(check.table().observed.tolist())

    changes, panel = compare_runs(pfof, refined), app.page.locator(".method-changes")
    expect(panel.get_by_role("button", name=f"{len(changes.fixed)} fixed")).to_be_visible()
    panel.get_by_role("button", name=f"{len(changes.broken)} broken").click()
    lost = changes.broken.iloc[0]
    panel.locator(".tabulator-cell[tabulator-field=id]").get_by_text(
        str(lost.id), exact=True
    ).click()
    expect(app.page.locator(".by-pfof .caption")).to_contain_text(f"Real group {lost.id},")
    expect(app.page.locator(".by-refined h3")).to_have_text(f"Refined: {lost.after}")

    table, last = (
        panel.locator(".tabulator"),
        panel.locator(".tabulator-col[tabulator-field=after]"),
    )
    for width in 900, 1440:  # one and three cards across
        app.page.set_viewport_size({"width": width, "height": 900})
        app.until(
            lambda: 0.45 < last.bounding_box()["width"] / table.bounding_box()["width"] < 0.55
        )

    app.drag("reliability-cut", 100, steps=1)
    cut = float(app.page.locator(".reliability-cut .bk-slider-value").inner_text())
    assert cut > groups.min_reliability
    expect_scores(app, "refined", judge_groups(groups.cut(cut)))
    app.page.get_by_role("button", name="Tuned cut").click()
    expect_scores(app, "refined", refined)

    app.page.get_by_role("button", name="Refined", exact=True).click()
    app.tab("Explore")
    expect(app.tile("g1_tilde")).to_have_text(f"{refined.scores.g1_tilde:.3f}")
    app.page.get_by_role("button", name="paper's").click()
    expect(app.tile("g1_tilde")).to_have_text(f"{pfof.scores.g1_tilde:.3f}")

    app.tab("Methods")
    app.type("min_richness", 100)
    expect(app.page.locator(".methods-status")).to_contain_text("at least 20 real groups")
