"""How each kind of file writes its strings and comments, whether or not we have a parser for it.

Every pattern here is a regular expression. One that opens something starts with a plain character, and looks behind
only after it, which lets `re` skip ahead quickly.
"""

import posixpath
import re
from dataclasses import dataclass
from enum import Enum, auto

from review_squad.languages.table import dialect_of


class Format(Enum):
    """The kinds of text in which a value needs no quotes."""

    CONFIG = auto()  # a value runs to the end of its line
    SHELL = auto()  # a value is one word
    PROSE = auto()  # anything else, which may well quote code


@dataclass(frozen=True, eq=False)
class Quote:
    opening: str
    closing: str  # TAG stands for what the one group of `opening` matched
    escape: str = r"\\[\s\S]"
    multiline: bool = False
    interpolation: str = ""  # one that ends with a bracket runs to the matching bracket


@dataclass(frozen=True, eq=False)
class Dialect:
    comments: tuple[str, ...]
    quotes: tuple[Quote, ...]  # the first that matches is taken
    code: tuple[str, ...] = ()  # code that holds a quote or the start of a comment


def _quoted(mark: str, interpolation: str = "", *, multiline: bool = False) -> Quote:
    return Quote(mark, mark, multiline=multiline or len(mark) == 3, interpolation=interpolation)


def _raw(opening: str, closing: str, interpolation: str = "", escape: str = "") -> Quote:
    return Quote(opening, closing, escape, multiline=True, interpolation=interpolation)


def _heredoc(opening: str, interpolation: str = "") -> Quote:
    """The rest of the opening line is code."""
    return _raw(opening + r"[^\n]{0,200}\n", r"(?<=\n)[ \t]*+TAG\b", interpolation)


def _pattern_literal(body: str) -> str:
    """A /pattern/, told from a division by what stands before it."""
    after_operator = r"(?<=[(,=:\[!&|?~]/)|(?<=[(,=:\[!&|?~>{;] /)|(?<=  /)|(?<=\t/)|(?<=return /)|(?<=when /)"
    return rf"/(?:{after_operator})(?![*/]){body}/"


_SLASHES = (r"//[^\n]*", r"/\*[\s\S]*?(?:\*/|\Z)")
_HASH = (r"#[^\n]*",)
_DASHES = r"--[^\n]*"
_CHARACTER = r"'(?:\\[^\n][^'\n]{0,8}|[^'\\\n])'"
_PATTERN = _pattern_literal(r"(?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.){0,200}+\]){1,500}+")
_DOLLAR = r"\$\{|\$[A-Za-z_]\w*"
_PHP_FIELD = r"\{(?=\$)|\$\{|\$[A-Za-z_]\w*(?:->\w+|\[\w+\])?"
_DOUBLE, _SINGLE = _quoted('"'), _quoted("'")
_ESCAPE_OR_BRACES = r"\{\{|\\[^{]"

_C = Dialect(_SLASHES, (_raw(r'"(?<=R")(\w{0,16})\(', r'\)TAG"'), _DOUBLE), (_CHARACTER,))
_JAVA = Dialect(_SLASHES, (_quoted('"""'), _DOUBLE), (_CHARACTER,))
_GO = Dialect(_SLASHES, (_DOUBLE, _raw("`", "`")), (_CHARACTER,))
_RUST = Dialect(
    _SLASHES,
    (_raw(r'r(?<![^\Wbc]r)(#{0,8})"', '"TAG'), _quoted('"', multiline=True)),
    (_CHARACTER,),
)
_CSHARP = Dialect(
    _SLASHES,
    (
        _raw(r'\$\$?"""', '"""', r"\{"),
        _raw('"""', '"""'),
        _raw(r'\$@"', '"', r"\{", escape=r'""|\{\{'),
        _raw(r'@\$"', '"', r"\{", escape=r'""|\{\{'),
        _raw('@"', '"', escape='""'),
        Quote(r'\$"', '"', _ESCAPE_OR_BRACES, interpolation=r"\{"),
        _DOUBLE,
    ),
    (_CHARACTER,),
)
_KOTLIN = Dialect(_SLASHES, (_raw('"""', '"""(?!")', _DOLLAR), _quoted('"', _DOLLAR)), (_CHARACTER,))
_GROOVY = Dialect(_SLASHES, (_quoted('"""', _DOLLAR), _quoted("'''"), _quoted('"', _DOLLAR), _SINGLE), (_PATTERN,))
_DART = Dialect(
    _SLASHES,
    (
        _raw(r"r(?<!\wr)('''|\"\"\"|'|\")", "TAG"),
        *(_quoted(mark, _DOLLAR) for mark in ('"""', "'''", '"', "'")),
    ),
)
_SWIFT = Dialect(_SLASHES, (_raw('#"', '"#', r"\\#\("), _quoted('"""', r"\\\("), _quoted('"', r"\\\(")))
_SCRIPT_QUOTES = (_DOUBLE, _SINGLE, _quoted("`", r"\$\{", multiline=True))
_SCRIPT = Dialect(_SLASHES, _SCRIPT_QUOTES, (_PATTERN, r"'(?<=\w')(?=\w)"))  # the last is an apostrophe in markup
_COMPONENT = Dialect(
    (*_SLASHES, r"<!--[\s\S]*?(?:-->|\Z)"),
    (Quote('"(?<=\\w=")', '"', interpolation=r"\{"), *_SCRIPT_QUOTES),
    (*_SCRIPT.code, r':[\w.-]{1,60}="[^"]*"', r'@[\w.-]{1,60}="[^"]*"', r'v-[\w:.-]{1,60}="[^"]*"'),
)
_AFTER_F = r"(?:(?<=\b[fFtT]{0})|(?<=\b[fFtT][rR]{0})|(?<=\b[rR][fFtT]{0}))"
_PYTHON = Dialect(
    _HASH,
    tuple(
        quote
        for mark in ('"""', "'''", '"', "'")
        for quote in (
            Quote(mark + _AFTER_F.format(mark), mark, _ESCAPE_OR_BRACES, len(mark) == 3, r"\{"),
            _quoted(mark),
        )
    ),
)
_RUBY = Dialect(
    (*_HASH, r"=(?<![^\n]=)begin\b[\s\S]*?(?:\n=end|\Z)"),
    (
        _heredoc(r"<<[~-]?'(\w+)'"),
        _heredoc(r'<<[~-]?"?([A-Z_][A-Z_\d]*+)', r"#\{"),
        _quoted('"', r"#\{", multiline=True),
        _quoted("'", multiline=True),
        Quote(r"%(?<![\w)]%)[qQwW]?\(", r"\)", r"\\.|\([^()\n]*\)", interpolation=r"#\{"),
        Quote(r"%(?<![\w)]%)[qQwWr]?\{", r"\}", r"\\.|\{[^{}\n]*\}", interpolation=r"#\{"),
        Quote(r"%[qQwW]\[", r"\]", interpolation=r"#\{"),
    ),
    (_PATTERN, r"""\$['"]""", r"""\?(?<=[ (]\?)['"#](?=[\s,)])"""),
)
_ELIXIR = Dialect(_HASH, (_quoted('"""', r"#\{"), _quoted('"', r"#\{"), _quoted("'", r"#\{")))
_PHP = Dialect(
    (*_SLASHES, r"#(?!\[)[^\n]*", r"(?:\?>|\A(?=\s*<[^?]))[\s\S]*?(?:<\?|\Z)"),  # the last is the page
    (
        _heredoc(r"<<< ?'(\w+)'"),
        _heredoc(r'<<< ?"?(\w++)', _PHP_FIELD),
        _quoted('"', _PHP_FIELD, multiline=True),
        _quoted("'", multiline=True),
    ),
)
_PERL = Dialect(
    (r"#(?<!\$#)[^\n]*",),
    (
        _heredoc(r"""<<~?["']?([A-Z_]++)""", _DOLLAR),
        _quoted('"', _DOLLAR),
        _SINGLE,
        Quote(r"q(?<=[\s(=,]q)q?\{", r"\}", interpolation=_DOLLAR),
        Quote(r"q(?<=[\s(=,]q)q?\(", r"\)", interpolation=_DOLLAR),
    ),
)
_LUA = Dialect((r"--\[=*\[[\s\S]*?(?:\]=*\]|\Z)", _DASHES), (_raw(r"\[(={0,8})\[", r"\]TAG\]"), _DOUBLE, _SINGLE))
_SQL = Dialect(
    (_DASHES, _SLASHES[1]),
    (
        Quote("'", "'", r"''|\\'(?![,;)\s])|\\\\", multiline=True),
        Quote('"', '"', escape=""),
        # Oracle takes a password without quotes.
        Quote(r" (?i:(?<=identified by )(?!password\b|values\b|random\b))(?=\w)", r"(?=[\s;]|\Z)", escape=""),
    ),
)
_TERRAFORM = Dialect((*_SLASHES, *_HASH), (_heredoc(r"<<-?([A-Za-z_]++)", r"[$%]\{"), _quoted('"', r"[$%]\{")))
_NIX = Dialect((*_HASH, _SLASHES[1]), (_raw("''", "''", r"\$\{"), _quoted('"', r"\$\{")))
_POWERSHELL_FIELD = r"\$[({]|\$[A-Za-z_][\w:]*"
_POWERSHELL = Dialect(
    (r"<#[\s\S]*?(?:#>|\Z)", *_HASH),
    (
        _raw('@"\n', '\n"@', _POWERSHELL_FIELD),
        _raw("@'\n", "\n'@"),
        Quote('"', '"', '`.|""', interpolation=_POWERSHELL_FIELD),
        Quote("'", "'", "''"),
    ),
)
_BASIC = Dialect((r"'[^\n]*",), (Quote(r'\$"', '"', '""', interpolation=r"\{"), Quote('"', '"', '""')))
_R = Dialect(_HASH, (_DOUBLE, _SINGLE))
_JULIA = Dialect(_HASH, (_quoted('"""', r"\$\(|\$\w+"), _quoted('"', r"\$\(|\$\w+")), (_CHARACTER,))
_HASKELL = Dialect((_DASHES, r"\{-[\s\S]*?(?:-\}|\Z)"), (_DOUBLE,), (_CHARACTER,))
_ML = Dialect((_SLASHES[0], r"\(\*(?!\))[\s\S]*?(?:\*\)|\Z)"), _CSHARP.quotes, (_CHARACTER,))
_LISP = Dialect((r";[^\n]*",), (_quoted('"', multiline=True),), (r"\\.",))
_ERLANG = Dialect((r"%[^\n]*",), (_DOUBLE,), (r"\$.",))

# For text that is not code. Quotes may themselves be escaped, as in JSON that holds JSON.
ANY_QUOTES = Dialect(
    (),
    (
        _quoted('"""'),
        _quoted("'''"),
        Quote(r'\\"', r'\\"', escape=""),
        _DOUBLE,
        Quote(r"'(?<![^\WbrfuNE]')(?<!\w\w')", "'(?!')", escape="''"),
    ),
)

# By the name that a language's data file gives as its `dialect`.
_NAMED: dict[str, Dialect | Format] = {
    "c": _C,
    "component": _COMPONENT,
    "config": Format.CONFIG,
    "csharp": _CSHARP,
    "dart": _DART,
    "elixir": _ELIXIR,
    "go": _GO,
    "java": _JAVA,
    "javascript": _SCRIPT,
    "kotlin": _KOTLIN,
    "lua": _LUA,
    "php": _PHP,
    "python": _PYTHON,
    "ruby": _RUBY,
    "rust": _RUST,
    "shell": Format.SHELL,
    "sql": _SQL,
    "swift": _SWIFT,
    "terraform": _TERRAFORM,
}
# For files that no data file names: their suffixes, whole names and interpreters.
_ENDINGS: dict[Dialect | Format, str] = {
    _C: "m mm ino cu zig d v sv",
    _CSHARP: "csx",
    _GROOVY: "groovy gradle jenkinsfile",
    _SCRIPT: "node sol proto prisma jsonnet bicep cls",
    _COMPONENT: "astro",
    _PYTHON: "python pyw pyx bzl bazel star gd nim",
    _RUBY: "ruby gemspec ru cr gemfile rakefile vagrantfile fastfile podfile",
    _ELIXIR: "coffee",
    _PERL: "perl pl pm",
    _SQL: "psql pgsql ddl cql",
    _TERRAFORM: "nomad",
    _NIX: "nix",
    _POWERSHELL: "pwsh ps1 psm1 psd1",
    _BASIC: "vb vbs bas",
    _R: "r",
    _JULIA: "jl",
    _HASKELL: "hs elm purs",
    _ML: "fs fsx ml mli",
    _LISP: "clj cljs cljc edn el lisp scm rkt",
    _ERLANG: "erl hrl",
    Format.SHELL: "zsh ksh fish bats bat cmd mk makefile gnumakefile justfile procfile bashrc zshrc profile envrc",
    Format.CONFIG: "json5 cfg conf cnf config env service xml plist npmrc pypirc netrc gitconfig xcconfig credentials",
}
_BY_ENDING = {ending: syntax for syntax, endings in _ENDINGS.items() for ending in endings.split()}
_INTERPRETER = re.compile(r"#!\S*/(?:env +(?:-S +)?)?([a-z]+)")
_COPY_ENDING = re.compile(r"(?:\.(?:example|sample|template|tmpl|tpl|dist|in|j2|bak|orig|local))+$")
_FIRST_WORD = re.compile(r"\.?(env|makefile|jenkinsfile)[._-]")


def syntax_of(path: str, text: str) -> Dialect | Format:
    """Text without a path, or in a language that we do not know, is prose."""
    if not path:
        return Format.PROSE
    path = _COPY_ENDING.sub("", path)
    if dialect := dialect_of(path, text):
        return _NAMED[dialect]
    name = posixpath.basename(path).lower()
    if syntax := _BY_ENDING.get(name.rpartition(".")[2]):
        return syntax
    hint = _FIRST_WORD.match(name) or _INTERPRETER.match(text)
    return _BY_ENDING.get(hint[1], Format.PROSE) if hint else Format.PROSE
