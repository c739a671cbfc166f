"""Plans a change a step at a time, so that its first requests need not wait for the rest.

Files are cut into units in sections, each larger than the last. A section is packed into batches, and each batch then
gets its evidence and is looked up in the cache. A small change is one section, and one step. The steps are taken in a
fixed order, so no request depends on timing.
"""

import asyncio
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Iterable, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from itertools import chain
from threading import Event

from review_squad.domain.request import ReviewRequest
from review_squad.repo.change import FileChange
from review_squad.review.plan.batches import UnitWithEvidence
from review_squad.review.plan.evidence.ranking import MANY_UNITS, Evidence
from review_squad.review.plan.file_groups import file_groups
from review_squad.review.plan.planning import ReadyEvidence, ReviewPlan, add_evidence
from review_squad.review.plan.rules.selection import Rule, rules_for
from review_squad.review.plan.sketch import sketch_of
from review_squad.review.plan.units.cutting import size_of
from review_squad.review.plan.units.unit import Unit
from review_squad.review.reviewers import Reviewer
from review_squad.review.run.cache import Assignment
from review_squad.review.run.forecast import Forecast
from review_squad.review.run.prompt_builder import Batch, PromptBuilder
from review_squad.review.run.read_files import ReadFiles
from review_squad.review.run.relevance import with_nothing_to_read
from review_squad.syntax.symbols import Symbols

_MIN_GROUPED_FILES = 12
_SECTION_GROWTH = 5  # each section ends in a batch that is not full, so there should be few
_LEAST_LAST_SECTION_CHARS = 100_000  # about five batches. Less is not worth one that is not full.
_SMALL_CHANGE_LINES = 350  # a change of fewer gets all its evidence first, which then helps to pack it
_UNITS_PER_CALL = 50  # of gathering evidence, which cannot be stopped within a call
_PRICED_PARTS = 4
# The factors by which a price may miss, if it rests on sketches, and if on units and a sample of their evidence.
_SKETCH_ERROR = 1.6
_SAMPLE_ERROR = 1.25


@dataclass(frozen=True)
class Steps:
    """What the review does as its schedule goes on."""

    on_section: Callable[[Sequence[UnitWithEvidence], Sequence[Assignment]], Awaitable[None]]  # before its evidence
    unanswered: Callable[[Sequence[Assignment]], Awaitable[list[Assignment]]]  # those that are not cached


class Schedule:
    """A *part* is some assignments that have their evidence and are not cached. It is mostly one batch."""

    def __init__(
        self,
        plan: ReviewPlan,
        request: ReviewRequest,
        reviewers: Sequence[Reviewer],
        symbols: Symbols,
        prompts: PromptBuilder,
        read_files: ReadFiles,
        steps: Steps,
        ready: ReadyEvidence,
        stopped: Event,
    ) -> None:
        self._items: list[UnitWithEvidence] = []
        self._plan, self._request, self._reviewers, self._symbols = plan, request, reviewers, symbols
        self._prompts, self._read_files, self._steps, self._stopped = prompts, read_files, steps, stopped
        self._ready = ready
        self._wants_evidence = request.evidence and bool(reviewers)
        self._rules: dict[str, tuple[Rule, ...]] = {}
        self._sketched: dict[str, int] = {}  # by path, the likely characters of its units
        self._measured: dict[str, int] = {}  # their real number, where a price has needed it
        self._read_before: set[str] = set()
        self._groups = [plan.files]  # not cut yet. Even an empty change has one section.
        self._waiting: deque[Batch] = deque()  # packed, but without evidence
        self._partly_cached: list[Assignment] = []  # what is left of such batches, to be packed anew
        self._parts: list[list[Assignment]] = []
        self._taken = 0
        self._has_hit_cache = False
        self._forecast = Forecast(prompts)

    @property
    def is_all_cut(self) -> bool:
        return not self._groups

    @property
    def uncut_files(self) -> list[FileChange]:
        return list(chain(*self._groups))

    async def next_part(self) -> list[Assignment] | None:
        """Plans until another part is ready. Returns None when there is no more."""
        while self._taken == len(self._parts):
            if not await self._take_step():
                return None
        self._taken += 1
        return self._parts[self._taken - 1]

    async def cut_the_rest(self) -> None:
        """For a review that sends no more. The checks and the account of the change still need every unit."""
        while self._groups:
            await self._cut_section()

    async def estimate(self, limit: float) -> float | None:
        """Returns the likely price of all parts, and plans ahead as far as a comparison with `limit` needs.

        Well below the limit, sketches will do. A price that may be shown rests on every file's units and on the
        evidence of a few parts. It is exact near the limit, and if some of the change is cached.
        """
        usd = await asyncio.to_thread(self._price)
        if usd is None or usd * _SKETCH_ERROR < limit:
            return usd
        self._measured = await asyncio.to_thread(self._sizes_of, self.uncut_files)
        while len(self._parts) < _PRICED_PARTS and await self._take_step():
            pass
        usd = await asyncio.to_thread(self._price) or 0
        is_near = limit / _SAMPLE_ERROR < usd < limit * _SAMPLE_ERROR
        if not is_near and not self._has_hit_cache and not self._read_before:
            return usd
        while await self._take_step():
            pass
        return await asyncio.to_thread(self._price)

    def remember_as_read(self, unread: Iterable[str]) -> None:
        self._read_files.remember(self._sketched.keys() - self._read_before - set(unread))

    def _price(self) -> float | None:
        """What has not been looked up in the cache counts in full, as an edit elsewhere may have made it lapse."""
        uncut: Counter[tuple[Reviewer, ...]] = Counter()
        for file in self.uncut_files:
            path, readers = file.new.path, self._readers(file)
            guess = self._sketched[path] or len(file.new.data)  # a sketch does not see lines that only moved
            idle = with_nothing_to_read(readers, [(path, self._rules.get(path, ()))])
            uncut[tuple(each for each in readers if each not in idle)] += self._measured.get(path, guess)
        return self._forecast.price(self._parts, self._partly_cached, list(self._waiting), uncut)

    def _was_read(self, batch: Batch) -> bool:
        return all(item.unit.path in self._read_before for item in batch.items)

    async def _take_step(self) -> bool:
        """Returns False if there was none left."""
        if self._waiting:
            await self._prepare(self._waiting.popleft().assignments)
        elif self._groups:
            assignments = await self._cut_section()
            if self._is_one_step():
                await self._prepare(assignments)
            else:
                batches = await asyncio.to_thread(list, self._prompts.batches(assignments))
                self._waiting += sorted(batches, key=self._urgency)
        else:
            return False
        return True

    def _urgency(self, batch: Batch) -> tuple[bool, int, int]:
        """An edit comes first, then code before its tests, and then what has the least evidence to gather."""
        return self._was_read(batch), -len(batch.readers), len(batch.items)

    def _is_one_step(self) -> bool:
        """A save is held to its exact price, so it sends nothing before all is planned."""
        return self._request.automatic or _changed_lines(self._plan.units) < _SMALL_CHANGE_LINES

    async def _cut_section(self) -> list[Assignment]:
        files, self._groups = await asyncio.to_thread(self._next_section)
        items, assignments = [], []
        self._plan.add(files)
        for file in files:
            rules, readers = self._rules.get(file.new.path, ()), self._readers(file)
            own = [UnitWithEvidence(unit, Evidence(), rules) for unit in self._plan.units_in(file)]
            items += own
            assignments += [(item, reviewer) for item in own for reviewer in readers]
        self._items += items
        await self._steps.on_section(items, assignments)
        return assignments

    def _next_section(self) -> tuple[list[FileChange], list[list[FileChange]]]:
        """Cuts the next groups into units. Returns their files, and the groups that are left."""
        groups = deque(self._groups if self._items else self._all_groups())
        # Evidence depends on the number of units in the change, until that is known to be many.
        wanted = max(MANY_UNITS, _SECTION_GROWTH * len(self._items))
        files: list[FileChange] = []
        units = changed_lines = 0
        while groups and (units < wanted or changed_lines < _SMALL_CHANGE_LINES or self._is_little(groups)):
            for file in groups.popleft():
                own = self._cut(file)
                files.append(file)
                units += len(own)
                changed_lines += _changed_lines(own)
        return sorted(files, key=lambda file: file.new.path), list(groups)

    def _is_little(self, groups: Iterable[Sequence[FileChange]]) -> bool:
        return sum(self._sketched[file.new.path] for file in chain(*groups)) < _LEAST_LAST_SECTION_CHARS

    def _cut(self, file: FileChange) -> list[Unit]:
        if self._stopped.is_set():  # a thread cannot be cancelled
            raise CancelledError
        return self._plan.units_in(file)

    def _sizes_of(self, files: Sequence[FileChange]) -> dict[str, int]:
        return {file.new.path: size_of(self._cut(file)) for file in files}

    def _all_groups(self) -> list[list[FileChange]]:
        files = self._plan.files
        if self._wants_evidence:
            self._rules = rules_for(self._plan.snapshot, {file.new.path for file in files})
        if len(files) < _MIN_GROUPED_FILES or self._request.automatic or not self._reviewers:
            return [files]
        sketches = {file.new.path: sketch_of(file) for file in files}
        self._sketched = {path: sketch.size for path, sketch in sketches.items()}
        read_before = self._read_files.recall(files, self._rules)
        self._read_before = set() if self._request.fresh else read_before
        new = [file for file in files if file.new.path not in self._read_before]
        # What is likely to be cached needs no grouping, and waits so that an edit is asked about soon.
        return [*file_groups(new, sketches), *([file] for file in files if file.new.path in self._read_before)]

    def _readers(self, file: FileChange) -> list[Reviewer]:
        return [each for each in self._reviewers if each.reads(file.old.path, file.new.path)]

    async def _prepare(self, assignments: Sequence[Assignment]) -> None:
        """Gathers the evidence of these, and makes a part of what is not cached."""
        items = list(dict.fromkeys(item for item, _ in assignments))
        for start in range(0, len(items) if self._wants_evidence else 0, _UNITS_PER_CALL):
            some = items[start : start + _UNITS_PER_CALL]
            await asyncio.to_thread(add_evidence, self._symbols, some, len(self._items), self._ready)
        unanswered = await self._steps.unanswered(assignments) if assignments else []
        if len(unanswered) < len(assignments):
            self._has_hit_cache = True
            self._partly_cached += unanswered
        else:
            await self._add_part(unanswered)
        # The rest of an edit must not wait for the files that were read before.
        is_edit_done = self._waiting and self._was_read(self._waiting[0]) and not self._parts
        if not self._waiting or is_edit_done:
            await self._add_part(self._partly_cached)
            self._partly_cached = []

    async def _add_part(self, assignments: list[Assignment]) -> None:
        if assignments and self._groups:  # its map names files of later sections, which must not be cut on the loop
            await asyncio.to_thread(self._prompts.overview, list(dict.fromkeys(item for item, _ in assignments)))
        if assignments:
            self._parts.append(assignments)


def _changed_lines(units: Iterable[Unit]) -> int:
    return sum(row.sign != " " for unit in units for row in unit.rows)
