"""Keeps what was worked out from files' content, such as outlines, for the next process. All checkouts share it.

It only saves time. An entry that is missing, damaged or from another version is worked out again, and one that cannot
be written is dropped. Never store the text of a secret or of a private file.
"""

import hashlib
import marshal
import sqlite3
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar
from zlib import crc32

from filelock import FileLock

FILE_NAME = "parse-cache.sqlite"
MAX_BYTES = 200_000_000
_LOCK_WAIT_SECONDS = 0.05
_TURN_WAIT_SECONDS = 3
_PACKAGES = ("domain", "languages", "privacy", "repo", "syntax")  # whose code decides what is stored
_SCHEMA = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS entries (key BLOB NOT NULL UNIQUE, checksum INTEGER NOT NULL, value BLOB NOT NULL);
"""

Parsed = TypeVar("Parsed")
_bypassed = ContextVar("bypassed", default=False)


class ParseCache:
    """Keys are tuples of strings and numbers. Values are made of the types that `marshal` takes, but are not None."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME
        self._connection: sqlite3.Connection | None = None
        self._lock = threading.Lock()
        self._unchecked_bytes = MAX_BYTES  # written since the size was last checked
        self._last_write_failed = False

    def remembered(self, key: tuple[object, ...], work_out: Callable[[], Parsed]) -> Parsed:
        value: Parsed | None = self.get(key)
        if value is None:
            value = work_out()
            self.put(key, value)
        return value

    def get(self, key: tuple[object, ...]) -> Any:
        if _bypassed.get():
            return None
        hashed = _hashed(key)
        with self._ignoring_failure():
            row = self._connected().execute("SELECT checksum, value FROM entries WHERE key = ?", [hashed]).fetchone()
            if row and isinstance(row[1], bytes) and row[0] == crc32(row[1], crc32(hashed)):
                return marshal.loads(row[1])
        return None

    def put(self, key: tuple[object, ...], value: Any) -> None:
        if _bypassed.get():
            return
        hashed, data = _hashed(key), marshal.dumps(value)
        with self._ignoring_failure():
            connection = self._connected()
            # A suspended process can hold the lock for hours, and a review writes thousands of entries.
            wait_seconds = 0 if self._last_write_failed else _LOCK_WAIT_SECONDS
            connection.execute(f"PRAGMA busy_timeout = {int(wait_seconds * 1000)}")
            self._last_write_failed = True
            self._make_room(len(data))
            row = hashed, crc32(data, crc32(hashed)), data
            connection.execute("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", row)
            self._last_write_failed = False

    @contextmanager
    def turn(self) -> Iterator[None]:
        """For long work that two processes should not both do. It waits a while for the other, and then goes ahead."""
        with ExitStack() as stack:
            with suppress(OSError):
                self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
                stack.enter_context(FileLock(f"{self.path}.lock").acquire(_TURN_WAIT_SECONDS, poll_interval=0.005))
            yield

    def _make_room(self, size: int) -> None:
        """Drops the older half of the entries when the file is full. SQLite then uses their pages again."""
        self._unchecked_bytes += size
        if self._unchecked_bytes < MAX_BYTES // 100:
            return
        self._unchecked_bytes = 0
        connection = self._connected()
        pages, free, page_size = (
            connection.execute(f"PRAGMA {name}").fetchone()[0] for name in ("page_count", "freelist_count", "page_size")
        )
        if (pages - free) * page_size + size > MAX_BYTES:
            connection.execute("DELETE FROM entries WHERE rowid <= (SELECT (min(rowid) + max(rowid)) / 2 FROM entries)")

    def _connected(self) -> sqlite3.Connection:
        if not self._connection:
            self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            if not self.path.exists():  # SQLite would make it readable by everyone
                self.path.touch(0o600)
            connection = sqlite3.connect(
                self.path, timeout=_LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False
            )
            connection.executescript(_SCHEMA)
            self._connection = connection
        return self._connection

    @contextmanager
    def _ignoring_failure(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except (sqlite3.Error, OSError) as error:
                if getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                    self._delete()

    def _delete(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None
        for suffix in ("-wal", "-shm", ""):
            with suppress(OSError):
                Path(f"{self.path}{suffix}").unlink()


@contextmanager
def without_parse_cache() -> Iterator[None]:
    """For code that must not wait for a disk."""
    token = _bypassed.set(True)
    try:
        yield
    finally:
        _bypassed.reset(token)


def _hashed(key: tuple[object, ...]) -> bytes:
    return hashlib.blake2b(ascii(key).encode(), digest_size=16, key=_code_digest()).digest()


@cache
def _code_digest() -> bytes:
    """Changes with our code, the languages' data files, Python and the parser."""
    parser = find_spec("ast_grep_py")
    assert parser and parser.origin
    versions = [each.name for each in Path(parser.origin).parent.parent.glob("ast_grep_py-*")]
    digest = hashlib.blake2b(f"{sys.version} {versions}".encode())
    for package in _PACKAGES:
        for file in sorted((Path(__file__).parent.parent / package).rglob("*")):
            if file.suffix in (".py", ".toml"):
                digest.update(file.read_bytes())
    return digest.digest()
