"""The figures on disk: a file for each part, and in it a record for each workload, with where it was taken."""

import datetime
import json
import os
import platform
import re
from pathlib import Path

import psutil

from support.repo import Repo

ROOT = Path(__file__).parents[2]
FOLDER = Path(__file__).with_name("results")
NO_WORKLOAD = "-"


def load(part: str) -> dict[str, dict]:
    file = FOLDER / f"{part}.json"
    return json.loads(file.read_text()) if file.exists() else {}


def store(part: str, workload: str, figures: dict | None) -> None:
    """None removes the record: an old figure must not stand in for a measurement that failed."""
    records = {name: each for name, each in (load(part) | {workload: figures}).items() if each}
    rounded = json.loads(json.dumps(records), parse_float=lambda number: round(float(number), 4))
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / f"{part}.json").write_text(json.dumps(rounded, indent=1) + "\n")


def circumstances(runs: int) -> dict:
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = f"{len(os.sched_getaffinity(0))} cores of {named[1] if named else platform.machine()}"
    memory = f"{psutil.virtual_memory().total / 2**30:.0f} GiB"
    return {
        "hardware": f"{processor}, {memory}, {platform.system()}, Python {platform.python_version()}",
        "date": datetime.date.today().isoformat(),
        "commit": Repo(ROOT, git=False).git("rev-parse", "--short", "HEAD", check=False).strip(),
        "load": os.getloadavg()[0],
        "runs": runs,
    }
