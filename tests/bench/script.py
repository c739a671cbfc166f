"""What every tool is given: the same four findings, and the same one-line edits."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from support.repo import Repo

PROSE = (
    "This changed line relies on a value that callers are free to leave empty, and nothing on the way here "
    "checks it. With an empty value the code takes the wrong branch and returns a result that looks valid, so "
    "the failure shows up far from its cause. Check the value first and raise a clear error when it is missing."
)  # 80 tokens; about 100 with its path and quote


@dataclass(frozen=True)
class Line:
    path: str
    number: int  # for a removed line, in the old version
    sign: str
    code: str


@dataclass(frozen=True)
class Planted:
    path: str
    line: int
    code: str
    mark: str

    @property
    def text(self) -> str:
        return f"{self.mark} {PROSE}"


def changed_lines(repo: Repo) -> list[Line]:
    """The added and removed lines of the uncommitted change, blank ones aside."""
    lines = []
    for section in re.split(r"^diff --git .* b/", repo.git("diff", "HEAD", "-U0"), flags=re.M)[1:]:
        path, *rows = section.split("\n")
        numbers = {}
        for row in rows:
            if hunk := re.match(r"@@ -(\d+)\S* \+(\d+)", row):
                numbers = {"-": int(hunk[1]), "+": int(hunk[2])}
            elif (sign := row[:1]) in numbers:
                if row[1:].strip():
                    lines.append(Line(path, numbers[sign], sign, row[1:]))
                numbers[sign] += 1
    return lines


def plant(repo: Repo) -> list[Planted]:
    """Four findings on added lines of code that are unique in their file, spread evenly over the files."""
    by_file: dict[str, list[Line]] = {}
    for line in changed_lines(repo):
        code = line.code.strip()
        if line.sign == "+" and not code.startswith(_comments(line.path)) and repo.read(line.path).count(code) == 1:
            by_file.setdefault(line.path, []).append(line)
    files = list(by_file.values())
    picks = [files[(2 * at + 1) * len(files) // 8] for at in range(4)]
    lines = [(pick or max(files, key=len)).pop(0) for pick in picks]
    return [Planted(each.path, each.number, each.code.strip(), f"FINDING{at}") for at, each in enumerate(lines, 1)]


def require_all(planted: list[Planted], printed: object) -> None:
    if missing := [each for each in planted if each.mark not in str(printed)]:
        raise RuntimeError(f"These findings were not reported: {missing}\n{str(printed)[-3000:]}")


def editable_lines(repo: Repo, planted: list[Planted]) -> list[Line]:
    taken = {(each.path, each.line) for each in planted}
    return [each for each in changed_lines(repo) if each.sign == "+" and (each.path, each.number) not in taken]


def middle(lines: list[Line]) -> Line:
    """An edit there leaves about half of a peer's prompt in the cache."""
    return lines[len(lines) // 2]


def spread(items: list, count: int) -> list:
    return list(dict.fromkeys(items[(2 * at + 1) * len(items) // (2 * count)] for at in range(count)))


def remark(path: str) -> str:
    return f"  {_comments(path)[0]} edited"


def edit(repo: Repo, line: Line) -> None:
    rows = repo.read(line.path).split("\n")
    rows[line.number - 1] += remark(line.path)
    repo.write(line.path, "\n".join(rows).encode())


@contextmanager
def restored(repo: Repo, paths: Iterable[str]) -> Iterator[None]:
    before = {path: (repo.root / path).read_bytes() for path in paths}
    try:
        yield
    finally:
        for path, content in before.items():
            repo.write(path, content)


def _comments(path: str) -> tuple[str, ...]:
    return ("#",) if path.endswith(".py") else ("//", "/*", "*")
