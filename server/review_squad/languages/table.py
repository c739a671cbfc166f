"""Loads the data files, at first use, and tells which language a file is in."""

import posixpath
import re
import threading
import tomllib
from collections.abc import Callable
from dataclasses import MISSING, fields, is_dataclass
from fnmatch import translate
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from review_squad.languages.schema import Language

_DATA = Path(__file__).with_name("data")
_LOADING = threading.Lock()
_IDENTIFYING = ("suffixes", "binary_suffixes", "file_names", "interpreters")
_LONG_LINE = re.compile(r"\n(.{4000,})")  # a literal line break, unlike `^`, lets `re` jump from line to line
_TOKEN_BORDER = re.compile(r"[^\w)\]}]")
_ENCODED_STRING = re.compile(r"""(?<=["'`,])[\w+/=\\-]{200,}+(?=["'`])""")  # one token, such as an inline image
_MAX_LINE_WORK = 20_000_000  # a line's characters times its tokens
_SHEBANG = re.compile(r"#! *(?:\S*/)?(?:env +(?:-\S+ +)*)?(\w+)")
_PROSE_SUFFIXES = (".md", ".rst", ".adoc")
_COMMON_TEST_PATH = re.compile(
    r"(^|/)(tests?|specs?|__tests__)/|^testing/"
    r"|(^|/)(test_[^/]*|tests?\.\w+)$|[._](test|spec)\.\w+$|[a-z]Tests?\.\w+$"
)


def language_of(path: str, text: str = "") -> Language | None:
    """The programming language that parses this file, if any. `text` is needed for its `#!` line and its size."""
    language = _identify(path, text)
    if not language or language.role != "code" or not language.grammar:
        return None
    return None if _has_dense_line(text) else language


def _has_dense_line(text: str) -> bool:
    """Whether a line is too slow to parse: ast-grep finds each token's column by reading from the start of its line."""
    for line in _LONG_LINE.findall(f"\n{text}"):
        tokens = len(_TOKEN_BORDER.findall(_ENCODED_STRING.sub("", line)))
        if len(line) * tokens > _MAX_LINE_WORK:
            return True
    return False


def config_language_of(path: str) -> Language | None:
    """The language of a file of settings or data, such as YAML. Such a file is reviewed line by line."""
    language = _identify(path)
    return language if language and language.role == "config" else None


def dialect_of(path: str, text: str = "") -> str:
    language = _identify(path, text)
    return language.dialect if language else ""


def strict_parser_of(path: str) -> str | None:
    """The name of the parser that checks this file's syntax more strictly than its grammar, if there is one."""
    language = _identify(path)
    return language.strict_parsers.get(posixpath.splitext(path)[1].lower()) if language else None


def is_code(path: str, *, binary: bool = False) -> bool:
    """Whether the name is that of source code, parsed or not. `binary` says that the content is not text."""
    language = _identify(path)
    if not language or language.role != "code":
        return False
    return not (binary and path.endswith(language.binary_suffixes))


@lru_cache(maxsize=20_000)
def is_test(path: str) -> bool:
    language = _identify(path)
    if language and language.test_paths and re.search(language.test_paths, path):
        return True
    return bool(_COMMON_TEST_PATH.search(path))


def is_prose(path: str) -> bool:
    return path.lower().endswith(_PROSE_SUFFIXES)


def may_be_in(family: str) -> Callable[[str], bool]:
    """A quick test of whether a path may be in a language of `family`. A script's name alone does not rule it out."""
    members = [each for each in all_languages().values() if each.names.family == family]
    suffixes = tuple(suffix for each in members for suffix in each.suffixes)
    if any(each.interpreters for each in members):
        return lambda path: path.endswith(suffixes) or "." not in posixpath.basename(path)[1:]
    return lambda path: path.endswith(suffixes)


def all_languages() -> dict[str, Language]:
    """Returns every language by name. They are compared by identity, so two threads must not each load them."""
    with _LOADING:
        return _load_languages()


@cache
def _load_languages() -> dict[str, Language]:
    documents = {file.stem: tomllib.loads(file.read_text("utf-8")) for file in sorted(_DATA.glob("*.toml"))}
    return {name: _build(Language, {"name": name, **_extended(documents, name)}) for name in documents}


def _extended(documents: dict[str, dict[str, Any]], name: str) -> dict[str, Any]:
    """A data file, filled in from the one that it extends. What identifies a file is not inherited."""
    document = dict(documents[name])
    if base := document.pop("extends", None):
        for key, inherited in _extended(documents, base).items():
            if isinstance(inherited, dict):
                document[key] = inherited | document.get(key, {})
            elif key not in _IDENTIFYING:
                document.setdefault(key, inherited)
    return document


def _build(record: Any, values: dict[str, Any]) -> Any:
    """Makes the dataclass `record` from a TOML table. Each value takes the type of its field's default."""
    declared = {each.name: each for each in fields(record)}
    converted = {}
    for key, value in values.items():
        field = declared[key]
        if is_dataclass(field.type):
            converted[key] = _build(field.type, value)
        elif isinstance(value, list) and field.default is not MISSING:
            converted[key] = type(field.default)(value)
        else:
            converted[key] = value
    return record(**converted)


def _identify(path: str, text: str = "") -> Language | None:
    name = posixpath.basename(path)
    suffix = posixpath.splitext(name)[1].lower()
    if language := _by_suffix().get(suffix):
        return language
    for pattern, language in _by_file_name():
        if pattern.match(name):
            return language
    shebang = None if suffix else _SHEBANG.match(text)
    if not shebang:
        return None
    return next((each for each in all_languages().values() if shebang[1] in each.interpreters), None)


@cache
def _by_suffix() -> dict[str, Language]:
    return {suffix: language for language in all_languages().values() for suffix in language.suffixes}


@cache
def _by_file_name() -> list[tuple[re.Pattern[str], Language]]:
    named = [language for language in all_languages().values() if language.file_names]
    return [(re.compile("|".join(map(translate, each.file_names))), each) for each in named]
