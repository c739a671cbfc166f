"""Reads from source text what stands before a member's name, and the types that declarations give.

It reads single lines with the patterns of a language's data file. `symbols` turns the names into definitions.
"""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import islice
from typing import NamedTuple

from review_squad.languages.schema import Names

_MAX_STEPS = 4
_MAX_RECEIVER_CHARS = 300
_MAX_LINES_TRIED = 12  # of those that mention a name
_MAX_LINE_CHARS = 300
_WORD = re.compile(r"\w*")
_ASSIGNED = re.compile(r"\b(?P<name>\w++)(?:, \w++)* *+:?= *+(?P<value>[^=>].*)")
# Go breaks a chain after the dot. A comment's full stop is no such dot.
_BROKEN_CHAIN = re.compile(r"(\n[ \t]*+\w[^\n/#\"]*+(?<=[\w)]\.))\n[ \t]*+")
_TYPE_ARGUMENTS = re.compile(r"<[^<>]*>|\[[^\[\]]*\]")
# A string in either quotes, or a comment after code.
_PROSE = re.compile(r""""(?:[^"\\]|\\.)*+"|(?<![\w&<])'(?:[^'\\]|\\.)*+'(?!\w)|/\*.*?\*/|(?<=[;{},]) ++// .*|  # .*""")
_INTERPOLATION = re.compile(r"\{[^{}]*+\}|[$\\]\([^()]*+|\$[\w>-]++")
_PLACEHOLDERS = {
    "NAME": r"\b(?P<name>\w++)",
    "TYPE": r"\b(?:(?P<module>\w++)(?:\.|::|\\))*+(?P<type>\w++)",
    "CLASS": r"\b(?:(?P<module>\w++)(?:\.|::|\\))*+(?P<type>_?[A-Z]\w*+)",
    "ARGUMENTS": r"(?:<[^;=()\n]{0,120}>)?",
}


class Step(NamedTuple):
    """One link of `self.store.open()`."""

    name: str  # "?" for an expression that has no name, such as a literal or an item of a list
    called: bool = False


class TypeName(NamedTuple):
    name: str
    module: str = ""


Receiver = tuple[Step, ...]  # empty before a bare name


def receiver_before(names: Names, text: str, offset: int) -> Receiver:
    """The chain of names whose member starts at `offset`."""
    backwards = _BROKEN_CHAIN.sub(r"\1", text[max(0, offset - _MAX_RECEIVER_CHARS) : offset])[::-1].lstrip("#")
    any_operator = _operator_backwards(names)
    steps: list[Step] = []
    while operator := any_operator.match(backwards):
        backwards = backwards[operator.end() :].lstrip().lstrip("?!")
        called = backwards.startswith(")")
        if called:
            backwards = _after_brackets(backwards)
        name = word[0][::-1] if (word := _WORD.match(backwards)) else ""
        if not name or len(steps) == _MAX_STEPS:
            steps.append(Step("?"))
            break
        steps.append(Step(name, called))
        backwards = backwards[len(name) :].lstrip("#$")
    return tuple(reversed(steps))


def declared_type(names: Names, text: str, name: str) -> TypeName | None:
    """The type that `text` declares for a variable, parameter or field."""
    for line in _lines_with(text, name):
        for pattern in _compiled(names.declarations):
            for found in pattern.finditer(line):
                if found["name"] == name and found["type"] not in names.not_types:
                    return TypeName(found["type"], found["module"] or "")
    return None


def assigned_values(names: Names, text: str, name: str) -> Iterator[Receiver]:
    """What `text` assigns to a variable or field, each as a chain of names."""
    for line in _lines_with(text, name):
        found = _ASSIGNED.search(line)
        if found and found["name"] == name:
            value = found["value"].rstrip("; ")
            value += ")" * (value.count("(") - value.count(")"))  # the arguments may go on in the next line
            yield receiver_before(names, f"{value}.", len(value) + 1)


def looped_over(names: Names, text: str, name: str) -> Receiver:
    """The collection whose items a loop in `text` gives to the variable `name`. Empty if there is no such loop."""
    for line in _lines_with(text, name):
        found = re.search(names.loop, line)
        if found and found["name"] == name:
            return receiver_before(names, f"{found['value']}.", len(found["value"]) + 1)
    return ()


def return_type(names: Names, text: str, name: str) -> TypeName | None:
    """The type that the function `name`, which `text` defines, says that it returns."""
    for pattern in _compiled(names.return_types):
        for found in pattern.finditer(text):
            if found["name"] == name and found["type"] not in names.not_types:
                return TypeName(found["type"], found["module"] or "")
    return None


def base_types(names: Names, text: str) -> list[TypeName]:
    """The classes and interfaces that the head of a type names as its bases."""
    for _ in range(3):  # as deep as type arguments commonly nest
        text = _TYPE_ARGUMENTS.sub("", text)
    lists = (found[1] for pattern in _compiled(names.bases) for found in pattern.finditer(text))
    (any_type,) = _compiled(("TYPE",))
    return [TypeName(found["type"], found["module"] or "") for each in lists for found in any_type.finditer(each)]


def word_offsets(text: str, word: str) -> Iterator[int]:
    """Where `word` stands in `text`, other than inside a longer word. A pattern for each word would cost far more."""
    at = text.find(word) if word else -1
    while at >= 0:
        end = at + len(word)
        if not _is_word_character(text[at - 1 : at]) and not _is_word_character(text[end : end + 1]):
            yield at
        at = text.find(word, end)


def looks_like_comment(line: str) -> bool:
    """A quick guess in any language, which saves reading the tree."""
    return line.lstrip().startswith(("//", "# ", "* ", "/*"))


def is_in_prose(line: str, word: str) -> bool:
    """Whether `word` stands in `line` only in a comment or in a sentence between quotes. It too is a quick guess."""
    if looks_like_comment(line):
        return True
    code = _PROSE.sub(lambda found: " ".join(_INTERPOLATION.findall(found[0])) if " " in found[0] else found[0], line)
    return next(word_offsets(code, word), None) is None


def _is_word_character(character: str) -> bool:
    return character.isalnum() or character == "_"


@lru_cache(maxsize=16)  # a variable's declaration, loop and assignments are looked for in a row
def _lines_with(text: str, name: str) -> list[str]:
    lines = []
    for at in islice(word_offsets(text, name), _MAX_LINES_TRIED):
        before = text[max(0, at - _MAX_LINE_CHARS) : at].rpartition("\n")[2]
        if not looks_like_comment(before):
            lines.append(before + text[at : at + _MAX_LINE_CHARS].partition("\n")[0])
    return lines


def _after_brackets(backwards: str) -> str:
    depth = 0
    for at, character in enumerate(backwards):
        depth += {")": 1, "(": -1}.get(character, 0)
        if not depth:
            return backwards[at + 1 :]
    return ""


@cache
def _operator_backwards(names: Names) -> re.Pattern[str]:
    """Matches a member operator in reversed text. Two dots are a range or a spread."""
    operators = sorted(names.member_operators, key=len, reverse=True)
    choices = "|".join(re.escape(each[::-1]) for each in operators) or "(?!)"
    return re.compile(rf"(?!\.\.)(?:{choices})")


@cache
def _compiled(patterns: tuple[str, ...]) -> list[re.Pattern[str]]:
    placeholder = re.compile("|".join(_PLACEHOLDERS))
    return [re.compile(placeholder.sub(lambda found: _PLACEHOLDERS[found[0]], each), re.MULTILINE) for each in patterns]
