"""Groups in a catalog that no process can hold, found tile by tile on a Dask cluster.

Each step maps one function over pieces of the input, tiles of the sky or batches of groups. Tasks
read and write files in a `Store` and keep nothing, so a lost worker costs only the task in hand.
"""

from pfof_engine.survey.find import find_in_tiles

__all__ = ["find_in_tiles"]
