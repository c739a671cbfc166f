"""Finds the names that tell of a secret, such as `dbPassword`, `API_KEY` and `--token`."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple


class Telling(Enum):
    PASSWORD = auto()  # its value may be anything, even a plain word
    SECRET = auto()  # likewise, for `client_secret` or `api_key`
    AMBIGUOUS = auto()  # `key` or `token`, which mostly hold no secret: the value must look generated
    LOGIN = auto()  # holds no secret itself, but a call by this name takes one


class Name(NamedTuple):
    start: int
    end: int
    words: tuple[str, ...]
    telling: Telling


_MAX_NAME_CHARS = 80
_STEMS = """pass pw psk pdo pin pepper secret salt sig sess sid token key auth cred cookie connect mnemonic mysqli login
    hmac identified bearer seed jwt ftp smtp wifi sequelize adduser add_user useradd superuser crypt cipher x509"""
# Grouped by their first letters, as `re` tries the choices one by one.
_ANY_STEM = "|".join(
    f"{letter}(?:{'|'.join(stem[1:] for stem in stems)})"
    for letter, stems in groupby(sorted(_STEMS.split()), key=lambda stem: stem[0])
)
_STEM = re.compile(rf"(?:{_ANY_STEM})[a-z0-9_]*+(?:[.-][a-z0-9_]++)*+")
_NAME_BACKWARDS = re.compile(r"[\w.-]*", re.ASCII)
_COMPARISON = re.compile(r"equals\w*|compareTo|isEqual\w*", re.IGNORECASE)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_PASSWORD = re.compile(
    r"\w*(?:passw(?:or)?d|passphrase|passcode)s?|(?:db|store|key|require|ssh|user|admin|root|smtp|bind|master|hash|check)(?:pass|pwd?)"
    r"|psk|mnemonic|identified|masterauth|(?:seed|recovery|pass)phrase"
)
_SHORT_FOR_PASSWORD = frozenset({"pass", "pw", "pwd"})
_TELLING_ANYWHERE = frozenset({"password", "passwd", "pw", "pwd", "secret"})
_NOT_BEFORE_PASS = re.compile(
    r"first|second|last|next|one|two|single|multi|render|by|low|high|proxy|fastcgi|uwsgi|grpc|should|must|will|test"
)
_SECRET = re.compile(
    r"\w*secrets?|authorization|bearer|pepper"
    r"|(?:api|access|private|priv|secret|auth|signing|sign|account|encryption|encrypt|crypto|master|license|licence|app"
    r"|client|consumer|shared|subscription|hmac|aes|jwt|security|service|admin|deploy|webhook|write)keys?"
    r"|(?:api|access|auth|bearer|refresh|private|secret|session|security|bot|admin|app|oauth|personal|deploy|service"
    r"|vault|slack|github|gitlab|npm|discord|telegram|jwt|sas|webhook)tokens?"
)
_NO_SECRET_KEY = re.compile(r"(?:public|foreign|primary|hot|mon|don|tur|hoc|joc|whis|mic)key")
_AMBIGUOUS = re.compile(
    r"\w*(?:key|token)s?|auth|credentials?|creds|salt|sig|signature|cookie|session(?:id)?|sid|seed|pin"
    r"|(?!bypass|compass|getpass)\w{2,}(?:pass|pwd)"
)
_LOGIN = re.compile(
    r"login|authenticate|\w*authentication|(?:get)?connect(?:ion)?|pdo|mysqli|hmac|sign|signwith|keystore|jwtverify|ftp|smtp|wifi|sequelize"
    r"|adduser|useradd|createsuperuser|jwt(?:en|de)code|bcrypt(?:hash|compare)|hashsync|cookie(?:parser|store)"
    r"|(?:en|de)crypt|(?:de)?cipher(?:iv)?|xcertificate"  # X509Certificate, as digits are no part of a word
)
# Words after which a name still means the secret itself, as in `SECRET_KEY_BASE`.
_SAME_THING = frozenset(
    """base value val str string text plain plaintext raw bytes hex b prod production live dev staging test default
    old new current confirm confirmation again data config admin root""".split()  # noqa: SIM905
)


def names_in(text: str) -> Iterator[Name]:
    lower = text.encode("ascii", "replace").lower().decode()  # keeps every offset, which str.lower does not
    for stem in _STEM.finditer(lower):
        start, end = stem.span()
        before = _NAME_BACKWARDS.match(text[max(0, start - _MAX_NAME_CHARS) : start][::-1])
        assert before
        start -= before.end()
        if end - start <= _MAX_NAME_CHARS and (known := _classified(text[start:end])):
            length, words, telling = known
            yield Name(start, start + length, words, telling)


def words_of(text: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(text))


def telling_of(words: tuple[str, ...]) -> Telling | None:
    """Returns what a name of these words holds, if it may be a secret.

    The last word decides: `reset_password` holds a password, and `password_field` most likely does not.
    """
    while len(words) > 1 and words[-1] in _SAME_THING:
        words = words[:-1]
    if not words:
        return None
    last, last_two = words[-1], "".join(words[-2:])
    if _NO_SECRET_KEY.fullmatch(last) or _NO_SECRET_KEY.fullmatch(last_two):
        return None
    if _PASSWORD.fullmatch(last) or _PASSWORD.fullmatch(last_two):
        return Telling.PASSWORD
    if last_two == "userinfo" and "auth" in words:  # `user:password`
        return Telling.PASSWORD
    if last in _SHORT_FOR_PASSWORD:
        is_another_pass = len(words) > 1 and _NOT_BEFORE_PASS.fullmatch(words[-2])
        return None if is_another_pass else Telling.PASSWORD
    if _SECRET.fullmatch(last) or _SECRET.fullmatch(last_two):
        return Telling.SECRET
    if _AMBIGUOUS.fullmatch(last) or last_two == "sessionid":
        return Telling.AMBIGUOUS
    if _LOGIN.fullmatch(last) or _LOGIN.fullmatch(last_two):
        return Telling.LOGIN
    return Telling.AMBIGUOUS if _TELLING_ANYWHERE.intersection(words) else None


@lru_cache(maxsize=20_000)
def _classified(name: str) -> tuple[int, tuple[str, ...], Telling] | None:
    """Returns the length, words and kind of the telling part of a name: of `password.equals`, that is `password`."""
    if name == "TOKEN":  # unlike `token`, which a parser has too
        return len(name), ("token",), Telling.SECRET
    owner, _, method = name.rpartition(".")
    for part in (owner,) if _COMPARISON.fullmatch(method) else (name, owner):
        words = words_of(part)
        if telling := telling_of(words):
            return len(part), words, telling
    return None
