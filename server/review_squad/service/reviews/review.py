"""The review operation: the squad reads a change, and then the second opinion judges its findings."""

import asyncio
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from review_squad.critique.findings import Critic, end_abandoned_opinions
from review_squad.domain.errors import IncompleteError, SquadError
from review_squad.domain.events import (
    Confirm,
    EventHandler,
    FindingChanged,
    ReviewProgress,
    ReviewStopped,
    SquadEnded,
    StepStarted,
)
from review_squad.domain.finding import Finding, Severity
from review_squad.domain.request import ReviewRequest
from review_squad.domain.result import Review, Usage
from review_squad.domain.text import count, dollars
from review_squad.findings.locate import refreshed
from review_squad.models.client import Models
from review_squad.review.pipeline import Estimate, Listener, Pipeline
from review_squad.review.run.reconciler import restore_working_verdicts
from review_squad.service.operations import Operation
from review_squad.service.reviews.findings import with_visible_opinions
from review_squad.service.reviews.last import LastReview, last_review, save_last_review
from review_squad.service.reviews.owed import FAILED, STOPPED, OwedTracker
from review_squad.service.reviews.ruling import ruled, settings_for
from review_squad.service.reviews.unplaced import sort_out_unplaced
from review_squad.service.setup.spending import ASK_ABOVE_USD, needs_confirmation
from review_squad.service.workspace import Workspace

NO_MODEL = "No model is set, so only the built-in checks run. To add one: review-squad setup"
_OPINION_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class ReviewPreview:
    requests: list[tuple[str, str]]  # the route, and all that would be sent on it
    usd: float | None
    review: Review  # what would be skipped, and any notices


def review(workspace: Workspace, request: ReviewRequest, confirm: Confirm = None) -> Operation[Review]:
    """Reviews a scope. With `confirm`, an expensive one asks before it sends anything."""
    return Operation(ReviewRun(workspace, request, confirm=confirm).run)


async def preview(workspace: Workspace, request: ReviewRequest) -> ReviewPreview:
    """Says what a review would send and cost, and sends nothing."""
    run = ReviewRun(workspace, request)
    tasks, usd = await run.pipeline.preview()
    return ReviewPreview([(task.route, run.models.preview(task)) for task in tasks], usd, run.review)


def exit_status(request: ReviewRequest, result: Review, fail_on: Severity | None) -> int:
    """Returns 1 for a finding at or above `fail_on`, 3 for an incomplete review, and otherwise 0.

    Raises IncompleteError where `fail_on` would pass only because no model is set.
    """
    if fail_on and result.fails(fail_on):
        return 1
    if fail_on and result.checks_only and not request.checks_only:
        raise IncompleteError(
            "No model ran, so --fail-on cannot pass this change. Set a model (`review-squad setup`, or "
            "REVIEW_SQUAD_MODEL in CI), or add --checks-only to rely on the built-in checks alone."
        )
    return IncompleteError.exit_status if result.incomplete else 0


class ReviewRun:
    """One review. `review` is true at any moment: if the run is stopped, it says what was not read.

    `hold_back` is called before anything is sent, and returns a reason to send nothing, or None.
    `on_planned` is given the keys of the review's units as soon as they are known.
    `only_owed` marks a retry, which reads just the files that earlier reviews have left unread.
    """

    def __init__(
        self,
        workspace: Workspace,
        request: ReviewRequest,
        *,
        confirm: Confirm = None,
        hold_back: Callable[[], str | None] = lambda: None,
        on_planned: Callable[[Collection[str]], None] = lambda _: None,
        only_owed: bool = False,
    ) -> None:
        self.request, self._only_owed = request, only_owed
        workspace = ruled(workspace, request)
        self._workspace, self._store = workspace, workspace.store
        self._confirm, self._hold_back = confirm, hold_back
        self._emit: EventHandler = lambda _: None
        self._turn: asyncio.Lock | None = None
        self.refused_for_price = False
        loaded = settings_for(workspace, request)
        self.settings = loaded.settings
        self.models = Models(self.settings, automatic=request.automatic, usage=Usage(), notify=self._notice)
        listener = Listener(
            on_finding=self._on_finding,
            on_progress=lambda units: self._emit(ReviewProgress(units)),
            on_planned=on_planned,
            refusal=self._refusal,
        )
        self.pipeline = Pipeline(workspace.snapshot(loaded), self._store, self.settings, self.models, request, listener)
        self.review = self.pipeline.review
        self.review.notices += loaded.notices
        if self.review.checks_only and not request.checks_only:
            self._notice(NO_MODEL)
        # A command with no model must not clear what another process, which has one, still owes.
        without_model = self.review.checks_only and not request.automatic
        self._owed = OwedTracker(workspace, replace(request, checks_only=True) if without_model else request)

    async def run(self, emit: EventHandler) -> Review:
        self._emit = emit
        try:
            return await self._review_and_judge()
        finally:
            self._end_turn()

    async def _review_and_judge(self) -> Review:
        end_abandoned_opinions(self._store)
        fingerprint = await self._read()
        critic = self._critic() if self._wants_opinions() else None
        taken = critic.take(self.pipeline.to_judge) if critic else []
        try:
            self._announce_squad_ended()
            if critic and taken:
                self._emit(StepStarted("second opinion"))
                self.review.findings += await critic.judge(taken, self.pipeline.to_judge)
                self.review.unplaced = [*self.review.unplaced, *critic.unplaced]
                sort_out_unplaced(self._workspace, self.review, self.pipeline.dismissals)
            await self._wait_for_other_processes()
        finally:
            if critic and taken:
                critic.end(taken)  # so that nothing stays pending, however this ends
            if taken or fingerprint:
                self._save(fingerprint)
        if not self.request.scope.reads_working_tree:
            await asyncio.to_thread(
                restore_working_verdicts, self._store, self._workspace.snapshot(), self.review.findings
            )
        return self.review

    async def _read(self) -> str | None:
        """Has the squad read the change. Returns a fingerprint under which the result may be repeated, if any."""
        try:
            fingerprint = await self.pipeline.fingerprint()
            if fingerprint and not self.request.automatic:
                await self._take_turn(fingerprint)
            if self._repeat_last(fingerprint):
                self._owed.ended(self.review, declined=False)
                return None
            await self.pipeline.run()
        except asyncio.CancelledError:
            self._owed.failed(STOPPED)
            self._save()
            self._emit(ReviewStopped(self.review))
            raise
        except Exception as error:
            # A mistake in a command, such as a mistyped commit, names no code that could be owed.
            is_mistake = isinstance(error, SquadError) and not isinstance(error, IncompleteError)
            if self.request.automatic or not is_mistake:
                self._owed.failed(FAILED, str(error))
            raise
        finally:
            self.pipeline.close()
        self._owed.ended(self.review, declined=self.refused_for_price and not self.request.automatic)
        self._save()
        return None if self.review.incomplete or self.request.automatic else fingerprint

    async def _take_turn(self, fingerprint: str) -> None:
        """Waits for an equal review in this process, whose result then serves. Each would hold a whole plan."""
        turn = self._workspace.review_turns.setdefault(fingerprint, asyncio.Lock())
        await turn.acquire()
        self._turn = turn

    def _end_turn(self) -> None:
        if self._turn:
            self._turn.release()
            self._turn = None

    def _repeat_last(self, fingerprint: str | None) -> bool:
        """Takes the last review's result if nothing has changed, which saves gathering the evidence again."""
        last = last_review(self._store) if fingerprint and not self.request.fresh else None
        if not last or last.fingerprint != fingerprint:
            return False
        findings = refreshed(self._store, last.review.findings)
        if sum(len(each.members) for each in findings) < sum(len(each.members) for each in last.review.findings):
            return False
        self.review = replace(last.review, findings=findings, usage=Usage(), notices=list(last.review.notices))
        return True

    async def _refusal(self, estimate: Estimate) -> str | None:
        """Returns a reason to send nothing, or None to go ahead."""
        if reason := self._hold_back():
            return reason
        reason = await (self._over_save_limit(estimate) if self.request.automatic else self._declined(estimate))
        self.refused_for_price = reason is not None
        if not reason:
            self._owed.sending(self.pipeline.paths)
        return reason

    async def _over_save_limit(self, estimate: Estimate) -> str | None:
        usd = await estimate(self.settings.on_save_max_usd)
        if usd is None or usd <= self.settings.on_save_max_usd:
            return None
        return f"It would cost about {dollars(usd)}, more than on_save_max_usd, so it waits for a review command."

    async def _declined(self, estimate: Estimate) -> str | None:
        if not self._confirm:
            return None
        usd = await estimate(ASK_ABOVE_USD)
        if usd is None or not needs_confirmation(usd):
            return None
        scope = await asyncio.to_thread(self._scope_in_words)
        self._end_turn()  # the question may never be answered
        if await self._confirm(f"Review {scope}? It would cost about {dollars(usd)}.", "Review"):
            self._confirm = None  # one question for each review
            return None
        return f"It would cost about {dollars(usd)}, and you did not agree to that."

    def _scope_in_words(self) -> str:
        scope, files = self.request.scope, count(self.review.files, "file")
        match scope.kind:
            case "branch":
                base = self._workspace.repository.merge_base(scope.revision)[:10]
                return f"{files} changed since {base}, the merge base with {scope.revision or 'the default branch'}"
            case "commit":
                return f"{files} changed by commit {scope.revision}, against its parent"
            case "range":
                return f"{files} changed in {scope.revision}"
            case "staged":
                return f"{files} with staged changes, against HEAD"
            case "path":
                return f"{files}, each in full"
        return f"{files} with uncommitted changes, against HEAD"

    def _wants_opinions(self) -> bool:
        if self.review.checks_only or self.refused_for_price or not self.pipeline.to_judge:
            return False
        if self.pipeline.asked or not self.request.automatic:
            return True
        # A save that asked no reviewer has not been checked for consent yet, and may have made an opinion lapse.
        return any(not each.opinion for each in self.pipeline.to_judge) and not self._hold_back()

    def _announce_squad_ended(self) -> None:
        self._refresh()
        sort_out_unplaced(self._workspace, self.review, self.pipeline.dismissals)
        now = self.review
        # A copy, as the second opinion goes on to change the review while the event waits to be handled.
        copy = replace(now, findings=list(now.findings), notices=list(now.notices), usage=replace(now.usage))
        paths = frozenset(self.request.scope.paths) | {unit.path for unit in self.pipeline.units}
        self._emit(SquadEnded(copy, paths))

    async def _wait_for_other_processes(self) -> None:
        """A command waits for second opinions that another process has asked for, and for what `auto` then does."""
        while True:
            end_abandoned_opinions(self._store)
            self._refresh()
            if self.request.automatic or not any(each.opinion and each.opinion.owner for each in self.review.findings):
                return
            await asyncio.sleep(_OPINION_POLL_SECONDS)

    def _critic(self) -> Critic:
        symbols = self.pipeline.symbols
        return Critic(
            self._store,
            self.models,
            symbols,
            self.pipeline.units,
            lambda: self._workspace.snapshot().at(symbols.snapshot.revision),
            self._on_finding,
            quiet=self.request.automatic,
        )

    def _refresh(self) -> None:
        self.review.findings = with_visible_opinions(self.settings, refreshed(self._store, self.review.findings))

    def _save(self, fingerprint: str | None = None) -> None:
        self._refresh()
        # After a save the report lists every stored finding, so the record needs none.
        kept = replace(self.review, findings=[]) if self.request.automatic else self.review
        unchecked = any(each.opinion and each.opinion.state == "failed" for each in self.review.findings)
        record = LastReview(self.request, kept, None if unchecked else fingerprint, self._only_owed)
        save_last_review(self._store, record)

    def _on_finding(self, finding: Finding) -> None:
        self._emit(FindingChanged(finding))

    def _notice(self, text: str) -> None:
        self.review.notice(text)
