"""Cuts a file's change into units. Together they show every difference that is not proved to be layout."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby

from review_squad.domain.text import digest
from review_squad.repo.change import FileChange
from review_squad.repo.source import Source
from review_squad.review.plan.units.alignment import gaps, matches
from review_squad.review.plan.units.differences import Comparison, Difference
from review_squad.review.plan.units.edits import DiffLine, LineEdit, edits_of
from review_squad.review.plan.units.file_notes import file_unit
from review_squad.review.plan.units.long_lines import MAX_CONTEXT_LINE_CHARS, MAX_LINE_CHARS, shortened
from review_squad.review.plan.units.segments import (
    MAX_FUNCTION_CHARS,
    MAX_FUNCTION_LINES,
    Segment,
    head_lines,
    segments_of,
)
from review_squad.review.plan.units.unit import (
    CONTEXT_LINES,
    Note,
    Row,
    Unit,
    context_rows,
    names_defined,
    statements_of,
)
from review_squad.syntax.outline import Block, shape_of
from review_squad.syntax.sections import enclosing_lines
from review_squad.syntax.shape import Statement

LONG_FUNCTION_CONTEXT = 20  # lines on each side of a change, in a function that is not shown whole
MAX_MOVES = 20  # adjacent moved functions in one unit
ROW_OVERHEAD = 7  # characters for a row's number, sign and line end
MAX_UNIT_CHARS = 2 * (MAX_FUNCTION_CHARS + MAX_FUNCTION_LINES * ROW_OVERHEAD)  # the largest function, rewritten


@lru_cache(maxsize=64)
def units_of(file: FileChange) -> Sequence[Unit]:
    """Cuts a file's change into units; there are none if only layout changed.

    They are shared between reviews of the same text, so never change one.
    """
    comparison = Comparison(file)
    differences = comparison.differences()
    units = list(_move_units(comparison, [each for each in differences if each.only_moved]))
    for difference in differences:
        if not difference.only_moved:
            units += [_edit_unit(comparison, difference, edit) for edit in edits_of(comparison, difference)]
    units.sort(key=lambda unit: unit.line)
    if about_file := file_unit(comparison, has_other_units=bool(units)):
        units.insert(0, about_file)
    # As context in another request, an added line would pass for an old one.
    added = {row.line for unit in units for row in unit.rows if row.sign == "+"}
    for unit in units:
        unit.rows = [row for row in unit.rows if row.sign != " " or row.line not in added]
    units = [part for unit in units for part in _bounded(unit)]
    seen: Counter[str] = Counter()
    for unit in units:  # equal edits in one file are still separate units
        seen[unit.key] += 1
        unit.key = digest(unit.key, str(seen[unit.key]))
    return units


def row_size(row: Row) -> int:
    return len(row.text) + ROW_OVERHEAD


def size_of(units: Iterable[Unit]) -> int:
    """The characters of their rows. A line that several units show is sent once."""
    return sum(row_size(row) for _, row in {(unit.path, row) for unit in units for row in unit.rows})


def _edit_unit(comparison: Comparison, difference: Difference, edit: LineEdit) -> Unit:
    file = comparison.file
    old_segments = sorted(edit.old, key=lambda segment: segment.start)
    shown = [line for line in edit.lines if not line.is_data]
    old_blocks = _blocks(old_segments, {line.old_line for line in edit.lines if line.is_data})
    new_blocks = _blocks(edit.new, {line.line for line in edit.lines if line.is_data and line.sign == "+"})
    before, after = statements_of(file.old, old_blocks), statements_of(file.new, new_blocks)
    removed, changed = _edited_statements(before, after)
    lead = next(iter(new_blocks or old_blocks), Block(0, 0))

    start = edit.new[0].start if edit.new else edit.lines[0].line
    rows = [_row(file, line, start) for line in shown]
    notes = [*_cut_notes(file, edit.lines), *_masked_notes(file, shown)]
    old_key, new_key = comparison.key(old_segments), comparison.key(edit.new)
    key = digest(file.new.path, lead.symbol, old_key, new_key)
    if not old_blocks and not new_blocks:  # blank lines have no tokens to tell one such edit from another
        key = digest(key, *(row.sign + row.text for row in rows))
    first, last = _extent(file.new, edit)
    if difference.moved_from is not None:
        key = digest(key, "moved")
        notes.insert(0, Note("moved and edited", (first, last, difference.moved_from)))
    return Unit(
        file.new,
        new_blocks,
        _with_context(file.new, edit, rows, start),
        key,
        first,
        last,
        lead.owner,
        lead.symbol,
        changed=changed,
        removed=removed,
        defines=names_defined([*new_blocks, *old_blocks]),
        file=file,
        notes=notes,
        newly_broken=_is_broken(file.new, new_blocks) and not _is_broken(file.old, old_blocks),
        may_be_layout=old_key == new_key,
    )


def _edited_statements(before: list[Statement], after: list[Statement]) -> tuple[list[Statement], list[Statement]]:
    """Those that went, and those that came. One that moved is in both, and if none differs, all count as new."""
    pairs = matches([each.key for each in before], [each.key for each in after])
    unmatched = list(gaps(pairs, len(before), len(after)))
    removed = [before[at] for old, _ in unmatched for at in old]
    added = [after[at] for _, new in unmatched for at in new]
    return (removed, added) if removed or added else ([], after)


def _blocks(segments: Iterable[Segment], data_lines: set[int]) -> list[Block]:
    blocks = (block for segment in segments for block in segment.blocks)
    return [block for block in blocks if block.line not in data_lines or block.end_line not in data_lines]


def _is_broken(source: Source, blocks: list[Block]) -> bool:
    return any(shape_of(source, block).broken for block in blocks)


def _extent(source: Source, edit: LineEdit) -> tuple[int, int]:
    """The first and last line. Where no code is left, the nearest line of code, for a finding to land on."""
    if edit.new and edit.new[0].blocks:
        return edit.new[0].line, edit.new[-1].end_line
    line, segments = edit.lines[0].line, segments_of(source)
    near = segments.between(line, line + CONTEXT_LINES)[:1] or segments.between(line - CONTEXT_LINES - 1, line)[-1:]
    if near:
        line = min(max(line, near[0].line), near[0].end_line)
    return line, line


def _masked_text(file: FileChange, line: DiffLine) -> str:
    return file.old.line(line.old_line) if line.sign == "-" else file.new.line(line.line)


def _row(file: FileChange, line: DiffLine, start: int) -> Row:
    most_chars = MAX_CONTEXT_LINE_CHARS if line.sign == " " else MAX_LINE_CHARS
    text, _ = shortened(_masked_text(file, line), most_chars)
    return Row(line.sign, max(line.line, start), text, line.old_line)


def _cut_notes(file: FileChange, lines: Sequence[DiffLine]) -> Iterator[Note]:
    """What was left out of the changed lines."""
    for sign in "+-":
        for is_data, group in groupby((line for line in lines if line.sign == sign), lambda line: line.is_data):
            stretch = list(group)
            if is_data and sign == "+":
                yield Note("data", (stretch[0].line, stretch[-1].line))
            elif is_data:
                yield Note("removed data", (stretch[0].line, len(stretch)))
    for line in lines:
        if line.sign == " " or line.is_data:
            continue
        _, cut = shortened(_masked_text(file, line), MAX_LINE_CHARS)
        if cut == "data":
            yield Note("long data", (line.line,))
        elif cut == "code":  # the start of a removed line is enough to judge its removal
            yield Note("long code" if line.sign == "+" else "long removed code", (line.line,))


def _masked_notes(file: FileChange, lines: Sequence[DiffLine]) -> Iterator[Note]:
    """Points out the lines whose masked value changed, as one mask looks like another."""
    if not file.old.secrets or not file.new.secrets:
        return
    old_values = {_under_mask(file.old, line.old_line) for line in lines if line.sign == "-"} - {""}
    for line in lines:
        if old_values and line.sign == "+" and _under_mask(file.new, line.line) not in ("", *old_values):
            yield Note("masked", (line.line,))


def _under_mask(source: Source, line: int) -> str:
    masked = source.line(line)
    real = source.unmasked[source.offset(line) : source.offset(line) + len(masked)]
    return "".join(char for char, shown in zip(real, masked, strict=True) if char != shown)


def _with_context(source: Source, edit: LineEdit, rows: list[Row], start: int) -> list[Row]:
    """Adds context rows: all of a function, the lines near the changes of a long one, or those beside statements."""
    changed = sorted({line.line for line in edit.lines if line.sign != " "})
    lead = edit.new[0] if edit.new else next(iter(edit.old))
    last = edit.new[-1].end_line if edit.new else start - 1
    if edit.new and last - lead.line >= MAX_FUNCTION_LINES:
        reach = range(-LONG_FUNCTION_CONTEXT, LONG_FUNCTION_CONTEXT + 1)
        near = {row.line + step for row in rows if row.sign != " " for step in reach}.union(lead.head)
        rows = [row for row in rows if row.sign != " " or row.line in near]
    rows = [row for row in rows if row.sign != " " or row.line >= lead.line or row.line >= changed[0]]
    if edit.is_function:
        return rows
    beside: list[int] = []
    here = segments_of(source).all[segments_of(source).index_at(start)]
    head = here.function_head if lead.function_head else None
    count = LONG_FUNCTION_CONTEXT if head else CONTEXT_LINES
    if head:
        beside += head_lines(source, head)
    if changed[0] - start < MAX_FUNCTION_LINES:
        beside += _lines_beside(source, range(start - 1, max(0, start - 1 - count), -1), head)
    if last - changed[-1] < MAX_FUNCTION_LINES:
        beside += _lines_beside(source, range(last + 1, min(source.line_count, last + count) + 1), head)
    if not beside and not edit.new:  # such as a class's last brace, which alone says nothing
        beside += range(start - CONTEXT_LINES, start + CONTEXT_LINES)
    beside += enclosing_lines(source, min(start, last), last)  # a removal ends before it starts
    own = {row.line for row in rows if row.sign != "-"}
    return in_order([*rows, *context_rows(source, set(beside) - own)])


def _lines_beside(source: Source, outwards: range, function_head: Block | None) -> list[int]:
    """The lines of `outwards` up to the next function, as a piece of one would mislead. The last is not blank."""
    segments, lines = segments_of(source), []
    for line in outwards:
        segment = segments.all[segments.index_at(line)]
        if segment.function_head is not function_head or (segment.is_function and not function_head):
            break
        lines.append(line)
    while lines and not source.line(lines[-1]).strip():
        lines.pop()
    return lines


def in_order(rows: Iterable[Row]) -> list[Row]:
    """Sorts rows as git shows them: removed rows come before the row that is now in their place."""
    return sorted(rows, key=lambda row: (row.line, row.sign != "-", row.old_line))


def _move_units(comparison: Comparison, moves: list[Difference]) -> Iterator[Unit]:
    """Adjacent moved functions share a unit."""
    run: list[Difference] = []
    for move in moves:
        if run and (len(run) == MAX_MOVES or run[-1].new[0].end_line + 1 != move.line):
            yield _move_unit(comparison, run)
            run = []
        run.append(move)
    if run:
        yield _move_unit(comparison, run)


def _move_unit(comparison: Comparison, moves: list[Difference]) -> Unit:
    """Shows the head of each function, and of the code beside its old and new place."""
    source, segments = comparison.file.new, segments_of(comparison.file.new)
    functions = [move.new[0] for move in moves]
    heads = {line for function in functions for line in function.head}
    places = [functions[0].start, functions[-1].end_line + 1, *(move.moved_from or 1 for move in moves)]
    beside = {segments.index_at(line) + step for line in places for step in (-1, 0)} - {-1}
    context = {line for at in beside for line in segments.all[at].head} - heads
    rows = [row._replace(sign="+") for row in context_rows(source, heads)] + context_rows(source, context)
    blocks = _blocks(functions, set())
    statements = statements_of(source, blocks)
    return Unit(
        source,
        blocks,
        in_order(rows),
        digest(source.path, "only moved", *(statement.key for statement in statements)),
        functions[0].line,
        functions[-1].end_line,
        blocks[0].owner,
        blocks[0].symbol,
        changed=[each for each in statements if each.line in heads],
        defines=names_defined(blocks),
        file=comparison.file,
        notes=[Note("moved", (move.new[0].line, move.new[0].end_line, move.moved_from or 1)) for move in moves],
    )


def _bounded(unit: Unit) -> list[Unit]:
    """Cuts a unit that is too large for a request between its rows. The first part keeps the notes and the names."""
    parts: list[list[Row]] = [[]]
    size = 0
    for row in unit.rows:
        if size + row_size(row) > MAX_UNIT_CHARS:
            parts.append([])
            size = 0
        parts[-1].append(row)
        size += row_size(row)
    if len(parts) == 1:
        return [unit]
    first, *rest = [rows for rows in parts if any(row.sign != " " for row in rows)] or parts[:1]
    others = [replace(unit, rows=rows, notes=[], changed=[], removed=[], defines=[]) for rows in rest]
    return [replace(unit, rows=first), *others]
