import threading
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from astropy.cosmology import FlatLambdaCDM, LambdaCDM, Planck18, w0waCDM
from hypothesis import given
from hypothesis import strategies as st

from pfof_engine import (
    Cancelled,
    Catalog,
    InputError,
    Linking,
    MockSettings,
    find_groups,
    make_mock,
    simulate_photo_z,
)
from pfof_engine.geometry.geometry import measure
from pfof_engine.groups.notices import linkless_ranges, notices
from pfof_engine.linking.links import link_probability, list_links, measure_pairs
from pfof_engine.parallel import cancellable, threads
from tests import oracle
from tests.engine.skies import ERRORS, PLACES, random_catalog


def assert_matches_oracle(catalog, linking):
    expected = oracle.friends(catalog, linking.b_p, linking.b_z, linking.p_th, linking.lengths)
    links = list_links(measure(catalog, linking.lengths), linking)
    pairs = np.sort(np.column_stack([links.i, links.j]), axis=1).tolist()
    assert sorted(map(tuple, pairs)) == sorted(expected)  # each once
    groups = find_groups(catalog, **linking.named, min_richness=1)
    labels = oracle.components(len(catalog), expected)
    assert oracle.partition(groups.group_id) == oracle.partition(labels)
    return len(expected)


@pytest.mark.parametrize("errors", ERRORS)
@pytest.mark.parametrize("place", PLACES)
def test_links_match_the_oracle(place, errors):
    assert assert_matches_oracle(random_catalog(1, place, errors), Linking(0.08, 3, 0.02)) > 100


@given(
    seed=st.integers(0, 10**6),
    place=st.sampled_from(list(PLACES)),
    errors=st.sampled_from(ERRORS),
    lengths=st.sampled_from(["scaled", "fixed", "window"]),
    log_values=st.tuples(st.floats(-2.5, 0), st.floats(-3, 1.5), st.floats(-5, -0.01)),
)
def test_any_setting_matches_the_oracle(seed, place, errors, lengths, log_values):
    linking = Linking(*(10**value for value in log_values), lengths)
    assert_matches_oracle(random_catalog(seed, place, errors, n=200), linking)


@pytest.mark.parametrize("b_p", [0.3, 2, 40])
def test_all_sky_sample_with_radii_of_many_degrees(b_p):
    catalog = random_catalog(2, "patches", "exact", 300, size=60, z_range=(0.001, 0.01), area=41253)
    assert assert_matches_oracle(catalog, Linking(b_p, 1, 0.5)) > 100


@pytest.mark.parametrize(
    "cosmology",
    [Planck18, LambdaCDM(70, 0.3, 0.4), LambdaCDM(70, 0.4, 0.8), w0waCDM(65, 0.3, 0.7, -0.9, 0.3)],
)
def test_astropy_cosmologies(cosmology):
    catalog = random_catalog(3, n=150, z_range=(0.1, 4), cosmology=cosmology)
    expected = cosmology.comoving_transverse_distance(catalog.z).value * cosmology.h
    assert measure(catalog).distance == pytest.approx(expected, rel=1e-9)
    assert assert_matches_oracle(catalog, Linking(0.2, 5, 0.01)) > 20


@pytest.mark.parametrize(
    ("case", "l_p", "z_window", "p_th", "n_groups"),
    [("a", 0.25, 0.005, 0.1, 170), ("b", 0.15, 0.001, 0.01, 115), ("c", 0.4, 0.01, 0.3, 184)],
)
def test_same_partitions_as_foftools(shared_data, case, l_p, z_window, p_th, n_groups):
    table = pd.read_csv(shared_data / "expected" / "foftools_cosmos_patch.csv")
    columns = table.ra, table.dec, table.z, table.z_err
    catalog = Catalog.from_arrays(*columns, area=0.2, cosmology=FlatLambdaCDM(70, 0.3))
    groups = find_groups(catalog, l_p=l_p, z_window=z_window, p_th=p_th)
    assert len(groups) == n_groups
    assert oracle.partition(groups.component) == oracle.partition(table[f"case_{case}"])


def test_probability_matches_the_integral():
    catalog = random_catalog(4, errors="varied", z_range=(0.5, 0.52))
    geometry, i, j = measure(catalog, "window"), np.arange(200), np.arange(200, 400)
    z, z_err = catalog.z, catalog.z_err
    for window in (1e-8, 1e-3, 0.1):
        expected = [
            oracle.probability(z[a], z_err[a], z[b], z_err[b], window)
            for a, b in zip(i, j, strict=True)
        ]
        assert link_probability(geometry, i, j, window) == pytest.approx(expected, 1e-6, 1e-14)


@pytest.mark.parametrize("z_err", [0.0, 0.01])
def test_both_tests_include_their_limits(z_err):
    catalog = Catalog.from_arrays([10, 10.002], [60, 60.001], [0.5, 0.5078125], z_err, area=1)
    window = 0.0078125
    _, _, (l_p,), (p,) = measure_pairs(measure(catalog, "window"), 0, 1, window)

    def linked(l_p=l_p, z_window=window, p_th=p):
        return len(find_groups(catalog, l_p=l_p, z_window=z_window, p_th=p_th, min_richness=2))

    assert linked()
    assert not linked(l_p=np.nextafter(l_p, 0))
    assert not (
        linked(p_th=np.nextafter(p, 1)) if z_err else linked(z_window=np.nextafter(window, 0))
    )


def test_result_depends_on_neither_row_order_nor_threads():
    catalog = simulate_photo_z(make_mock(MockSettings()), 0.02)
    order = np.random.default_rng(0).permutation(len(catalog))
    with threads(1):
        first = find_groups(catalog, 0.05, 1, 0.01)
    with threads(5):
        second = find_groups(catalog.take(order), 0.05, 1, 0.01)
    assert len(first) > 500
    np.testing.assert_array_equal(first.group_id[order], second.group_id)
    np.testing.assert_array_equal(first.circles, second.circles)


def test_thousands_at_one_position_form_one_group():
    catalog = Catalog.from_arrays(*np.full((3, 3000), [[359.9999], [45], [0.3]]), 0.01, area=1)
    assert find_groups(catalog, l_p=0.1, l_z=10, p_th=0.01).richness.tolist() == [3000]


@pytest.mark.parametrize("n", [1, 2, 5])
def test_tiny_catalogs(n):
    catalog = Catalog.from_arrays(np.full(n, 1.0), np.full(n, 2.0), np.full(n, 0.3), 0, area=1)
    assert find_groups(catalog, 0.05, 1, 1, min_richness=1).group_id.tolist() == [0] * n


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ({"b_p": 0.1, "b_z": 1, "p_th": 0}, "p_th must be"),
        ({"b_p": 0.1, "b_z": 1, "p_th": 1.1}, "at most 1"),
        ({"l_p": np.nan, "l_z": 1, "p_th": 0.1}, "l_p must be"),
        ({"b_p": 0.1, "l_z": 1, "p_th": 0.1}, "either b_p and b_z"),
        ({"b_p": 0.1, "b_z": 1, "p_th": 0.1, "min_richness": 0}, "richness"),
    ],
)
def test_bad_settings_name_their_cause(setting, cause):
    with pytest.raises(InputError, match=cause):
        find_groups(random_catalog(0, n=20), **setting)


def test_too_many_pairs_are_refused():
    catalog = simulate_photo_z(make_mock(MockSettings()), 0.2)
    with pytest.raises(InputError, match="over the limit"):
        list_links(measure(catalog), Linking(50, 1, 0.001))


def test_work_can_be_called_off():
    stop = threading.Event()
    stop.set()
    with pytest.raises(Cancelled), cancellable(stop):
        find_groups(random_catalog(0), 0.1, 1, 0.1)


def test_a_linkless_range_is_reported_where_links_end():
    catalog = make_mock(MockSettings(area=0.3))
    catalog = replace(catalog, z_err=0.06 * (1 + catalog.z) ** 5)
    geometry, linking = measure(catalog), Linking(0.1, 1, 0.001)
    ((low, high),) = linkless_ranges(geometry, linking)
    links = list_links(geometry, linking)
    assert low == pytest.approx(np.minimum(catalog.z[links.i], catalog.z[links.j]).max(), abs=0.03)
    assert high == catalog.z.max()
    assert notices(find_groups(catalog, 0.03, 30, 0.001)) == []
