"""What each reviewer said of each unit, keyed by content. Only a miss reaches a model, and only once."""

import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from review_squad.domain.claim import Claim
from review_squad.domain.finding import CodeFingerprint, Finding, ToolResult
from review_squad.domain.result import Unplaced
from review_squad.domain.text import digest
from review_squad.findings.places import follow
from review_squad.review.fingerprints import Fingerprints
from review_squad.review.plan.batches import UnitWithEvidence
from review_squad.review.plan.evidence.ranking import evidence_of
from review_squad.review.plan.units.segments import Neighbours
from review_squad.review.reviewers import TESTS_REVIEWER, Reviewer
from review_squad.store.repository import Store, Table

Assignment = tuple[UnitWithEvidence, Reviewer]


@dataclass(frozen=True)
class CachedClaim:
    claim: Claim
    fingerprint: CodeFingerprint
    inside: bool  # it lies in the unit itself


@dataclass(frozen=True)
class UnitReview:
    """All that one reviewer said of one unit, and what that rests on besides the unit and its evidence."""

    claims: tuple[CachedClaim, ...] = ()
    unplaced: tuple[Unplaced, ...] = ()
    verdict: str = ""
    tool_results: tuple[ToolResult, ...] = ()
    batch: tuple[str, ...] = ()  # with `unplaced`: the units that were read together, as any may have been meant
    neighbours: Neighbours = ((), ())  # what was above and below the unit, which its key leaves out
    route: str | None = None  # the route that answered, if it was not the reviewer's own
    # Its request left out the evidence that is ranked below this, so an edit to that does not make it lapse.
    evidence_cutoff: float = 1
    evidence_key: str = ""  # of what it was shown beyond the core evidence, which is in the key of the record
    left_out: bool = False  # it was not asked, as the batch held nothing for its role
    closed: tuple[str, ...] = ()  # the findings that it was told not to repeat; it holds only in a store that has them


class ReviewCache:
    def __init__(
        self,
        store: Store,
        fingerprints: Fingerprints,
        variant: str,
        default_route: str | None,
        known: Callable[[str], Sequence[Finding]],
        in_change: Callable[[Iterable[str]], bool],
    ) -> None:
        """`variant` is whatever else shapes every answer of this review, such as its focus and language.

        `known` gives the earlier findings in a file, which reviewers are told of.
        `in_change` says whether the change has all the units with these keys.
        """
        self._known, self._in_change = known, in_change
        self._store, self._fingerprints = store, fingerprints
        self._variant, self._default_route = variant, default_route
        # A worktree keeps its own reviews, so that another's cannot take their place, and lends a copy to the others.
        own = store.table("unit-review", UnitReview)
        lent = store.common.table("lent-unit-review", UnitReview)
        is_main = store.common is store
        self._written = [own] if is_main else [own, lent]
        self._read = [own, lent] if is_main else [own, store.common.table("unit-review", UnitReview), lent]
        self._lease_holder = uuid.uuid4().hex
        self._unit_keys: dict[UnitWithEvidence, str] = {}
        self._evidence_key = cache(self._find_evidence_key)

    def get(self, assignments: Sequence[Assignment]) -> dict[Assignment, UnitReview]:
        """Returns the cached reviews that still hold, with their claims placed in this version. Reads the snapshot."""
        units = {item.unit.key for item, _ in assignments}
        found: dict[Assignment, UnitReview] = {}
        for table in self._read:
            found |= self._get_from(table, [each for each in assignments if each not in found], units)
        return found

    def _get_from(
        self, table: Table[UnitReview], assignments: Sequence[Assignment], units: set[str]
    ) -> dict[Assignment, UnitReview]:
        keys = {assignment: self._key(assignment) for assignment in assignments}
        stored = table.many(keys.values())
        placed = {}
        for assignment, key in keys.items():
            review = stored.get(key)
            if not review or review.route not in (None, self._default_route):
                continue
            if not units.issuperset(review.batch) and not self._in_change(review.batch):
                continue
            if review.left_out and not assignment[1].may_be_left_out:
                continue
            if review.closed and len(self._store.findings.many(review.closed)) < len(review.closed):
                continue
            if assignment[0].unit.is_reordered(review.neighbours):
                continue
            if review.evidence_key != self._evidence_key(assignment[0], review.evidence_cutoff):
                continue
            claims = [self._placed(each, assignment[0]) for each in review.claims]
            if all(claims) and self._fingerprints.tool_results.are_current(review.tool_results):
                placed[assignment] = replace(review, claims=tuple(filter(None, claims)))
        found = {key: review for key, review in placed.items() if all(map(self._is_current, review.claims))}
        table.touch([keys[assignment] for assignment in found])
        return found

    def put(self, reviews: Mapping[Assignment, UnitReview], evidence_cutoff: float) -> None:
        """Stores the reviews of one request, which showed the evidence of at least this worth."""
        with self._store.transaction():
            for (item, reviewer), review in reviews.items():
                cutoff = max(evidence_cutoff, item.evidence.cutoff)
                evidence_key = self._evidence_key(item, cutoff)
                closed = tuple(
                    each.id for each in self._known(item.unit.path) if each.is_closed and item.unit.holds(each.place)
                )
                stored = replace(review, evidence_cutoff=cutoff, evidence_key=evidence_key, closed=closed)
                for table in self._written:
                    table.put(self._key((item, reviewer)), stored)

    def lease(self, assignments: Sequence[Assignment], seconds: float) -> list[Assignment]:
        """Reserves, and returns, those that no other review is asking about at this moment."""
        granted = self._store.lease([self._key(each) for each in assignments], self._lease_holder, seconds)
        return [each for each in assignments if self._key(each) in granted]

    def release(self, assignments: Iterable[Assignment]) -> None:
        self._store.release([self._key(each) for each in assignments], self._lease_holder)

    def _key(self, assignment: Assignment) -> str:
        item, reviewer = assignment
        if item not in self._unit_keys:
            rules = (" ".join(rule.text.split()) for rule in item.rules)
            imports = " ".join(item.unit.imported_names)
            self._unit_keys[item] = digest(item.unit.key, imports, item.evidence.core.key, self._variant, *rules)
        tests = item.evidence.tests_key if reviewer.key == TESTS_REVIEWER else ""
        return digest(self._unit_keys[item], reviewer.identity, tests)

    def _find_evidence_key(self, item: UnitWithEvidence, cutoff: float) -> str:
        evidence = item.evidence
        if cutoff < evidence.cutoff:  # it was reviewed in a smaller change, with more than this review has gathered
            evidence = evidence_of(self._fingerprints.symbols, item.unit, cutoff)
        return evidence.above(cutoff).key_beyond_core

    def _placed(self, cached: CachedClaim, item: UnitWithEvidence) -> CachedClaim | None:
        before = cached.claim.place
        source = self._fingerprints.symbols.snapshot.get(before.path)
        within = (item.unit.line - (before.end_line - before.line), item.unit.end_line) if cached.inside else None
        place = follow(before, source, within) if source else None
        return replace(cached, claim=replace(cached.claim, place=place)) if place else None

    def _is_current(self, cached: CachedClaim) -> bool:
        return bool(self._fingerprints.current(cached.claim.place, [cached.fingerprint]))
