"""Which changed lines of Python reached every reviewer. It uses none of the product's code."""

import ast
import copy
import re
from collections import Counter, defaultdict
from functools import cache

from bench.script import Line, changed_lines
from bench.squad import REVIEWERS
from support import brains
from support.model import Request
from support.repo import Repo

Statement = tuple[tuple[str, ...], str]  # the names of the classes and functions around it, and its syntax tree


def lines_sent(repo: Repo, requests: list[Request]) -> dict:
    lines = changed_lines(repo)
    unsent = set().union(*(_unsent(lines, [each for each in requests if each.role == key]) for key in REVIEWERS))
    unread = [line for line in lines if line in unsent and not _only_layout(repo, line)]
    return {
        "sent": len(lines) - len(unsent),
        "layout": len(unsent) - len(unread),
        "unread": len(unread),
        "first_unread": [f"{each.path}:{each.number} {each.sign}{each.code}" for each in unread[:20]],
    }


def _unsent(lines: list[Line], requests: list[Request]) -> set[Line]:
    """An added line is known by its number. A removed one is known by its text, which may have a secret masked."""
    numbers, texts, masked = set(), set(), defaultdict(list)
    for request in requests:
        for path, number, sign, text in brains.shown(request):
            texts.add((path, text.strip()))
            if sign != "-":
                numbers.add((path, number))
            elif "****" in text:
                masked[path].append(".+".join(map(re.escape, re.split(r"\*{4,}", text))))

    def sent(line: Line) -> bool:
        if line.sign == "+":
            return (line.path, line.number) in numbers
        return (line.path, line.code.strip()) in texts or any(re.fullmatch(it, line.code) for it in masked[line.path])

    return {line for line in lines if not sent(line)}


def _only_layout(repo: Repo, line: Line) -> bool:
    """Its statement stands as often in the same scope of the other version, and its comment is there too."""
    old, new = _versions(repo, line.path)
    here, there = (new, old) if line.sign == "+" else (old, new)
    if "".join(line.code.partition("#")[2].split()) not in "".join(there.split()):
        return False
    (by_line, counts), (_, other_counts) = _statements(here), _statements(there)
    statement = by_line.get(line.number)
    return line.code.lstrip().startswith("#") or counts[statement] == other_counts[statement] > 0


@cache
def _versions(repo: Repo, path: str) -> tuple[str, str]:
    return repo.git("show", f"HEAD:{path}", check=False), repo.read(path)


@cache
def _statements(text: str) -> tuple[dict[int, Statement], Counter[Statement]]:
    by_line, counts = {}, Counter()

    def visit(node: ast.AST, scope: tuple[str, ...]) -> None:
        if isinstance(node, ast.stmt):
            head = copy.copy(node)
            head.body = head.orelse = head.finalbody = []
            statement = scope, ast.dump(head)
            counts[statement] += 1
            first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
            by_line.update(dict.fromkeys(range(first, node.end_lineno + 1), statement))
            scope += (node.name,) if hasattr(node, "name") else ()
        for child in ast.iter_child_nodes(node):
            visit(child, scope)

    visit(ast.parse(text), ())
    return by_line, counts
