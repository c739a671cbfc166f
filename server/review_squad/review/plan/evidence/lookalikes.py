"""Finds code that resembles a unit without being tied to it by a call or a field.

A change that is right in one place is often needed in its look-alikes too, and they show how the job is done here.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, islice, zip_longest

from review_squad.languages.table import is_test
from review_squad.repo.source import Source
from review_squad.review.plan.evidence.candidates import (
    LACKS_NEW_FIELD,
    NAMESAKE,
    REPEAT,
    SHORT_BUDGET,
    SIBLING,
    SIBLING_OF_OLD,
    Candidate,
    fading,
    of_definition,
    of_function,
    of_use,
)
from review_squad.review.plan.evidence.resolver import Resolver, function_of
from review_squad.review.plan.evidence.unit_names import edited_code, name_parts, own_symbols, words_of
from review_squad.review.plan.units.unit import Unit, statements_of
from review_squad.syntax.extents import Definition, block_at, function_blocks, index_of
from review_squad.syntax.imports import is_compound, shared_folders
from review_squad.syntax.outline import outline_of, shape_of
from review_squad.syntax.shape import Statement
from review_squad.syntax.symbols import FILES_PER_NAME, Reference, Symbols, mentions_in, offsets_in

_TAGGED_TYPE = re.compile(r"\b(?:struct|enum|union) +\w+")
_NEARBY_MEMBERS = 15  # on each side of a function
_MAX_SIBLINGS = 4
_LEAST_SIBLING_LIKENESS = 0.35
_NEARBY_FIELDS = 3  # on each side of a new one
_WORDS_AROUND = 12  # on each side of a use
_MAX_NAMESAKES = 4
_MAX_STATEMENTS = 3  # removed or added, whose repeats are looked for
_MAX_REPEATS = 6  # of one statement
_LEAST_NAMES = 3  # a statement with fewer is like too many others
_LEAST_LIKENESS = 0.55
_NAMES_LOOKED_UP = 5  # of a statement, to choose the files to search
_CHARS_AROUND = 300  # on each side of a name, in which the statement's other names have to stand


def siblings(resolver: Resolver) -> Iterator[Candidate]:
    weight = SIBLING if _is_new_function(resolver.unit) else SIBLING_OF_OLD
    for index, each in enumerate(_siblings(resolver.unit) if weight >= resolver.least else []):
        yield from of_function(each, weight * fading(index, 2))


def lacking_new_field(resolver: Resolver) -> Iterator[Candidate]:
    """The functions that list the fields beside a new one but not that, as an `equals`, a `reset` or a `free` may."""
    new_field, fields = _new_field(resolver.unit)
    if len(fields) < 2:
        return
    listed: dict[Definition, dict[str, Reference]] = defaultdict(dict)  # by function, its first mention of each name
    for source in _files_with_most(resolver.symbols, resolver.source, [new_field, *sorted(fields)]):
        for name in (new_field, *sorted(fields)):
            for mention in mentions_in(source, name):
                listed[function_of(mention)].setdefault(name, mention)
    least = max(2, len(fields) / 2)
    lacking = [each for each, names in listed.items() if new_field not in names and len(names) >= least]
    lacking = sorted((each for each in lacking if each.is_function), key=lambda each: -len(listed[each]))
    for index, function in enumerate(lacking[:_MAX_SIBLINGS]):
        weight = LACKS_NEW_FIELD * fading(index, 6)
        if function.block.role == "function":
            yield of_definition(function, weight)
        else:  # too long to show
            yield from (of_use(each, weight, SHORT_BUDGET) for each in listed[function].values())


def namesakes(resolver: Resolver) -> Iterator[Candidate]:
    for index, each in enumerate(_namesakes(resolver.symbols, resolver.unit)):
        yield of_definition(each, NAMESAKE * fading(index, 4))


def repeats(resolver: Resolver) -> Iterator[Candidate]:
    for places in [] if is_test(resolver.unit.path) else _repeats(resolver.symbols, resolver.unit):
        weight = REPEAT * fading(len(places) - 1, 8)  # a common idiom says little
        for index, each in enumerate(places):
            yield of_use(each, weight * fading(index, 6))


def most_alike_first(references: Iterable[Reference], unit: Unit) -> list[Reference]:
    """Sorts uses by how many of the edited statements' names stand around them."""
    names = {name for each in chain(*edited_code(unit)) for name in _names(each)}
    return sorted(references, key=lambda each: -len(names & _words_around(each)))


def _is_new_function(unit: Unit) -> bool:
    if not unit.file or not unit.file.old.language or not unit.blocks or unit.blocks[0].role != "function":
        return False
    return not any(name in outline_of(unit.file.old).definitions for name in unit.blocks[0].names)


def _siblings(unit: Unit) -> list[Definition]:
    """The older functions beside the unit that are most like it, in their names and in the words of their code.

    A function's inverse, such as `decode_header` for `encode_header`, is commonly the first.
    """
    if not unit.file or not unit.file.old.language or not unit.blocks:
        return []
    own = Definition(unit.source, function_blocks(unit.source, unit.blocks[0])[0])
    if not own.is_function:
        return []
    older = outline_of(unit.file.old).definitions
    members = outline_of(unit.source).members.get(own.block.owner, [])
    at = index_of(own.block, members)
    nearby = (Definition(unit.source, each) for each in members[max(0, at - _NEARBY_MEMBERS) : at + _NEARBY_MEMBERS])
    beside = [each for each in nearby if each != own and each.is_function and any(map(older.get, each.block.names))]
    words, name = words_of(unit.source.lines(unit.line, unit.end_line)), _name_parts(own)
    scores = {each: _likeness(words, words_of(each.text)) + _likeness(name, _name_parts(each)) / 2 for each in beside}
    alike = [each for each in beside if scores[each] >= _LEAST_SIBLING_LIKENESS]
    return sorted(alike, key=lambda each: -scores[each])[:_MAX_SIBLINGS]


def _namesakes(symbols: Symbols, unit: Unit) -> list[Definition]:
    """The few other functions with the unit's own name, as for another platform or backend, if it has several words."""
    assert unit.source.language
    found = []
    for _, name in own_symbols(unit)[:1]:
        paths = [path for path in symbols.files.defining(unit.source.language, name) if not is_test(path)]
        if is_compound(name) and len(paths) <= FILES_PER_NAME:
            paths.sort(key=lambda path: -shared_folders(path, unit.path))
            for source in symbols.files.read(paths[:_MAX_NAMESAKES]):
                blocks = outline_of(source).definitions.get(name, [])[:_MAX_NAMESAKES]
                found += [Definition(source, block) for block in blocks if not unit.has(source, block)]
    return [each for each in found if each.is_function]


def _repeats(symbols: Symbols, unit: Unit) -> Iterator[list[Reference]]:
    """For each statement that the change removes, adds or stands next to, the other places that have much the same."""
    changed, removed = edited_code(unit)
    edited = [each for pair in zip_longest(removed, changed) for each in pair if each]
    for names in _distinctive(edited)[:_MAX_STATEMENTS]:
        yield list(islice(_places_with(symbols, unit, names), _MAX_REPEATS))
    added = {name for each in changed for name in _names(each)}
    for names in _distinctive(_beside_change(unit) if changed else []):
        places = islice(_places_with(symbols, unit, names), 2 * _MAX_REPEATS)
        lacking = (each for each in places if not added <= words_of(Definition(each.source, each.block).text))
        yield list(islice(lacking, _MAX_REPEATS))


def _new_field(unit: Unit) -> tuple[str, set[str]]:
    """The first field that the unit adds to a type or sets in a constructor, and the older names around it."""
    source, language = unit.source, unit.source.language
    if not unit.file or not language or not unit.blocks or unit.blocks[0].inside_function:
        return "", set()
    block = unit.blocks[0]
    if block.role == "function" and not language.names.constructors.intersection(block.names):
        return "", set()
    blocks = [block]
    if block.role == "statement" and block.owner:
        members = outline_of(source).members[block.owner]
        at = index_of(block, members)
        nearby = members[max(0, at - _NEARBY_FIELDS) : at + _NEARBY_FIELDS + 1]
        blocks = [each for each in nearby if each.role == "statement"]
    elif block.role != "function" and not Definition(source, block).is_type:
        return "", set()
    statements = [each for each in statements_of(source, blocks) if each.role == "code"]
    changed = {each.line for each in unit.changed}
    for at, statement in enumerate(statements):
        declared = _declared(source, statement) if statement.line in changed else []
        for name in (name for name in declared if not offsets_in(unit.file.old, name)):
            beside = statements[max(0, at - _NEARBY_FIELDS) : at + _NEARBY_FIELDS + 1]
            counts = Counter(word for each in beside for word in set(_declared(source, each)))
            # A type differs from a field in its case, or else is told by standing there more than once.
            names = {word for word, count in counts.items() if count == 1 and word[0].isupper() == name[0].isupper()}
            return name, {word for word in names if offsets_in(unit.file.old, word)}.difference(declared)
    return "", set()


def _declared(source: Source, statement: Statement) -> list[str]:
    """The first and the last name before any `=`, as a language puts a field's name before its type or after it."""
    assert source.language
    declaration = source.lines(statement.line, statement.end_line).partition("=")[0]
    words = words_of(_TAGGED_TYPE.sub("", declaration))
    names = [use.name for use in statement.uses if use.name in words - source.language.names.self_words]
    return names[:1] + names[1:][-1:]


def _words_around(reference: Reference) -> set[str]:
    text = reference.source.text
    at = max(0, text.find(reference.name, reference.source.offset(reference.line)))
    before = re.findall(r"\w+", text[max(0, at - 2 * _CHARS_AROUND) : at])[-_WORDS_AROUND:]
    after = re.findall(r"\w+", text[at : at + 2 * _CHARS_AROUND])[:_WORDS_AROUND]
    return {*before, *after}


def _distinctive(statements: Iterable[Statement]) -> list[frozenset[str]]:
    """The names of each statement that has enough of them to be told from others."""
    name_sets = dict.fromkeys(_names(each) for each in statements if each.role == "code")
    return [each for each in name_sets if len(each) >= _LEAST_NAMES]


def _places_with(symbols: Symbols, unit: Unit, names: frozenset[str]) -> Iterator[Reference]:
    longest = sorted(names, key=lambda name: (-len(name), name))[:_NAMES_LOOKED_UP]
    for source in _files_with_most(symbols, unit.source, longest):
        yield from (each for each in _statements_with(source, names, longest[0]) if not unit.has(source, each.block))


def _beside_change(unit: Unit) -> list[Statement]:
    """The statements before and after the first added one. They mark the places that may lack the same addition."""
    code = [each for each in unit.statements if each.role == "code"]
    changed = {each.line for each in unit.changed}
    at = next((at for at, each in enumerate(code) if each.line in changed), 0)
    after = (each for each in code[at:] if each.line not in changed)
    return [*code[:at][-1:], *islice(after, 1)]


def _files_with_most(symbols: Symbols, own: Source, names: list[str]) -> list[Source]:
    """`own`, and the nearest few files that lack at most one of `names`."""
    assert own.language
    counts = Counter(chain(*(symbols.files.own_code_mentioning(own.language, name) for name in names)))
    least = max(_LEAST_NAMES, len(names) - 1)
    paths = [path for path, count in counts.items() if count >= least and path != own.path]
    paths.sort(key=lambda path: (-counts[path], -shared_folders(path, own.path), path))
    return [own, *symbols.files.read(paths[:FILES_PER_NAME])]


def _statements_with(source: Source, names: frozenset[str], anchor: str) -> Iterator[Reference]:
    """The statements that use `anchor` and much the same `names`. A look at the text spares most files a parse."""
    seen = set()
    for at in offsets_in(source, anchor):
        around = source.text[max(0, at - _CHARS_AROUND) : at + _CHARS_AROUND]
        if sum(name in around for name in names) < max(_LEAST_NAMES, 0.75 * len(names)):
            continue
        line = source.position(at)[0]
        block = block_at(source, line)
        for each in shape_of(source, block).statements if block else ():
            is_here = each.role == "code" and each.line <= line <= each.end_line and each.line not in seen
            if block and is_here and _likeness(names, _names(each)) >= _LEAST_LIKENESS:
                seen.add(each.line)
                yield Reference(source, block, anchor, line)


def _names(statement: Statement) -> frozenset[str]:
    """Without the shortest, which are local variables and differ from place to place."""
    return frozenset(use.name for use in statement.uses if len(use.name) > 2)


def _name_parts(function: Definition) -> set[str]:
    return {part for name in function.block.names[:1] for part in name_parts(name)}


def _likeness(one: set[str] | frozenset[str], other: set[str] | frozenset[str]) -> float:
    return len(one & other) / max(1, len(one | other))
