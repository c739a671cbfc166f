"""Starts the process. This module imports little, so that a command can use it before its own imports."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

Process = subprocess.Popen[bytes]

_on_standby: list[Process] = []


@contextmanager
def standby() -> Iterator[None]:
    """Has a process do its imports, for the first review inside the block."""
    process = new_process()
    if process:
        _on_standby.append(process)
    try:
        yield
    finally:
        if process:
            end(process)
        if (unused := take_standby()) and unused.stdout:  # a review that takes it reads this to its end
            unused.stdout.close()


def take_standby() -> Process | None:
    with suppress(IndexError):
        return _on_standby.pop()
    return None


def new_process() -> Process | None:
    with suppress(OSError):  # also where the system does not tell its load
        if has_core_to_spare():
            return subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.work"],  # -P: the checkout must not supply a module
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
    return None


def has_core_to_spare() -> bool:
    """The two processes repeat some work, so sharing a core they are slower than one."""
    cores = os.cpu_count() or 1
    allowed = len(os.sched_getaffinity(0)) if sys.platform == "linux" else cores
    return allowed > 1 and (sys.platform == "win32" or os.getloadavg()[0] < cores)


def end(process: Process) -> None:
    process.kill()
    process.wait()
    assert process.stdin
    with suppress(OSError):
        process.stdin.close()
