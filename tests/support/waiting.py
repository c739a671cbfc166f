"""Waiting for a program that runs beside the test."""

import time

PATIENCE = 90


def eventually(condition, seen=lambda: "", patience=PATIENCE):
    """The first true value of `condition()`. If none comes, the failure shows `seen()`."""
    deadline = time.monotonic() + patience
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting. Seen:\n{seen()}"
        time.sleep(0.03)
    return value
