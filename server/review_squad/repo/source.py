"""One version of one file, as everything above this package sees it: with plain line ends and its secrets masked."""

import hashlib
import re
from array import array
from bisect import bisect_right
from collections.abc import Callable
from functools import cached_property, lru_cache, wraps
from typing import Any, TypeVar
from weakref import WeakKeyDictionary, WeakValueDictionary
from zlib import crc32

from review_squad.domain.cell import CellPlace
from review_squad.domain.text import digest, line_starts
from review_squad.languages.table import language_of
from review_squad.privacy.secrets import Finder, Secret, find_secrets, masked
from review_squad.repo.notebook import InvalidNotebookError, Notebook, is_notebook
from review_squad.repo.parse_cache import parse_cache

_MAX_CACHED_BYTES = 1_000_000

Derived = TypeVar("Derived")


class Source:
    """Lines count from 1 and columns from 0. The text of a notebook is its cells' source, as one script."""

    def __init__(self, path: str, content: str | bytes, known_secrets: frozenset[str] = frozenset()) -> None:
        self.path = path
        self.data = _as_bytes(content)  # the real bytes: never for a model
        # It also changes with line ends, a byte order mark, or bytes that did not decode.
        self.digest = hashlib.blake2b(self.data, digest_size=16).hexdigest()
        self.is_utf8 = True  # if not, the text has U+FFFD in place of the bytes that did not decode
        self.notebook: Notebook | None = None
        self.invalid: str | None = None  # why a notebook could not be read. Its text is then empty.
        # Only the built-in checks and edits may read this. A mask keeps its length, so offsets hold in both texts.
        self.unmasked = self._read_notebook() if self.data and is_notebook(path, self.data) else self._decode()
        # The name by which to choose a parser or a comment syntax.
        self.typed_path = path + self.notebook.suffix if self.notebook else path
        self.language = language_of(self.typed_path, self.unmasked)
        self.known_secrets = known_secrets  # values to mask although nothing in this text gives them away
        # Equal for two sources that are parsed alike. No secret can be read from it.
        self.parse_key = digest(self.digest, path, *sorted(known_secrets))
        self._masked: tuple[list[Secret], str] | None = None

    @property
    def secrets(self) -> list[Secret]:
        return (self._masked or self._mask())[0]

    @property
    def text(self) -> str:
        return (self._masked or self._mask())[1]

    def _mask(self) -> tuple[list[Secret], str]:
        """Runs at the first use, as a large change should not wait for the scan of every old version."""
        secrets = [Secret(*each) for each in parse_cache().remembered(("secrets", self.parse_key), self._scan)]
        self._masked = secrets, masked(self.unmasked, secrets) if secrets else self.unmasked
        return self._masked

    def _scan(self) -> list[tuple[Any, ...]]:
        """Where the secrets stand, and not what they are."""
        return [tuple(vars(each).values()) for each in find_secrets(self.unmasked, self.typed_path, self.known_secrets)]

    def _decode(self) -> str:
        try:
            text = self.data.decode()
        except UnicodeDecodeError:
            self.is_utf8 = False
            text = self.data.decode(errors="replace")
        return text.removeprefix("\ufeff").replace("\r\n", "\n")

    def _read_notebook(self) -> str:
        try:
            self.notebook = Notebook(self.data)
        except InvalidNotebookError as error:
            self.invalid = f"not a valid notebook: {error}"
            return ""
        return self.notebook.script

    @property
    def secret_values(self) -> set[str]:
        """What its masks hide: never for a model."""
        return {self.unmasked[each.start : each.end] for each in self.secrets}

    @property
    def file_text(self) -> str:
        """The text that `Place.in_file` counts in. For a notebook that is its JSON, so it is never for a model."""
        return self.notebook.json_text if self.notebook else self.text

    @cached_property
    def _starts(self) -> "array[int]":
        starts = line_starts(self.text)
        starts.append(len(self.text) + 1)
        return starts

    @cached_property
    def line_count(self) -> int:
        has_unended_line = bool(self.text) and not self.text.endswith("\n")
        return len(self._starts) - (1 if has_unended_line else 2)

    @cached_property
    def sketch(self) -> tuple[int, ...]:
        """A sample of its words, by which the file is recognised under another name and layout."""
        return tuple(sorted(_word_hashes(self))[:16])

    def resembles(self, sketch: tuple[int, ...]) -> bool:
        shared = _word_hashes(self).intersection(sketch)
        return bool(sketch) and len(shared) >= 0.6 * len(sketch)

    def line(self, number: int) -> str:
        return self.lines(number, number)

    def lines(self, first: int, last: int) -> str:
        first, last = max(first, 1), min(last, self.line_count)
        return self.text[self._starts[first - 1] : self._starts[last] - 1] if first <= last else ""

    def offset(self, line: int, column: int = 0) -> int:
        return self._starts[min(line, len(self._starts)) - 1] + column

    def position(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self._starts, offset)
        return line, offset - self._starts[line - 1]

    def cell_place(self, start: tuple[int, int], end: tuple[int, int]) -> CellPlace | None:
        """Where the range between two positions is in a notebook. None for any other file."""
        return self.notebook.locate(start, end) if self.notebook else None


def once_per_source(work_out: Callable[[Source], Derived]) -> Callable[[Source], Derived]:
    """Keeps each result for as long as its source is in use. A cache of fixed size is too small for a large change.

    The result must not refer to the source, which would then never be freed.
    """
    results: WeakKeyDictionary[Source, Derived] = WeakKeyDictionary()

    @wraps(work_out)
    def cached(source: Source) -> Derived:
        try:
            return results[source]
        except KeyError:
            return results.setdefault(source, work_out(source))

    return cached


@lru_cache(maxsize=2)
def _word_hashes(source: Source) -> set[int]:
    return {crc32(word.encode()) for word in set(re.findall(r"\w+", source.text))}


def source_of(path: str, content: str | bytes) -> Source:
    """Returns a Source, the same object for the same content, so that the next save reuses what was parsed."""
    data = _as_bytes(content)
    return _shared_source(path, data) if len(data) > _MAX_CACHED_BYTES else _cached_source(path, data)


def _shared_source(path: str, data: bytes) -> Source:
    """Reviews that run at once hold one copy of a file, however many files they hold."""
    source = _in_use.get((path, data))
    if source is None:
        source = _in_use[path, data] = Source(path, data)
    return source


_in_use: WeakValueDictionary[tuple[str, bytes], Source] = WeakValueDictionary()
_cached_source = lru_cache(maxsize=256)(_shared_source)


def also_masking(old: Source, new: Source, secrets: Finder) -> Source:
    """Returns `old` with masks on those of `secrets` that it holds. One that `new` shows is left alone."""
    shown = secrets.values_in(old.unmasked) - old.known_secrets
    shown -= Finder(shown).values_in(new.text)
    return _with_known_secrets(old, old.known_secrets | shown) if shown else old


@lru_cache(maxsize=64)
def _with_known_secrets(source: Source, values: frozenset[str]) -> Source:
    return Source(source.path, source.data, values)


def _as_bytes(content: str | bytes) -> bytes:
    return content if isinstance(content, bytes) else content.encode(errors="replace")
