"""Divides a file into segments: whole functions, and the statements between them. Every line is in exactly one."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from review_squad.domain.text import digest
from review_squad.repo.source import Source
from review_squad.syntax.outline import Block, outline_of, shape_of

# A function within both bounds is one segment. A longer one may be cut at its statements.
MAX_FUNCTION_LINES = 200
MAX_FUNCTION_CHARS = 16_000
MAX_HEAD_LINES = 8
_NEIGHBOURS = 3  # on each side
_NOT_A_WORD = re.compile(r"[\W_]+")
_NOT_A_WORD_IN_ASCII = bytes(byte for byte in range(128) if not chr(byte).isalnum())

Neighbours = tuple[tuple[str, ...], tuple[str, ...]]  # the labels of the segments above some lines, and below


@dataclass(eq=False)
class Segment:
    source: Source
    start: int  # its first line, with the blank lines above it
    line: int  # its first line that is not blank
    end_line: int  # `line - 1` if it has only blank lines
    blocks: list[Block]
    is_function: bool = False
    function_head: Block | None = None  # of the long function that it is a part of

    @property
    def symbol(self) -> str:
        return self.blocks[0].symbol if self.blocks else ""

    @property
    def blank_lines(self) -> "Segment":
        return Segment(self.source, self.start, self.line, self.line - 1, [])

    @cached_property
    def size(self) -> int:
        """The number of its letters and digits, which layout does not change."""
        return len(words_of(self.source.lines(self.line, self.end_line)))

    @cached_property
    def label(self) -> str:
        """A quick digest that layout does not change. It tells segments apart, but proves nothing."""
        return digest(words_of(self.source.lines(self.line, self.end_line)))[:8]

    @property
    def head(self) -> range:
        """A short function's lines, and a longer one's decorators and signature. Else the first line."""
        if not self.is_function:
            return range(self.line, min(self.line, self.end_line) + 1)
        if self.end_line - self.line < MAX_HEAD_LINES:
            return range(self.line, self.end_line + 1)
        return head_lines(self.source, self.blocks[0])


class Segments:
    """The segments of one file, in order. The last holds the blank lines at the end, if there are any."""

    def __init__(self, source: Source) -> None:
        self.all: list[Segment] = []
        start = 1
        for blocks, is_function, head in _grouped(source):
            end_line = min(blocks[-1].end_line, source.line_count)  # an open bracket can reach beyond the last line
            if blocks[0].line <= end_line:
                self.all.append(Segment(source, start, blocks[0].line, end_line, blocks, is_function, head))
                start = end_line + 1
        self.all.append(Segment(source, start, source.line_count + 1, source.line_count, []))

    def index_at(self, line: int) -> int:
        return min(bisect_left(self.all, line, key=lambda segment: segment.end_line), len(self.all) - 1)

    def between(self, first: int, last: int) -> list[Segment]:
        """Those with code on any of these lines."""
        found = self.all[self.index_at(first) : self.index_at(last) + 1]
        return [segment for segment in found if segment.blocks and segment.line <= last and first <= segment.end_line]

    def neighbours(self, first: int, last: int) -> Neighbours:
        """The labels of the segments next to these lines, and of the nearest unique one on each side.

        The unique ones tell two places apart that look alike, such as the same setting of two services.
        """
        start, end = self.index_at(first), self.index_at(last) + 1
        above = self.all[max(0, start - _NEIGHBOURS) : start]
        below = self.all[end : end + _NEIGHBOURS]
        unique = self._unique_indexes
        before, after = bisect_left(unique, start), bisect_left(unique, end)
        above += [self.all[at] for at in unique[max(0, before - 1) : before]]
        below += [self.all[at] for at in unique[after : after + 1]]
        return tuple(each.label for each in above if each.size), tuple(each.label for each in below if each.size)

    def have_changed_sides(self, earlier: Neighbours, first: int, last: int) -> bool:
        """Whether a segment that was above these lines is now below them, or the other way round."""
        was_above, was_below = set(earlier[0]), set(earlier[1])
        above, below = map(set, self.neighbours(first, last))
        if (was_above - was_below) & (below - above) or (was_below - was_above) & (above - below):
            return True
        lines = self._lines_by_label
        sank = any(lines[label][0] > last for label in was_above if label in lines)
        rose = any(lines[label][-1] < first for label in was_below if label in lines)
        return sank or rose

    @cached_property
    def _unique_indexes(self) -> list[int]:
        return [at for at, each in enumerate(self.all) if len(self._lines_by_label[each.label]) == 1 and each.size]

    @cached_property
    def _lines_by_label(self) -> dict[str, list[int]]:
        lines: dict[str, list[int]] = {}
        for segment in self.all:
            lines.setdefault(segment.label, []).append(segment.line)
        return lines


@lru_cache(maxsize=256)
def segments_of(source: Source) -> Segments:
    return Segments(source)


def words_of(text: str) -> str:
    """Only the letters and digits, in lower case."""
    if text.isascii():  # twenty times quicker
        return text.encode().translate(None, _NOT_A_WORD_IN_ASCII).lower().decode()
    return _NOT_A_WORD.sub("", text).lower()


def head_lines(source: Source, block: Block) -> range:
    """From a definition's first line of code to the end of the statement that names it."""
    code = [each for each in shape_of(source, block).statements if each.role != "prose"]
    if not code:
        return range(block.line, block.line + 1)
    naming = next((each for each in code if any(use.name in block.names for use in each.uses)), code[0])
    first = max(code[0].line, naming.line - MAX_HEAD_LINES // 2)
    return range(first, min(naming.end_line + 1, first + MAX_HEAD_LINES))


def _grouped(source: Source) -> Iterator[tuple[list[Block], bool, Block | None]]:
    """The blocks of each segment, whether they are a function, and the head of the function that they are part of.

    The outline cuts a function into statements sooner than a reviewer should see it cut, so those are joined again.
    """
    blocks = outline_of(source).blocks
    at = 0
    while at < len(blocks):
        head, end = blocks[at], at + 1
        if head.role == "header" and head.names:
            while end < len(blocks) and _is_part_of(blocks[end], head):
                end += 1
        parts, last_line = blocks[at:end], blocks[end - 1].end_line
        chars = source.offset(last_line + 1) - source.offset(head.line)
        if len(parts) == 1:
            yield parts, head.role == "function", None
        elif last_line - head.line < MAX_FUNCTION_LINES and chars <= MAX_FUNCTION_CHARS:
            yield parts, True, None
        else:
            yield from (([part], part.role == "function", head) for part in parts)
        at = end


def _is_part_of(block: Block, head: Block) -> bool:
    if not block.inside_function:
        return False
    if block.role == "header" and block.names:  # another long function, which is a part only if it is nested
        return head.inside_function and f"{block.owner}.".startswith(f"{head.symbol}.")
    return True
