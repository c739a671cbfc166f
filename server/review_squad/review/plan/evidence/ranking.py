"""Ranks the code that is related to a unit, so that a request can show as much of it as there is room for.

A unit's ranked list depends on that unit and the snapshot alone, never on layout or on the rest of the change.
A request shows the excerpts above some worth, and the unit's cached review records that worth. So it lapses with what
was shown, and outlives a new batch.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from heapq import heapify, heappop, heappush
from itertools import chain, islice

from review_squad.domain.text import digest
from review_squad.languages.table import is_test
from review_squad.review.plan.evidence.candidates import Candidate, fading
from review_squad.review.plan.evidence.excerpts import Excerpt, reference_excerpt
from review_squad.review.plan.evidence.relations import related_code, related_tests
from review_squad.review.plan.evidence.resolver import Resolver
from review_squad.review.plan.evidence.searched_tests import SearchedTests, search_tests
from review_squad.review.plan.evidence.unit_names import edited_code, own_symbols, removed_symbols
from review_squad.review.plan.units.unit import Unit
from review_squad.syntax.extents import Definition
from review_squad.syntax.imports import imports_of, is_compound
from review_squad.syntax.receivers import looks_like_comment
from review_squad.syntax.shape import Statement
from review_squad.syntax.symbols import FILES_PER_NAME, MENTIONS_PER_FILE, Symbols, mentions_in, offsets_in

CORE_WORTH = 0.45  # a finding and a second opinion rest on the excerpts of this worth or more
LEAST_WORTH = 0.08  # less is not worth its tokens, however much room there is
MAX_TESTS = 2
_RELEVANCE = (0.55, 0.7, 0.85, 1.0)  # of a loose relation, by how many names its code shares with the change
_HALF_WORTH_SIZE = 7000  # an excerpt has half its weight as its worth once this much ranks above it
_HALF_WORTH_SIZE_IN_TEST = 700
_TEST_BUDGET = 600
_AROUND_TESTED = 10  # statements
_IN_TEST_FILE = 0.5  # a changed test is mostly judged by its own text
_WORTH_PER_UNIT = 0.006  # each unit of a change leaves the others less room, so there is less to gather
MANY_UNITS = int(CORE_WORTH / _WORTH_PER_UNIT) + 1  # from here on, each unit gets its core evidence alone


@dataclass
class Evidence:
    excerpts: list[Excerpt] = field(default_factory=list)  # those of most worth first
    tests: list[Excerpt] = field(default_factory=list)  # only for the reviewer of tests
    # By each name that the unit defines or removes, the worth down to which the excerpts hold its uses outside tests.
    all_uses: dict[str, float] = field(default_factory=dict)
    cutoff: float = 0  # it holds no excerpt of less worth
    searched_tests: SearchedTests = field(default_factory=dict)

    def above(self, cutoff: float) -> "Evidence":
        excerpts = [each for each in self.excerpts if each.worth >= cutoff]
        all_uses = {name: worth for name, worth in self.all_uses.items() if worth >= cutoff}
        return replace(self, excerpts=excerpts, all_uses=all_uses, cutoff=max(cutoff, self.cutoff))

    @property
    def core(self) -> "Evidence":
        return self.above(CORE_WORTH)

    @property
    def key(self) -> str:
        """Changes with the code of the excerpts, but not with their order."""
        return digest(_key(self.excerpts), *self.all_uses)

    @property
    def key_beyond_core(self) -> str:
        names = (name for name, worth in self.all_uses.items() if worth < CORE_WORTH)
        return digest(_key(each for each in self.excerpts if each.worth < CORE_WORTH), *names)

    @property
    def tests_key(self) -> str:
        return digest(_key(self.tests), *(name for name, paths in self.searched_tests.items() if paths))


def gather(symbols: Symbols, units: Sequence[Unit], in_change: int | None = None) -> dict[Unit, Evidence]:
    """`in_change` counts the units of the whole change, if these are only some of them."""
    cutoff = min(CORE_WORTH, max(LEAST_WORTH, _WORTH_PER_UNIT * (in_change or len(units))))
    return {unit: evidence_of(symbols, unit, cutoff) for unit in units}


def evidence_of(symbols: Symbols, unit: Unit, cutoff: float = CORE_WORTH) -> Evidence:
    """The excerpts of at least this worth. A lower cutoff only adds to the end of the list."""
    if not unit.source.language:
        return Evidence(cutoff=cutoff)
    factor = _IN_TEST_FILE if is_test(unit.path) else 1
    resolver = Resolver(symbols, unit, cutoff / factor)
    excerpts = list(_ranked(related_code(resolver), unit, factor, cutoff))
    tests = (reference_excerpt(each, _TEST_BUDGET, _AROUND_TESTED) for each in related_tests(resolver)[: 3 * MAX_TESTS])
    nearest_tests = list(islice(filter(None, tests), MAX_TESTS))
    return Evidence(excerpts, nearest_tests, _all_uses(symbols, unit, excerpts), cutoff, search_tests(symbols, unit))


def used_definitions(symbols: Symbols, unit: Unit) -> list[Definition]:
    """All that the unit uses from outside itself."""
    if not unit.source.language:
        return []
    resolver = Resolver(symbols, unit)
    return [each for reference, _ in resolver.uses for each in resolver.resolve(reference)]


def _ranked(candidates: Iterable[Candidate], unit: Unit, factor: float, cutoff: float) -> Iterator[Excerpt]:
    """Each statement once. Worth falls as the list grows, so that no unit takes all the room of a request."""
    seen = {(unit.path, each.line, each.key) for each in unit.statements}
    edited = _telling_names(chain(*edited_code(unit)))
    # An excerpt is read only when its turn comes. If it then proves to weigh less, it waits again.
    waiting: list[tuple[float, int, Candidate | Excerpt]] = [
        (-each.weight, order, each) for order, each in enumerate(candidates)
    ]
    heapify(waiting)
    size, half_at = 0, _HALF_WORTH_SIZE_IN_TEST if is_test(unit.path) else _HALF_WORTH_SIZE
    while waiting:
        negated_weight, order, item = heappop(waiting)
        worth = factor * -negated_weight * fading(size, half_at)
        if worth < cutoff:
            return
        if isinstance(item, Candidate):
            excerpt = item.excerpt()
            relevance = 1 if item.is_direct else _relevance(excerpt, edited)
            heappush(waiting, (negated_weight * relevance, order, excerpt))
            continue
        path = item.source.path
        new = tuple(each for each in item.statements if (path, each.line, each.key) not in seen)
        if new:
            seen.update((path, each.line, each.key) for each in new)
            size += sum(each.size for each in new)
            yield replace(item, statements=new, worth=worth)


def _relevance(excerpt: Excerpt, edited: set[str]) -> float:
    """A factor of up to 1, by how many of the edited statements' names an excerpt has too."""
    shared = min(len(edited & _telling_names(excerpt.statements)), len(_RELEVANCE) - 1)
    return _RELEVANCE[shared]


def _telling_names(statements: Iterable[Statement]) -> set[str]:
    """Fields, and names of several words."""
    uses = (use for each in statements for use in each.uses)
    return {use.name for use in uses if is_compound(use.name) or (use.qualifier and not use.called)}


def _all_uses(symbols: Symbols, unit: Unit, excerpts: Sequence[Excerpt]) -> dict[str, float]:
    """Goes by the bare name, so that a caller which we could not resolve, or never read, rules the claim out."""
    assert unit.source.language
    worths = {(each.source.path, line): each.worth for each in reversed(excerpts) for line in each.lines}
    removed = removed_symbols(unit)
    found = {}
    for owner, name in dict.fromkeys((*own_symbols(unit), *removed)):
        paths = [path for path in symbols.files.mentioning(unit.source.language, name) if not is_test(path)]
        if len(paths) > FILES_PER_NAME:
            continue
        users = symbols.likely_users(unit.source, owner, name, tests=False)
        if len(users) < len(paths) or any(len(offsets_in(user, name)) >= MENTIONS_PER_FILE for user in users):
            continue
        is_removed = (owner, name) in removed
        if is_removed and any(name in imports_of(user).by_word for user in users):
            continue  # such an import breaks, and is not shown
        uses = [each for user in users for each in mentions_in(user, name)]
        uses = [each for each in uses if not looks_like_comment(each.source.line(each.line))]
        outside = [each for each in uses if not unit.has(each.source, each.block)]
        if least := min((worths.get((each.source.path, each.line), 0) for each in outside), default=int(is_removed)):
            found[name] = least
    return found


def _key(excerpts: Iterable[Excerpt]) -> str:
    statements = sorted((each.source.path, part.line, part.key) for each in excerpts for part in each.statements)
    return digest(*chain(*((path, key) for path, _, key in statements)))
