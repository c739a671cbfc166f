"""Lists all the code that is related to a unit. `ranking` orders it, and cuts it to a budget."""

from collections.abc import Iterator
from functools import partial

from review_squad.repo.source import Source
from review_squad.review.plan.evidence import callees, candidates, lookalikes, users
from review_squad.review.plan.evidence.candidates import Candidate, fading, of_definition
from review_squad.review.plan.evidence.excerpts import Excerpt, head_of
from review_squad.review.plan.evidence.resolver import Resolver, function_of
from review_squad.review.plan.evidence.unit_names import only_prose, own_symbols, words_of
from review_squad.review.plan.units.unit import Unit
from review_squad.syntax.extents import Definition, block_at, function_blocks, index_of
from review_squad.syntax.outline import Block, outline_of, shape_of
from review_squad.syntax.symbols import Reference

_NEARBY_BLOCKS = 60  # of a long function, on each side of the unit


def related_code(resolver: Resolver) -> Iterator[Candidate]:
    yield Candidate(candidates.ENCLOSING_CLASS, partial(_class_head, resolver.unit))
    if only_prose(resolver.unit):
        return
    relations = (
        (candidates.REST_OF_FUNCTION, _rest_of_function),
        (candidates.CALLEE, callees.used_definitions),
        (candidates.CALLER, users.callers),
        (candidates.LACKS_NEW_FIELD, lookalikes.lacking_new_field),
        (candidates.FIELD_USER, users.field_users),
        (candidates.OVERRIDDEN, _overridden),
        (candidates.ENUM_CASE_USER, users.enum_case_users),
        (candidates.STRING_KEY, users.string_key_users),
        (candidates.IMPORT_USER, users.import_users),
        (candidates.RARE_WORD, users.rare_word_users),
        (candidates.OTHER_IMPLEMENTATION, _other_implementations),
        (candidates.SIBLING, lookalikes.siblings),
        (candidates.REPEAT, lookalikes.repeats),
        (candidates.NAMESAKE, lookalikes.namesakes),
        (candidates.OTHER_CALLER, callees.other_callers),
        (candidates.FURTHER_CALLER, users.further_callers),
    )
    for weight, find in relations:
        if weight >= resolver.least:
            yield from find(resolver)


def related_tests(resolver: Resolver) -> list[Reference]:
    """The tests that use the unit, or else those that use its callers in the same file."""
    source, own = resolver.source, own_symbols(resolver.unit)
    found = [each for owner, name in own for each in resolver.users(source, owner, name, tests=True)]
    if found:
        return found
    callers = (each for owner, name in own for each in resolver.users(source, owner, name))
    heads = [function_of(each).block for each in callers if each.source.path == source.path][:3]
    return [
        each
        for head in heads
        for name in head.names[:1]
        for each in resolver.users(source, head.owner, name, tests=True)
    ]


def _class_head(unit: Unit) -> Excerpt:
    source = unit.source
    owner = function_blocks(source, unit.blocks[0])[0].owner if unit.blocks else unit.owner
    header = outline_of(source).headers.get(owner)
    if not header or unit.has(source, header):
        return Excerpt(source, ())
    statements = shape_of(source, header).statements
    return Excerpt(source, statements[head_of(statements, header) :][:1])


def _rest_of_function(resolver: Resolver) -> Iterator[Candidate]:
    """Of a function that is too long to show whole: first what shares a name with the change, then the nearest."""
    unit, source = resolver.unit, resolver.source
    here = unit.blocks[0] if unit.blocks else block_at(source, unit.line)
    if not here or not here.inside_function:
        return
    blocks = function_blocks(source, here)
    at = index_of(here, blocks)
    # A formatter gives a brace its own line, or not, so such a block must not count towards a distance.
    window = blocks[max(0, at - 2 * _NEARBY_BLOCKS) : at + 2 * _NEARBY_BLOCKS + 1]
    blocks = [each for each in window if each.line == here.line or words_of(Definition(source, each).text)]
    at = index_of(here, blocks)
    names = {use.name for each in (*unit.changed, *unit.removed) for use in each.uses if not use.called}
    nearby = {
        index: words_of(Definition(source, blocks[index]).text) & names
        for index in range(max(0, at - _NEARBY_BLOCKS), min(len(blocks), at + _NEARBY_BLOCKS + 1))
        if not unit.has(source, blocks[index])
    }
    counts = {name: sum(name in shared for shared in nearby.values()) for name in names}
    for index, shared in nearby.items():
        by_name = max((fading(counts[name] - 1, 6) for name in shared), default=0)
        by_distance = 0.8 * fading(abs(index - at), 12)
        whole = partial(_whole_block, source, blocks[index])
        yield Candidate(candidates.REST_OF_FUNCTION * max(by_name, by_distance), whole)


def _overridden(resolver: Resolver) -> Iterator[Candidate]:
    for index, (base, _) in enumerate(resolver.bases):
        yield of_definition(base, candidates.OVERRIDDEN * fading(index, 2))


def _other_implementations(resolver: Resolver) -> Iterator[Candidate]:
    """What overrides the unit, and what else overrides the same."""
    unit, symbols = resolver.unit, resolver.symbols
    own = [(Definition(unit.source, each), name) for each in unit.blocks[:1] for name in each.names[:1]]
    found = (each for base, name in (*own, *resolver.bases[:2]) for each in symbols.implementations(base, name))
    others = [each for each in dict.fromkeys(found) if not unit.has(each.source, each.block)]
    for index, each in enumerate(others):
        yield of_definition(each, candidates.OTHER_IMPLEMENTATION * fading(index, 2))


def _whole_block(source: Source, block: Block) -> Excerpt:
    return Excerpt(source, shape_of(source, block).statements)
