import pytest

from pfof_engine import MockSettings, find_refined, fit_refined, make_mock, simulate_photo_z


@pytest.fixture(scope="package")
def precise():
    return make_mock(MockSettings(area=0.6, seed=12))


@pytest.fixture(scope="package")
def field(precise):
    return simulate_photo_z(precise, 0.01, seed=12)


@pytest.fixture(scope="package")
def training():
    return simulate_photo_z(make_mock(MockSettings(area=0.4, seed=11)), 0.01, seed=11)


@pytest.fixture(scope="package")
def model(training):
    return fit_refined(training)


@pytest.fixture(scope="package")
def groups(field, model):
    return find_refined(field, model)
