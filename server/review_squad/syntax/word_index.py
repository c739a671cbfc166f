"""An index of which files mention a word, and which may define it. It only chooses the files to read.

Each use checks every file's version: its blob, or its times and size. Files that are new or changed are indexed as a
further part. The parts are kept in the parse cache, with a hash in place of each word.
"""

import re
import string
import threading
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from review_squad.domain.text import digest
from review_squad.languages.schema import Language
from review_squad.languages.table import config_language_of, language_of, may_be_in
from review_squad.repo.parse_cache import parse_cache
from review_squad.repo.snapshot import Snapshot

_FILES_PER_READ = 500
_MAX_PARTS = 8  # beyond which the smaller half are made into one
_SHEBANG_BYTES = 200
# What the placeholders in a language's `definitions` stand for.
_NAME = r"([\w\x80-\xff{extra}]++)"
_MODIFIERS = r"[ \t]*+(?:[^\s=;{]++ ++){0,6}?"

_Postings = dict[int, bytes]  # by a word's hash, an array of its files' positions in `paths`


class _Part(NamedTuple):
    """The words of a fixed set of files, each in one version."""

    key: str
    paths: list[str]
    versions: list[object]
    mentioned: _Postings
    defined: _Postings


@dataclass
class _Index:
    """The parts that were last in use. It outlives any one snapshot."""

    parts: list[_Part] = field(default_factory=list)
    lock: threading.Lock = field(default_factory=threading.Lock)


class Vocabulary:
    """The words of the files in one family of languages, in one snapshot."""

    def __init__(self, snapshot: Snapshot, language: Language) -> None:
        family = language.names.family
        # A file on disk and a blob have different kinds of version, so each kind has its own index.
        name = "words", str(snapshot.repository.root), family, snapshot.revision is None
        versions = snapshot.versions(may_be_in(family))
        index = _index(name, parse_cache().path)
        # Another process may be making the parts that this one is about to load.
        with index.lock, nullcontext() if index.parts else parse_cache().turn():
            earlier = index.parts or _stored_parts(name)
            # Each part, with the paths of its files that are still in that version, by position.
            self._parts = _in_use(earlier, versions)
            if len(self._parts) > _MAX_PARTS:
                self._parts.sort(key=lambda pair: -len(pair[1]))
                del self._parts[_MAX_PARTS // 2 :]
            indexed = {path for _, current in self._parts for path in current.values()}
            missing = [path for path in versions if path not in indexed and snapshot.is_searchable(path)]
            if missing:
                part = _new_part(snapshot, {path: versions[path] for path in missing})
                self._parts.append((part, dict(enumerate(part.paths))))
                parse_cache().put((*name, part.key), tuple(part))
                parse_cache().put(name, [part.key for part, _ in self._parts])
            index.parts = [part for part, _ in self._parts]

    def mentioning(self, name: str) -> list[str]:
        return sorted(path for part, current in self._parts for path in _paths(part.mentioned, name, current))

    def defining(self, name: str) -> list[str]:
        return sorted(path for part, current in self._parts for path in _paths(part.defined, name, current))


@lru_cache(maxsize=16)
def _index(name: tuple[object, ...], cache_file: Path) -> _Index:
    return _Index()


def _stored_parts(name: tuple[object, ...]) -> list[_Part]:
    rows = (parse_cache().get((*name, key)) for key in parse_cache().get(name) or [])
    return [_Part(*row) for row in rows if row]


def _in_use(parts: Iterable[_Part], versions: Mapping[str, object]) -> list[tuple[_Part, dict[int, str]]]:
    """A file that has gone back to an earlier version may be in two parts, and counts in the first."""
    left = dict(versions)
    used = []
    for part in parts:
        current = {at: path for at, path in enumerate(part.paths) if left.get(path) == part.versions[at]}
        for path in current.values():
            del left[path]
        if current:
            used.append((part, current))
    return used


def _paths(postings: _Postings, word: str, current: dict[int, str]) -> Iterator[str]:
    positions = array("I", postings.get(_hash(word), b""))
    return filter(None, map(current.get, set(positions)))


def _new_part(snapshot: Snapshot, versions: dict[str, object]) -> _Part:
    positions = {path: at for at, path in enumerate(versions)}
    paths = list(versions)
    mentioned: dict[str, list[int]] = defaultdict(list)
    defined: dict[str, list[int]] = defaultdict(list)
    for start in range(0, len(paths), _FILES_PER_READ):
        for path, content in snapshot.raw({path: versions[path] for path in paths[start : start + _FILES_PER_READ]}):
            position = positions[path]
            for postings, words in zip((mentioned, defined), _words_in(path, content), strict=True):
                for word in words:
                    postings[word].append(position)
    return _Part(digest(ascii(versions)), paths, list(versions.values()), _hashed(mentioned), _hashed(defined))


def _hashed(by_word: dict[str, list[int]]) -> _Postings:
    """The rare words that share a hash share their files, which costs no more than a needless read."""
    postings: _Postings = {}
    for word, positions in by_word.items():
        key = _hash(word)
        postings[key] = postings.get(key, b"") + array("I", positions).tobytes()
    return postings


def _hash(word: str) -> int:
    return crc32(word.encode(errors="replace"))


def _words_in(path: str, content: bytes) -> tuple[set[str], set[str]]:
    """The words that a file mentions, and those that it may define."""
    content = content.removeprefix(b"\xef\xbb\xbf")
    language = language_of(path, content[:_SHEBANG_BYTES].decode(errors="replace")) or config_language_of(path)
    if not language:
        return set(), set()
    mentioned = _split(content, "")
    if language.names.extra_characters:
        mentioned |= _split(content, language.names.extra_characters)
    matches = set(definition_pattern(language).findall(b"\n" + content)) if language.names.definitions else set()
    return mentioned, {b"".join(groups).decode(errors="replace") for groups in matches}


def _split(content: bytes, extra_characters: str) -> set[str]:
    return set(content.translate(_word_bytes(extra_characters)).decode(errors="replace").split())


@cache
def _word_bytes(extra_characters: str) -> bytes:
    """A table for `bytes.translate` that turns all but the bytes of words into spaces."""
    kept = f"{string.ascii_letters}{string.digits}_{extra_characters}".encode()
    return bytes(byte if byte in kept or byte > 127 else ord(" ") for byte in range(256))


@cache
def definition_pattern(language: Language) -> re.Pattern[bytes]:
    """Matches the lines that may define a name. Of its groups, one holds the name and the others are empty."""
    name = _NAME.format(extra=re.escape(language.names.extra_characters))
    choices = "|".join(language.names.definitions).replace("NAME", name).replace("MODIFIERS", _MODIFIERS)
    # A literal line break, unlike `^`, lets `re` jump from line to line. The last group makes each match a tuple.
    return re.compile(rf"\n(?:{choices})()".encode(), re.MULTILINE)
