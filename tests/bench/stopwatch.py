"""Times a command-line review, ours or a peer's, and takes the median of several."""

import subprocess
import threading
import time
from pathlib import Path
from statistics import median

from bench.rpc import PATIENCE
from bench.script import Planted, require_all


def timed(command: list, folder: Path, environment: dict[str, str], planted: list[Planted], **streams) -> dict:
    """Seconds to the first finding that it prints, and to its end. Raises unless it prints them all."""
    began, first, printed = time.time(), None, b""
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, **streams) as child:
        timer = threading.Timer(PATIENCE, child.kill)
        timer.daemon = True
        timer.start()
        while chunk := child.stdout.read1():
            printed += chunk
            if first is None and any(each.mark.encode() in printed for each in planted):
                first = time.time() - began
    done = time.time() - began
    timer.cancel()
    if child.returncode:
        raise RuntimeError(f"{command} ended with {child.returncode}:\n{printed.decode()[-3000:]}")
    require_all(planted, printed.decode())
    return {"first": first, "done": done}


def medians(runs: list[dict]) -> dict:
    return {key: median(run[key] for run in runs) for key in runs[0]}
