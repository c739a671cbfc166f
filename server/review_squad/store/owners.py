"""Names the process that holds something, so that what a dead one held can be taken over."""

from functools import cache


@cache
def this_process() -> str:
    import psutil

    process = psutil.Process()
    return f"{process.pid}:{process.create_time()}"


def is_alive(owner: str) -> bool:
    import psutil

    pid, _, started = owner.partition(":")
    try:
        process = psutil.Process(int(pid))
        # The start time tells a reused pid apart. It is derived from the clock, which may be adjusted a little.
        return abs(process.create_time() - float(started)) < 5 and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
