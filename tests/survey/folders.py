"""Folders of Parquet files, and the comparison of two runs' results."""

import json
import tomllib

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from astropy.table import Table

from tests.engine.skies import random_catalog

LINKING = {"b_p": 0.06, "b_z": 2.0, "p_th": 0.02}


def galaxies(seed=0, place="field", errors="mixed", n=1500, **more):
    """Clumps, a few galaxies at z ≤ 0.001, and halo ids that agree with the clumps only in part."""
    catalog, rng = random_catalog(seed, place, errors, n, **more), np.random.default_rng(seed)
    halo = np.argsort(np.argsort(catalog.dec.round(2) + catalog.z / 200)) // 6 * 10
    return {
        "id": 7 * np.arange(n),
        **{name: getattr(catalog, name) for name in ("ra", "dec", "z", "z_err")},
        "mag": np.where(rng.random(n) < 0.3, np.nan, rng.uniform(18, 24, n)),
        "halo_id": np.where(rng.random(n) < 0.1, -1, halo),
    }


def write_folder(folder, columns, shares=(0.1, 0.1, 0.55)):
    """Split rows unevenly over files, one of them empty and one in a subfolder."""
    table = pa.table(columns)
    edges = [0, *(int(share * len(table)) for share in shares), len(table)]
    (folder / "z").mkdir(parents=True)
    for k, name in enumerate(("a", "b", "c", "z/a")):
        pq.write_table(table[edges[k] : edges[k + 1]], folder / f"{name}.parquet", 173)
    return folder


def assert_same_tables(ours, theirs):
    assert ours.colnames == theirs.colnames and ours.meta == theirs.meta
    for name in ours.colnames:
        a, b = ours[name], theirs[name]
        assert (a.unit, a.description, a.dtype.kind) == (b.unit, b.description, b.dtype.kind), name
        blank = np.ma.getmaskarray(a)
        np.testing.assert_array_equal(blank, np.ma.getmaskarray(b), name)
        np.testing.assert_array_equal(np.asarray(a)[~blank], np.asarray(b)[~blank], name)


def assert_same_runs(ours, theirs):
    """Every value of every file is the same, to the last bit."""
    assert sorted(p.name for p in ours.iterdir()) == sorted(p.name for p in theirs.iterdir())
    for path in ours.iterdir():
        pair = path, theirs / path.name
        if path.suffix in (".fits", ".parquet"):
            assert_same_tables(*map(Table.read, pair))
        else:
            parse = {".json": json.loads, ".toml": tomllib.loads}.get(path.suffix, str)
            assert parse(pair[0].read_text("utf-8")) == parse(pair[1].read_text("utf-8")), path.name
