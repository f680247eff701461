"""What the benchmarks share. Run them from the project's root: `python -m benchmarks.NAME`."""

import os
import platform
import random
import shutil
import statistics
import subprocess
import sysconfig
import time
from contextlib import contextmanager
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table


def seconds(work, repeats=7, warm=True):
    """Return the median time of `work()`, after one call that may compile."""
    if warm:
        work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def duration(value):
    if value < 0.9995:
        return f"{value * 1000:.3g} ms"
    return f"{value:.3g} s" if value < 999 else f"{value:,.0f} s"


def fresh_seed():
    """Return a seed that nothing was tuned on, unless the variable SEED names one."""
    return int(os.environ.get("SEED", random.randrange(10_000, 900_000)))


def verdict(met, target):
    return f"{target}, {'met' if met else 'missed'}"


def report(title, header, rows):
    """Print a Markdown table."""
    table = Table(*header, box=box.MARKDOWN)
    for row in rows:
        table.add_row(*map(str, row))
    console = Console(width=220, markup=False, highlight=False)
    console.print(f"\n{title} ({os.cpu_count()} cores, Python {platform.python_version()})")
    console.print(table)


def command(*arguments):
    program = Path(sysconfig.get_path("scripts"), "pfof")
    subprocess.run([program, *map(str, arguments)], check=True, capture_output=True)


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))
