"""`pfof find` on 360,000 rows of Parquet, against importing its libraries and reading the file."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.harness import duration, report, seconds
from pfof_engine import MockSettings, make_mock, simulate_photo_z
from pfof_engine.mock import mock_table

ROWS = 360_000
FLOOR = (
    "import sys, numba, pandas, astropy.cosmology, astropy.table;pandas.read_parquet(sys.argv[1])"
)
FIND = "import sys; from dashboard.cli import main; main(['find', *sys.argv[1:]])"
# A child's peak starts at its parent's size, so a small process goes between.
LAUNCH = (
    "import resource, subprocess as s, sys; s.check_call(sys.argv[1:], stdout=s.DEVNULL);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)
OPTIONS = "--b-p 0.04 --b-z 1 --p-th 0.01 --overwrite --out".split()  # noqa: SIM905


def peak_bytes(*arguments):
    """Run Python and return the most memory that it held."""
    command = [sys.executable, "-c", LAUNCH, sys.executable, "-c", *arguments]
    return int(subprocess.check_output(command)) * (1 if sys.platform == "darwin" else 1024)


def main():
    with tempfile.TemporaryDirectory() as folder:
        small, large, out = (str(Path(folder, name)) for name in ("small", "large", "out"))
        table = mock_table(simulate_photo_z(make_mock(MockSettings(area=7)), 0.03))
        table.sort("ra")
        for path, rows in (small, ROWS // 10), (large, ROWS):
            table.meta["AREA"] = 7 * rows / len(table)
            table[:rows].write(path, format="parquet")
        works = partial(peak_bytes, FLOOR, large), partial(peak_bytes, FIND, large, *OPTIONS, out)
        turns = [[seconds(work, repeats=1, warm=False) for work in works] for _ in range(6)]
        floor, find = map(median, zip(*turns[1:], strict=True))  # the first may compile
        more = peak_bytes(FIND, large, *OPTIONS, out) - peak_bytes(FIND, small, *OPTIONS, out)
    report(
        f"pfof find on {ROWS:,} galaxies",
        ["import and read", "pfof find", "ratio", "bytes for each further galaxy"],
        [[duration(floor), duration(find), f"{find / floor:.2f}", f"{more / (0.9 * ROWS):.0f}"]],
    )


if __name__ == "__main__":
    main()
