"""The Data view: from files to a catalog, and what a visitor may not do."""

import json
import zipfile

import numpy as np
import pytest
from astropy.table import Table
from playwright.sync_api import expect

from dashboard.data.uploads import Uploads
from pfof_engine import (
    InputError,
    MockSettings,
    find_groups,
    load_recipe,
    make_mock,
    read_catalog,
    run_recipe,
    simulate_photo_z,
)

BIG = 2**62
MARKUP = "<img src=x>"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Galaxies with two redshift columns and no errors, a reference, and the richest halos."""
    folder = tmp_path_factory.mktemp("files")
    mock = simulate_photo_z(make_mock(MockSettings(area=0.1, seed=4)), 0.01)
    ids, truth = BIG + np.arange(len(mock)), mock.truth
    galaxies = {"id": ids, "RA": mock.ra, "DEC": mock.dec, "z_phot": mock.z, "z_best": truth.z}
    Table(galaxies | {"mag": mock.mag, MARKUP: mock.mag}).write(folder / "galaxies.csv")
    Table({"id": ids, "group": truth.group_id, "z": truth.z})[::2].write(folder / "spectra.ecsv")
    first = truth.groups.members[truth.groups.start[np.argsort(-truth.groups.richness)[:8]]]
    clusters = {"ra": mock.ra[first], "dec": mock.dec[first], "z": truth.z[first]}
    Table(clusters | {"r200": [2.0] * 8, "mass": truth.log_mass[first]}).write(folder / "xray.csv")
    return folder


def step(app, name):
    app.page.locator(".steps").get_by_role("button", name=name).click()


def choose(app, box, label):
    app.page.locator(f"{box} select").select_option(label=label)


def upload(app, *paths):
    app.page.locator(".files input[type=file]").set_input_files(paths)
    expect(app.page.locator(".files .status")).to_contain_text("Added")
    expect(app.page.locator(".filepond--item")).to_have_count(0)


def download(app, button, folder):
    step(app, "Download")
    app.page.get_by_role("button", name=button).click()
    with app.page.expect_download() as arrival:
        app.page.get_by_text("Download groups.zip").click()
    with zipfile.ZipFile(arrival.value.path()) as archive:
        archive.extractall(folder)
    return folder / "groups"


def test_from_uploads_to_a_catalog_and_back(app, visit, server, files, tmp_path):
    app.tab("Data")
    expect(app.page.locator(".galaxies .file select")).to_have_value("the built-in mock")
    status, report = (app.page.locator(f".report .{part}") for part in ("status", "lines"))
    upload(app, files / "galaxies.csv")
    expect(status).to_contain_text("z could be z_phot or z_best")
    choose(app, ".report .answer", "z_phot")
    expect(status).to_contain_text("no redshift errors")
    app.type("option-sigma_z", 0.01)
    expect(report).to_contain_text("z = z_phot")
    app.type("option-area", "1,500")  # read as 1.5, it would pass unseen
    expect(status).to_contain_text("1,500")
    app.type("option-area", "")
    choose(app, ".galaxies .role-mag", MARKUP)
    expect(report).to_contain_text(f"mag = {MARKUP}")
    upload(app, files / "spectra.ecsv", files / "xray.csv")
    choose(app, ".reference .file", "spectra.ecsv")
    expect(app.page.locator(".quality")).to_contain_text("scatter 0.010")

    step(app, "Clusters")
    choose(app, ".clusters .file", "xray.csv")
    choose(app, ".match .answer", "arcmin")
    expect(app.page.locator(".match .status")).to_contain_text("of 8 clusters")
    app.until(lambda: len(app.column("cluster rings", "x")) == 8)

    linking = [float(app.box(name).input_value()) for name in ("b_p", "b_z", "p_th")]
    catalog = read_catalog(files / "galaxies.csv", columns={"z": "z_phot"}, sigma_z=0.01)
    groups = find_groups(catalog, *linking)
    step(app, "Go to")
    expect(app.page.locator(".cluster select")).to_have_value("choose…")
    app.type("position", f"{groups.circles.ra[0]} {groups.circles.dec[0]}")
    members = groups.members.of(0)
    shown = app.until(lambda: app.column("go-to members", "id"))
    assert sorted(shown) == sorted(str(BIG + row) for row in members.tolist())
    assert app.column("go-to brightest", "id") == [
        str(catalog.id[members[catalog.mag[members].argmin()]])
    ]

    app.page.set_viewport_size({"width": 768, "height": 1024})
    card, keys = app.page.locator(".close-up"), app.page.locator(".close-up .caption span")
    expect(keys).to_contain_text(["members", "brightest", "other galaxies", "Mpc"])

    def fits(part):
        inner, outer = part.bounding_box(), card.bounding_box()
        return outer["x"] <= inner["x"] and inner["x"] + inner["width"] <= 768

    app.until(lambda: all(map(fits, keys.all())))

    result = download(app, "Make the files", tmp_path)
    assert np.array_equal(Table.read(result / "members.fits")["group_id"], groups.group_id)
    assert json.loads((result / "match.json").read_text())["n_clusters"] == 8
    again = run_recipe(load_recipe(result, catalog=files / "galaxies.csv"))
    assert again.notes == ("These are the groups that the recipe recorded.",)

    other = visit(server)
    other.tab("Data")
    upload(other, result / "recipe.toml")
    expect(other.page.locator(".report .status")).to_contain_text("needs galaxies.csv")
    upload(other, files / "galaxies.csv", files / "spectra.ecsv")
    expect(other.page.locator(".report .lines")).to_contain_text("Reference, joined by id")
    step(other, "Download")
    other.page.get_by_role("button", name="Repeat the recipe").click()
    expect(other.page.locator(".outcome")).to_contain_text("These are the groups")


def test_the_mock_comes_with_its_download_and_paths_open(app, tmp_path):
    app.tab("Data")
    result = download(app, "Make the files", tmp_path)
    n_groups = json.loads((result / "summary.json").read_text())["n_groups"]
    step(app, "Catalog")
    app.type("path", result)
    expect(app.page.locator(".report .lines")).to_contain_text("rows of mock.fits")
    step(app, "Download")
    app.page.get_by_label("Folder on this computer").fill(str(result))
    app.page.get_by_role("button", name="Make the files").click()
    expect(app.page.locator(".deliver .status")).to_contain_text("exists")
    app.tab("Explore")
    expect(app.tile("n_groups")).to_have_text(f"{n_groups:,}")


def test_the_server_holds_uploads_to_its_own_limits(monkeypatch):
    uploads = Uploads()
    with pytest.raises(InputError, match="over the limit of 525 MB"):
        uploads.receive("big.fits", 1, 200, b"x")
    assert uploads.receive("big.fits", 2, 3, b"x") is None  # its first chunk never came
    assert uploads.receive("../../.a.csv", 1, 1, b"x") == uploads.folder / "a.csv"
    monkeypatch.setattr("dashboard.data.uploads.MAX_TOTAL", 3)
    with pytest.raises(InputError, match="A visit may upload"):
        uploads.receive("b.csv", 1, 1, b"xyz")
    assert [path.name for path in uploads.folder.iterdir()] == ["a.csv"]
    uploads.close()
    assert not uploads.folder.exists()
