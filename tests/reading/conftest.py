import numpy as np
import pytest
from astropy.table import Table


@pytest.fixture
def galaxies():
    """Thirty clean rows, with ids that a double cannot hold."""
    rng = np.random.default_rng(1)
    return Table(
        {
            "id": 2**62 + np.arange(30),
            "ra": rng.uniform(150, 151, 30).round(5),
            "dec": rng.uniform(-1, 1, 30).round(5),
            "z": rng.uniform(0.1, 1, 30).round(4),
            "z_err": rng.uniform(0.01, 0.05, 30).round(4),
        },
        meta={"AREA": 2.0},
    )
