"""The earlier findings that a reviewer keeps open by naming their ids."""

import re
from collections.abc import Collection, Iterable, Iterator

from review_squad import prompts
from review_squad.domain.claim import Claim
from review_squad.domain.finding import CHECKS, Finding
from review_squad.findings.identity import Certainty, match_of
from review_squad.review.run.collector import ID_LENGTH, FindingCollector

_ID = re.compile(rf"\b[0-9a-f]{{{ID_LENGTH}}}\b")


class StillOpen:
    """For one reviewer and batch. A finding that is not named counts as fixed, so in doubt it stays named."""

    def __init__(self, collector: FindingCollector, reviewer: str, paths: Collection[str]) -> None:
        self._collector, self._reviewer, self._paths = collector, reviewer, paths
        self._ids: list[str] = []

    def add(self, entries: Iterable[str]) -> None:
        """Takes a reply's `still_open`. That of a reply which was sent back counts too, as its findings do."""
        self._ids += [name for entry in entries for name in _ID.findall(entry.lower()) or [entry]]

    def findings(self, claims: Collection[Claim]) -> list[Finding]:
        """The open findings that are named and not written out among `claims`, the reviewer's own first."""
        known = filter(None, map(self._collector.known_by_id, dict.fromkeys(self._ids)))
        named = [each for each in known if _is_open(each) and not self._is_written_out(each, claims)]
        return sorted(named, key=lambda each: each.reviewer != self._reviewer)

    def objections(self, claims: Collection[Claim]) -> Iterator[str]:
        if unworded := [each.id for each in self.findings(claims) if not self._has_wording(each)]:
            yield prompts.render("review/write_out", ids=unworded)
        if not all(map(self._collector.known_by_id, self._ids)):
            known = (each for path in self._paths for each in self._collector.known(path) if _is_open(each))
            if any(each.id not in self._ids and not self._is_written_out(each, claims) for each in known):
                yield prompts.verbatim("review/unknown_id")

    def _is_written_out(self, finding: Finding, claims: Iterable[Claim]) -> bool:
        if finding.reviewer != self._reviewer:
            return any(claim.same_as == finding.id for claim in claims)
        # A report that is only likely to repeat it may be of a second fault there, unless we asked for it.
        least = Certainty.NAMED_ELSEWHERE if self._has_wording(finding) else Certainty.LIKELY
        return any((match := match_of(claim, finding)) and match.certainty >= least for claim in claims)

    def _has_wording(self, finding: Finding) -> bool:
        return bool(finding.why) and finding.language == self._collector.language


def _is_open(finding: Finding) -> bool:
    return finding.state == "open" and finding.reviewer != CHECKS
