"""Every feature through Python and the command line, from 5,000 galaxies to 3.6 million."""

import argparse
import subprocess
import sysconfig
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from astropy.table import Table

import pfof_engine as pfof
from benchmarks.harness import duration, fresh_seed, report, seconds
from pfof_engine import inspection
from pfof_engine.catalog.catalog import Curves
from pfof_engine.geometry.geometry import measure
from pfof_engine.mock import mock_table
from pfof_engine.output.files import save_table
from pfof_engine.tuning.axes import default_axes
from tests.cosmos import COSMOS, VALID, ZCOSMOS, read_cosmos

SIGMA, SETTING = 0.03, {"b_p": 0.035, "b_z": 1.5, "p_th": 0.01}
AREAS = {"5k": 0.1, "50k": 0.95, "360k": 6.6, "3.6M": 66}
FORMATS = {
    "parquet": {},
    "fits": {},
    "h5": {"path": "galaxies", "serialize_meta": True},
    "csv": {},
    "ecsv": {},
    "vot": {},
}
SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"


def with_curves(catalog, n_bins=300):
    """Sample each galaxy's Gaussian on a grid."""
    grid = np.linspace(0, 2, n_bins, dtype=np.float32)
    weight = np.empty((len(catalog), n_bins), np.float32)
    for rows in np.array_split(np.arange(len(catalog)), len(catalog) // 20_000 + 1):
        offset = (grid - catalog.z[rows, None]) / np.maximum(catalog.z_err[rows, None], 2 / n_bins)
        bell = np.exp(-0.5 * np.minimum(offset**2, 100))
        weight[rows] = bell / bell.sum(axis=1, keepdims=True)
    return replace(catalog, curves=Curves(np.linspace(0, 2, n_bins), weight))


def cluster_list(catalog, n=100):
    real = catalog.truth.groups
    rows = real.members[real.start[np.argsort(-real.richness)[:n]]]
    columns = {"ra": catalog.ra[rows], "dec": catalog.dec[rows], "z": catalog.z[rows]}
    return Table(columns | {"r200": np.full(len(rows), 0.03)}, units={"r200": "deg"})


def command(*arguments):
    program = Path(sysconfig.get_path("scripts"), "pfof")
    subprocess.run([program, *map(str, arguments)], check=True, capture_output=True)


def python_features(catalog, setting, folder):
    groups, tabulated = pfof.find_groups(catalog, **setting), with_curves(catalog)
    outcomes, axes = pfof.judge_groups(groups), default_axes(measure(catalog), setting["p_th"])
    yield "Find, Gaussian", lambda: pfof.find_groups(catalog, **setting)
    yield "Find, p(z) in 300 bins", lambda: pfof.find_groups(tabulated, **setting)
    yield "Score and judge", lambda: pfof.judge_groups(groups)
    yield "Group table", lambda: pfof.group_table(replace(groups), outcomes)
    yield "Sweep, 24 × 24", lambda: pfof.sweep(catalog, *axes, setting["p_th"])
    yield "Tune", lambda: pfof.tune(catalog)
    merged = inspection.worst_groups(outcomes, "overmerged").id
    case = inspection.inspect_group(outcomes, found=merged[0] if len(merged) else 0)
    yield "Explain the worst merger", lambda: inspection.explain(replace(case))
    clusters = pfof.read_clusters(cluster_list(catalog), catalog.cosmology)
    yield "Match 100 clusters", lambda: pfof.match_clusters(groups, clusters)
    fitted = []
    yield "Refined: fit", lambda: fitted.append(pfof.fit_refined(catalog))
    yield "Refined: find", lambda: pfof.find_refined(catalog, fitted[0])
    run = pfof.run_recipe(pfof.Recipe.of(**setting), catalog)
    yield "Export as FITS", lambda: run.save(folder / "export", overwrite=True)


def command_features(catalog, reading, setting, folder):
    out = "--out", folder / "run", "--overwrite"
    options = [
        word for name, value in setting.items() for word in ("--" + name.replace("_", "-"), value)
    ]
    cluster_list(catalog).write(folder / "clusters.fits")
    yield "`pfof tune`", lambda: command("tune", *reading, *out)
    yield (
        "`pfof tune --method refined`",
        lambda: command("tune", *reading, "--method", "refined", *out),
    )
    yield "`pfof find`", lambda: command("find", *reading, *options, *out)
    yield (
        "`pfof match`",
        lambda: command("match", folder / "run", folder / "clusters.fits", "--overwrite"),
    )


def mock_features(area, folder):
    settings = pfof.MockSettings(area=area, seed=fresh_seed())
    catalog = pfof.simulate_photo_z(pfof.make_mock(settings), SIGMA)
    yield "Mock", lambda: pfof.simulate_photo_z(pfof.make_mock(settings), SIGMA)
    for suffix, options in FORMATS.items():
        path, table = folder / f"mock.{suffix}", mock_table(catalog)
        table.write(path, **options) if options else save_table(table, path)
        yield f"Read .{suffix}", lambda path=path: pfof.read_catalog(path, area=area)
    yield from python_features(catalog, SETTING, folder)
    written = "--sigma-z", SIGMA, "--out", folder / "again.parquet", "--overwrite"
    yield "`pfof mock`", lambda: command("mock", "--area", area, *written)
    yield from command_features(catalog, [folder / "mock.parquet"], SETTING, folder)


def real_features(read, reading, setting, folder):
    yield "Read .csv", read
    catalog = read()
    yield from python_features(catalog, setting, folder)
    yield from command_features(catalog, reading, setting, folder)


def cosmos_features(folder):
    reading = ["--sigma-z", 0.008, "--area", 1.4, "--reference", SHARED / ZCOSMOS]
    reading += ["--reference-column", "id=ID2015", "--reference-where", VALID]
    setting = {"b_p": 0.07, "b_z": 0.28, "p_th": 0.01}
    return real_features(lambda: read_cosmos(SHARED), [SHARED / COSMOS, *reading], setting, folder)


def eco_features(folder):
    path = SHARED / "eco" / "eco_mock_0.csv"
    return real_features(
        lambda: pfof.read_catalog(path, sigma_z=0, area=4809, columns={"halo_id": "haloid"}),
        [path, "--sigma-z", 0, "--area", 4809, "--column", "halo_id=haloid"],
        {"b_p": 0.072, "b_z": 2, "p_th": 0.5},
        folder,
    )


def main(arguments=None):
    inputs = {name: lambda folder, a=area: mock_features(a, folder) for name, area in AREAS.items()}
    if SHARED.is_dir():
        inputs |= {"COSMOS": cosmos_features, "ECO": eco_features}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inputs", nargs="+", choices=inputs, default=list(inputs))
    chosen, times = parser.parse_args(arguments).inputs, {}
    for name in chosen:
        with tempfile.TemporaryDirectory() as folder:
            for feature, work in inputs[name](Path(folder)):
                taken = seconds(work, 1, warm=feature not in times and not feature.startswith("`"))
                times.setdefault(feature, {})[name] = (
                    seconds(work, 5, warm=False) if taken < 0.5 else taken
                )
    rows = [
        [feature, *(duration(row[name]) if name in row else "" for name in chosen)]
        for feature, row in times.items()
    ]
    report(f"Each feature, with mocks at σ = {SIGMA}", ["Feature", *chosen], rows)


if __name__ == "__main__":
    main()
