"""Guesses what a file's units will be, from its indentation. It is some fifty times quicker than cutting them.

The guess only orders and prices a change that is not parsed yet. No reviewer is shown any of it.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from review_squad.repo.change import FileChange
from review_squad.review.plan.units.cutting import LONG_FUNCTION_CONTEXT, ROW_OVERHEAD
from review_squad.review.plan.units.segments import MAX_FUNCTION_LINES
from review_squad.review.plan.units.unit import CONTEXT_LINES
from review_squad.syntax.word_index import definition_pattern

_WORD = re.compile(rb"[A-Za-z_]\w+")


@dataclass(frozen=True)
class Sketch:
    defines: set[bytes]  # the names of the definitions that are, or hold, a changed line
    uses: set[bytes]  # the words in those
    size: int  # the characters of the units' rows


def sketch_of(file: FileChange) -> Sketch:
    old, new = (source.unmasked.encode(errors="replace").split(b"\n") for source in (file.old, file.new))
    language = file.new.language or file.old.language
    pattern = definition_pattern(language) if language and language.names.definitions else None
    before, after = _Version(old, new, pattern), _Version(new, old, pattern)
    rows = [new[at] for at in after.shown]
    in_new = set(rows)
    rows += [old[at] for at in before.shown if old[at] not in in_new]
    words = set(_WORD.findall(b" ".join(rows)))
    return Sketch(before.defines | after.defines, words, sum(map(len, rows)) + len(rows) * ROW_OVERHEAD)


class _Version:
    """The definitions around the lines that the other version lacks."""

    def __init__(self, lines: Sequence[bytes], other: Sequence[bytes], definition: re.Pattern[bytes] | None) -> None:
        self._lines, self._definition = lines, definition
        self.defines: set[bytes] = set()
        self.shown: set[int] = set()  # indexes of lines
        changed = set(lines).difference(other)
        done = 0
        for at in [at for at, line in enumerate(lines) if line in changed]:
            if at >= done:
                done = self._add(at)

    def _add(self, changed: int) -> int:
        """Adds the code around a changed line. Returns the index up to which other changed lines add nothing."""
        context = CONTEXT_LINES
        for head in self._heads(changed):
            if name := self._name_at(head):
                end = self._end_of(head)
                if end <= changed:
                    break
                self.defines.add(name)
                if end - head <= MAX_FUNCTION_LINES:
                    self.shown.update(range(head, end))
                    return end
                if member := self._name_at(changed):  # such as a field of a long record
                    self.defines.add(member)
                context = LONG_FUNCTION_CONTEXT
                break
        self.shown.update(range(max(0, changed - context), min(len(self._lines), changed + context + 1)))
        return changed + 1

    def _heads(self, changed: int) -> Iterator[int]:
        """The lines that may open a block around this one, the innermost first."""
        if self._lines[changed].rstrip().endswith((b"(", b":", b"{")):
            yield changed
        depth = _indent(self._lines[changed])
        for at in range(changed - 1, max(-1, changed - MAX_FUNCTION_LINES), -1):
            if not depth:
                break
            line = self._lines[at]
            if _indent(line) < depth and _opens(line):
                depth = _indent(line)
                yield at
        yield changed

    def _name_at(self, at: int) -> bytes:
        found = self._definition.match(b"\n" + self._lines[at]) if self._definition else None
        return b"".join(found.groups(b"")) if found else b""

    def _end_of(self, head: int) -> int:
        """The index after the block that starts at `head`. The search ends once the block is too long to be shown."""
        depth, last = _indent(self._lines[head]), min(len(self._lines), head + MAX_FUNCTION_LINES + 1)
        following = range(head + 1, last)
        return next((at for at in following if _indent(self._lines[at]) <= depth and _opens(self._lines[at])), last)


def _indent(line: bytes) -> int:
    return len(line) - len(line.lstrip())


def _opens(line: bytes) -> bool:
    """Whether a line may start something, unlike a blank one, a bracket, a directive or a label."""
    text = line.strip()
    return bool(text) and text[:1] not in b"{})]#" and not (text.endswith(b":") and text[:-1].isalpha())
