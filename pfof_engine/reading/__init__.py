"""Stage 0: from an astronomer's files to a catalog.

A file is opened as a `Source` (formats, text, join); its columns get roles (roles), become clean
arrays (values) and lose unwanted rows (where, columns); `galaxies` makes the catalog of them.
"""

from pfof_engine.reading.columns import Columns, read_columns
from pfof_engine.reading.formats import column_names
from pfof_engine.reading.galaxies import read_catalog
from pfof_engine.reading.masks import read_footprint
from pfof_engine.reading.options import ReadOptions
from pfof_engine.reading.questions import ColumnQuestion, Question
from pfof_engine.reading.redshifts import with_spectroscopy
from pfof_engine.reading.roles import CLUSTER_ROLES, GALAXY_ROLES, REFERENCE_ROLES, Role

__all__ = [
    "CLUSTER_ROLES",
    "GALAXY_ROLES",
    "REFERENCE_ROLES",
    "ColumnQuestion",
    "Columns",
    "Question",
    "ReadOptions",
    "Role",
    "column_names",
    "read_catalog",
    "read_columns",
    "read_footprint",
    "with_spectroscopy",
]
