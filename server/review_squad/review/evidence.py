"""What a reviewer would otherwise spend turns on, ranked and cut to a budget for each unit.

A unit's evidence depends on that unit and the snapshot alone, never on layout or on the rest of the change. That is
what lets a remembered review outlive a new batch.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice, zip_longest

from review_squad.code.languages import CONSTRUCTORS, Language, is_test
from review_squad.code.outline import Block, outline_of, shape_of
from review_squad.code.shape import Statement, Use
from review_squad.code.source import Source
from review_squad.code.symbols import ANYWHERE, Definition, Reference, Symbols, hints_for
from review_squad.domain.finding import Finding, Place
from review_squad.domain.text import digest
from review_squad.review.units import Unit, unit_around

# Sizes count the characters of tokens, which layout cannot change. 100 are about 35 of a model's tokens.
UNIT_BUDGET = 1100
DEFINITION_BUDGET = 420
TYPE_BUDGET = 240  # for a class that is named, but not called
CALLER_BUDGET = 240
TEST_BUDGET = 130
MAX_NAMES = 16  # of those that a unit uses
MAX_DEFINED = 4  # of those that it defines
MAX_CALLERS = 3
MAX_TEST_NAMES = 3
VERSIONS_KEPT = 8  # how far back an undo brings a finding back without a request

_CITED = re.compile(r"`([^`\n]{1,80})`|\b(\w+)\(|\b(\w+_\w+|[A-Za-z][a-z0-9]+[A-Z]\w*)\b")


@dataclass(frozen=True)
class Excerpt:
    source: Source
    statements: tuple[Statement, ...]

    def __bool__(self) -> bool:
        return bool(self.statements)

    @property
    def size(self) -> int:
        return sum(statement.size for statement in self.statements)

    @property
    def lines(self) -> set[int]:
        return {line for each in self.statements for line in range(each.line, each.end_line + 1)}


@dataclass
class Evidence:
    excerpts: list[Excerpt] = field(default_factory=list)
    tests: dict[str, list[str]] = field(default_factory=dict)  # by symbol, the tests that use it

    @property
    def key(self) -> str:
        code = ((each.source.path, *(statement.key for statement in each.statements)) for each in self.excerpts)
        return digest(*chain(*code), repr(self.tests))

    def shows(self, place: Place) -> bool:
        return any(each.source.path == place.path and place.line in each.lines for each in self.excerpts)


@dataclass(frozen=True)
class Basis:
    """What a finding stands on. When the digest changes, the finding must be read again."""

    digest: str
    symbol: str
    paths: tuple[str, ...]

    def recorded_on(self, finding: Finding) -> Finding:
        """The finding was upheld on this basis."""
        bases = tuple(dict.fromkeys([*finding.bases, self.digest]))[-VERSIONS_KEPT:]
        return replace(finding, bases=bases, depends_on=self.paths, symbol=self.symbol)


def gather(symbols: Symbols, units: Sequence[Unit]) -> dict[Unit, Evidence]:
    search_ahead(symbols, units)
    return {unit: _evidence(symbols, unit) for unit in units}


def search_ahead(symbols: Symbols, units: Iterable[Unit]) -> None:
    """One search for each language, in place of one for each name."""
    defined: dict[Language, set[str]] = defaultdict(set)
    mentioned: dict[Language, set[str]] = defaultdict(set)
    for unit in units:
        if language := unit.source.language:
            own = _own_symbols(unit)
            uses = chain(*_uses(unit), _header_uses(unit))
            defined[language] |= {name for use in uses if (name := symbols.foreign_name(unit.source, use))}
            defined[language] |= {name for _, name in own}
            mentioned[language] |= {word for owner, name in own for word in (name, *hints_for(unit.path, owner))}
    for language in defined:
        symbols.search(language, defined[language], mentioned[language])


def cited_names(text: str) -> tuple[str, ...]:
    names = (name for found in _CITED.findall(text) for name in re.findall(r"[^\W\d]\w+", " ".join(found)))
    return tuple(dict.fromkeys(names))[:8]


def cited_definitions(symbols: Symbols, unit: Unit, names: Iterable[str]) -> list[Definition]:
    """A name that the unit uses means what it means there; any other may be anywhere."""
    used = {use.name: use for statement in unit.statements for use in statement.uses}
    return [
        definition
        for name in names
        for definition in (name in used and symbols.definitions(unit.source, unit.owner, used[name]))
        or symbols.definitions(unit.source, unit.owner, Use(name, ANYWHERE, called=False))
    ]


def bases(symbols: Symbols, places: Sequence[tuple[Place, tuple[str, ...]]]) -> list[Basis]:
    """For each place, with the names that its finding cites."""
    units = [unit_around(symbols.snapshot.read(place.path), place) for place, _ in places]
    search_ahead(symbols, units)
    for language in {unit.source.language for unit in units if unit.source.language}:
        symbols.search(language, defined=(name for _, names in places for name in names))
    found = []
    for unit, (_, names) in zip(units, places, strict=True):
        evidence = _evidence(symbols, unit)
        whole = [*_definitions(symbols, unit, chain(*_uses(unit))), *cited_definitions(symbols, unit, names)]
        keys = sorted({shape_of(each.source, each.block).key for each in whole})
        paths = {each.source.path for each in whole} | {each.source.path for each in evidence.excerpts}
        name = unit.symbol.rpartition(".")[2]
        found.append(Basis(digest(unit.key, evidence.key, *keys), name, tuple(sorted(paths - {unit.path}))))
    return found


def definition_excerpt(definition: Definition, budget: int = DEFINITION_BUDGET) -> Excerpt:
    """A function from its top; a class as its header, fields and constructor."""
    outline, block = outline_of(definition.source), definition.block
    blocks = [block]
    if block.role == "header":
        members = outline.members.get(block.symbol, [])[:40]
        blocks += [each for each in members if each.role == "statement" or CONSTRUCTORS & set(each.names)]
    statements = [statement for each in blocks for statement in shape_of(definition.source, each).statements]
    head = _head(statements, block)
    # Comments above a definition come after its first statements, so that a long one leaves room for the code.
    ranked = [*statements[head : head + 4], *reversed(statements[:head]), *statements[head + 4 :]]
    return Excerpt(definition.source, _within(ranked, budget))


def reference_excerpt(reference: Reference, budget: int = CALLER_BUDGET) -> Excerpt:
    """The use, the head of its function, what is done with the result, and what led up to it."""
    statements = shape_of(reference.source, reference.block).statements
    head = _head(statements, reference.block)
    own = head if reference.name in reference.block.names else None
    using = (
        at for at, each in enumerate(statements) if at != own and any(use.name == reference.name for use in each.uses)
    )
    if (at := next(using, None)) is None:  # only a comment or a string mentions it
        return Excerpt(reference.source, ())
    order = dict.fromkeys((at, head, at + 1, at - 1, at + 2, at + 3, at - 2))
    return Excerpt(reference.source, _within([statements[i] for i in order if 0 <= i < len(statements)], budget))


def _head(statements: Sequence[Statement], block: Block) -> int:
    named = (at for at, each in enumerate(statements) if any(use.name in block.names for use in each.uses))
    return next(named, 0)


def _within(ranked: Sequence[Statement], budget: int) -> tuple[Statement, ...]:
    """The first may go over the budget a little, as nothing else makes sense without it."""
    chosen: list[Statement] = []
    for statement in ranked:
        if statement.size <= (budget if chosen else 2 * budget):
            chosen.append(statement)
            budget -= statement.size
        elif not chosen:
            break
    return tuple(chosen)


def _evidence(symbols: Symbols, unit: Unit) -> Evidence:
    evidence = Evidence()
    if not unit.source.language:
        return evidence
    callers, tests = [], []
    for owner, name in _own_symbols(unit):
        callers += _distinct(symbols.references(unit.source, owner, name, tests=False), unit)
        found = _distinct(symbols.references(unit.source, owner, name, tests=True), unit)
        tests += found
        if any(block.role == "function" or block.inside_function for block in unit.blocks):
            evidence.tests[name] = sorted({each.block.symbol or each.source.path for each in found})

    def excerpts(uses: list[Use]) -> Iterator[Excerpt]:
        for use in uses:
            for each in _definitions(symbols, unit, [use]):
                named_only = each.block.role == "header" and not use.called
                yield definition_excerpt(each, TYPE_BUDGET if named_only else DEFINITION_BUDGET)

    changed, unchanged = _uses(unit)
    related = list(islice(filter(None, map(reference_excerpt, callers[:20])), MAX_CALLERS))
    related[2:2] = islice(filter(None, (reference_excerpt(each, TEST_BUDGET) for each in tests[:5])), 1)
    ranked = chain(
        _enclosing(unit),
        filter(None, chain(*zip_longest(excerpts(changed), related))),
        map(definition_excerpt, () if _only_prose(unit) else _overridden(symbols, unit)),
        excerpts(unchanged),
    )
    room = UNIT_BUDGET
    for excerpt in ranked:
        if excerpt and excerpt.size <= room and excerpt not in evidence.excerpts:
            evidence.excerpts.append(excerpt)
            room -= excerpt.size
        if room < 40:
            break
    return evidence


def _own_symbols(unit: Unit) -> list[tuple[str, str]]:
    """The names under which other code uses this unit. A constructor goes by its class's; a test has none."""
    symbols = []
    for owner, name in () if _only_prose(unit) else unit.defines:
        if name in CONSTRUCTORS or name == owner.rpartition(".")[2]:
            owner, _, name = owner.rpartition(".")
        if name and not name.startswith("__") and not (is_test(unit.path) and "test" in f"{owner}{name}".lower()):
            symbols.append((owner, name))
    return list(dict.fromkeys(symbols))[:MAX_DEFINED]


def _only_prose(unit: Unit) -> bool:
    """A change to comments alone can break no caller."""
    return all(statement.role == "prose" for statement in (*unit.changed, *unit.removed))


def _uses(unit: Unit) -> tuple[list[Use], list[Use]]:
    """What the changed statements use, new names and calls first; then what the rest of the unit calls or names."""
    own = {name for _, name in unit.defines}
    now, before = ({use for statement in side for use in statement.uses} for side in (unit.changed, unit.removed))

    def ranked(statements: Iterable[Statement]) -> list[Use]:
        uses = (use for statement in statements for use in statement.uses if use.qualifier or use.name not in own)
        return sorted(
            dict.fromkeys(uses), key=lambda use: (not use.called, use in now and use in before, use.name.islower())
        )

    changed = ranked([*unit.changed, *unit.removed])
    if all(statement.role != "code" for statement in (*unit.changed, *unit.removed)):
        # Of a signature or an import, only the names that come or go say anything about the change.
        return [use for use in changed if (use in now) != (use in before)][:MAX_NAMES], []
    rest = [use for use in ranked(unit.statements) if use not in changed and (use.called or not use.name.islower())]
    return changed[:MAX_NAMES], rest[: MAX_NAMES // 2]


def _definitions(symbols: Symbols, unit: Unit, uses: Iterable[Use]) -> Iterator[Definition]:
    for use in uses:
        yield from (
            each for each in symbols.definitions(unit.source, unit.owner, use) if not unit.has(each.source, each.block)
        )


def _distinct(references: list[Reference], unit: Unit) -> list[Reference]:
    """One for each function, and one from each file before a second from any."""
    by_file: dict[str, dict[Block, Reference]] = defaultdict(dict)
    for each in references:
        if not unit.has(each.source, each.block):
            by_file[each.source.path].setdefault(each.block, each)
    return list(filter(None, chain(*zip_longest(*(file.values() for file in by_file.values())))))


def _header(unit: Unit) -> tuple[Statement, ...]:
    outline = outline_of(unit.source)
    header = outline.headers.get(unit.owner)
    if not header or unit.has(unit.source, header):
        return ()
    statements = shape_of(unit.source, header).statements
    return statements[_head(statements, header) :][:1]


def _header_uses(unit: Unit) -> list[Use]:
    return [use for statement in _header(unit) for use in statement.uses if use.name != unit.owner.rpartition(".")[2]]


def _enclosing(unit: Unit) -> list[Excerpt]:
    return [Excerpt(unit.source, _header(unit))]


def _overridden(symbols: Symbols, unit: Unit) -> Iterator[Definition]:
    """What the unit's base classes and interfaces declare under its own name."""
    for base in _definitions(symbols, unit, _header_uses(unit)[:3]):
        for block in outline_of(base.source).members.get(base.block.symbol, []):
            if any(name in block.names for _, name in unit.defines):
                yield Definition(base.source, block)
