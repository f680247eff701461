"""Every feature through Python and the command line, from 5,000 galaxies to 3.6 million."""

import argparse
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import pfof_engine as pfof
from benchmarks.harness import command, duration, fresh_seed, report, seconds
from benchmarks.inputs import AREAS, REAL, SIGMA, as_options, cluster_list
from pfof_engine import inspection
from pfof_engine.catalog.catalog import Curves
from pfof_engine.geometry.geometry import measure
from pfof_engine.mock import mock_table
from pfof_engine.output.files import save_table
from pfof_engine.tuning.axes import default_axes

SETTING = {"b_p": 0.035, "b_z": 1.5, "p_th": 0.01}
FORMATS = {
    "parquet": {},
    "fits": {},
    "h5": {"path": "galaxies", "serialize_meta": True},
    "csv": {},
    "ecsv": {},
    "vot": {},
}


def with_curves(catalog, n_bins=300):
    """Sample each galaxy's Gaussian on a grid."""
    grid = np.linspace(0, 2, n_bins, dtype=np.float32)
    weight = np.empty((len(catalog), n_bins), np.float32)
    for rows in np.array_split(np.arange(len(catalog)), len(catalog) // 20_000 + 1):
        offset = (grid - catalog.z[rows, None]) / np.maximum(catalog.z_err[rows, None], 2 / n_bins)
        bell = np.exp(-0.5 * np.minimum(offset**2, 100))
        weight[rows] = bell / bell.sum(axis=1, keepdims=True)
    return replace(catalog, curves=Curves(np.linspace(0, 2, n_bins), weight))


def python_features(catalog, setting, folder):
    groups, tabulated = pfof.find_groups(catalog, **setting), with_curves(catalog)
    outcomes, axes = pfof.judge_groups(groups), default_axes(measure(catalog), setting["p_th"])
    yield "Find, Gaussian", lambda: pfof.find_groups(catalog, **setting)
    yield "Find, p(z) in 300 bins", lambda: pfof.find_groups(tabulated, **setting)
    yield "Score and judge", lambda: pfof.judge_groups(groups)
    yield "Outline the footprint", lambda: replace(catalog).footprint
    catalog.footprint  # noqa: B018 (a catalog keeps it, so later rows leave it out)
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
    cluster_list(catalog).write(folder / "clusters.fits")
    yield "`pfof tune`", lambda: command("tune", *reading, *out)
    yield (
        "`pfof tune --method refined`",
        lambda: command("tune", *reading, "--method", "refined", *out),
    )
    yield "`pfof find`", lambda: command("find", *reading, *as_options(setting), *out)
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


def real_features(real, folder):
    yield "Read .csv", real.read
    catalog = real.read()
    yield from python_features(catalog, real.setting, folder)
    yield from command_features(catalog, real.reading, real.setting, folder)


def main(arguments=None):
    inputs = {name: partial(mock_features, area) for name, area in AREAS.items()}
    inputs |= {name: partial(real_features, real) for name, real in REAL.items()}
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
