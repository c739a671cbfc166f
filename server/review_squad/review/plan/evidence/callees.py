"""Finds the definitions that a unit uses, and what those pass its values on to."""

from collections.abc import Iterator
from itertools import chain

from review_squad.review.plan.evidence.candidates import (
    CALLEE,
    COMMONPLACE,
    CONSTANT,
    IN_BOTH_VERSIONS,
    IN_OWN_FILE,
    ONLY_NAMED,
    OTHER_CALLER,
    OVERRIDE_OF_CALLEE,
    SECOND_HOP,
    SHARES_DATA,
    SHORT_BUDGET,
    THROUGH_WRAPPER,
    TIED_LINE,
    TYPE,
    WIDER,
    Candidate,
    fading,
    of_definition,
    of_function,
    of_use,
)
from review_squad.review.plan.evidence.excerpts import DEFINITION_BUDGET, definition_excerpt
from review_squad.review.plan.evidence.resolver import MAX_NAMES, Resolver, is_thin
from review_squad.review.plan.evidence.unit_names import name_parts, references_in
from review_squad.review.plan.evidence.users import readers_of_stored
from review_squad.syntax.extents import Definition
from review_squad.syntax.symbols import Reference, mentions_in
from review_squad.syntax.words import is_borrowed

_MAX_FOLLOWED = 10  # callees whose own callees are looked up
_COMMON_FILES = 50
_TYPE_BUDGET = 350


def used_definitions(resolver: Resolver) -> Iterator[Candidate]:
    callees = 0
    for reference, factor in resolver.uses:
        found = resolver.resolve(reference) if CALLEE * factor >= resolver.least else []
        if not found and reference.called and factor >= max(SHARES_DATA, resolver.least):
            heads = resolver.distinct(resolver.symbols.unlisted_definitions(reference))
            yield from (of_use(each, CALLEE * factor, DEFINITION_BUDGET, on_data_path=True) for each in heads)
        if not reference.called:  # a class that is only named, and not its constructor
            found = [each for each in found if each.is_type] or found
        for each in found:
            weight = CALLEE * factor * fading(callees, 20)
            if not each.is_function:
                yield from _type_or_constant(resolver, each, reference, factor)
            elif not reference.called and factor == IN_BOTH_VERSIONS and not is_thin(each):  # as in a table of handlers
                yield of_definition(each, weight * ONLY_NAMED)
            elif is_borrowed(each.source.path) and len(found) > 1:  # one for each platform, and we cannot tell which
                continue
            elif _is_commonplace(resolver, each, reference):
                yield of_definition(each, weight * COMMONPLACE)
            else:
                on_data_path = reference.called and factor >= SHARES_DATA
                yield from of_function(each, weight, on_data_path=on_data_path)
                if callees < _MAX_FOLLOWED and factor >= TIED_LINE:
                    yield from _beyond_callee(resolver, each, weight, on_data_path=on_data_path)
                if factor >= IN_BOTH_VERSIONS and each.block.owner:
                    yield from _implementations(resolver, each, reference.name, weight * OVERRIDE_OF_CALLEE)
                if factor >= IN_BOTH_VERSIONS and reference.called and is_thin(each):
                    yield from readers_of_stored(resolver, each, weight * THROUGH_WRAPPER)
                callees += 1


def other_callers(resolver: Resolver) -> Iterator[Candidate]:
    """How other code calls what the change starts or stops calling, which shows what has to go with the call."""
    calls = [reference for reference, factor in resolver.uses if factor == 1 and reference.called]
    callees = [(each, call.name) for call in calls for each in resolver.resolve(call)[:1] if each.is_function]
    for callee, name in callees[:3]:
        mentions = dict.fromkeys(chain(mentions_in(resolver.source, name), mentions_in(callee.source, name)))
        users = resolver.distinct(each for each in mentions if callee in resolver.symbols.resolve(each))
        for index, each in enumerate(users[:3]):
            yield of_use(each, OTHER_CALLER * fading(index, 4) * fading(len(users), 12), SHORT_BUDGET)


def _type_or_constant(resolver: Resolver, found: Definition, use: Reference, factor: float) -> Iterator[Candidate]:
    if not found.is_type:
        if not is_borrowed(found.source.path):  # a library has one for each platform, and its name says enough
            yield of_definition(found, CONSTANT * factor, _TYPE_BUDGET)
    elif use.name in found.block.names[1:]:  # a method that an interface lists
        yield of_definition(found, CALLEE * factor)
        yield from _implementations(resolver, found, use.name, CALLEE * factor * THROUGH_WRAPPER)
    elif use.called:
        yield of_definition(found, CALLEE * factor)
    else:
        yield of_definition(found, TYPE * factor, _TYPE_BUDGET)
        yield of_definition(found, TYPE * factor * WIDER)


def _is_commonplace(resolver: Resolver, callee: Definition, call: Reference) -> bool:
    """Whether this is a library's function, or a helper that is called all over, as for logging."""
    if is_borrowed(callee.source.path):
        return True
    files = resolver.symbols.files
    is_own_name = len(files.defining(resolver.language, call.name)) <= 2
    return is_own_name and len(files.mentioning(resolver.language, call.name)) > _COMMON_FILES


def _beyond_callee(
    resolver: Resolver, callee: Definition, weight: float, *, on_data_path: bool, depth: int = 3
) -> Iterator[Candidate]:
    """What a callee uses in turn, and what overrides it. A wrapper says little without what it wraps."""
    if weight * THROUGH_WRAPPER < resolver.least or not callee.source.language:
        return
    thin = is_thin(callee)
    statements = definition_excerpt(callee).statements
    references = references_in(callee.source, statements)
    references = [each for each in references if each.receiver or each.name not in callee.block.names]
    references.sort(key=lambda each: (not _is_delegate(callee, each), not each.called))
    used: dict[Definition, bool] = {}  # and whether the callee wraps it
    for reference in references[:MAX_NAMES]:
        is_wrapped = thin or _is_delegate(callee, reference)
        if is_wrapped or weight * SECOND_HOP * IN_OWN_FILE >= resolver.least:
            found = (each for each in resolver.resolve_in_project(reference) if not each.is_type and each != callee)
            used |= {each: is_wrapped for each in found if each not in used}
    for index, (each, is_wrapped) in enumerate(used.items()):
        second_hop = SECOND_HOP * (IN_OWN_FILE if each.source is resolver.source and each.is_function else 1)
        further = weight * (THROUGH_WRAPPER if is_wrapped else second_hop) * fading(index, 4)
        is_followed = is_wrapped and index < 2 and each.is_function
        carries_data = on_data_path and is_followed and index == 0
        yield of_definition(each, further, on_data_path=carries_data)
        if depth > 1 and is_followed:
            yield from _beyond_callee(resolver, each, further, on_data_path=carries_data, depth=depth - 1)
    if sum(each.role != "prose" for each in statements) == 1 and callee.block.names:  # it has no body
        further = weight * (THROUGH_WRAPPER if thin else SECOND_HOP)
        yield from _implementations(resolver, callee, callee.block.names[0], further)


def _is_delegate(function: Definition, use: Reference) -> bool:
    """Whether a function calls another of its own name, or of that and more, as `open` may call `open_locked`."""
    return use.called and any(name_parts(name) <= name_parts(use.name) for name in function.block.names[:1])


def _implementations(resolver: Resolver, method: Definition, name: str, weight: float) -> Iterator[Candidate]:
    for index, each in enumerate(resolver.symbols.implementations(method, name)):
        yield of_definition(each, weight * fading(index, 2))
