"""Finds the secrets that need no name: vendors' tokens, private keys, passwords in URLs and commands, random text."""

import re
from collections.abc import Iterator

from review_squad.privacy.secrets.secret import Secret
from review_squad.privacy.secrets.values import is_placeholder, is_random, looks_like_password, looks_real

# These give a finding its name. Another vendor's token is masked for its entropy or for the name that it is given.
# Each pattern begins with a literal, which lets `re` skip ahead quickly.
_TOKENS = [
    (kind, re.compile(pattern, re.ASCII))
    for kind, pattern in (
        ("AWS access key", r"A[KS]IA[0-9A-Z]{16}\b"),
        ("GitHub token", r"gh[pousr]_[A-Za-z0-9]{30,}"),
        ("GitHub token", r"github_pat_\w{40,}"),
        ("GitLab token", r"gl(?:pat|rt|dt|ptt)-[\w-]{20,}"),
        ("API key", r"sk-(?=[\w-]{0,60}\d)(?=[\w-]{0,60}[A-Za-z0-9]{12})[\w-]{20,}"),
        ("Stripe key", r"sk_(?:live|test)_[A-Za-z0-9]{16,}"),
        ("Stripe key", r"rk_live_[A-Za-z0-9]{16,}"),
        ("Stripe key", r"whsec_[A-Za-z0-9+/]{24,}"),
        ("Slack token", r"x(?:ox[abeprs]|app)-(?=\d)[A-Za-z0-9-]{10,}"),
        ("Slack webhook", r"hooks\.slack\.com/services/[\w/]{20,}"),
        ("Google API key", r"AIza[\w-]{35}"),
        ("Google client secret", r"GOCSPX-[\w-]{24,}"),
        ("npm token", r"npm_[A-Za-z0-9]{36}"),
        ("PyPI token", r"pypi-Ag[\w-]{40,}"),
        ("RubyGems key", r"rubygems_[0-9a-f]{48}"),
        ("Hugging Face token", r"hf_[A-Za-z0-9]{30,}"),
        ("SendGrid key", r"SG\.[\w-]{20,40}\.[\w-]{40,}"),
        ("Shopify token", r"shp(?:at|ca|pa|ss)_[0-9a-fA-F]{32}"),
        ("DigitalOcean token", r"do[opr]_v1_[0-9a-f]{64}"),
        ("Databricks token", r"dapi[0-9a-f]{32}"),
        ("Vault token", r"hv[sb]\.(?=[\w-]{0,60}\d)[A-Za-z0-9]{20}[\w-]*"),
        ("age key", r"AGE-SECRET-KEY-1[A-Z0-9]{58}"),
        ("JSON web token", r"eyJ(?<![\w-]eyJ)[\w-]{10,}+\.eyJ[\w-]{10,}+\.[\w-]{10,}"),
    )
]
_KEY_HEADER = re.compile(r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----")
_KEY_PIECE = re.compile(r"-----|\\[nr]|(?P<base64>[A-Za-z0-9+/][A-Za-z0-9+/=]{2,})")
_KEY_LINE_CHARS = 24  # a run of base64 as long as this is no word
_KEY_GAP_CHARS = 160  # room for headers, quotes and indentation between two lines of a key
_URL_PASSWORD = re.compile(r"""://[^\s/:@'"]{0,100}:([^\s/'"`]{3,200})@""")
_URL_TOKEN = re.compile(r"://([\w-]{20,200})@")
_ARGUMENT = r"""["']?((?<=["'])\w[^\n"'`$]{0,200}+(?=["'])|[^\s"'`]{1,200}+)"""  # only in quotes may it hold spaces
_PASSWORDS_BY_PLACE = [
    re.compile(pattern.replace("ARGUMENT", _ARGUMENT))
    for pattern in (
        r"""mysql(?:dump|admin)?(?:["'],)? (?:[^\n|;&]{0,200}? )?["']?-p["']?([^\s"'`,][^\s"'`]*)""",
        r"""net use [^\n|;&]{0,200}?/user:\S{1,100} ["']?([^\s"'`/][^\s"'`]*)""",
        r"""curl (?:(?:[^\n]|\\\n){0,300}? )?(?:-u|--user)[ =]?["']?[^\s:]{0,100}:([^\s"'`]+)""",
        r"""jdbc:oracle:\w{1,8}:\w{1,100}/([^\s"'`]{1,200})@""",
        r"""sql(?:plus|ldr) (?:-\w+ ){0,3}\w{1,100}/([^\s"'`@]{1,200})""",
        r"""zip (?:-\w+ ){0,4}-P ARGUMENT""",
        r"""SecureString (?:-String )?["']([^\n"'`]+)""",
        r"""signtool(?:\.exe)? (?:[^\n|;&]{0,200}? )?/p ARGUMENT""",
        r"""snmp-server community ARGUMENT""",
        r"""chpasswd:\s{1,40}(?:expire: \w+\s{1,40})?list: \|\s{1,40}\w{1,40}:(\S{1,200})""",  # cloud-init
        r"""sshpass -p ?ARGUMENT""",
        r"""login (?:[^\n|;&]{0,200}? )?-p ARGUMENT""",
        r"""mongo(?:sh|dump|restore)? (?:[^\n|;&]{0,200}? )?-p ARGUMENT""",
        r"""sqlcmd (?:[^\n|;&]{0,200}? )?-P ?ARGUMENT""",
        r"""redis-cli (?:[^\n|;&]{0,200}? )?-a ARGUMENT""",
        r"""ldap[a-z]{3,8} (?:[^\n|;&]{0,200}? )?-w ARGUMENT""",
        r"""htpasswd (?=(?:-\w+ ){0,3}-\w{0,4}b)(?:-\w+ ){1,4}+\S{1,200} \S{1,100} ARGUMENT""",
        r"""echo ["']?\w{1,40}:([^\s"'`]{1,200})["']? ?\| ?(?:sudo )?chpasswd""",
        r"""echo ARGUMENT["']? ?\|[^\n|]{0,200}(?:--password-stdin|sudo -S)""",
    )
]
# Places that often hold a password, which is masked only if it looks like one.
_LIKELY_PASSWORDS = [
    # Any command that names a user: `-u ann -p ...`, and `-u ann:...`
    re.compile(r"""-(?<!\w-)(?:[uU] ?|user(?:name)?[ =])\S{1,100} (?:[^\n|;&]{0,100}? )?-[pPw] ?""" + _ARGUMENT),
    re.compile(r"""-(?<!\w-)(?:[uUa]|user|auth|creds)[ =]["']?[\w.@-]{1,100}[:,%]([^\s"'`]{1,200})"""),
    re.compile(r"""app(?<=[?&]app)_?id=([\w-]{8,64})"""),  # some services' name for their key
    re.compile(r"""["'](?:admin|root|user|sa|postgres)["'] ?(?:[,:]|=>) ?["']([^\n"']{8,64})["']"""),
    re.compile(r""""(?!01234)([^\n"]{8,64})"\.toCharArray\("""),  # Java's key stores take a password so
]
_GO_DSN = re.compile(r"@(?:tcp|unix)\(")
_GO_DSN_PASSWORD = re.compile(r"""\w:([^\s"'`]+)$""")
_FIELD = re.compile(r"[$#]\{|\$\(|\{\w*\}|\{\{|^\$\w+$")
_LONG_WORD = re.compile(r"[A-Za-z0-9+/_-]{20,}+={0,2}")
_AS_W = bytes(ord("w" if _LONG_WORD.match(chr(byte) * 20) else " ") for byte in range(256))
_LONG_SEGMENT = re.compile(r"[\w-]{20,}")
_PREFIXED_HEX = re.compile(  # as many vendors write their tokens
    r"(?!sha|md5|git|commit|rev|hash|diff|id_|req|run|job)(?:[A-Za-z]{2,10}_){1,3}[0-9a-f]{32,}|key-[0-9a-f]{32}"
)
_MAX_RANDOM_CHARS = 400  # anything longer is embedded data
_PUBLIC = re.compile(
    r"(?:sha\d+|h1|integrity|checksum|hash|digest|base64|nonce|ssh-\w+|nistp\d+|public_?key|\bid|_id|(?-i:I[Dd]))\W{1,12}$",
    re.IGNORECASE,
)
_PUBLIC_BLOCK = re.compile(r"-----BEGIN (?![A-Z0-9 ]{0,30}PRIVATE)[A-Z0-9 ]{1,40}-----[^-]*+")


def vendor_tokens(text: str) -> Iterator[Secret]:
    for kind, pattern in _TOKENS:
        for found in pattern.finditer(text):
            before = text[max(0, found.start() - 2) : found.start()]
            if not before[-1:].isalnum() or before.startswith("\\"):
                is_example = "EXAMPLE" in found[0] or len(set(found[0][-16:])) < 3
                yield Secret(kind, *found.span(), sure=not is_example, by_form=True)


def private_keys(text: str) -> Iterator[Secret]:
    """Yields each line of a private key by itself, so that the quotes and line ends around it in source stay."""
    for header in _KEY_HEADER.finditer(text):
        lines: list[tuple[int, int]] = []
        last_end = header.end()
        for piece in _KEY_PIECE.finditer(text, header.end()):
            if piece[0] == "-----" or piece.start() - last_end > _KEY_GAP_CHARS:
                break
            if not piece["base64"]:
                continue
            if len(piece[0]) >= _KEY_LINE_CHARS and not piece[0].isalpha():
                lines.append(piece.span())
                last_end = piece.end()
            elif lines and (
                piece[0].endswith("=") or re.match(r"(?:\\[nr]|[^\w(]){0,40}-----", text[piece.end() :][:90])
            ):
                lines.append(piece.span())  # the short last line
        for number, line in enumerate(lines):
            yield Secret("private key", *line, sure=number == 0, by_form=True)


def placed_passwords(text: str) -> Iterator[Secret]:
    """Yields the passwords that are known by their place in a URL or a command."""
    found = [("password in a URL", each) for url in (_URL_PASSWORD, _URL_TOKEN) for each in url.finditer(text)]
    found += [("password", each) for command in _PASSWORDS_BY_PLACE for each in command.finditer(text)]
    for address in _GO_DSN.finditer(text):
        if password := _GO_DSN_PASSWORD.search(text, max(0, address.start() - 100), address.start()):
            found.append(("password in a URL", password))
    likely = (each for pattern in _LIKELY_PASSWORDS for each in pattern.finditer(text))
    found += [("password", each) for each in likely if looks_like_password(each[1])]
    for kind, each in found:
        value = each[1][:200]
        if (
            not is_placeholder(value)
            and not _FIELD.search(value)
            and value.lower() not in ("password", "pass", "passwd")
        ):
            yield Secret(kind, *each.span(1), sure=looks_real(value))


def random_words(text: str) -> Iterator[Secret]:
    """Yields the words with high entropy, unless they are said to be a hash, an id, a certificate or a public key."""
    position = 0
    for public in _PUBLIC_BLOCK.finditer(text):
        yield from _random_words(text, position, public.start())
        position = public.end()
    yield from _random_words(text, position, len(text))


def _random_words(text: str, start: int, end: int) -> Iterator[Secret]:
    for word in _long_words(text, start, end):
        if len(word[0]) > _MAX_RANDOM_CHARS:
            continue
        is_in_url = text.endswith(".", 0, word.start()) and "/" in word[0]
        for part in _LONG_SEGMENT.finditer(text, *word.span()) if is_in_url else (word,):
            if (is_random(part[0]) or _PREFIXED_HEX.fullmatch(part[0])) and not _is_public(text, part):
                after_escape = text.endswith("\\", 0, part.start())
                yield Secret("secret", part.start() + after_escape, part.end())


def _long_words(text: str, start: int, end: int) -> Iterator[re.Match[str]]:
    """As `_LONG_WORD.finditer`, which is five times slower as it tries every letter of every short word."""
    shapes = text[start:end].encode("ascii", "replace").translate(_AS_W)
    offset = 0
    while (offset := shapes.find(b"w" * 20, offset)) >= 0:
        word = _LONG_WORD.match(text, start + offset, end)
        assert word
        yield word
        offset = word.end() - start


def _is_public(text: str, word: re.Match[str]) -> bool:
    return bool(re.match(r"sha\d+-", word[0]) or _PUBLIC.search(text, max(0, word.start() - 24), word.start()))
