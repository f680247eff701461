import os
import subprocess
import sys

NOWHERE_TO_CACHE = """
from numba.core import caching

def refuse(self):
    raise PermissionError

# As on a read-only install with no home, which root could not be shown by permissions.
for name, locator in vars(caching).items():
    if name.endswith(("InTreeCacheLocator", "UserWideCacheLocator")):
        locator.ensure_cache_path = refuse

import pfof_engine.geometry.sphere
import datashader, numba
print(numba.config.CACHE_DIR)
"""


def test_datashader_loads_where_nothing_can_be_cached():
    env = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    command = [sys.executable, "-c", NOWHERE_TO_CACHE]
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.strip() and not os.access(done.stdout.strip(), os.F_OK)  # and is tidied
