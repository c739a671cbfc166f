"""A large change, whole and in parts: what is read, and the server's own time and memory."""

import re
import time
from pathlib import Path

import psutil

from bench import script, squad
from bench.lines_sent import lines_sent
from support.model import INSTANT
from support.repo import Repo

SHARES = {"all": 1, "half": 2, "quarter": 4}  # every file, every second and every fourth


def measure(repo: Repo, runs: int) -> dict:
    paths = repo.git("diff", "HEAD", "--name-only").splitlines()
    figures, changed = {}, set(paths)
    with script.restored(repo, paths):
        for name, step in SHARES.items():
            if dropped := changed - set(paths[::step]):
                repo.git("restore", "--source=HEAD", "--staged", "--worktree", "--", *dropped)
                changed -= dropped
            figures[name] = {"files": len(changed), "lines": len(script.changed_lines(repo)), **_review(repo)}
    repo.git("add", "-N", ".")
    return figures


def _review(repo: Repo) -> dict:
    with squad.new_user(repo, squad.reviewers([]), INSTANT) as user, user.editor() as editor:
        process = psutil.Process(editor.warm().process.pid)
        began, idle_cpu, idle_mb = time.time(), _cpu_seconds(process), _peak_mb(process)
        skipped = editor.review()["skipped"]
        figures = {"seconds": time.time() - began, "cpu_seconds": _cpu_seconds(process) - idle_cpu}
        figures |= {"idle_mb": idle_mb, "peak_mb": _peak_mb(process), "skipped": skipped}
    return figures | {"requests": len(user.model.requests)} | lines_sent(repo, user.model.requests)


def _cpu_seconds(process: psutil.Process) -> float:
    spent = process.cpu_times()
    return spent.user + spent.system + spent.children_user + spent.children_system


def _peak_mb(process: psutil.Process) -> float:
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) * 1024 / 1e6
