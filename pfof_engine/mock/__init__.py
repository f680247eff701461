"""A seeded mock light cone, standing in for the Millennium mock of Jian et al. (2014)."""

from pfof_engine.mock.lightcone import make_mock
from pfof_engine.mock.photoz import simulate_photo_z
from pfof_engine.mock.settings import DEFAULT_CONCENTRATION, MockSettings
from pfof_engine.mock.table import mock_table

__all__ = ["DEFAULT_CONCENTRATION", "MockSettings", "make_mock", "mock_table", "simulate_photo_z"]
