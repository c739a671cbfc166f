"""An SQLite file that several processes share, with a format version."""

import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from review_squad.domain.errors import IncompleteError

LOCK_WAIT_SECONDS = 10

Migration = str | Callable[["Database"], None]  # SQL, or a function that is run inside one transaction


class StoreError(IncompleteError):
    pass


class Database:
    """Opens the file and brings it to the latest format.

    `migrations[n]` takes a file from format n to n + 1. A released migration never changes.
    """

    def __init__(self, path: Path, migrations: Sequence[Migration]) -> None:
        self.path = path
        self._threads = threading.local()
        if self._format() != len(migrations):
            self._migrate(migrations)

    @property
    def _connection(self) -> sqlite3.Connection:
        """Returns this thread's own connection, so that a reader never waits for a writer."""
        if not hasattr(self._threads, "connection"):
            self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            if not self.path.exists():  # SQLite would make it readable by everyone
                self.path.touch(0o600)
            self._threads.connection = sqlite3.connect(self.path, timeout=LOCK_WAIT_SECONDS, isolation_level=None)
            self._threads.connection.execute("PRAGMA synchronous = NORMAL")
        connection: sqlite3.Connection = self._threads.connection
        return connection

    def run(self, statement: str, *values: object) -> list[Any]:
        with self._explained():
            return self._connection.execute(statement, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Holds the write lock from the start, so what is read inside cannot change. Never await inside one."""
        with self._explained():
            nested = self._connection.in_transaction
        if nested:
            yield
            return
        self.run("BEGIN IMMEDIATE")
        try:
            yield
            self.run("COMMIT")
        finally:
            self._connection.rollback()

    def version(self) -> tuple[int, int]:
        """Returns a value that changes whenever anyone writes. Compare only values from the same thread."""
        return self.run("PRAGMA data_version")[0][0], self._connection.total_changes

    def _format(self) -> int:
        return int(self.run("PRAGMA user_version")[0][0])

    def _migrate(self, migrations: Sequence[Migration]) -> None:
        # SQLite does not wait for its lock while it turns WAL on, so first runs take turns.
        with self._explained(), FileLock(f"{self.path}.lock", timeout=LOCK_WAIT_SECONDS):
            found = self._format()
            if found > len(migrations):
                raise StoreError(
                    f"{self.path} was written by a newer review-squad (format {found}; this one reads up to "
                    f"{len(migrations)}). It is untouched: upgrade review-squad to use it."
                )
            self.run("PRAGMA journal_mode = WAL")
            for number, migration in enumerate(migrations[found:], found + 1):
                mark = f"PRAGMA user_version = {number}"
                if isinstance(migration, str):
                    self._connection.executescript(f"BEGIN IMMEDIATE; {migration}; {mark}; COMMIT")
                    continue
                with self.transaction():
                    migration(self)
                    self.run(mark)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Turns SQLite's errors into a StoreError that says what to do. Errors in our own SQL pass unchanged."""
        try:
            yield
        except (sqlite3.ProgrammingError, sqlite3.IntegrityError):
            raise
        except (sqlite3.DatabaseError, OSError) as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
                advice = "is locked by another program. Close that program, then try again"
            elif code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                advice = "is damaged, and was left as it is. Move it away to start a new one"
            elif code == sqlite3.SQLITE_FULL:
                advice = "cannot grow, as the disk is full. Free some space, then try again"
            else:
                advice = "cannot be used. Check the disk's free space and the folder's permissions"
            raise StoreError(f"The store {self.path} {advice} ({error}).") from None
