"""Reads the editor's messages with as few switches between threads as possible.

pygls asks a worker thread for each header line and each body. While a review keeps other threads busy, every such
switch waits its turn for the interpreter, and a hover has dozens of them.
"""

import asyncio
import os
import sys
import threading
from contextlib import suppress

_CHUNK_BYTES = 1 << 16


class _InputReader(asyncio.StreamReader):
    async def readexactly(self, n: int) -> bytes:
        await asyncio.sleep(0)  # so that a request's task has begun before the next message is handled
        return await super().readexactly(n)


def reader_of(descriptor: int) -> asyncio.StreamReader:
    """Call it on the loop that will read. It uses a thread, as asyncio cannot watch every kind of stdin."""
    loop = asyncio.get_running_loop()
    reader = _InputReader(limit=sys.maxsize)  # or a long line that is no header would end the server

    def pass_on() -> None:
        with suppress(OSError):
            while chunk := os.read(descriptor, _CHUNK_BYTES):
                loop.call_soon_threadsafe(reader.feed_data, chunk)
        loop.call_soon_threadsafe(reader.feed_eof)

    threading.Thread(target=pass_on, name="stdin", daemon=True).start()
    return reader
