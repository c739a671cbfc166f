"""Measures Review Squad beside its peers, and writes results/*.json, docs/performance.md and its chart."""

import argparse
import importlib
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path

HERE = Path(__file__).parent
sys.path[0] = str(HERE.parent)

from bench import page, records  # noqa: E402
from bench.workloads import LARGE, WORKLOADS, checkout  # noqa: E402

COMPARED = [name for name in WORKLOADS if name != LARGE]
# Each module of parts/, with the workloads that it measures and the page's blocks that show its figures.
PARTS = {
    "size": (WORKLOADS, ["changes"]),
    "peers": (COMPARED, ["times", "costs"]),
    "server": (COMPARED, ["times", "beside-peers"]),
    "cli": (COMPARED, ["times", "beside-peers"]),
    "mcp": (COMPARED, ["times"]),
    "cost": (WORKLOADS, ["costs"]),
    "save": (["django"], ["alone"]),
    "scale": ([LARGE], ["scale", "alone"]),
    "latency": ([], ["latencies"]),
    "start": ([], ["alone"]),
}
SCRIPTS = [name for name in ("swarm", "agents") if (HERE / f"{name}.py").exists()]  # they publish their own figures


def main() -> int:
    options = parse()
    parts = [part for part in PARTS if part in options.only]
    sys.setswitchinterval(0.0005)  # the scripted model shares this process with the stopwatch
    failed = []
    for name in options.workloads:
        if wanted := [part for part in parts if name in PARTS[part][0]]:
            with tempfile.TemporaryDirectory() as scratch:
                repo = checkout(name, Path(scratch).resolve())
                failed += [f"{part} on {name}" for part in wanted if not record(part, name, options.runs, repo)]
    failed += [part for part in parts if not PARTS[part][0] and not record(part, records.NO_WORKLOAD, options.runs)]
    page.write(PARTS)
    for name in SCRIPTS:
        if name in options.only and subprocess.run([sys.executable, HERE / f"{name}.py"], cwd=records.ROOT).returncode:
            failed.append(name)
    for block in dict.fromkeys(block for part in parts for block in PARTS[part][1]):
        print(f"\n{page.BLOCKS[block](options.workloads)}")
    if failed:
        print(f"\nThese failed, and have no figures: {', '.join(failed)}", file=sys.stderr)
    return 1 if failed else 0


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    everything = [*PARTS, *SCRIPTS]
    parser.add_argument("--only", nargs="*", choices=everything, help="these parts; with none, only writes the page")
    parser.add_argument(
        "--workloads", nargs="+", choices=WORKLOADS, help="with --only, by default those used for tuning"
    )
    parser.add_argument("--skip-peers", action="store_true", help="compare with the peers' stored figures")
    parser.add_argument("--runs", type=int, choices=range(1, 10), default=3, metavar="N", help="for medians (3)")
    options = parser.parse_args()
    whole = options.only is None
    options.workloads = options.workloads or [name for name, each in WORKLOADS.items() if whole or not each.held_out]
    options.only = set(everything if whole else options.only) - ({"peers"} if options.skip_peers else set())
    return options


def record(part: str, workload: str, runs: int, *repo) -> bool:
    print(f"{part} {workload}", end=" ", file=sys.stderr, flush=True)
    began, figures = time.time(), None
    try:
        figures = importlib.import_module(f"bench.parts.{part}").measure(*repo, runs)
        figures["taken"] = records.circumstances(runs)
    except Exception:
        traceback.print_exc()
    records.store(part, workload, figures)
    print(f"({time.time() - began:.0f} s)", file=sys.stderr)
    return figures is not None


if __name__ == "__main__":
    sys.exit(main())
