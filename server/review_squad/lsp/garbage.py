"""Frees what finished reviews leave behind. They leave cycles, which only a full collection finds.

Such a collection holds up typing, so the server makes Python's own rare, and runs one in a pause after heavy work.
"""

import asyncio
import gc
import sys

_GROWTH = 300_000  # blocks of memory, or about 25 MB
_PAUSE_SECONDS = 1


class GarbageCollector:
    def __init__(self) -> None:
        self._blocks = sys.getallocatedblocks()
        self._due: asyncio.TimerHandle | None = None

    def collect_in_next_pause(self) -> None:
        if self._due:
            self._due.cancel()
        self._due = asyncio.get_running_loop().call_later(_PAUSE_SECONDS, self._collect_if_grown)

    def note_typing(self) -> None:
        if self._due:
            self.collect_in_next_pause()

    def _collect_if_grown(self) -> None:
        self._due = None
        if sys.getallocatedblocks() > self._blocks + _GROWTH:
            gc.collect()
            self._blocks = sys.getallocatedblocks()
