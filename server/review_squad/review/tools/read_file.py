"""The `read_file` tool: a file as it is, as it was before the change, or as a diff between the two."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from review_squad.repo.change import FileChange
from review_squad.repo.source import Source
from review_squad.review.plan.batches import UnitWithEvidence, render_batch
from review_squad.review.plan.evidence.ranking import Evidence
from review_squad.review.plan.units.cutting import units_of
from review_squad.review.plan.units.unit import CONTEXT_LINES, Unit
from review_squad.review.tools.output import MAX_OUTPUT_CHARS, Line, Output, bounded, note
from review_squad.review.tools.versions import OfFile, Versions

# A model that names a range knows what it needs, and cutting that short would only cost it another round.
MAX_RANGE_LINES = 300
MAX_RANGE_CHARS = 16_000


class ReadFile(OfFile):
    start: int | None = None
    end: int | None = None


class ReadVersion(ReadFile):
    version: Literal["new", "old", "diff"] | None = None


def read_file(versions: Versions, asked: ReadFile) -> Output:
    version = asked.version if isinstance(asked, ReadVersion) else None
    if version == "diff":
        return _diff(versions.file_change(asked.path), asked)
    if version == "old":
        file = versions.file_change(asked.path)
        return Output(note("new file")) if file.added else _lines(file.old, asked)
    return _lines(versions.snapshot.read(asked.path), asked)


def _lines(source: Source, asked: ReadFile) -> Output:
    first = max(asked.start or 1, 1)
    last = min(asked.end or source.line_count, source.line_count)
    if first > last:
        return Output(note("no lines", total=source.line_count))

    lines = (Line(f"{number}: {source.line(number)}", source, number) for number in range(first, last + 1))
    is_chosen_range = asked.end is not None and asked.end - first < MAX_RANGE_LINES
    most_chars = MAX_RANGE_CHARS if is_chosen_range else MAX_OUTPUT_CHARS
    return bounded(lines, lambda line: note("more lines", start=line.number, total=source.line_count), most_chars)


def _diff(file: FileChange, asked: ReadFile) -> Output:
    """Shows the change as a request does, but with a few lines of context in place of whole functions."""
    wanted = range(asked.start or 0, (asked.end or file.new.line_count + 1) + 1)
    units = [trimmed(unit, wanted) for unit in units_of(file)]
    items = [UnitWithEvidence(unit, Evidence(), ()) for unit in units if unit.rows or not asked.start]
    if not items:
        return Output(note("unchanged"))
    lines = _with_numbers(render_batch(items))
    return bounded(lines, lambda line: note("more diff", start=line.number, stuck=line.number <= wanted.start))


def trimmed(unit: Unit, wanted: range = range(sys.maxsize)) -> Unit:
    """The unit with only its changed lines among `wanted`, and a few lines around each."""
    changed = {row.line for row in unit.rows if row.sign != " "}
    near = {line + step for line in changed for step in range(-CONTEXT_LINES, CONTEXT_LINES + 1)}
    return replace(unit, rows=[row for row in unit.rows if row.line in near and row.line in wanted])


def _with_numbers(diff: str) -> Iterator[Line]:
    """Gives each line of a diff the number from which to ask for it again. A removed line has none of its own."""
    following = 1
    for text in diff.split("\n"):
        number = text.partition(" ")[0]
        if number.isdecimal():
            yield Line(text, number=int(number))
            following = int(number) + 1
        else:
            yield Line(text, number=following)
