"""Turns one review's claims into findings as they arrive. Each is stored before it is shown."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

from review_squad.domain.claim import Claim
from review_squad.domain.finding import CodeFingerprint, Finding, Origin, at_least
from review_squad.domain.text import digest
from review_squad.findings import events
from review_squad.findings.by_line import ByLine
from review_squad.findings.grouping import grouped
from review_squad.findings.identity import Repeat, could_repeat, identify, match_of
from review_squad.findings.lifecycle import apply, apply_all, as_reviewed
from review_squad.findings.locate import code_digest, locate_in, symbol_at
from review_squad.findings.sources import source_for_findings
from review_squad.findings.store import FindingWriter
from review_squad.repo.snapshot import Snapshot
from review_squad.repo.source import Source
from review_squad.store.repository import Store

ID_LENGTH = 6


@dataclass
class Support:
    """This review's worst claim for a finding, and the fingerprint of the code that the claim is about."""

    claim: Claim
    fingerprint: CodeFingerprint | None = None  # once its reply is whole


class FindingCollector:
    def __init__(
        self,
        store: Store,
        snapshot: Snapshot,
        *,
        quiet: bool,
        on_finding: Callable[[Finding], None],
        language: str = "en",
        focused: bool = False,
    ) -> None:
        """A `focused` review looks for one thing, so its silence on other findings does not say that they are gone."""
        self.store, self.snapshot = store, snapshot
        self.findings: dict[str, Finding] = {}  # those that this review has reported, as it sees them
        self.support: dict[str, Support] = {}
        self._writer = FindingWriter(store)
        self._quiet, self.language, self._on_finding = quiet, language, on_finding
        self._focused = focused
        self._known: dict[str, dict[str, Finding]] = {}
        self._known_by_line, self._reported_by_line = ByLine[str](), ByLine[str]()  # ids
        self._made: set[str] = set()  # the ids that this review stored first
        self._ids: dict[tuple[object, ...], dict[str, str]] = defaultdict(dict)  # by reviewer and place, then title

    def known(self, path: str) -> list[Finding]:
        """The findings that were in `path` before this review. Read once, so the order of arrival cannot matter."""
        return list(self._known_in(path).values())

    def known_by_id(self, finding_id: str) -> Finding | None:
        """Looks among the files that `known` has been asked about."""
        return next((each[finding_id] for each in list(self._known.values()) if finding_id in each), None)

    def is_new(self, claim: Claim) -> bool:
        """Whether it can repeat nothing that is known, so that it may be added before the rest of its reply is in."""
        return not any(each.id == claim.same_as or could_repeat(claim, each) for each in self._known_near(claim))

    def add(self, claims: Iterable[Claim]) -> None:
        """Stores and shows claims. Pass together all those of one reply that may repeat a known finding."""
        replies = defaultdict(list)
        for claim in claims:
            replies[claim.reviewer, claim.place.path].append(claim)
        for _, path in replies:
            self._known_in(path)  # before the write lock is taken
        with self.store.transaction():
            ids = [
                self._add(claim, match)
                for (_, path), own in replies.items()
                for claim, match in zip(own, identify(own, self._candidates(path, own), self.support), strict=True)
            ]
        self._publish({finding_id for finding_id in ids if finding_id in self.findings})

    def id_of(self, claim: Claim) -> str | None:
        return self._ids[_spot(claim)].get(claim.title)

    def rests_on(self, claim: Claim, fingerprint: CodeFingerprint) -> None:
        """Records the fingerprint of a claim that has been added."""
        if support := self.support.get(self.id_of(claim) or ""):
            support.fingerprint = fingerprint

    def retract(self, claim: Claim) -> None:
        """Takes back a claim that was shown while it streamed in, if the whole reply does not have it as it was."""
        finding_id = self._ids[_spot(claim)].pop(claim.title, None)
        if finding_id in self.findings:
            del self.findings[finding_id], self.support[finding_id]
        if finding_id in self._made:
            self._writer.retract(finding_id)

    def record(self, finding: Finding, *happened: events.FindingEvent) -> Finding | None:
        """Applies events to a finding as this review sees it, and returns that; None if it is no longer stored.

        What is stored describes the working tree as it was last seen. So a review of a commit, of the index or of
        older text changes only the findings that it made itself.
        """
        with self.store.transaction():
            stored = self.store.findings.get(finding.id)
            if not stored:
                return None
            if self._may_change(stored):
                self._store(stored, finding, happened)
            return apply_all(as_reviewed(finding, stored), happened)

    def is_superseded(self, finding: Finding) -> bool:
        """Whether a review of newer text than this one's has changed the finding."""
        return finding.judged_at > self.snapshot.taken_at

    def replace_known(self, finding: Finding) -> None:
        self._known[finding.place.path][finding.id] = finding

    def _known_in(self, path: str) -> dict[str, Finding]:
        if path not in self._known:
            located = locate_in(self.store, self.snapshot, path)
            for finding in located:
                self._known_by_line.add(finding.place, finding.id)
            self._known[path] = {each.id: each for each in located}
        return self._known[path]

    def _known_near(self, claim: Claim) -> list[Finding]:
        """The known findings that share a line with the claim, or whose id it gives."""
        known = self._known_in(claim.place.path)
        ids = [*self._known_by_line.on(claim.place), claim.same_as, claim.finding]
        return [known[each] for each in ids if each in known]

    def _store(self, stored: Finding, finding: Finding, happened: Sequence[events.FindingEvent]) -> None:
        outdated = [events.Dropped()] if stored.origin and finding.state == "resolved" else []
        changes = [events.Moved(finding.place), *outdated, *happened]
        changed = apply_all(stored, changes)
        if changed != stored or not stored.judged_at:
            source = self._source_of(changed.place.path)
            seen = events.Seen(changed.place, symbol_at(source, changed.place), source.sketch, self.snapshot.taken_at)
            self._writer.record(stored.id, *changes, seen)

    def _source_of(self, path: str) -> Source:
        return source_for_findings(self.snapshot, path) or self.snapshot.read(path)  # which raises, with the reason

    def _may_change(self, stored: Finding) -> bool:
        return (self.snapshot.revision is None or stored.id in self._made) and not self.is_superseded(stored)

    def _candidates(self, path: str, claims: Sequence[Claim]) -> list[Finding]:
        """The findings that the claims may repeat.

        A cached claim may name one that was not located, as the cache can tell equal lines apart by their unit.
        """
        known = self._known[path]
        unlocated = {each.finding: each for each in claims if each.finding and each.finding not in known}
        stored = self.store.findings.many(unlocated) if unlocated else {}
        near = (finding for claim in claims for finding in self._known_near(claim))
        return [*near, *(apply(each, events.Moved(unlocated[each.id].place)) for each in stored.values())]

    def _add(self, claim: Claim, match: Repeat | None) -> str:
        if match and self._needs_its_own_finding(claim, match):
            match = None
        reworded = bool(match and not match.finding.is_closed and match.is_reworded_by(claim))
        finding = match.finding if match else self._new_finding(claim)
        self._ids[_spot(claim)][claim.title] = finding.id
        if claim.why and not finding.why:
            self._writer.record(finding.id, events.Explained(claim))
        earlier = self.support.get(finding.id)
        if earlier and not at_least(claim.severity, earlier.claim.severity):
            return finding.id
        in_working_tree = self.snapshot.revision is None
        reported = events.Reported(claim, self._quiet, self.language, reworded, in_working_tree)
        if recorded := self.record(finding, reported):
            self.findings[finding.id] = recorded
            self._reported_by_line.add(recorded.place, finding.id)
            self.support[finding.id] = Support(
                replace(claim, unit=claim.unit or (earlier.claim.unit if earlier else None))
            )
        return finding.id

    def _needs_its_own_finding(self, claim: Claim, match: Repeat) -> bool:
        """Whether taking the claim as a repeat would lose either report."""
        if match.finding.is_closed:
            return False
        if not self._may_change(match.finding):
            # The stored words would be shown in place of the claim's, and a dismissal would be of the stored severity.
            return match.is_reworded_by(claim) or not at_least(match.finding.reported_severity, claim.severity)
        return self._focused and match.is_reworded_by(claim)

    def _new_finding(self, claim: Claim) -> Finding:
        """Returns the finding for a claim that repeats nothing known, and stores it if nobody has."""
        finding_id = self.id_of(claim) or self._new_id(claim)
        if stored := self.store.findings.get(finding_id):
            return apply(stored, events.Moved(claim.place))
        source, revision = self._source_of(claim.place.path), self.snapshot.revision
        finding = Finding(
            finding_id,
            claim.reviewer,
            claim.place,
            claim.severity,
            claim.title,
            why="",
            quiet=self._quiet,
            origin=None if revision is None else Origin(revision, code_digest(source, claim.place)),
            token=claim.token,
            head=self._head,
        )
        self._made.add(finding_id)
        self._writer.add(finding)
        return finding

    def _new_id(self, claim: Claim) -> str:
        """Derives an id from the reviewer and the place, so that every run gives the same one in any order.

        Titles vary from run to run, so they count only where one reviewer has several findings on one quote.
        """
        siblings = self._ids[_spot(claim)]
        first_id = next(iter(siblings.values())) if len(siblings) == 1 else None
        if first_id and self._is_untouched(first_id) and first_id == self._free_id(claim, "", first_id):
            first = self.support[first_id].claim
            self.retract(first)
            siblings[first.title] = self._free_id(first, first.title)
            self._add(first, None)
        return self._free_id(claim, claim.title if siblings else "")

    def _is_untouched(self, finding_id: str) -> bool:
        """Whether this review made the finding and nobody has acted on it, so that its id may still change."""
        stored = self.store.findings.get(finding_id)
        return finding_id in self._made and finding_id in self.support and not (stored and stored.history)

    def _free_id(self, claim: Claim, title: str, own: str | None = None) -> str:
        place = claim.place
        parts = claim.reviewer, place.path, "".join(place.quote.split()), place.above, place.below, claim.token, title
        for salt in count():
            finding_id = digest(*parts, str(salt))[:ID_LENGTH]
            stored = self.store.findings.get(finding_id)
            if not stored or finding_id == own:
                return finding_id
            # Another process may have found the same fault since this review began.
            is_unseen = finding_id not in self.findings and finding_id not in self._known[place.path]
            if is_unseen and stored.place.path == place.path and match_of(claim, apply(stored, events.Moved(place))):
                return finding_id
        raise AssertionError

    def _publish(self, ids: set[str]) -> None:
        """Shows the group of each of these findings."""
        near = {other for finding_id in ids for other in self._reported_by_line.on(self.findings[finding_id].place)}
        near |= {self.findings[finding_id].same_as or "" for finding_id in ids}
        for group in grouped(self.findings[each] for each in near if each in self.findings):
            if any(member.id in ids for member in group.members):
                self._on_finding(group)

    @cached_property
    def _head(self) -> str | None:
        return self.snapshot.repository.commit("HEAD")


def _spot(claim: Claim) -> tuple[object, ...]:
    return claim.reviewer, claim.place.path, claim.place.line, claim.place.column, claim.place.quote, claim.token
