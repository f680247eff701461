"""Run the speed benchmarks, each in a process of its own: `python -m benchmarks [NAME ...]`."""

import subprocess
import sys

SPEED = (
    "peers",
    "shapes",
    "features",
    "command_line",
    "page",
    "page_features",
    "classroom",
    "survey",
)

for name in sys.argv[1:] or SPEED:
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=False)
