"""Finds the code that depends on a unit: its callers, and the other users of its fields, enum cases and keys."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, zip_longest

from review_squad.languages.table import is_test
from review_squad.review.plan.evidence.candidates import (
    BEYOND_CALLER,
    BOTH_READ,
    CALLER,
    ENUM_CASE_USER,
    FIELD_USER,
    FURTHER_CALLER,
    IMPORT_USER,
    IN_BOTH_VERSIONS,
    NEAR_CALL,
    ONLY_NAMED,
    ONLY_RECEIVER,
    RARE_WORD,
    SECOND_HOP,
    SHORT_BUDGET,
    STRING_KEY,
    THROUGH_WRAPPER,
    WIDER,
    Candidate,
    fading,
    of_definition,
    of_use,
)
from review_squad.review.plan.evidence.excerpts import DEFINITION_BUDGET, REFERENCE_BUDGET, reference_excerpt
from review_squad.review.plan.evidence.lookalikes import most_alike_first
from review_squad.review.plan.evidence.resolver import MAX_NAMES, Resolver, function_of, is_thin
from review_squad.review.plan.evidence.unit_names import (
    edited_code,
    own_symbols,
    references_in,
    reimported_names,
    words_of,
)
from review_squad.syntax.extents import Definition
from review_squad.syntax.imports import is_compound, shared_folders
from review_squad.syntax.outline import outline_of, shape_of
from review_squad.syntax.symbols import FILES_PER_NAME, Reference, mentions_in

_LITERAL_NAME = re.compile(r"""(?:["'`]-*|(?<![:\w]):)\b([^\W\d]\w*+)(?! )""")  # as in "dry_run" or :dry_run
_TYPE_LITERAL = re.compile(r"(?:^|[=(,&]|return)\s*+(?:\w++(?:\.|::))*+(\w++) ?\{")  # as in `job = Job{`
_MAX_LINE_CHARS = 300
_NAMED_KINDS = {"enum", "interface", "trait"}  # types that have no instance to make
_MAX_FIELD_GROUPS = 16  # the readers of a field are one, and its writers another
_MAX_USERS = 8
_MAX_FOLLOWED_USERS = 3
_MAX_FOLLOWED_CALLS = 10
_MAX_KEYS = 3  # also of enum cases, and of imported names
_RARE_FILES = 16  # a name in more files than this is not followed beyond the files that we know to mean it
_AROUND_CALL = 4  # statements on each side, for the first callers
_WIDER_AROUND_CALL = 8


def callers(resolver: Resolver) -> Iterator[Candidate]:
    unit = resolver.unit
    users = [resolver.users(unit.source, owner, name) for owner, name in own_symbols(unit)]
    # Whoever calls the base's method calls this one.
    users += [resolver.users(base.source, base.block.owner, name) for base, name in resolver.bases]
    found = [each for each in chain(*zip_longest(*users)) if each]
    found.sort(key=lambda each: (not each.assigned, not each.called))
    is_constructor = any(name in resolver.language.names.constructors for _, name in unit.defines)
    types = [Definition(unit.source, each) for each in unit.blocks[:1]]
    is_record = any(each.is_type and not words_of(each.text) & _NAMED_KINDS for each in types)
    if is_constructor or is_record:
        found.sort(key=lambda each: not _makes_instance(each))
    for index, caller in enumerate(found[:_MAX_USERS]):
        weight = CALLER * fading(index, 4)
        if (is_constructor or is_record) and not _makes_instance(caller):
            weight *= ONLY_NAMED
        yield of_use(caller, weight)
        if index < _MAX_FOLLOWED_USERS:
            yield Candidate(weight * NEAR_CALL, partial(reference_excerpt, caller, REFERENCE_BUDGET, _AROUND_CALL))
            yield Candidate(weight * WIDER, partial(reference_excerpt, caller, DEFINITION_BUDGET, _WIDER_AROUND_CALL))
            yield from _beyond_caller(resolver, caller, weight * BEYOND_CALLER)


def further_callers(resolver: Resolver) -> Iterator[Candidate]:
    """Those that `callers` has no place for, or that stand in more distant files. One of many may be the odd one."""
    for owner, name in own_symbols(resolver.unit)[:1]:
        found = resolver.symbols.references(resolver.source, owner, name, tests=False, files=_RARE_FILES)
        calls = resolver.distinct(each for each in found if each.called)
        nearest = set(resolver.users(resolver.source, owner, name)[:_MAX_USERS])
        for index, each in enumerate([each for each in calls if each not in nearest][: 2 * _MAX_USERS]):
            yield of_use(each, FURTHER_CALLER * fading(index, 12), SHORT_BUDGET, on_data_path=True)


def field_users(resolver: Resolver) -> Iterator[Candidate]:
    """The other code that reads or writes the fields and globals that the unit uses."""
    receivers = {step.name for reference, _ in resolver.uses for step in reference.receiver}
    fields = [
        (field, factor * ONLY_RECEIVER if field.name in receivers and not field.assigned else factor)
        for field, factor in resolver.uses
        if not field.called
    ]
    groups = []
    for field, factor in [pair for pair in fields if FIELD_USER * pair[1] >= resolver.least][:MAX_NAMES]:
        users = resolver.symbols.sharing_field(field, _RARE_FILES)
        for assigned in (True, False):
            group = resolver.distinct(each for each in users if each.assigned == assigned)
            # A field that is used all over says less about any one place.
            weight = FIELD_USER * factor * fading(len(group) - 1, 12)
            if group:
                weight *= 1 if field.assigned or assigned else BOTH_READ
                groups.append((weight, most_alike_first(group, resolver.unit), field.assigned and not assigned))
    groups.sort(key=lambda each: -each[0])
    for weight, group, reads_new_value in groups[:_MAX_FIELD_GROUPS]:
        for index, user in enumerate(group[:_MAX_USERS]):
            yield of_use(user, weight * fading(index, 5), SHORT_BUDGET)
            if reads_new_value:
                yield from _through_getter(resolver, user, weight * fading(index, 5))


def readers_of_stored(resolver: Resolver, setter: Definition, weight: float) -> Iterator[Candidate]:
    """What reads the field in which a short function keeps what the change gives it."""
    if weight * FIELD_USER < resolver.least:
        return
    statements = shape_of(setter.source, setter.block).statements
    stored = [each for each in references_in(setter.source, statements) if each.assigned and each.receiver]
    for field in stored[:1]:
        users = resolver.symbols.sharing_field(field, _RARE_FILES)
        readers = resolver.distinct(each for each in users if not each.assigned and function_of(each) != setter)
        for index, reader in enumerate(readers[:_MAX_FOLLOWED_USERS]):
            further = weight * FIELD_USER * fading(len(readers) - 1, 12) * fading(index, 3)
            yield of_use(reader, further)
            yield from _through_getter(resolver, reader, further)


def enum_case_users(resolver: Resolver) -> Iterator[Candidate]:
    """What acts on the enum cases and flags that the change names, where those are no definitions of their own."""
    edited = [pair for pair in resolver.uses if pair[1] >= IN_BOTH_VERSIONS and pair[0].name[0].isupper()]
    cases = ((_mentions_of_case(resolver, each), factor) for each, factor in edited if not resolver.resolve(each))
    for mentions, factor in [pair for pair in cases if pair[0]][:_MAX_KEYS]:
        weight = ENUM_CASE_USER * factor * fading(len(mentions) - 1, 12)
        # What tests for a case decides more than another place that sets it, which looks like the change.
        for index, each in enumerate(most_alike_first(mentions, resolver.unit)[::-1][:_MAX_USERS]):
            yield of_use(each, weight * fading(index, 4), on_data_path=factor == 1)
            yield from _through_getter(resolver, each, weight * fading(index, 4))


def import_users(resolver: Resolver) -> Iterator[Candidate]:
    """The uses of the names whose import the change takes away or alters."""
    for name in reimported_names(resolver.unit)[:_MAX_KEYS]:
        mentions = (each for each in mentions_in(resolver.source, name) if not each.receiver)
        for index, each in enumerate(resolver.distinct(mentions)[:_MAX_FOLLOWED_USERS]):
            yield of_use(each, IMPORT_USER * fading(index, 3), SHORT_BUDGET, on_data_path=True)


def string_key_users(resolver: Resolver) -> Iterator[Candidate]:
    unit = resolver.unit
    keys = dict.fromkeys(key for statement in (*unit.changed, *unit.removed) for key in statement.keys)
    for key in [] if is_test(unit.path) else list(keys)[:_MAX_KEYS]:
        for index, each in enumerate(resolver.distinct(resolver.symbols.holding(resolver.language, key))):
            yield of_use(each, STRING_KEY * fading(index, 3))


def rare_word_users(resolver: Resolver) -> Iterator[Candidate]:
    """Where else a name stands that is a literal in the change, such as that of an option."""
    unit = resolver.unit
    now = {word for row in unit.rows if row.sign == "+" for word in words_of(row.text)}
    before = {word for row in unit.rows if row.sign == "-" for word in words_of(row.text)}
    changed, removed = edited_code(unit)
    texts = [unit.source.lines(each.line, each.end_line) for each in changed]
    if unit.file:
        texts += [unit.file.old.lines(each.line, each.end_line) for each in removed]
    used = {use.name for each in (*unit.changed, *unit.removed) for use in each.uses}
    words = [word for word in dict.fromkeys(_LITERAL_NAME.findall(" ".join(texts))) if len(word) > 3]
    words = [word for word in words if word not in used]
    words.sort(key=lambda word: (not is_compound(word), word in now and word in before))
    for word in [] if is_test(unit.path) else words[:_MAX_KEYS]:
        factor = IN_BOTH_VERSIONS if word in now and word in before else 1
        for index, each in enumerate(resolver.distinct(_mentions_of_word(resolver, word))[:_MAX_USERS]):
            yield of_use(each, RARE_WORD * factor * fading(index, 6))


def _beyond_caller(resolver: Resolver, caller: Reference, weight: float) -> Iterator[Candidate]:
    """Who calls the caller, and what it calls next, to which it may hand the result."""
    function = function_of(caller)
    if is_thin(function):
        yield from _through_getter(resolver, caller, weight)
    else:
        yield from _users_of(resolver, function, weight * SECOND_HOP, on_data_path=False)
    if weight * SECOND_HOP >= resolver.least:
        following = [each for each in reference_excerpt(caller).statements if each.end_line >= caller.line]
        calls = [each for each in references_in(caller.source, following) if each.called][:_MAX_FOLLOWED_CALLS]
        callees = dict.fromkeys(each for call in calls for each in resolver.resolve_in_project(call))
        for index, each in enumerate(callees):
            yield of_definition(each, weight * SECOND_HOP * fading(index, 2))


def _through_getter(resolver: Resolver, use: Reference, weight: float) -> Iterator[Candidate]:
    """The users of the function that holds `use`, if that is so short that it only hands the value on."""
    if weight * THROUGH_WRAPPER >= resolver.least and is_thin(function_of(use)):
        yield from _users_of(resolver, function_of(use), weight * THROUGH_WRAPPER, on_data_path=True)


def _users_of(resolver: Resolver, function: Definition, weight: float, *, on_data_path: bool) -> Iterator[Candidate]:
    for name in function.block.names[:1] if weight >= resolver.least else ():
        users = resolver.users(function.source, function.block.owner, name)
        for index, user in enumerate(users[:_MAX_FOLLOWED_USERS]):
            is_telling = on_data_path and len(users) <= _MAX_USERS
            yield of_use(user, weight * fading(index, 2), on_data_path=is_telling)


def _mentions_of_case(resolver: Resolver, case: Reference) -> list[Reference]:
    """Empty unless one of the project's enums lists the name. `Shape::Circle` goes by its enum, and C's by its name."""
    files, enum = resolver.symbols.files, case.use.qualifier
    if not (enum[:1].isupper() or (case.name.isupper() and is_compound(case.name))):
        return []
    paths = files.own_code_mentioning(resolver.language, case.name)
    if enum:
        paths = sorted(set(paths).intersection(files.mentioning(resolver.language, enum)))
    if len(paths) > _RARE_FILES:
        return []
    mentions = [each for source in files.read(paths) for each in mentions_in(source, case.name)]
    homes = {each.source.path for each in mentions if _is_in_enum(each)}
    if resolver.unit.path in homes:  # another file that lists such a case means its own
        mentions = [each for each in mentions if each.source.path not in homes - {resolver.unit.path}]
    uses = (each for each in mentions if not _is_in_enum(each) and each.use.qualifier in (enum, "Self"))
    return resolver.distinct(uses) if homes else []


def _is_in_enum(mention: Reference) -> bool:
    holder = function_of(mention)
    header = outline_of(mention.source).headers.get(mention.block.owner, mention.block)
    return not holder.is_function and "enum" in words_of(Definition(mention.source, header).text)


def _mentions_of_word(resolver: Resolver, word: str) -> list[Reference]:
    """A plain or a common word means the same only in the same file, and between quotes."""
    source, files = resolver.source, resolver.symbols.files
    paths = files.own_code_mentioning(resolver.language, word) if is_compound(word) else []
    if not paths or len(paths) > _RARE_FILES:
        quoted = re.compile(rf"""["'`]{word}["'`]""")
        return [each for each in mentions_in(source, word) if quoted.search(source.line(each.line))]
    nearest = sorted(paths, key=lambda path: -shared_folders(path, source.path))[:FILES_PER_NAME]
    return [each for other in files.read(nearest) for each in mentions_in(other, word)]


def _makes_instance(reference: Reference) -> bool:
    """Whether a type's name is called, or starts a literal."""
    literals = _TYPE_LITERAL.findall(reference.source.line(reference.line)[:_MAX_LINE_CHARS])
    return reference.called or reference.name in literals
