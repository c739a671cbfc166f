"""Reads a file's imports, and judges by them, and by folders and names, which file a name is likely to come from."""

import posixpath
import re
from dataclasses import dataclass
from functools import cache, lru_cache

from review_squad.languages.schema import Names
from review_squad.languages.table import language_of
from review_squad.repo.source import Source, once_per_source
from review_squad.syntax.shape import Use

ANYWHERE = "*"  # the qualifier of a name that prose mentions
_WORD_BORDER = re.compile(r"[^\W_]_+[^\W_]|[a-z0-9][A-Z]|[A-Z]{2}[a-z]")


def reach_of(user: Source, path: str, use: Use, namesakes: int) -> int:
    """How likely `user` takes `use` from the file `path`, of `namesakes` that define such a name."""
    assert user.language
    imports, module, nearness = imports_of(user), module_of(path), min(shared_folders(user.path, path), 5)
    if user.language.names.package_is_folder:
        module = module[:-1] or module
    if statement := imports.by_word.get(use.name if use.qualifier in ("", ANYWHERE) else use.qualifier):
        words = _words(statement)
        # The folder `text-tools` is imported as `text_tools`.
        shared = sum(_words(part) <= words or part.replace("-", "_") in words for part in module)
        if _words(module[-1]) <= words:
            return 70 + 6 * shared + nearness
        if shared or _found(user.language.names.local_import, statement):
            return 40 + 6 * shared + nearness
        if not use.qualifier or use.qualifier.islower():
            return 0  # it comes from a library
    if _words(module[-1]) <= imports.by_word.keys():
        return 50 + nearness
    if posixpath.dirname(path) == posixpath.dirname(user.path):
        return (25 if user.language.names.needs_import else 50) + nearness
    if resembles(use.qualifier or use.name, module[-1]) or (use.qualifier and _names_type(user, module[-1])):
        return 40 + nearness
    distinctive = use.qualifier == ANYWHERE or not use.qualifier or is_compound(use.name)
    return 10 + nearness if namesakes <= 2 and distinctive else 0


@dataclass(frozen=True)
class Imports:
    by_word: dict[str, str]  # each word of an import statement, and that statement
    aliases: dict[str, str]
    lines: set[int]
    wildcard: bool


@once_per_source
def imports_of(source: Source) -> Imports:
    by_word: dict[str, str] = {}
    aliases: dict[str, str] = {}
    lines: set[int] = set()
    wildcard = False
    if not source.language:
        return Imports(by_word, aliases, lines, wildcard)
    names = source.language.names
    for found in _import_pattern(names).finditer(source.text):
        first, last = source.position(found.start())[0], source.position(found.end())[0]
        lines.update(range(first, last + 1))
        aliases |= {alias: name for name, alias in re.findall(r"(\w+)\s+as\s+(\w+)", found[0])}
        wildcard |= _found(names.wildcard_import, found[0])
        statements = found[0].split("\n") if _found(names.import_list, found[0]) else [found[0]]
        for statement in statements:
            by_word |= dict.fromkeys(_words(statement), statement)
    return Imports(by_word, aliases, lines, wildcard)


@cache
def _import_pattern(names: Names) -> re.Pattern[str]:
    statements = "|".join(filter(None, (names.import_list, *names.imports))) or "(?!)"
    return re.compile(rf"^[ \t]*(?:{statements})", re.MULTILINE)


def _found(pattern: str, text: str) -> bool:
    """A language that lacks a pattern leaves it empty."""
    return bool(pattern and re.search(pattern, text))


@lru_cache(maxsize=8192)
def _words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", text))


@lru_cache(maxsize=8192)
def module_of(path: str) -> tuple[str, ...]:
    parts = posixpath.splitext(path)[0].split("/")
    language = language_of(path)
    if language and len(parts) > 1 and parts[-1] in language.names.package_files:
        parts.pop()
    return tuple(parts)


def _names_type(user: Source, stem: str) -> bool:
    """Where classes need no import, a mention of OrderStore points at order_store.rb or OrderStore.java."""
    kind = "".join(part[:1].upper() + part[1:] for part in stem.split("_"))
    return user.language is not None and not user.language.names.needs_import and kind in user.text


@lru_cache(maxsize=8192)
def shared_folders(one: str, other: str) -> int:
    """The folders that two paths share."""
    folders = zip(one.split("/")[:-1], other.split("/")[:-1], strict=False)
    return next((at for at, (a, b) in enumerate([*folders, ("", "/")]) if a != b), 0)


def is_compound(name: str) -> bool:
    """Whether a name has several words. One word, such as `get` or `Close`, has too many namesakes to go by."""
    return bool(_WORD_BORDER.search(name))


def resembles(variable: str, kind: str) -> bool:
    """`order_store` and `store` may both be an OrderStore."""
    word = variable.replace("_", "").lower()
    return len(word) > 2 and kind.replace("_", "").lower().endswith(word)
