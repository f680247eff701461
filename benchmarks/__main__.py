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

names = sys.argv[1:] or SPEED
failed = [name for name in names if subprocess.call([sys.executable, "-m", f"benchmarks.{name}"])]
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
