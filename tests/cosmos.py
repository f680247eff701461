"""COSMOS with zCOSMOS as its reference, read as the tutorial reads them."""

from pfof_engine import read_catalog

COSMOS = "cosmos/mass_complete_environment_catalog.csv"
ZCOSMOS = "cosmos/zcosmos_galaxy.dat"
VALID = "GroupID >= 0 and CC > 0"


def read_cosmos(folder, **changes):
    options = {"reference_columns": {"id": "ID2015"}, "reference_where": VALID} | changes
    return read_catalog(
        folder / COSMOS, sigma_z=0.008, area=1.4, reference=folder / ZCOSMOS, **options
    )
