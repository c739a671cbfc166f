"""Repeats the context of a file's last request, where reading it from the provider's cache costs less than a new one.

The evidence for an edited unit is mostly a part of what its whole batch was shown. But a provider caches only prefixes,
so that part alone would be paid for in full.
"""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, takewhile

from review_squad.domain.text import CHARS_PER_TOKEN, digest
from review_squad.repo.snapshot import Snapshot
from review_squad.review.plan.batches import ContextLines, render_context
from review_squad.store.repository import Store

CACHE_SECONDS = 300  # the shortest time for which providers keep a prefix
_CACHED_PRICE = 0.1  # of a fresh token's
_LEAST_SAVING_CHARS = 200 * CHARS_PER_TOKEN
_MAX_SECTIONS = 8  # Anthropic looks for a cached prefix among the last 20 blocks


@dataclass(frozen=True)
class Context:
    """The start of a request: the intent and the rules as `head`, and then the evidence."""

    head: str
    sections: tuple[ContextLines, ...]
    evidence_cutoff: float = 0  # it shows the evidence of at least this worth
    repeats: int = 0  # how many requests have repeated its start

    @cached_property
    def parts(self) -> list[str]:
        """The text of each section. The first also has the head."""
        first, *others = map(render_context, self.sections)
        return ["\n".join(filter(None, [self.head, first])), *others]

    @property
    def chars(self) -> int:
        return sum(map(len, self.parts))

    @property
    def ends(self) -> tuple[int, ...]:
        """Where each part that has any text ends, once they are joined by line breaks."""
        return tuple(end - 1 for end in accumulate(len(part) + 1 for part in self.parts if part))

    def extended(self, new: "Context") -> "Context":
        """Adds the lines of `new` that it does not show yet."""
        shown = {(source.path, line) for each in self.sections for source, lines in each.items() for line in lines}
        added = []
        for section in new.sections:
            unseen = {source: [n for n in lines if (source.path, n) not in shown] for source, lines in section.items()}
            added.append({source: lines for source, lines in unseen.items() if lines})
        return Context(self.head, (*self.sections, *filter(None, added)), new.evidence_cutoff, self.repeats + 1)


NO_CONTEXT = Context("", ({},))


@dataclass(frozen=True)
class _SentContext:
    sections: tuple[dict[str, list[int]], ...]  # line numbers by path
    digests: tuple[str, ...]  # of each part's text
    repeats: int
    readers: tuple[str, ...]  # their identities
    at: float


class CachedContexts:
    """Only line numbers are stored. A section is written anew from the snapshot, and repeated if it reads the same."""

    def __init__(self, store: Store, snapshot: Snapshot) -> None:
        self._store, self._snapshot = store, snapshot
        self._table = store.table("cached-context", _SentContext)
        self._began = time.time()

    def remember(self, paths: Iterable[str], context: Context, readers: Sequence[str]) -> None:
        sections = tuple({source.path: lines for source, lines in each.items()} for each in context.sections)
        digests = tuple(map(digest, context.parts))
        record = _SentContext(sections, digests, context.repeats, tuple(readers), time.time())
        with self._store.transaction():
            for path in paths:
                self._table.put(digest(path), record)

    def recall(self, paths: Iterable[str], head: str, readers: Sequence[str]) -> Context | None:
        """Returns as much of the context of an earlier review's request for these files as still reads the same."""
        records = self._table.many({digest(path) for path in paths}).values()
        record = max(records, key=lambda each: each.at, default=None)
        if not record or not 0 < self._began - record.at < CACHE_SECONDS or not set(readers) <= set(record.readers):
            return None
        sections = tuple(map(self._section, record.sections[:_MAX_SECTIONS]))
        now = Context(head, sections, repeats=record.repeats)
        same = list(takewhile(lambda at: digest(now.parts[at]) == record.digests[at], range(len(sections))))
        return replace(now, sections=sections[: len(same)]) if same else None

    def _section(self, lines: dict[str, list[int]]) -> ContextLines:
        return {source: numbers for path, numbers in lines.items() if (source := self._snapshot.get(path))}


def is_cheaper(extended: Context, cached: Context, new: Context, readers: int) -> bool:
    """Whether `extended`, whose start `cached` is in the provider's cache, costs these readers less than `new`.

    What it shows needlessly counts once for each repeat, so a long run of edits ends up on a context of its own.
    """
    saved = (new.chars - (extended.chars - cached.chars)) * (1 - _CACHED_PRICE)
    wasted = max(extended.chars - new.chars, 0) * readers * _CACHED_PRICE * extended.repeats
    return saved - wasted > _LEAST_SAVING_CHARS
