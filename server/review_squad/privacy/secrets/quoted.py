"""Finds the strings that are given to a telling name, by the code that stands between the two.

That code is called the link here. It is matched with its white space cut down to single spaces and line ends, and with
`§` for each string that it passes: in `password = env("X", "hunter2")` the second string's link is `= env(§,`.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from review_squad.privacy.secrets.literals import Literal
from review_squad.privacy.secrets.names import Name, Telling, words_of
from review_squad.privacy.secrets.secret import Secret
from review_squad.privacy.secrets.values import secrets_in_value

MAX_LINK_CHARS = 240
_MAX_STRINGS_PASSED = 5
_MAX_PREFIX_CHARS = 3  # of a string, as in rb"", with a line end after it

_TYPE = r"(?:[?!]? ?: ?[\w&'\[\]<>|?;. ]{1,40}?| ?(?:as )?[\w\[\]]{1,20}| ?\[\w*\]| ?\{[ a-z;]{4,30}\})?"
_ASSIGNS = r" ?(?:[:?]?=|=>|<-|\|\|=|\?\?=|:)\s?"
# A call that hands its argument on, in another type.
_CONVERSION = (
    r"(?:(?:[\w.:<>\[\]]|\(\))*?(?<![a-z])(?:w?string|str|bytes?|some|from|of|valueof|ref|usestate|encode|hex|field"
    r"|new|ptr|_t|text|btoa"
    r"|hash|hash::make|crypt|sensitive|unhexlify|getbytes|fromhex|\w*secret(?:str|string|bytes)|secret|\w*securitykey|secretkeyspec|\w*decode"
    r"|from_?(?:static|str|string|base64string))(?:<[\w ]*>)?!?)"
)
_WRAPPER = (
    rf"(?:(?:new |&)?{_CONVERSION}?[(\[{{]\s?|(?:default(?:_?value)?|value) ?[=:] ?"
    r"|convertto-securestring (?:-string )?)*"
)
_FALLBACK = (
    r"(?:(?:[^;\n,()]|\([^()]*\))*?\s?(?:\|\||\?\?|\?:|\bor|\belse|\?|\? ?§\s?:)\s?"
    r"|[^;]*?\.(?:unwrap_or|or_?else|get_?or|default)\w*\((?:\|\w*\| ?)?"
    r"|[\w.:]*(?:env|get|fetch|config|property)[\w.<>()]*\(\s?§(?:,\s?|\) ?\{ ?)"
    r"|\{\{[^{}]*\bdefault[ (]|\\\n|<\w+>)?"
)
_ASSIGNED = re.compile(rf"\]?\)?(?:{_TYPE}{_ASSIGNS}{_FALLBACK}| ?[!=]==? ?){_WRAPPER}")
_ANY_NAME_LINK = re.compile(
    r"\.(?:equals\w*|compareto|is_?equal\w*)\("
    r"|\(\)[\w :>&-]{0,30}(?:\s?\{\s?(?:return )?|=> ?|= ?|:\s?return )"  # a getter
    r"| (?:to|->) | by lazy \{\s?"
    r"|[\])] ?(?:\|\||\?\?|\?:|or) ?"
    r"|(?: with \w+)? by ?| for [§@\w]+ ?= ?(?:password\()?"  # SQL
)
_AFTER_KEY = re.compile(
    r",?\s?(?:§: ?§,\s?)?(?:\w+:)?(?:default_?)?value ?(?:[:=]|=>) ?"  # {name: "PASSWORD", value: ...}
    r"| ?\{[^{}]*\bdefault ?= ?"  # a Terraform variable
    r"|: ?\{\s?(?:§: ?§,\s?)?value: ?"  # {"password": {"value": ...}}
    r"|,[^()]*\bdefault ?[=:] ?"
)
# {name: "PASSWORD", type: "text", value: ...}
_LATER_FIELD = re.compile(r",?\s?(?:(?!name|key)[§\w]+ ?[:=] ?[§\w]+(?:,\s?|\s)){1,3}value ?[:=] ?")
_FIRST_OF_SEVERAL = re.compile(r"(?:, ?\w+)+ :?= ")  # password, user = ...
_STARTS_STATEMENT = re.compile(r"(?:^[ \t]*|\b(?:var|local) )\Z", re.MULTILINE)
_NEXT_ARGUMENT = re.compile(rf",\s?{_WRAPPER}")
_FIRST_ARGUMENT = re.compile(rf" ?[({{]\s?{_WRAPPER}| | is | to ")
_TAKES_KEY_AND_VALUE = re.compile(
    r"(?:(?:put|set|get|env|define|add|fetch|default|string|header|fill|type|config|option|append|insert)\w*"
    r"""[( ]\s*(?:&?\w+, )?|[\[(,]\s*\(|\{)(?:["']#?|:)$|\[\{$"""
    r"""|(?:cpy|cmp|put|setopt)\((?:\w+->|\w+, )?$|\.of\([^()]*", "$""",
    re.IGNORECASE,
)
_LOOKS_UP = re.compile(
    r"get|read|prompt|ask|fetch|load|find|has|is|require|delete|remove|create|generate|parse|lookup|resolve|input|getpass"
)
_RAISES = re.compile(r"\b(?:raise|throw|throw new) +$")
# Calls that take a password by position, and how many arguments come before it.
_BY_POSITION = (
    (
        re.compile(
            r"(?:auth|authenticate|passwordauthentication|login|credentials?|createhmac|jwtsign|jwtverify|userpassword|wifi)$"
        ),
        1,
    ),
    (re.compile(r"(?:getconnection|pdo|mysqli|mysqli?connect)$"), 2),
)
_ARGUMENTS = re.compile(rf"(?: ?[=:] ?|\.begin)?\(\s?((?:[^(),=]++,\s?)++){_WRAPPER}")
_JOINED = re.compile(r"\s*(?:(?:\+|\.\.?|\\)\s*)?")
_PAIRS = re.compile(r" ?(?::|=>)")
# What stands before a quoted name that is the end of a sentence, or one arm of a conditional.
_NO_KEY = re.compile(r"""["'][A-Z][\w,:]* [\w,: ]+ $|\? ["']$""")
_VALUE_KEY = re.compile(r"(?i:value)|\w{1,20}Value")
_SPACES = re.compile(r"\s{2,}|[^\S \n]")  # those that `_tidy` has to change
_LISTED = re.compile(r"\s*,\s*")
_STRING_PREFIX = re.compile(r"(?:(?<![\w§])(?:[bBrRfFuULNE]|[bB][rR]?|[rR][bB]|u8|s)|@)$")


def quoted_values(text: str, name: Name, after: int, following: Iterable[Literal]) -> Iterator[Secret]:
    """Yields the secrets in the strings that are given to `name`.

    `after` is where the name ends, past its closing quote if it has one. `following` are the literals from there.
    """
    if after > name.end and _NO_KEY.search(text, max(0, name.start - 80), name.start):
        return
    link, position, passed = "", after, 0
    goes_on: re.Pattern[str] | None = None  # what joins a further part to the value that was just found
    for literal in following:
        if literal.opening - position > MAX_LINK_CHARS or passed > _MAX_STRINGS_PASSED:
            return
        between = text[position : literal.opening]
        position = literal.closing
        if literal.is_comment:
            link += between
            continue
        if prefix := _STRING_PREFIX.search(between, len(between) - _MAX_PREFIX_CHARS):
            between = between[: prefix.start()] + between[prefix.end() :]
        link = _tidy(link + between)
        if len(link) > MAX_LINK_CHARS:
            return
        if goes_on and goes_on.fullmatch(between):
            yield from secrets_in_value(text, literal.start, literal.end, name, generated_only=goes_on is _JOINED)
            link = link.removesuffix(_tidy(between))
            continue
        goes_on = None
        if link.endswith(":\n") and literal.start - literal.opening == 3:  # a docstring
            return
        if receiver := _receiver(text, name, link, is_key=after > name.end):
            opens_collection = link.rstrip().endswith(("[", "{", "("))
            if not (opens_collection and _PAIRS.match(text, literal.closing)):
                yield from secrets_in_value(text, literal.start, literal.end, receiver, generated_only=literal.is_piece)
                goes_on = _LISTED if link.rstrip().endswith("[") else _JOINED
        link += "value" if _VALUE_KEY.fullmatch(text, literal.start, literal.end) else "§"
        passed += 1


def _tidy(code: str) -> str:
    return _SPACES.sub(lambda space: "\n" if "\n" in space[0] else " ", code).lower()


def _receiver(text: str, name: Name, link: str, *, is_key: bool) -> Name | None:
    """Returns None if the string after `link` is not the name's value.

    Otherwise it returns the name, made more or less telling by the way in which the string is given.
    """
    if not is_key and _is_password_argument("".join(name.words), link):
        return name._replace(telling=Telling.PASSWORD)
    if name.telling is Telling.LOGIN:
        return None
    if is_key and _AFTER_KEY.fullmatch(link):
        return name
    if is_key and _LATER_FIELD.fullmatch(link):
        return name._replace(telling=Telling.AMBIGUOUS)
    if _FIRST_OF_SEVERAL.fullmatch(link) and _STARTS_STATEMENT.search(text, max(0, name.start - 40), name.start):
        return name
    is_next_attribute = is_key and re.match(r"\s\w+[=:]$", link)
    if _is_assignment(link) and not is_next_attribute:
        return name
    if _NEXT_ARGUMENT.fullmatch(link):
        is_flag = text.startswith("-", name.start)
        if is_flag or _TAKES_KEY_AND_VALUE.search(text, max(0, name.start - 40), name.start):
            return name
    elif not is_key and _FIRST_ARGUMENT.fullmatch(link):
        called = words_of(text[name.start : name.end].rpartition(".")[2])
        is_error = _RAISES.search(text, max(0, name.start - 40), name.start)
        if called and not _LOOKS_UP.fullmatch(called[0]) and not is_error:
            return name if _takes_any_word(called, name, link) else name._replace(telling=Telling.AMBIGUOUS)
    return None


def _takes_any_word(called: tuple[str, ...], name: Name, link: str) -> bool:
    """Whether even a plain word is a secret as this name's first argument.

    It is in `setApiKey("a")` and `#define API_KEY "a"`. `AppKey("a")` is more likely a lookup, and `pass "a"` a verb.
    """
    if name.telling is Telling.PASSWORD:
        return called != ("pass",) or "(" in link
    return called[0] in ("set", "with") or called[-1] == "secret" or "bytes" in link or "(" not in link


@lru_cache(maxsize=4096)
def _is_assignment(link: str) -> bool:
    if _ANY_NAME_LINK.fullmatch(link):
        return True
    is_subscript = re.search(r"[\w\])]\[\s?$", link)
    return not is_subscript and bool(_ASSIGNED.fullmatch(link))


def _is_password_argument(callee: str, link: str) -> bool:
    arguments = _ARGUMENTS.fullmatch(link)
    if not arguments:
        return False
    return any(calls.search(callee) and arguments[1].count(",") == before for calls, before in _BY_POSITION)
