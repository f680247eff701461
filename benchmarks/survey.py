"""Survey scale: `pfof find` in one process, on two small workers, and with a worker killed.

python -m benchmarks.survey [--galaxies 3e6] [--worker-memory 700MB] [--runs one killed]

It needs a Unix terminal, about 300 bytes of memory and 1,000 bytes of disk for each galaxy.
"""

import argparse
import filecmp
import math
import os
import pty
import re
import select
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.harness import duration, fresh_seed, report, verdict
from pfof_engine.mock import MockSettings, make_mock, mock_table, simulate_photo_z

LINKING = ["--b-p", "0.06", "--b-z", "2", "--p-th", "0.01", "--omega-m", "0.25"]
TARGET = 300


def write_survey(folder, n_galaxies, seed):
    """Pave the sky around RA = 0 with copies of a mock. Each file runs across all tiles."""
    mock = mock_table(simulate_photo_z(make_mock(MockSettings(1.0, seed)), 0.02, seed))
    field = {name: np.asarray(mock[name]) for name in mock.colnames}
    n_copies = math.ceil(n_galaxies / len(mock))
    side, n_halos = math.ceil(math.sqrt(n_copies)), field["halo_id"].max() + 1

    def copy(k):
        east, north = np.array(divmod(k, side)) - side / 2
        moved = {
            "id": field["id"] + k * len(mock),
            "halo_id": field["halo_id"] + k * int(n_halos),
            "ra": (field["ra"] - np.median(field["ra"]) + east) % 360,
            "dec": field["dec"] - np.median(field["dec"]) + north,
        }
        return pa.table(field | moved)

    folder.mkdir()
    for first in range(0, n_copies, side):
        table = pa.concat_tables(map(copy, range(first, min(first + side, n_copies))))
        pq.write_table(table, folder / f"{first:06}.parquet", use_dictionary=False)
    return n_copies * len(mock)


def watch(arguments, kill):
    """Run `pfof find` on a terminal. Return the peak memory by step and of any worker."""
    screen, terminal = pty.openpty()
    command = [sys.executable, "-c", "from pfof_engine.cli.app import main; main()", "find"]
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": "1"}
    client = psutil.Popen(
        [*command, *map(str, arguments)],
        stdout=subprocess.DEVNULL,
        stderr=terminal,
        env=environment,
    )
    step, peaks, worker_peak, shown = "Starting", {}, 0, ""
    while not (ended := os.wait4(client.pid, os.WNOHANG))[0]:
        if select.select([screen], [], [], 0)[0]:
            shown = shown[-4000:] + os.read(screen, 1 << 16).decode(errors="replace")
            step = [step, *re.findall(r"([A-Z][a-z]+(?: [a-z]+)*) [━╸╺ ]+ +\d+%", shown)][-1]
        with suppress(psutil.Error):
            peaks[step] = max(peaks.get(step, 0), client.memory_info().rss)
            workers = {p: p.memory_info().rss for p in client.children()}
            worker_peak = max([worker_peak, *workers.values()])
            if kill and step == "Linking":
                max(workers, key=workers.get).kill()
                kill = False
        time.sleep(0.1)
    if ended[1] or kill:
        sys.exit(f"The run failed, or ended before a worker was killed:\n{shown[-1500:]}")
    if not worker_peak:  # alone, the system's own record is exact
        peaks["any step"] = ended[2].ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return peaks, worker_peak, ended[2].ru_utime + ended[2].ru_stime


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--galaxies", type=float, default=30e6)
    parser.add_argument("--worker-memory", default="1GB")
    parser.add_argument("--tile-size", default="500000")
    parser.add_argument("--format", default="fits")
    runs = ["one", "workers", "killed"]
    parser.add_argument("--runs", nargs="+", choices=runs, default=runs)
    options, seed = parser.parse_args(), fresh_seed()
    tiled = ["--workers", 2, "--worker-memory", options.worker_memory]
    tiled += ["--tile-size", options.tile_size]
    rows = []
    with tempfile.TemporaryDirectory() as temporary:
        folder, first = Path(temporary) / "survey", Path(temporary) / options.runs[0]
        n = write_survey(folder, options.galaxies, seed)
        for run in options.runs:
            out, start = Path(temporary) / run, time.perf_counter()
            arguments = [folder, "--out", out, "--format", options.format, *LINKING]
            peaks, worker, cpu = watch(arguments + tiled * (run != "one"), run == "killed")
            wall, peak = time.perf_counter() - start, max(peaks.values())
            names = [path.name for path in first.iterdir()]
            differing = [n for n in names if not filecmp.cmp(first / n, out / n, shallow=False)]
            outcome = f"differs in {', '.join(differing)}" if differing else "the same bytes"
            if out == first:
                outcome = verdict(peak / n < TARGET, f"under {TARGET} bytes per galaxy")
            sizes = f"{peak / 1e6:,.0f}", f"{peak / n:.0f}", f"{worker / 1e6:,.0f}"
            rows.append([run, duration(wall), duration(cpu), *sizes, outcome])
            print(run, *(f"{s}: {size / 1e6:,.0f} MB;" for s, size in peaks.items()), flush=True)
    header = ["Run", "Time", "CPU", "Peak MB", "Bytes per galaxy", "Worker's peak MB", "Result"]
    report(f"{n:,} galaxies, seed {seed}, workers limited to {options.worker_memory}", header, rows)


if __name__ == "__main__":
    main()
