"""One review, from the snapshot to the result."""

import asyncio
import threading
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

from review_squad.domain.errors import first_error
from review_squad.domain.finding import CHECKS, Finding
from review_squad.domain.request import ReviewRequest
from review_squad.domain.result import Review, ReviewerOutcome, Skipped
from review_squad.domain.text import digest
from review_squad.findings.dismissals.of_change import apply_dismissals
from review_squad.findings.grouping import grouped
from review_squad.findings.locate import affected_paths
from review_squad.findings.renames import follow_renames
from review_squad.models.client import Models
from review_squad.models.task import Task
from review_squad.repo.change import Change, read_change
from review_squad.repo.snapshot import Snapshot
from review_squad.review.checks.builtin import RuffError
from review_squad.review.checks.changed_lines import CheckOutcome, check
from review_squad.review.fingerprints import Fingerprints
from review_squad.review.intent import intent_of, remember_intent
from review_squad.review.plan.batches import UnitWithEvidence
from review_squad.review.plan.coverage import edited_rules_notice, uncovered_files
from review_squad.review.plan.planning import SYNTAX_ERROR, ReviewPlan, with_evidence
from review_squad.review.plan.rules.selection import cut_notice
from review_squad.review.plan.second_process.control import second_process_for
from review_squad.review.plan.units.unit import Unit, unit_around
from review_squad.review.reply import Submission
from review_squad.review.reviewers import chosen_keys, enabled_keys, reviewer_for
from review_squad.review.run.cache import Assignment, ReviewCache
from review_squad.review.run.change_map import ChangeMap
from review_squad.review.run.collector import FindingCollector
from review_squad.review.run.in_scope import OUTSIDE_SCOPE, findings_in_scope
from review_squad.review.run.prompt_builder import PromptBuilder
from review_squad.review.run.read_files import ReadFiles
from review_squad.review.run.reconciler import Reconciler
from review_squad.review.run.schedule import Schedule, Steps
from review_squad.review.run.squad import Squad
from review_squad.review.run.summary import summarize
from review_squad.review.tools.versions import Baseline
from review_squad.settings.schema import Settings
from review_squad.store.repository import Store
from review_squad.syntax.symbols import Symbols

# Returns a review's likely price in USD. It takes the limit that the price is held to, and is most exact near that.
Estimate = Callable[[float], Awaitable[float | None]]


async def _never_refuse(estimate: Estimate) -> str | None:
    return None


@dataclass
class Listener:
    on_finding: Callable[[Finding], None] = lambda _: None  # again whenever it changes; it is stored by then
    on_progress: Callable[[dict[str, tuple[int, int]]], None] = lambda _: None  # by reviewer: units done, and in all
    on_planned: Callable[[Collection[str]], None] = lambda _: None  # the keys of the units
    # Asked before each part is sent, with the price of the whole. A reason in return holds the rest back.
    refusal: Callable[[Estimate], Awaitable[str | None]] = _never_refuse


class Pipeline:
    """`review` is the result. If `run` is cancelled it holds what was found, and says what was not read."""

    def __init__(
        self,
        working: Snapshot,
        store: Store,
        settings: Settings,
        models: Models,
        request: ReviewRequest,
        listener: Listener,
    ) -> None:
        keys = chosen_keys(settings, request.only, request.skip)
        keys = [] if request.checks_only else keys
        chosen = (reviewer_for(settings, key, asked_for=key in request.only) for key in keys)
        self.reviewers = list(filter(None, chosen))
        self.review = Review(str(request.scope), usage=models.usage, checks_only=not self.reviewers)
        running = [each.key for each in self.reviewers] or [CHECKS]
        self.review.reviewers = [ReviewerOutcome(key, "cancelled", error="Stopped.") for key in running]
        if routeless := [key for key in keys if self.reviewers and not reviewer_for(settings, key)]:
            self.review.notice(f"No route is set for {', '.join(routeless)}, so they did not run. Set `model`.")
        self.refused: str | None = None  # why the listener held the review back
        # The review's open groups, and those outside its scope that it read again or whose opinion has lapsed.
        self.to_judge: list[Finding] = []
        self._working, self._store, self._settings = working, store, settings
        self._models, self._request, self._listener = models, request, listener
        self._change: Change | None = None
        self._intent = ""
        self._plan = ReviewPlan(Change(working, None))
        self._items: list[UnitWithEvidence] = []
        self._assignments: list[Assignment] = []
        self._totals: Counter[str] = Counter()  # of `_assignments`, by reviewer
        self._must_ask: set[Assignment] = set()  # whether cached or not
        self._asked: list[Assignment] = []
        self._latest_units: dict[str, Collection[str]] = {}  # by path, the keys of a later save's units
        self._checks = CheckOutcome()
        self._squad: Squad | None = None
        self._earlier: list[Finding] = []
        self._wants_evidence = request.evidence and bool(self.reviewers)
        self._closed = threading.Event()
        self._second_process = second_process_for(working, request.scope)

    async def fingerprint(self) -> str | None:
        """Returns a digest that is equal for two reviews of a whole scope if nothing that shapes them differs."""
        if self._request.scope.paths or self._request.scope.within:
            return None
        if self._wants_evidence:
            await asyncio.to_thread(self._second_process.start, self._working)
        self._change = await asyncio.to_thread(self._load_change)
        identities = (each.identity for each in self.reviewers)
        request = replace(self._request, fresh=False)
        return digest(
            self._change.fingerprint,
            *self.dismissals.keys,
            repr(request),
            repr(self._settings),
            str(self._working.rules_from),
            *identities,
        )

    async def run(self) -> Review:
        squad = await self._prepare(Steps(self._check_section, self._recall))
        from_change: Collection[str] = self._collector.findings  # the ids that the change raised, as they arrive
        try:
            await self._read_change(squad)
            from_change = set(from_change)
            await self._read_stale_findings(squad)
            await asyncio.to_thread(self._reconciler.compare, list(self._collector.findings.values()))
        finally:
            self._finish(squad, from_change)
        return self.review

    async def preview(self) -> tuple[list[Task[Submission]], float | None]:
        """Returns each reviewer's first request for each batch that is not cached, and their likely price."""
        await self._prepare(Steps(self._add_section, self._uncached))
        tasks = []
        while part := await self._schedule.next_part():
            for batch in self._prompts.batches(part):
                shared = await self._prompts.shared_after_earlier_reviews(batch)
                tasks += [self._prompts.task(shared, reviewer) for reviewer in batch.readers]
        self._name_what_is_left_out()
        return tasks, await self._schedule.estimate(0)

    def close(self) -> None:
        """Ends the work in the background. After `fingerprint`, call it however the review ends."""
        self._closed.set()
        self._second_process.stop()

    def keep_only(self, paths: Collection[str], unit_keys: Collection[str]) -> None:
        """Gives up the units of `paths` that a later save, which has `unit_keys`, no longer has."""
        self._latest_units |= dict.fromkeys(paths, unit_keys)
        self._abandon_what_is_gone()

    @property
    def units(self) -> list[Unit]:
        return self._plan.units

    @property
    def paths(self) -> set[str]:
        """The files that have a unit, or may have one when they are cut."""
        return {unit.path for unit in self._plan.units} | {file.new.path for file in self._schedule.uncut_files}

    @property
    def asked(self) -> set[tuple[str, str]]:
        """The path and symbol of each unit that was not cached."""
        return {(item.unit.path, item.unit.symbol) for item, _ in self._asked}

    def _abandon_what_is_gone(self) -> None:
        saved_again = [item for item in self._items if item.unit.path in self._latest_units]
        if self._squad:
            self._squad.abandon(
                [each for each in saved_again if each.unit.key not in self._latest_units[each.unit.path]]
            )

    def _load_change(self) -> Change:
        change = read_change(self._working, self._request.scope)
        self.dismissals, self.review.new_dismissals = apply_dismissals(self._store, change, self._request)
        self.review.notices += self.dismissals.problems
        return change

    async def _prepare(self, steps: Steps) -> Squad:
        request, settings, models = self._request, self._settings, self._models
        change = self._change or await asyncio.to_thread(self._load_change)
        self._plan = ReviewPlan(change, automatic=request.automatic)
        if self.reviewers:
            self._intent = await asyncio.to_thread(intent_of, request, change, settings)
        self.review.skipped, self.review.files = list(self._plan.skipped), len(self._plan.files)
        self.review.left_out = change.left_out
        if self.reviewers and not request.scope.paths and (notice := edited_rules_notice(change)):
            self.review.notice(notice)
        self.review.notices += self._plan.notices
        self.symbols = Symbols(self._plan.snapshot)
        baseline = Baseline.of_change(change)
        self.fingerprints = fingerprints = Fingerprints(self.symbols, baseline)
        self._collector = collector = FindingCollector(
            self._store,
            self._plan.snapshot,
            quiet=request.automatic,
            on_finding=self._listener.on_finding,
            language=settings.language,
            focused=bool(request.focus),
        )
        variant = digest(request.focus, settings.language, *sorted(settings.deny_tools))
        self._cache = ReviewCache(
            self._store, fingerprints, variant, settings.model, collector.known, self._plan.has_units
        )
        self._prompts = PromptBuilder(
            models,
            self.symbols,
            collector,
            reviewers=self.reviewers,
            change_map=ChangeMap(self._plan),
            focus=request.focus,
            intent=self._intent,
            baseline=baseline,
            repeatable=request.repeatable,
        )
        self._reconciler = Reconciler(
            collector, fingerprints, self.reviewers, enabled_keys(settings), sees_changes=request.scope.kind != "path"
        )
        self._squad = Squad(models, collector, fingerprints, self._cache, self._prompts, self._report_progress)
        self._earlier = await asyncio.to_thread(self._earlier_findings)
        read_files = ReadFiles(self._store, digest(variant, *(each.identity for each in self.reviewers)))
        ready = partial(self._second_process.evidence_of, change.snapshot, change.fingerprint)
        self._schedule = Schedule(
            self._plan, request, self.reviewers, self.symbols, self._prompts, read_files, steps, ready, self._closed
        )
        return self._squad

    def _earlier_findings(self) -> list[Finding]:
        """Returns the stored findings that this review may uphold or resolve."""
        changed = {file.new.path for file in self._plan.files}
        follow_renames(self._store, self._working, changed)
        paths = sorted(affected_paths(self._store, self._plan.snapshot, self._request.scope, changed))
        self._plan.snapshot.load(paths)
        self._reconciler.reopen_lapsed_withdrawals([each for path in paths for each in self._collector.known(path)])
        return [each for path in paths for each in self._collector.known(path)]

    async def _check(self) -> None:
        outcome = ReviewerOutcome(CHECKS, "cancelled", error="`checks` is off, and no model ran.")
        if self._settings.checks:
            # ruff takes the reviewers' place, unless a save is only doing without them for a while.
            lint = not self.reviewers and not (self._settings.model and self._request.automatic)
            try:
                self._checks = await check(self._plan, self._earlier, self._collector.add, lint=lint)
                outcome = ReviewerOutcome(CHECKS, "done")
            except RuffError as error:
                outcome = ReviewerOutcome(CHECKS, "failed", error=str(error))
        if not self.reviewers:
            self.review.reviewers = [outcome]

    async def _check_section(self, items: Sequence[UnitWithEvidence], assignments: Sequence[Assignment]) -> None:
        """The checks need every unit, so they run with the last section."""
        await self._add_section(items, assignments)
        self._abandon_what_is_gone()
        if self._schedule.is_all_cut:
            self._listener.on_planned({unit.key for unit in self._plan.units})
            await self._check()
        if self._second_process.is_running and items:
            await self._models.load_sdks(reviewer.route for reviewer in self.reviewers)  # while that process gathers

    async def _add_section(self, items: Sequence[UnitWithEvidence], assignments: Sequence[Assignment]) -> None:
        reconciler = self._reconciler
        self._items += items
        self._assign(assignments)
        reconciler.add_units(items)
        if not self.reviewers:
            return
        if self._request.fresh:
            self._must_ask.update(assignments)
        # These did not come from the cached review of their unit, so that review's silence cannot resolve them.
        uncached = [
            each
            for each in self._earlier
            if each.state == "open" and not each.units and reconciler.covering_units(each)
        ]
        await asyncio.to_thread(reconciler.compare, uncached)
        self._must_ask.update(reconciler.assignments_for(filter(reconciler.is_stale, uncached)))

    def _assign(self, assignments: Sequence[Assignment]) -> None:
        self._assignments += assignments
        self._totals.update(reviewer.key for _, reviewer in assignments)

    async def _recall(self, assignments: Sequence[Assignment]) -> list[Assignment]:
        """Publishes what is cached, and returns the assignments that a model has to be asked about."""
        assert self._squad
        self._second_process.stop()
        may_recall = [each for each in assignments if each not in self._must_ask]
        missing = set(await self._squad.recall(may_recall, general=not self._request.focus))
        return [each for each in assignments if each in missing or each in self._must_ask]

    async def _uncached(self, assignments: Sequence[Assignment]) -> list[Assignment]:
        """Like `_recall`, but publishes nothing."""
        cached = await asyncio.to_thread(self._cache.get, [each for each in assignments if each not in self._must_ask])
        return [each for each in assignments if each not in cached]

    async def _read_change(self, squad: Squad) -> None:
        """Sends each part as soon as it is planned."""
        try:
            async with asyncio.TaskGroup() as group:
                while part := await self._schedule.next_part():
                    self.refused = await self._listener.refusal(self._schedule.estimate)
                    if self.refused:
                        await self._schedule.cut_the_rest()
                        break
                    if not self._asked:  # or the imports would share a core with the planning
                        await self._models.prepare(reviewer.route for _, reviewer in part)
                    self._asked += part
                    group.create_task(squad.read(part, general=not self._request.focus, must_ask=self._must_ask))
        except ExceptionGroup as errors:
            raise first_error(errors) from None

    async def _read_stale_findings(self, squad: Squad) -> None:
        """Reads again the code of open findings outside the change, if that code or what it rests on has changed."""
        reconciler, snapshot = self._reconciler, self._plan.snapshot
        await asyncio.to_thread(reconciler.compare, [each for each in self._earlier if not each.is_closed])
        if not self.reviewers or self._request.focus or snapshot.revision is not None:
            return

        def needs_reading(finding: Finding) -> bool:
            if finding.state != "open" or finding.id in self._collector.findings or not reconciler.is_stale(finding):
                return False
            is_half_written = any(unit.holds(finding.place) for unit in self._plan.held_back)
            return not reconciler.covering_units(finding) and not is_half_written

        stale = list(filter(needs_reading, self._earlier))
        around = (unit_around(snapshot.read(each.place.path), each.place) for each in stale)
        units = list({(unit.path, unit.line): unit for unit in around}.values())
        reconciler.add_units(await asyncio.to_thread(with_evidence, self.symbols, units, evidence=self._wants_evidence))
        assignments = reconciler.assignments_for(stale)
        self._assign(assignments)
        if not assignments or self.refused:
            return
        self.refused = await self._listener.refusal(lambda _: asyncio.to_thread(self._prompts.estimate, assignments))
        if not self.refused:
            self._asked += assignments
            await squad.read(assignments, general=False, must_ask=set(assignments))

    def _report_progress(self) -> None:
        assert self._squad
        done, uncut = self._squad.progress, len(self._schedule.uncut_files)  # each counts as one unit until it is cut
        self._listener.on_progress({key: (done[key], total + uncut) for key, total in self._totals.items()})

    def _name_what_is_left_out(self) -> None:
        self.review.skipped = [*self._plan.skipped, *uncovered_files(self._plan, self.reviewers, self._settings)]
        if notice := cut_notice(rule for item in self._items for rule in item.rules):
            self.review.notice(notice)

    def _finish(self, squad: Squad, from_change: Collection[str]) -> None:
        self._name_what_is_left_out()
        before = {each.id: each for each in self._earlier}
        findings = before | self._collector.findings
        outcomes = self._reconciler.reconcile(findings.values(), None if self._request.focus else squad, self._checks)
        items = set(self._items)
        in_scope = findings_in_scope(outcomes, from_change, self._plan, items, self.reviewers, self._reconciler)
        chosen = {each.id for each in in_scope}
        if any(each.id in from_change and each.id not in chosen for each in outcomes):
            self.review.notice(OUTSIDE_SCOPE)
        self.review.findings = grouped(in_scope)
        remember_intent(self._store, self._intent, in_scope)
        lapsed = [each for each in outcomes if each.id in before and before[each.id].opinion and not each.opinion]
        reported = [each for each in outcomes if each.id in self._collector.findings]
        self.to_judge = [each for each in grouped([*in_scope, *reported, *lapsed]) if each.state == "open"]
        uncut = self._schedule.uncut_files
        summarize(self.review, squad, self.reviewers, self._assignments, items, self.refused, uncut)
        self._schedule.remember_as_read(each.path for each in self.review.skipped if each.unread)
        if self.reviewers:
            paths = dict.fromkeys(unit.path for unit in self._plan.held_back)
            self.review.skipped += [Skipped(path, SYNTAX_ERROR, unread=True) for path in paths]
