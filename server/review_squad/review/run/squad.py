"""Runs the reviewers side by side over whatever is not cached."""

import asyncio
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

from review_squad.domain.errors import first_error
from review_squad.domain.result import BLOCKING_TROUBLES
from review_squad.domain.text import CHARS_PER_TOKEN
from review_squad.models.client import Models
from review_squad.models.head_start import HeadStart
from review_squad.models.task import ModelError
from review_squad.review.fingerprints import Fingerprints
from review_squad.review.plan.batches import UnitWithEvidence
from review_squad.review.plan.evidence.ranking import CORE_WORTH, Evidence
from review_squad.review.reviewers import CORRECTNESS_REVIEWER, Reviewer
from review_squad.review.run.batch_review import BatchReview
from review_squad.review.run.cache import Assignment, ReviewCache, UnitReview
from review_squad.review.run.collector import FindingCollector
from review_squad.review.run.prompt_builder import Batch, PromptBuilder, SharedPart

_LEASE_POLL_SECONDS = 0.1
_NOTHING_TO_READ = "Not asked: nothing here is for its role."
# The edit of a unit is read with the evidence that the rest of the change had, but with no less than this.
_MOST_EDIT_CUTOFF = 0.1


class Squad:
    """In each method, `general` says that the review has no focus and is of the change itself."""

    def __init__(
        self,
        models: Models,
        collector: FindingCollector,
        fingerprints: Fingerprints,
        cache: ReviewCache,
        prompts: PromptBuilder,
        on_progress: Callable[[], None],
    ) -> None:
        self.reviews: dict[Assignment, UnitReview] = {}
        self.asked: set[Assignment] = set()  # answered by a model in this review, not from the cache
        self.failures: dict[Assignment, ModelError] = {}
        self.progress: Counter[str] = Counter()  # by reviewer, the units that it is done with
        self.abandoned: set[UnitWithEvidence] = set()
        self.notices: list[str] = []
        self._models, self._collector, self._fingerprints = models, collector, fingerprints
        self._cache, self._prompts, self._on_progress = cache, prompts, on_progress
        self._cached_cutoffs: set[float] = set()
        self._given_up: dict[Reviewer, ModelError] = {}
        self._running: dict[asyncio.Task[None], list[UnitWithEvidence]] = {}
        # Few enough that a batch's later reviewers start while its prefix is still in the provider's cache.
        self._slots = asyncio.Semaphore(max(2, models.settings.max_concurrent // 2))

    async def recall(self, assignments: Sequence[Assignment], *, general: bool) -> list[Assignment]:
        """Publishes what is cached, and returns the assignments that are not."""
        reviews = await asyncio.to_thread(self._cache.get, assignments)
        self._collector.add(
            replace(each.claim, unit=item.unit.key if general and each.inside else None)
            for (item, _), review in reviews.items()
            for each in review.claims
        )
        self._note(reviews)
        self._cached_cutoffs.update(each.evidence_cutoff for each in reviews.values() if not each.left_out)
        self.progress.update(reviewer.key for _, reviewer in reviews)
        self._on_progress()
        return [each for each in assignments if each not in reviews]

    async def read(self, assignments: Sequence[Assignment], *, general: bool, must_ask: Collection[Assignment]) -> None:
        """Asks the models. What another review is asking about is waited for, and then taken from the cache."""
        waiting = list(assignments)
        try:
            async with asyncio.TaskGroup() as group:
                while waiting := [each for each in waiting if each[0] not in self.abandoned]:
                    leased = self._cache.lease(waiting, 2 * self._models.settings.timeout_seconds)
                    await self.recall([each for each in leased if each not in must_ask], general=general)
                    unanswered = [each for each in leased if each in must_ask or each not in self.reviews]
                    self._cache.release(set(leased).difference(unanswered))
                    for batch in self._prompts.batches(unanswered):
                        self._running[group.create_task(self._read_batch(batch, general))] = batch.items
                    taken = set(leased)
                    waiting = [each for each in waiting if each not in taken]
                    if waiting:
                        await asyncio.sleep(_LEASE_POLL_SECONDS)
        except ExceptionGroup as errors:
            raise first_error(errors) from None
        finally:
            self._cache.release(assignments)

    def abandon(self, items: Collection[UnitWithEvidence]) -> None:
        """Gives up units whose text is gone. A batch is cancelled only when none of it is left."""
        self.abandoned.update(items)
        for task, batch in self._running.items():
            if self.abandoned.issuperset(batch):
                task.cancel()

    def _note(self, reviews: Mapping[Assignment, UnitReview]) -> None:
        self.reviews.update(reviews)
        for review in reviews.values():
            for each in review.claims:
                self._collector.rests_on(each.claim, each.fingerprint)

    async def _read_batch(self, batch: Batch, general: bool) -> None:
        async with self._slots:
            least = min(*self._cached_cutoffs, _MOST_EDIT_CUTOFF) if self._cached_cutoffs else 0
            shared = await self._prompts.shared_after_earlier_reviews(batch, least)
            starts: dict[object, HeadStart] = {}
            async with asyncio.TaskGroup() as group:
                for reviewer in sorted(batch.readers, key=lambda each: each.key != CORRECTNESS_REVIEWER):
                    answers_after = self._models.answers_after.get(reviewer.route, 0)
                    own = HeadStart(len(shared.text) // CHARS_PER_TOKEN, answers_after)
                    start = starts.setdefault((reviewer.route, reviewer.effort), own)  # each effort has its own cache
                    group.create_task(self._take_turn(batch.items, shared, reviewer, general, start))
                if batch.left_out:
                    group.create_task(self._leave_out(batch))
        if self._models.usage.cached_tokens:  # not every provider has a cache
            await asyncio.to_thread(self._prompts.remember_context, batch, shared)

    async def _leave_out(self, batch: Batch) -> None:
        reviews = {
            (item, reviewer): UnitReview(verdict=_NOTHING_TO_READ, neighbours=item.unit.neighbours, left_out=True)
            for item in batch.items
            for reviewer in batch.left_out
        }
        self._note(reviews)
        self.progress.update(reviewer.key for _, reviewer in reviews)
        await asyncio.to_thread(self._cache.put, reviews, CORE_WORTH)
        self._cache.release(reviews)

    async def _take_turn(
        self, batch: list[UnitWithEvidence], shared: SharedPart, reviewer: Reviewer, general: bool, start: HeadStart
    ) -> None:
        try:
            await start.wait()
            await self._ask(batch, shared, reviewer, general, start)
        finally:
            start.end()
            self.progress[reviewer.key] += len(batch)
            self._cache.release((item, reviewer) for item in batch)
            self._on_progress()

    async def _ask(
        self, batch: list[UnitWithEvidence], shared: SharedPart, reviewer: Reviewer, general: bool, start: HeadStart
    ) -> None:
        """Asks one reviewer, in halves if the batch overflows its context, and records its reviews or its failure."""
        try:
            if reviewer in self._given_up:
                raise self._given_up[reviewer]
            by_unit = await self._review(batch, shared, reviewer, general, start)
        except ModelError as error:
            if error.trouble == "overflow" and len(batch) > 1:
                for half in (batch[: len(batch) // 2], batch[len(batch) // 2 :]):
                    lean = self._prompts.shared(half, [reviewer], least=CORE_WORTH)
                    await self._ask(half, lean, reviewer, general, start)
                return
            if error.trouble in BLOCKING_TROUBLES:
                self._given_up[reviewer] = error
            self.failures |= {(item, reviewer): error for item in batch}
            return
        reviews = {(item, reviewer): review for item, review in by_unit.items()}
        self._note(reviews)
        self.asked.update(reviews)
        await asyncio.to_thread(self._cache.put, reviews, shared.context.evidence_cutoff)

    async def _review(
        self, batch: list[UnitWithEvidence], shared: SharedPart, reviewer: Reviewer, general: bool, start: HeadStart
    ) -> dict[UnitWithEvidence, UnitReview]:
        """Asks once. A single unit that overflows the context is asked about again without its evidence."""
        review = BatchReview(
            self._collector, self._fingerprints, self._prompts.lookups, batch, reviewer, general=general
        )
        try:
            return await review.run(self._models, self._prompts.task(shared, reviewer), start, shared.tool_calls)
        except ModelError as error:
            can_be_cut = batch[0].evidence.excerpts or batch[0].rules or shared.tool_calls or shared.context.repeats
            if error.trouble != "overflow" or len(batch) > 1 or not can_be_cut:
                raise
        bare = self._prompts.batch_alone([replace(batch[0], evidence=Evidence(), rules=())])
        by_unit = await review.run(self._models, self._prompts.task(SharedPart(bare), reviewer), start)
        self.notices.append(
            f"{reviewer.route} has a small context, so it read some code without evidence or rule files."
        )
        return by_unit
