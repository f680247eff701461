"""`pfof find` on 360,000 rows of Parquet, against importing its libraries and reading the file."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import duration, report, seconds
from pfof_engine import MockSettings, make_mock, simulate_photo_z
from pfof_engine.mock import mock_table

ROWS = 360_000
FLOOR = (
    "import sys, numba, pandas, astropy.cosmology, astropy.table;pandas.read_parquet(sys.argv[1])"
)
FIND = "import sys; from dashboard.cli import main; main(['find', *sys.argv[1:]])"
OPTIONS = "--b-p 0.04 --b-z 1 --p-th 0.01 --overwrite --out".split()  # noqa: SIM905


def peak_bytes(*arguments):
    """Run Python and return the most memory that it held."""
    process = subprocess.Popen([sys.executable, "-c", *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def main():
    with tempfile.TemporaryDirectory() as folder:
        small, large, out = (str(Path(folder, name)) for name in ("small", "large", "out"))
        table = mock_table(simulate_photo_z(make_mock(MockSettings(area=7)), 0.03))
        table.sort("ra")
        for path, rows in (small, ROWS // 10), (large, ROWS):
            table.meta["AREA"] = 7 * rows / len(table)
            table[:rows].write(path, format="parquet")
        floor = seconds(lambda: peak_bytes(FLOOR, large), repeats=3)
        find = seconds(lambda: peak_bytes(FIND, large, *OPTIONS, out), repeats=3)
        more = peak_bytes(FIND, large, *OPTIONS, out) - peak_bytes(FIND, small, *OPTIONS, out)
    report(
        f"pfof find on {ROWS:,} galaxies",
        ["import and read", "pfof find", "ratio", "bytes for each further galaxy"],
        [[duration(floor), duration(find), f"{find / floor:.2f}", f"{more / (0.9 * ROWS):.0f}"]],
    )


if __name__ == "__main__":
    main()
