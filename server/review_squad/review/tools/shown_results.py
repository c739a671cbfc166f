"""Writes out the results of tool calls for a model that did not make them."""

import json
import posixpath
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from review_squad import prompts

# As a batch or a tool writes them.
_NUMBERED_LINE = re.compile(r"(?P<number>\d+)(?:[:-]?$|[:-] | (?P<sign>[ +]))(?P<code>.*)")
_FILE_HEADING = re.compile(r'<(?:change|context) path="(.*?)"[ >].*|(?!--$|@@)(\S.*?):?')


class CallWithOutput(NamedTuple):
    name: str
    arguments: str  # JSON
    output: str


class _SourceLine(NamedTuple):
    path: str
    number: str
    code: str
    is_added: bool


def render_tool_results(results: Iterable[CallWithOutput], shown: str) -> Iterator[str]:
    """Writes out tool calls with their output, less the lines of each file that `shown` or an earlier result has."""
    seen = _known_from(_parsed(shown))
    for name, arguments, output in results:
        lines = list(_parsed(output, posixpath.normpath(json.loads(arguments).get("path") or "")))
        new = [(text, line) for text, line in lines if line not in seen]
        seen |= _known_from(lines)
        if any(line.code if line else text for text, line in new):
            yield prompts.render("tools/result", name=name, arguments=arguments, output="\n".join(t for t, _ in new))


def _parsed(text: str, path: str = "") -> Iterator[tuple[str, _SourceLine | None]]:
    """Yields each line, and the line of source that it shows. `path` holds until a heading names another file."""
    for line in text.split("\n"):
        if found := _NUMBERED_LINE.fullmatch(line):
            yield line, _SourceLine(path, found["number"], found["code"].rstrip(), found["sign"] == "+")
            continue
        if heading := _FILE_HEADING.fullmatch(line):
            path = heading[1] or heading[2]
        yield line, None


def _known_from(lines: Iterable[tuple[str, _SourceLine | None]]) -> set[_SourceLine]:
    """An added line also tells what that line says, but a plain one does not tell that it was added."""
    return {each for _, line in lines if line for each in (line, line._replace(is_added=False))}
