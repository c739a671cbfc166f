"""Remembers the tool calls that reviewers made for a function, so that its next review needs no round of tools."""

import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from pydantic import ValidationError

from review_squad.domain.errors import SquadError
from review_squad.domain.text import digest
from review_squad.models.task import Tool
from review_squad.review.plan.units.unit import Unit
from review_squad.review.tools.shown_results import CallWithOutput
from review_squad.store.repository import DAY, Store

MAX_LOOKUP_CHARS = 10_000  # in one request
_MAX_CALLS = 8

Lookup = tuple[str, str]  # a tool's name, and its arguments as JSON


@dataclass(frozen=True)
class _StoredLookups:
    calls: tuple[Lookup, ...]  # the latest first
    at: float


class Lookups:
    """Only calls are stored. They are made again for each request, so what they show is current and not private."""

    def __init__(self, store: Store, tools: Sequence[Tool]) -> None:
        self._store, self._table = store, store.table("lookups", _StoredLookups)
        self._tools = {tool.name: tool for tool in tools}
        # By key, what was stored before this review wrote it, so that no request depends on which reply came first.
        self._replaced: dict[str, list[Lookup]] = {}

    def remember(self, units: Iterable[Unit], calls: Sequence[Lookup]) -> None:
        with self._store.transaction():
            for unit in units:
                stored = self._stored(self._key(unit))
                self._replaced.setdefault(self._key(unit), stored)
                latest = dict.fromkeys([*calls, *stored])
                self._table.put(self._key(unit), _StoredLookups(tuple(latest)[:_MAX_CALLS], time.time()))

    async def recall(self, units: Iterable[Unit], chars: int) -> list[CallWithOutput]:
        """Makes the latest calls for these units again, and returns those whose output fits in `chars`."""
        results = []
        for name, arguments in self._calls_for(units)[:_MAX_CALLS]:
            tool = self._tools[name]
            with suppress(SquadError, ValidationError):  # such as a file that is gone or private by now
                output = await tool.run(tool.arguments.model_validate_json(arguments))
                if len(output) <= chars:
                    chars -= len(output)
                    results.append(CallWithOutput(name, arguments, output))
        return results

    def _calls_for(self, units: Iterable[Unit]) -> list[Lookup]:
        keys = dict.fromkeys(map(self._key, units))
        return list(dict.fromkeys(call for key in keys for call in self._replaced.get(key, self._stored(key))))

    def _stored(self, key: str) -> list[Lookup]:
        """Those of the last day. Older ones were for another change."""
        record = self._table.get(key)
        return list(record.calls) if record and time.time() - record.at < DAY else []

    def _key(self, unit: Unit) -> str:
        """Includes the tools, as a call means something else, or is denied, where other ones are offered."""
        return digest(unit.path, unit.symbol, *(tool.description for tool in self._tools.values()))
