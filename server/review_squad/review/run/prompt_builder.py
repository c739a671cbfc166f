"""Writes the requests for a batch: one prefix that all reviewers share, and a brief for each."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

from review_squad import prompts
from review_squad.domain.finding import CHECKS, Finding
from review_squad.domain.text import CHARS_PER_TOKEN, shorten
from review_squad.findings.by_line import ByLine
from review_squad.findings.grouping import grouped
from review_squad.models.client import Models
from review_squad.models.task import Task
from review_squad.privacy.secrets import masked
from review_squad.review.intent import render_intent
from review_squad.review.plan.batches import (
    UnitWithEvidence,
    context_sections,
    evidence_cutoff,
    render_background,
    render_change,
    render_context,
    render_tests,
)
from review_squad.review.plan.evidence.ranking import Evidence
from review_squad.review.reply import SUBMIT_REVIEW, Submission
from review_squad.review.reviewers import TESTS_REVIEWER, Reviewer
from review_squad.review.run.cache import Assignment
from review_squad.review.run.cached_context import NO_CONTEXT, CachedContexts, Context, is_cheaper
from review_squad.review.run.change_map import MAX_MAP_CHARS, ChangeMap
from review_squad.review.run.collector import FindingCollector
from review_squad.review.run.lookups import MAX_LOOKUP_CHARS, Lookup, Lookups
from review_squad.review.run.packing import pack
from review_squad.review.run.relevance import is_test_code, with_nothing_to_read
from review_squad.review.tools import reading_tools
from review_squad.review.tools.shown_results import render_tool_results
from review_squad.review.tools.versions import Baseline
from review_squad.syntax.symbols import Symbols

MAX_DISMISSALS = 6
REQUEST_TOKENS = 10_000  # a reviewer's first request, in all
_FIXED_TOKENS = 1600  # the tools, the instructions and the role
_MIN_BATCH_TOKENS = 300
_MIN_EVIDENCE_TOKENS = 800  # for a unit that is as large as a request
# How much of a request's room the change itself may take, if it fits in one and if not. Evidence gets the rest.
_WHOLE_CHANGE_SHARE = 0.85
_PART_SHARE = 0.7
_ROLE_TOKENS = 300
_LIKELY_OUTPUT_TOKENS = 400


@dataclass(frozen=True)
class Batch:
    items: list[UnitWithEvidence]
    readers: list[Reviewer]
    left_out: list[Reviewer]  # it holds nothing for their roles

    @property
    def assignments(self) -> list[Assignment]:
        return list(product(self.items, [*self.readers, *self.left_out]))

    @property
    def paths(self) -> set[str]:
        return {item.unit.path for item in self.items}


@dataclass(frozen=True)
class SharedPart:
    """The start of a batch's requests, which the provider caches for its later reviewers."""

    text: str
    context: Context = NO_CONTEXT  # what it starts with
    tests: str = ""  # the nearest tests, which follow it for the reviewer of tests alone
    tool_calls: tuple[Lookup, ...] = ()  # those of earlier reviews, whose results it shows


class PromptBuilder:
    """`intent` is as `intent_of` returns it."""

    def __init__(
        self,
        models: Models,
        symbols: Symbols,
        collector: FindingCollector,
        *,
        reviewers: Sequence[Reviewer],
        change_map: ChangeMap,
        focus: str,
        intent: str,
        baseline: Baseline | None,
        repeatable: bool,
    ) -> None:
        self._settings, self._models, self._collector = models.settings, models, collector
        self._reviewers, self._map, self._intent = reviewers, change_map, intent
        self._focus, self._repeatable = masked(focus), repeatable
        self._tools = reading_tools(symbols, models.settings.deny_tools, baseline)
        self._contexts = CachedContexts(collector.store, symbols.snapshot)
        self.lookups = Lookups(collector.store, self._tools)

    def batches(self, assignments: Sequence[Assignment]) -> Iterator[Batch]:
        """Packs into batches the units that the same reviewers have yet to read."""
        readers = defaultdict(list)
        for item, reviewer in assignments:
            readers[item].append(reviewer)
        groups = defaultdict(list)
        for item, reviewers in readers.items():
            groups[tuple(reviewers)].append(item)
        for group, items in groups.items():
            yield from self._fewest_requests(items, group)

    def shared(
        self,
        batch: Sequence[UnitWithEvidence],
        reviewers: Sequence[Reviewer],
        least: float = 0,
        cached: Context | None = None,
    ) -> SharedPart:
        """Writes the part of the request that is the same for all reviewers: the intent, the batch and the map.

        Evidence fills the room that the rest leaves, down to the worth `least`. The request starts with `cached`, if
        that costs less, and still shows all that evidence.
        """
        overview = self.overview(batch)
        own = len(self.batch_alone([replace(item, evidence=Evidence()) for item in batch]))
        room = (REQUEST_TOKENS - _FIXED_TOKENS) * CHARS_PER_TOKEN - own - len(self._intent_block) - len(overview)
        room = max(room, _MIN_EVIDENCE_TOKENS * CHARS_PER_TOKEN)
        most = self._window_room(reviewers) * CHARS_PER_TOKEN - own
        room = min(room, most)
        context = self._context(batch, max(least, evidence_cutoff(batch, room)))
        if cached:
            extended = cached.extended(context)
            if extended.chars <= most and is_cheaper(extended, cached, context, len(reviewers)):
                context = extended
        fitted = _above(batch, context.evidence_cutoff)
        text = "\n".join(filter(None, [*context.parts, self._change(fitted), overview]))
        return SharedPart(text, context, render_tests(fitted))

    async def shared_after_earlier_reviews(self, batch: Batch, least: float = 0) -> SharedPart:
        """Like `shared`, with the context that the provider still has, and with what reviewers have looked up."""
        if self._repeatable:
            return self.shared(batch.items, batch.readers, least)
        readers = [each.identity for each in batch.readers]
        cached = await asyncio.to_thread(self._contexts.recall, batch.paths, self._head(batch.items), readers)
        shared = self.shared(batch.items, batch.readers, least, cached)
        room = min(MAX_LOOKUP_CHARS, self._extra_chars)
        looked_up = await self.lookups.recall((item.unit for item in batch.items), room)
        text = "\n".join([shared.text, *render_tool_results(looked_up, shared.text)])
        return replace(shared, text=text, tool_calls=tuple((each.name, each.arguments) for each in looked_up))

    def remember_context(self, batch: Batch, shared: SharedPart) -> None:
        """Notes that the provider has cached the start of this batch's requests."""
        self._contexts.remember(batch.paths, shared.context, [each.identity for each in batch.readers])

    def _head(self, batch: Sequence[UnitWithEvidence]) -> str:
        return "\n".join(filter(None, [self._intent_block, render_background(batch, self._dismissals)]))

    def _context(self, batch: Sequence[UnitWithEvidence], cutoff: float) -> Context:
        return Context(self._head(batch), context_sections(_above(batch, cutoff)), cutoff)

    def batch_alone(self, batch: Sequence[UnitWithEvidence]) -> str:
        """Like `shared`, but without the intent and the map, for a model whose context has overflowed."""
        context = map(render_context, context_sections(batch))
        return "\n".join(filter(None, [render_background(batch, self._dismissals), *context, self._change(batch)]))

    def _change(self, batch: Sequence[UnitWithEvidence]) -> str:
        """The units' own lines, with the earlier findings on all that the batch shows."""
        paths = {item.unit.path for item in batch}
        paths |= {excerpt.source.path for item in batch for excerpt in item.evidence.excerpts}
        known = [each for path in sorted(paths) for each in self._collector.known(path)]
        listed = [each for each in known if each.state != "resolved" and each.reviewer != CHECKS]
        units = ByLine((item.unit, item) for item in batch)
        shown = {line for item in batch for line in item.shown_lines} if listed else set()
        earlier = [each for each in listed if (each.place.path, each.place.line) in shown or units.on(each.place)]
        return render_change(batch, earlier)

    def overview(self, batch: Sequence[UnitWithEvidence]) -> str:
        return self._map.render(batch, min(MAX_MAP_CHARS, self._extra_chars))

    def task(self, shared: SharedPart, reviewer: Reviewer) -> Task[Submission]:
        role = prompts.render("review/role", reviewer=reviewer, focus=self._focus, language=self._settings.language)
        tests = shared.tests if reviewer.key == TESTS_REVIEWER else ""
        return Task(
            route=reviewer.route,
            system=prompts.verbatim("review/system"),
            shared=shared.text,
            brief="\n".join(filter(None, [tests, role])),
            result=SUBMIT_REVIEW,
            max_tokens=reviewer.max_tokens,
            tools=self._tools,
            stable_ends=shared.context.ends,
            effort=reviewer.effort,
            room_to_think=reviewer.room_to_think,
        )

    def estimate(self, assignments: Sequence[Assignment]) -> float | None:
        """Returns the likely price in USD if no reviewer calls a tool, or None if no route has a known price."""
        return self.price((batch.readers, self.tokens(batch)) for batch in self.batches(assignments))

    def tokens(self, batch: Batch) -> int:
        return len(self.shared(batch.items, batch.readers).text) // CHARS_PER_TOKEN + _FIXED_TOKENS

    def price(self, requests: Iterable[tuple[Sequence[Reviewer], int]]) -> float | None:
        """Takes the readers of each batch, and the tokens that each of them is sent."""
        prices = []
        for reviewers, tokens in requests:
            for index, reviewer in enumerate(reviewers):
                is_cached = any(reviewer.route == earlier.route for earlier in reviewers[:index])
                cached = tokens - _ROLE_TOKENS if is_cached else 0
                output = _LIKELY_OUTPUT_TOKENS + self._models.thinking_tokens(reviewer.route, reviewer.effort)
                prices.append(self._models.estimate(reviewer.route, tokens, output, cached))
        known = [price for price in prices if price is not None]
        return sum(known) if known or not prices else None

    def _fewest_requests(self, items: Sequence[UnitWithEvidence], reviewers: Sequence[Reviewer]) -> list[Batch]:
        """Tests go with the code that they test, unless batches of their own, which fewer reviewers read, cost less."""
        together = [self._with_readers(each, reviewers) for each in self._packed(items, reviewers)]
        tests = [item for item in items if is_test_code(item.unit.path)]
        code = [item for item in items if not is_test_code(item.unit.path)]
        if len(together) == 1 or not tests or not code:
            return together
        packed = [*self._packed(code, reviewers), *self._packed(tests, reviewers)]
        apart = [self._with_readers(each, reviewers) for each in packed]
        return min(together, apart, key=lambda batches: sum(len(each.readers) for each in batches))

    def _with_readers(self, items: list[UnitWithEvidence], reviewers: Sequence[Reviewer]) -> Batch:
        """Leaves a reviewer out only where correctness reads the batch, and it has no finding there to judge again."""
        left_out = with_nothing_to_read(reviewers, [(item.unit.path, item.rules) for item in items])
        if left_out:
            known = (each for path in {item.unit.path for item in items} for each in self._collector.known(path))
            with_findings = {each.reviewer for each in known if each.state == "open"}
            left_out = [each for each in left_out if each.key not in with_findings]
        return Batch(items, [each for each in reviewers if each not in left_out], left_out)

    def _packed(self, items: Sequence[UnitWithEvidence], reviewers: Sequence[Reviewer]) -> list[list[UnitWithEvidence]]:
        """Packs units into the room that the rest of a request leaves."""
        rule_chars = max(sum(len(rule.text) for rule in item.rules) for item in items)
        tokens = REQUEST_TOKENS - _FIXED_TOKENS - (rule_chars + len(self._intent_block)) // CHARS_PER_TOKEN
        tokens = max(tokens, REQUEST_TOKENS // 2)  # long rules must not crowd out the code
        window_room = self._window_room(reviewers)
        if self._map.is_whole(items):
            batches = pack(items, int(min(tokens, window_room) * _WHOLE_CHANGE_SHARE))
            if len(batches) == 1:  # the whole change needs no map
                return batches
        return pack(items, int(min(tokens - MAX_MAP_CHARS // CHARS_PER_TOKEN, window_room) * _PART_SHARE))

    def _window_room(self, reviewers: Sequence[Reviewer]) -> int:
        """The tokens of code that the smallest context can take. The rest of it is for tools' results and the reply."""
        windows = filter(None, (self._models.context_tokens(reviewer.route) for reviewer in reviewers))
        rooms = (max(_MIN_BATCH_TOKENS, (window - _FIXED_TOKENS) // 3) for window in windows)
        return min(rooms, default=REQUEST_TOKENS)

    @cached_property
    def _extra_chars(self) -> int:
        """The most that the intent, and the map, may each add. It only binds in a small context."""
        return self._window_room(self._reviewers) * CHARS_PER_TOKEN // 4

    @cached_property
    def _intent_block(self) -> str:
        return render_intent(shorten(self._intent, self._extra_chars))

    @cached_property
    def _dismissals(self) -> list[Finding]:
        """The latest dismissal of each kind and reason, the newest first. Those in private files are left out."""
        dismissed = grouped(self._collector.store.findings.where("state", "dismissed"))
        gate = self._collector.snapshot.gate
        sendable = [each for each in dismissed if each.reviewer != CHECKS and not gate.refusal(each.place.path)]
        sendable.sort(key=lambda each: each.history[-1].at)
        latest = {(each.kind or each.title, each.history[-1].reason): each for each in sendable}
        return list(latest.values())[::-1][:MAX_DISMISSALS]


def _above(batch: Sequence[UnitWithEvidence], cutoff: float) -> list[UnitWithEvidence]:
    return [replace(item, evidence=item.evidence.above(cutoff)) for item in batch]
