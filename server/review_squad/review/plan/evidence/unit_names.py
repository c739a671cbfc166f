"""The names that a unit defines, and those that its statements use."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from review_squad.languages.table import is_test
from review_squad.repo.source import Source
from review_squad.review.plan.units.unit import Unit
from review_squad.syntax.extents import block_at
from review_squad.syntax.imports import imports_of
from review_squad.syntax.outline import outline_of
from review_squad.syntax.receivers import word_offsets
from review_squad.syntax.shape import Statement
from review_squad.syntax.symbols import Reference, is_local, reference_at

MAX_DEFINED = 4
_MAX_STATEMENTS = 200  # read for their names
_MAX_EDITS = 24  # from which distances are taken
_NEXT_TO = 2  # statements
_MAX_VARIABLE_USES = 8
_MAX_REPEATS = 3  # of one name in one statement
_ASSIGNMENT = re.compile(r"(?<![=!<>])=(?![=>])")


def words_of(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def name_parts(name: str) -> set[str]:
    """The words of a name such as `readFile` or `read_file`."""
    return {part.lower() for part in re.findall(r"[A-Z]+[a-z]*|[a-z]+", name)} or {name}


def own_symbols(unit: Unit) -> list[tuple[str, str]]:
    """The owners and names by which other code uses this unit. A constructor goes by its class; a test has none."""
    if not unit.source.language or only_prose(unit):
        return []
    symbols = []
    for owner, name in unit.defines:
        if name in unit.source.language.names.constructors or name == owner.rpartition(".")[2]:
            owner, _, name = owner.rpartition(".")
        is_a_test = is_test(unit.path) and "test" in f"{owner}{name}".lower()
        if name and not name.startswith("__") and not is_a_test:
            symbols.append((owner, name))
    if symbols and _changes_enum_members(unit):  # code that lists or stores an enum names no member
        owner, _, name = unit.owner.rpartition(".")
        symbols.insert(0, (owner, name))
    return list(dict.fromkeys(symbols))[:MAX_DEFINED]


def removed_symbols(unit: Unit) -> list[tuple[str, str]]:
    """The owners and names of the definitions and fields that the unit no longer has."""
    if not unit.file or not unit.removed or not unit.file.old.language:
        return []
    old = unit.file.old
    written = [each for each in references_in(old, edited_code(unit)[1]) if each.assigned and not is_local(each)]
    used = {use.name for each in unit.statements for use in each.uses}
    symbols = [(owner, name) for owner, name in own_symbols(unit) if name not in outline_of(unit.source).definitions]
    symbols += [(unit.owner, each.name) for each in written if each.name not in used]
    return list(dict.fromkeys(symbols))[:MAX_DEFINED]


def only_prose(unit: Unit) -> bool:
    """A change to comments alone can break no caller."""
    return all(statement.role == "prose" for statement in (*unit.changed, *unit.removed))


def _without_imports(source: Source, statements: Iterable[Statement]) -> list[Statement]:
    imports = imports_of(source).lines
    return [each for each in statements if each.line not in imports]


def edited_code(unit: Unit) -> tuple[list[Statement], list[Statement]]:
    """The statements that came and those that went, without comments, signatures and imports."""
    removed = _without_imports(unit.file.old, unit.removed) if unit.file else []
    changed = _without_imports(unit.source, unit.changed)
    return [each for each in changed if each.role == "code"], [each for each in removed if each.role == "code"]


def unchanged_code(unit: Unit) -> tuple[list[Statement], list[Statement]]:
    """The statements that are tied to the change, and the others, each with the nearest first.

    A statement is tied to it if it stands next to it, or shares a variable with it that few others use.
    """
    statements = [each for each in unit.statements if each.role != "prose" and each.size]
    lines = [each.line for each in statements]
    changed = {each.line for each in unit.changed if each.role != "prose"}
    places = [at for at, line in enumerate(lines) if line in changed]
    removals = [bisect_left(lines, row.line) - 0.5 for row in unit.rows if row.sign == "-" and unit.removed]
    edits = sorted({*places, *removals})[:_MAX_EDITS] or [0]
    counts = Counter(name for each in statements for name in _variables(each))
    variables = {name for each in (*unit.changed, *unit.removed) for name in _variables(each)}
    variables = {name for name in variables if counts[name] <= _MAX_VARIABLE_USES}
    distances = [min(abs(at - edit) for edit in edits) for at in range(len(statements))]
    tied: list[Statement] = []
    others: list[Statement] = []
    for distance, each in sorted(zip(distances, statements, strict=True), key=lambda pair: pair[0]):
        if each.line not in changed:
            (tied if distance <= _NEXT_TO or variables & _variables(each) else others).append(each)
    return tied, others


def sharing_data(unit: Unit, tied: Iterable[Statement]) -> list[Statement]:
    """Those of `tied` that use a variable which the change sets, or set one which it uses."""
    changed = edited_code(unit)[0]
    used = {name for each in changed for name in _variables(each)}
    written = {name for each in changed for name in _written(unit.source, each)}
    return [each for each in tied if written & _variables(each) or used & _written(unit.source, each)]


def reimported_names(unit: Unit) -> list[str]:
    """The names that the file imported before, and now imports from elsewhere or not at all."""
    if not unit.file or not unit.file.old.language:
        return []
    before, now = imports_of(unit.file.old), imports_of(unit.source)
    names = (use.name for each in unit.removed if each.line in before.lines for use in each.uses)

    def has_moved(name: str) -> bool:
        old, new = (words_of(imports.by_word.get(name, "")) for imports in (before, now))
        return not new or not (old <= new or new <= old)  # a list of names may grow or shrink

    return list(filter(has_moved, dict.fromkeys(names)))


def references_in(source: Source, statements: Iterable[Statement]) -> list[Reference]:
    """The names that these statements use, each once for each receiver. An assignment takes the place of a read."""
    found: dict[object, Reference] = {}
    code = [each for each in statements if each.role != "prose"]
    for statement in code[:_MAX_STATEMENTS]:
        for reference in _references(source, statement):
            key = reference.name, reference.receiver
            if key not in found or (reference.assigned and not found[key].assigned):
                found[key] = reference
    return list(found.values())


def removed_references(unit: Unit) -> list[Reference]:
    """The names that the removed statements used, as if they stood in the unit now."""
    blocks = unit.blocks or outline_of(unit.source).between(unit.line - 3, unit.line + 3)
    if not unit.file or not unit.file.old.language or not blocks:
        return []
    references = [each for each in references_in(unit.file.old, unit.removed) if not is_local(each)]
    return [replace(each, source=unit.source, block=blocks[0], line=blocks[0].line) for each in references]


def _variables(statement: Statement) -> set[str]:
    bare = (use.name for use in statement.uses if not use.qualifier and not use.called)
    return {name for name in bare if not name[:1].isupper()}


def _written(source: Source, statement: Statement) -> set[str]:
    """The variables before its `=`, which covers `a, b := f()` and `let (a, b) = f()` too."""
    targets, *values = _ASSIGNMENT.split(source.lines(statement.line, statement.end_line), maxsplit=1)
    return _variables(statement) & words_of(targets) if values else set()


def _references(source: Source, statement: Statement) -> Iterator[Reference]:
    block = block_at(source, statement.line)
    if not block or not source.language:
        return
    text, start = source.lines(statement.line, statement.end_line), source.offset(statement.line)
    names = [use.name for use in statement.uses if use.name.strip("_")]
    names = [name for name in names if name not in source.language.names.self_words]
    for mark in source.language.names.field_marks:
        names += re.findall(rf"{re.escape(mark)}(\w+)", text)
    for name in dict.fromkeys(names):
        for at, _ in zip(word_offsets(text, name), range(_MAX_REPEATS), strict=False):
            yield reference_at(source, block, name, start + at)


def _changes_enum_members(unit: Unit) -> bool:
    header = outline_of(unit.source).headers.get(unit.owner)
    if not header or any(block.role == "function" for block in unit.blocks):
        return False
    return "enum" in unit.source.lines(header.line, header.end_line).lower()
