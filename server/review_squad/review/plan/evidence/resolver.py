"""Resolves the names that a unit uses, and finds the code outside it that uses a name."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain, zip_longest

from review_squad.repo.source import Source
from review_squad.review.plan.evidence.candidates import (
    IN_BOTH_VERSIONS,
    SHARES_DATA,
    TIED_LINE,
    UNCHANGED_CALL,
    UNCHANGED_LINE,
)
from review_squad.review.plan.evidence.unit_names import (
    edited_code,
    own_symbols,
    references_in,
    removed_references,
    sharing_data,
    unchanged_code,
)
from review_squad.review.plan.units.unit import Unit
from review_squad.syntax.extents import Definition, function_blocks
from review_squad.syntax.outline import shape_of
from review_squad.syntax.symbols import Reference, Symbols, is_local
from review_squad.syntax.words import is_borrowed

MAX_NAMES = 24  # that one relation follows
_WRAPPER_SIZE = 220


class Resolver:
    """For one unit in a parsed language. No time is to be spent on a relation that weighs less than `least`."""

    def __init__(self, symbols: Symbols, unit: Unit, least: float = 0) -> None:
        assert unit.source.language
        self.symbols, self.unit, self.least = symbols, unit, least
        self.source, self.language = unit.source, unit.source.language

    @cached_property
    def uses(self) -> list[tuple[Reference, float]]:
        """The names that the unit uses, each with a factor for how near it is to the change."""
        unit = self.unit
        now, before = references_in(self.source, unit.changed), removed_references(unit)
        in_both = {_identity(each) for each in now} & {_identity(each) for each in before}
        has_code = any(edited_code(unit))
        own = {name for _, name in unit.defines}
        factors: dict[object, tuple[Reference, float]] = {}
        for reference in (*now, *before):
            # Of a signature or an import, only the names that come or go say anything about the change.
            if has_code or _identity(reference) not in in_both:
                factor = IN_BOTH_VERSIONS if _identity(reference) in in_both else 1.0
                factors.setdefault(_identity(reference), (reference, factor))
        for reference, factor in self._unchanged_uses():
            factors.setdefault(_identity(reference), (reference, factor))
        uses = [pair for pair in factors.values() if pair[0].receiver or pair[0].name not in own]
        uses = [pair for pair in uses if len(pair[0].name) > 1 and not is_local(pair[0])]
        changed = [pair for pair in uses if pair[1] >= IN_BOTH_VERSIONS]
        changed.sort(key=lambda pair: (-pair[1], not pair[0].called))
        unchanged = [pair for pair in uses if pair[1] < IN_BOTH_VERSIONS]
        return [*changed[: 2 * MAX_NAMES], *unchanged[: 2 * MAX_NAMES]]

    @cached_property
    def bases(self) -> list[tuple[Definition, str]]:
        """What the unit's base classes and interfaces declare under one of its own names."""
        unit, types = self.unit, self.symbols.types
        names = [name for owner, name in own_symbols(unit) if owner]
        own = types.enclosing(self.source, unit.blocks[0]) if names and unit.blocks else None
        bases = types.ancestry(own)[1:] if own else []
        found = [(each, name) for name in names for base in bases for each in types.own_members(base, name)]
        if self.language.names.implicit_interfaces:
            for name in names:
                found += [(each, name) for each in self.symbols.interfaces_with(self.language, name)]
        return found

    def resolve(self, reference: Reference) -> list[Definition]:
        """Leaves out what the unit itself defines."""
        return [each for each in self.symbols.resolve(reference) if not self.unit.has(each.source, each.block)]

    def resolve_in_project(self, reference: Reference) -> list[Definition]:
        """For a name in other code than the unit. Leaves out local variables, and vendored code too."""
        found = [] if is_local(reference) else self.resolve(reference)
        return [each for each in found if not is_borrowed(each.source.path)]

    def users(self, source: Source, owner: str, name: str, *, tests: bool = False) -> list[Reference]:
        return self.distinct(self.symbols.references(source, owner, name, tests=tests))

    def distinct(self, references: Iterable[Reference]) -> list[Reference]:
        """Up to two for each function outside the unit, and one from each file before a second from any."""
        by_file: dict[str, list[tuple[int, Reference]]] = defaultdict(list)
        seen: Counter[Definition] = Counter()
        for each in references:
            function = function_of(each)
            if seen[function] < 2 and not each.in_prose and not self.unit.has(each.source, each.block):
                by_file[each.source.path].append((seen[function], each))
                seen[function] += 1
        files = [[each for _, each in sorted(pairs, key=lambda pair: pair[0])] for pairs in by_file.values()]
        return list(filter(None, chain(*zip_longest(*files))))

    def _unchanged_uses(self) -> Iterable[tuple[Reference, float]]:
        unit = self.unit
        is_function = any(block.role == "function" or block.inside_function for block in unit.blocks)
        if not is_function or self.least > SHARES_DATA:
            return
        tied, others = unchanged_code(unit)
        for reference in references_in(self.source, sharing_data(unit, tied)):
            if reference.called:
                yield reference, SHARES_DATA
        if self.least <= TIED_LINE:
            yield from ((reference, TIED_LINE) for reference in references_in(self.source, tied))
        if self.least <= UNCHANGED_CALL:
            for reference in sorted(references_in(self.source, others), key=lambda each: not each.called):
                yield reference, UNCHANGED_CALL if reference.called else UNCHANGED_LINE


def function_of(reference: Reference) -> Definition:
    """The function, or else the statement, that a reference stands in."""
    return Definition(reference.source, function_blocks(reference.source, reference.block)[0])


def is_thin(function: Definition) -> bool:
    """Whether it is as short as a wrapper, a getter or a setter."""
    if function.block.role != "function":
        return False
    statements = shape_of(function.source, function.block).statements
    return sum(each.size for each in statements if each.role != "prose") <= _WRAPPER_SIZE


def _identity(reference: Reference) -> tuple[str, Sequence[object]]:
    return reference.name, reference.receiver
