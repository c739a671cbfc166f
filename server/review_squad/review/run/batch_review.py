"""One reviewer reads one batch, and each finding is published as it streams in."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from review_squad import prompts
from review_squad.domain.claim import Claim, repeated
from review_squad.domain.finding import Place
from review_squad.domain.result import Unplaced
from review_squad.findings.anchors import Anchor, anchors_for, in_deleted_file
from review_squad.models.client import Models
from review_squad.models.head_start import HeadStart
from review_squad.models.task import Outcome, Task
from review_squad.privacy.cleaning import clean_title
from review_squad.review.fingerprints import Fingerprints, cited_names
from review_squad.review.plan.batches import UnitWithEvidence
from review_squad.review.reply import ReportedFinding, Submission
from review_squad.review.reviewers import Reviewer
from review_squad.review.run.cache import CachedClaim, UnitReview
from review_squad.review.run.collector import FindingCollector
from review_squad.review.run.lookups import Lookup, Lookups
from review_squad.review.run.still_open import StillOpen

MAX_FINDINGS = 2000  # in one reply

ClaimKey = tuple[Place, str]  # its place and title


class BatchReview:
    def __init__(
        self,
        collector: FindingCollector,
        fingerprints: Fingerprints,
        lookups: Lookups,
        batch: Sequence[UnitWithEvidence],
        reviewer: Reviewer,
        *,
        general: bool,
    ) -> None:
        """`general` says that the review is of the change itself and has no focus.

        Only then does a claim record its unit, so that a later cached review of that unit may resolve it.
        """
        self._collector, self._fingerprints, self._lookups = collector, fingerprints, lookups
        self._batch, self._reviewer, self._general = batch, reviewer, general
        self._units = [item.unit for item in batch]
        self._still_open = StillOpen(collector, reviewer.key, {unit.path for unit in self._units})
        self._claims: dict[ClaimKey, Claim] = {}
        self._early: dict[ClaimKey, Claim] = {}  # shown already, while their reasoning streams in
        self._held: list[Claim] = []  # they may repeat a known finding, which only the whole reply can tell
        self._other_places: dict[ClaimKey, list[Place]] = {}  # where else an ambiguous quote may have meant
        self._unplaced: dict[str, Unplaced] = {}
        self._anchors: dict[tuple[object, ...], list[Anchor]] = {}
        # Of the attempt at a result that is being read: how many findings were taken, and where their quotes went.
        self._taken = 0
        self._used: Counter[tuple[str, str]] = Counter()

    async def run(
        self, models: Models, task: Task[Submission], start: HeadStart, shown_calls: Sequence[Lookup] = ()
    ) -> dict[UnitWithEvidence, UnitReview]:
        """Returns the review of each unit. If the model fails, what it had found by then stays stored.

        `task` shows the results of `shown_calls`, so the review rests on them as on the reviewer's own.
        """
        watched = replace(
            task,
            on_partial=self._on_partial,
            objection=self._objection,
            on_sending=start.sent.set,
            on_answering=start.answering.set,
        )
        try:
            outcome = await models.run(watched)
            self._take_all(outcome.result)
            self._take_named()
            for claim in self._early.values():
                self._collector.retract(claim)
        finally:
            self._collector.add(self._held)
            self._held = []
        claims = {
            key: replace(claim, route=outcome.route, finding=self._collector.id_of(claim))
            for key, claim in self._claims.items()
        }
        all_calls = (*shown_calls, *outcome.tool_calls)
        reviews = await asyncio.to_thread(self._reviews, replace(outcome, tool_calls=all_calls), claims)
        if outcome.tool_calls:
            # Calls that led to a finding were most likely made for its unit.
            units = [item.unit for item, review in reviews.items() if review.claims] or self._units
            await asyncio.to_thread(self._lookups.remember, units, outcome.tool_calls)
        return reviews

    def _on_partial(self, arguments: dict[str, Any]) -> None:
        items = arguments.get("findings")
        if not isinstance(items, list):
            self._start_attempt()
            return
        for index in range(self._taken, min(len(items), MAX_FINDINGS)):
            item = items[index]
            is_whole = index < len(items) - 1 or next(reversed(arguments)) != "findings"
            if is_whole:
                self._taken = index + 1
            # The last value may be a number that has more digits to come.
            if isinstance(item, dict) and (is_whole or ("title" in item and next(reversed(item)) != "line")):
                with suppress(ValidationError):
                    reported = ReportedFinding.model_validate({"why": ""} | item)
                    self._take(reported) if is_whole else self._show_early(reported)

    async def _objection(self, submission: Submission) -> str | None:
        self._take_all(submission)
        nowhere = {each.title for each in self._still_unplaced() if not each.deleted}
        lost = [each for each in submission.findings if clean_title(each.title or each.why) in nowhere]
        objections = [prompts.render("review/unplaced", findings=lost[:20])] if lost else []
        return "\n".join([*objections, *self._still_open.objections(self._claims.values())]) or None

    def _start_attempt(self) -> None:
        self._taken, self._used = 0, Counter()

    def _take_all(self, submission: Submission) -> None:
        self._start_attempt()
        for reported in submission.findings[:MAX_FINDINGS]:
            self._take(reported)
        self._still_open.add(submission.still_open or ())

    def _take_named(self) -> None:
        """Takes each named finding as if the reviewer had written it out again."""
        for finding in self._still_open.findings(self._claims.values()):
            place, is_own = finding.place, finding.reviewer == self._reviewer.key
            if not is_own and any(place.overlaps(taken) for taken, _ in self._claims):
                continue
            claim = self._in_batch(repeated(finding, self._reviewer.key, self._reviewer.route))
            if (key := (place, claim.title)) not in self._claims:
                self._claims[key], self._other_places[key] = claim, []
                self._held.append(claim)

    def _show_early(self, reported: ReportedFinding) -> None:
        """Shows a finding as soon as its title is in, if nothing that follows can change what it is."""
        anchors = self._anchors_of(reported.model_copy(update={"why": "", "replacement": None}))
        if not anchors or not (reported.line or anchors[0].place.twins == 1):
            return
        claim = replace(self._claim(reported, anchors[0]), why="")
        key = claim.place, claim.title
        if key not in self._early and key not in self._claims and self._collector.is_new(claim):
            self._retract_earlier_attempt(claim)
            self._early[key] = claim
            self._collector.add([claim])

    def _take(self, reported: ReportedFinding) -> None:
        anchors = self._anchors_of(reported)
        if not anchors:
            deleted = in_deleted_file(self._units, reported.path, reported.quote)
            unplaced = reported.as_unplaced(self._reviewer.key, deleted=deleted)
            self._unplaced[f"{unplaced.path} {unplaced.title}"] = unplaced
            return
        # A quote that fits several places equally well, and is given again, means the next of them.
        quote = anchors[0].place.path, anchors[0].place.quote
        anchor = anchors[self._used[quote] % len(anchors)]
        self._used[quote] += len(anchors) > 1
        claim = self._claim(reported, anchor)
        key = claim.place, claim.title
        if key in self._claims or anchor.is_outdated:
            return
        self._claims[key] = claim
        self._other_places[key] = [each.place for each in anchors if each is not anchor]
        early = self._early.pop(key, None)
        self._retract_earlier_attempt(claim)
        if self._collector.is_new(claim):
            self._collector.add([claim])
            return
        self._held.append(claim)
        if early:
            self._collector.retract(early)

    def _retract_earlier_attempt(self, claim: Claim) -> None:
        """Takes back the title that a cut-off attempt left at this claim's place, so that the claim gets its id."""
        for key in [key for key in self._early if key[0] == claim.place]:
            self._collector.retract(self._early.pop(key))

    def _anchors_of(self, reported: ReportedFinding) -> list[Anchor]:
        asked = reported.path, reported.quote, reported.line, reported.replacement, f"{reported.title} {reported.why}"
        if asked not in self._anchors:
            self._anchors[asked] = anchors_for(self._collector.snapshot, self._units, *asked)
        return self._anchors[asked]

    def _claim(self, reported: ReportedFinding, anchor: Anchor) -> Claim:
        return self._in_batch(reported.as_claim(self._reviewer.key, anchor, self._reviewer.route))

    def _in_batch(self, claim: Claim) -> Claim:
        """Adds the unit that holds the claim, or else the changed symbols that led to it."""
        covering = next((unit for unit in self._units if unit.holds(claim.place)), None)
        if covering:
            return replace(claim, unit=covering.key if self._general else None)
        causes = (name for item in self._units_behind(claim)[:3] for _, name in item.unit.defines[:1])
        return replace(claim, causes=tuple(causes))

    def _units_behind(self, claim: Claim) -> list[UnitWithEvidence]:
        """The unit that holds a claim, or else those that may have led to it. It is cached under these."""
        text = f"{claim.place.excerpt} {claim.title} {claim.why}"
        return (
            [item for item in self._batch if item.unit.blocks and item.unit.holds(claim.place)][:1]
            or [item for item in self._batch if item.shows(claim.place)]
            or [item for item in self._batch if any(name in text for _, name in item.unit.defines)]
            or list(self._batch)
        )

    def _still_unplaced(self) -> list[Unplaced]:
        placed = {claim.title for claim in self._claims.values()}
        return [each for each in self._unplaced.values() if each.title not in placed]

    def _reviews(
        self, outcome: Outcome[Submission], claims: dict[ClaimKey, Claim]
    ) -> dict[UnitWithEvidence, UnitReview]:
        """Splits the reply into a review for each unit, with the fingerprints of its claims. Reads the snapshot."""
        tool_results = self._fingerprints.tool_results.of(outcome.tool_calls)
        claimed = {claim.place for claim in claims.values()}
        by_unit = defaultdict(list)
        for key, claim in claims.items():
            cites = (*cited_names(f"{claim.title} {claim.why}"), *claim.causes)
            fingerprint = self._fingerprints.take(claim.place, cites, tool_results)
            # A unit that an ambiguous quote may have meant is not clean: it is read again once this claim is gone.
            others = [place for place in self._other_places[key] if place not in claimed]
            maybe = [item for item in self._batch if any(map(item.unit.holds, others))] if others else []
            for item in dict.fromkeys([*self._units_behind(claim), *maybe]):
                by_unit[item].append(CachedClaim(claim, fingerprint, item.unit.holds(claim.place)))
        paths = {unit.path for unit in self._units}
        reviews = {}
        for item in self._batch:
            unplaced = [
                each for each in self._still_unplaced() if each.path == item.unit.path or each.path not in paths
            ]
            # A verdict on other units' findings must not outlive them here.
            verdict = "" if claims and not by_unit[item] else clean_title(outcome.result.verdict)
            reviews[item] = UnitReview(
                tuple(by_unit[item]),
                tuple(unplaced),
                verdict,
                tool_results,
                batch=tuple(unit.key for unit in self._units) if unplaced else (),
                neighbours=item.unit.neighbours,
                route=outcome.route if outcome.route != self._reviewer.route else None,
            )
        return reviews
