"""Runs the benchmark."""

import argparse
import sys
import tempfile
from pathlib import Path

sys.path[0] = str(Path(__file__).parents[1])

from bench import workloads
from bench.parts import cost

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--only", nargs="+", choices=["cost"])
parser.add_argument("--workloads", nargs="+", choices=workloads.WORKLOADS, default=["click", "django", "httpx"])
for name in parser.parse_args().workloads:
    with tempfile.TemporaryDirectory() as scratch:
        figures = cost.measure(workloads.checkout(name, Path(scratch)), 1)
    others = figures.pop("other_edits")
    print(name, *(f"{key}: {value}" for key, value in figures.items()), sep="\n  ")
    print(f"  other edits: median {others['median']}, worst {others['worst']}", *others["each"], sep="\n    ")
