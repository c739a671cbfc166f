"""Works out what a review means for the findings that were there before it, and for the verdicts on them."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, product

from review_squad.domain.finding import CHECKS, CodeFingerprint, Finding, Place
from review_squad.findings import events
from review_squad.findings.by_line import ByLine
from review_squad.findings.lifecycle import apply
from review_squad.findings.locate import locate
from review_squad.findings.store import FindingWriter
from review_squad.repo.snapshot import Snapshot
from review_squad.review.checks.changed_lines import CheckOutcome
from review_squad.review.fingerprints import Fingerprints
from review_squad.review.plan.batches import UnitWithEvidence
from review_squad.review.reviewers import Reviewer
from review_squad.review.run.cache import Assignment
from review_squad.review.run.collector import FindingCollector
from review_squad.review.run.squad import Squad
from review_squad.store.repository import Store
from review_squad.syntax.symbols import Symbols


class Reconciler:
    def __init__(
        self,
        collector: FindingCollector,
        fingerprints: Fingerprints,
        reviewers: Sequence[Reviewer],
        enabled: Collection[str],
        *,
        sees_changes: bool,
    ) -> None:
        """`sees_changes` is false when files are read whole, which does not show what was removed from them."""
        self._collector, self._fingerprints = collector, fingerprints
        self._reviewers, self._enabled, self._sees_changes = reviewers, enabled, sees_changes
        self._units = ByLine[UnitWithEvidence]()
        self._matches: dict[tuple[Place, CodeFingerprint], bool] = {}  # whether each still matches the code there
        self._compared: set[Place] = set()
        self._assumed: dict[Place, CodeFingerprint] = {}

    def add_units(self, items: Iterable[UnitWithEvidence]) -> None:
        for item in items:
            self._units.add(item.unit, item)

    def covering_units(self, finding: Finding) -> list[UnitWithEvidence]:
        """Returns this review's units that hold the finding's code.

        A unit that only removes code is given the line next to the removal. It covers a finding on that line only if
        that finding is about the removal.
        """
        around = self._units.on(finding.place)
        return [item for item in around if item.unit.blocks or item.unit.key in finding.units]

    def judges(self, finding: Finding) -> list[Reviewer]:
        """Returns the reviewers whose silence may resolve it: its own, or else all who read its file."""
        readers = [reviewer for reviewer in self._reviewers if reviewer.reads(finding.place.path)]
        own = [reviewer for reviewer in readers if reviewer.key == finding.reviewer]
        is_running = any(reviewer.key == finding.reviewer for reviewer in self._reviewers)
        is_skipped = not is_running and finding.reviewer in (CHECKS, *self._enabled)
        return own if own or is_skipped else readers

    def assignments_for(self, findings: Iterable[Finding]) -> list[Assignment]:
        """Returns what has to be asked to learn whether these findings still hold."""
        pairs = (product(self.covering_units(each), self.judges(each)) for each in findings)
        return list(dict.fromkeys(chain(*pairs)))

    def compare(self, findings: Iterable[Finding]) -> None:
        """Checks the fingerprints of these findings, their opinions and their proofs. Reads the snapshot."""
        findings = [each for each in findings if each.reviewer != CHECKS or each.proof or each.lapsed_proofs]
        for finding in findings:
            for fingerprint in (*finding.fingerprints, *_verdict_fingerprints(finding)):
                if (finding.place, fingerprint) not in self._matches:
                    is_current = bool(self._fingerprints.current(finding.place, [fingerprint]))
                    self._matches[finding.place, fingerprint] = is_current
            if any(each and not each.fingerprint for each in (finding.opinion, finding.proof)):
                self._assumed[finding.place] = self._fingerprints.take(finding.place, finding.cites)
            self._compared.add(finding.place)

    def is_stale(self, finding: Finding) -> bool:
        """Whether its code or evidence differs from every version in which it was reported. Call `compare` first."""
        was_compared = finding.place in self._compared and finding.reviewer != CHECKS
        return was_compared and not self._current(finding.place, finding.fingerprints)

    def reopen_lapsed_withdrawals(self, findings: Iterable[Finding]) -> None:
        """Reopens each finding whose reviewer withdrew it on grounds that have changed. Reads the snapshot."""
        for finding in findings:
            if finding.state != "withdrawn":
                continue
            if not finding.withdrawal:
                fingerprint = self._fingerprints.of_withdrawal(finding, finding.history[-1])
                self._collector.record(finding, events.WithdrawalFingerprinted(fingerprint))
            elif not self._fingerprints.current(finding.place, [finding.withdrawal]):
                reopened = self._collector.record(finding, events.WithdrawalLapsed())
                self._collector.replace_known(reopened or finding)

    def reconcile(self, findings: Iterable[Finding], squad: Squad | None, checks: CheckOutcome) -> list[Finding]:
        """Stores and returns the outcome for each finding.

        Without `squad`, as after a review with a focus, a reviewer's silence resolves nothing.
        """
        outcomes = []
        with self._collector.store.transaction():
            for finding in findings:
                if outcome := self._collector.record(finding, *self._events(finding, squad, checks)):
                    outcomes.append(self._with_current_verdicts(outcome))
        return outcomes

    def _events(self, finding: Finding, squad: Squad | None, checks: CheckOutcome) -> Iterator[events.ReviewEvent]:
        current = self._current(finding.place, finding.fingerprints)
        if support := self._collector.support.get(finding.id):
            if support.fingerprint:
                code_changed = any(each.digest for each in finding.fingerprints) and self.is_stale(finding)
                yield events.Upheld(support.fingerprint, support.claim.unit, code_changed)
        elif checks.refutes(finding) or (squad and self._is_dropped(finding, squad)):
            yield events.Dropped(current)
        elif finding.state == "resolved" and current:
            yield events.Reverted()

    def _is_dropped(self, finding: Finding, squad: Squad) -> bool:
        """Whether its judges have read its code and not reported it."""
        judges = self.judges(finding)
        for item in self.covering_units(finding) if judges else ():
            assignments = [(item, judge) for judge in judges]
            if item in squad.abandoned or not all(each in squad.reviews for each in assignments):
                continue
            if self.is_stale(finding):
                return True
            # On unchanged code only its own reviewer's silence counts, and only if it knew of the finding.
            was_shown = self._sees_changes and assignments[0] in squad.asked
            if judges[0].key == finding.reviewer and (was_shown or item.unit.key in finding.units):
                return True
        return False

    def _with_current_verdicts(self, finding: Finding) -> Finding:
        """Lets an open finding's opinion and proof lapse if they are about other code.

        This is stored even for a commit or the index, because the second opinion is asked next about what is stored.
        """
        verdicts = list(_verdict_fingerprints(finding))
        is_compared = finding.place in self._compared and all(
            (finding.place, each) in self._matches for each in verdicts
        )
        if finding.state != "open" or not is_compared:
            return finding
        compared = events.Compared(self._current(finding.place, verdicts), self._assumed.get(finding.place))
        changed = apply(finding, compared)
        if changed != finding and not self._collector.is_superseded(finding):
            FindingWriter(self._collector.store).record(finding.id, compared)
        return changed

    def _current(self, place: Place, fingerprints: Iterable[CodeFingerprint]) -> frozenset[str]:
        return frozenset(each.digest for each in fingerprints if self._matches.get((place, each)))


def restore_working_verdicts(store: Store, working: Snapshot, groups: Iterable[Finding]) -> None:
    """After a review of a commit or the index, gives its findings back the verdicts that are about the working tree."""
    fingerprints = Fingerprints(Symbols(working))
    for finding in store.findings.many([member.id for group in groups for member in group.members]).values():
        has_others = not finding.origin and (finding.lapsed_opinions or finding.lapsed_proofs)
        source = working.get(finding.place.path) if has_others else None
        if source and (located := locate(finding, source)):
            current = fingerprints.current(located.place, _verdict_fingerprints(finding))
            FindingWriter(store).record(finding.id, events.Compared(current))


def _verdict_fingerprints(finding: Finding) -> Iterator[CodeFingerprint]:
    for verdict in (finding.opinion, finding.proof, *finding.lapsed_opinions, *finding.lapsed_proofs):
        if verdict and verdict.fingerprint:
            yield verdict.fingerprint
