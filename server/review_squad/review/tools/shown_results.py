"""Writes out the results of tool calls for a model that did not make them."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from review_squad import prompts

_NUMBERED_LINE = re.compile(r"(\d+)(?:[:-] ?| [ +])(.*)")


class CallWithOutput(NamedTuple):
    name: str
    arguments: str  # JSON
    output: str


def render_tool_results(results: Iterable[CallWithOutput], shown: str) -> Iterator[str]:
    """Writes out tool calls with their output, less the numbered lines that `shown` or an earlier result has."""
    seen = {_numbered(line) for line in shown.split("\n")}
    for name, arguments, output in results:
        lines = output.split("\n")
        new = [line for line in lines if not _numbered(line) or _numbered(line) not in seen]
        seen.update(map(_numbered, lines))
        if not all(map(_is_blank, new)):
            yield prompts.render("tools/result", name=name, arguments=arguments, output="\n".join(new))


def _numbered(line: str) -> tuple[str, str] | None:
    """The number and code of a line of source, as a batch or a tool writes it."""
    found = _NUMBERED_LINE.fullmatch(line)
    return (found[1], found[2].strip()) if found else None


def _is_blank(line: str) -> bool:
    numbered = _numbered(line)
    return not (numbered[1] if numbered else line)
