"""The model that answers, fixes and proves: one loop with the reading tools, and what it has read."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from pydantic import BaseModel

from review_squad import prompts
from review_squad.assist.patch import Edit
from review_squad.code.snapshot import Snapshot
from review_squad.code.symbols import Symbols
from review_squad.code.writing import RefusedError
from review_squad.critique.dossier import changed_units, described, dossier, version_with
from review_squad.critique.opinion import Subject
from review_squad.domain.finding import Finding
from review_squad.models.client import Models
from review_squad.models.routes import route_or_default
from review_squad.models.task import Result, ResultTool, Task, Tool
from review_squad.review.merge import clean_text
from review_squad.review.tools import reading_tools, replay
from review_squad.settings.schema import Reviewer

MAX_TURNS = 16
MAX_READINGS = 24  # that a critic is shown, the latest

Work = TypeVar("Work")


class Edited(BaseModel):
    text: str | None = None
    edits: list[Edit] | None = None


SUBMIT_EDITS = ResultTool("submit_answer", "Ends your turn.", Edited)


def material_of(working: Snapshot, finding: Finding) -> str:
    """A finding with its code and evidence. Reads the repository."""
    snapshot, found = version_with(working, finding)
    code = dossier(Symbols(snapshot), [found], changed_units(snapshot, found.place.path))
    return prompts.render("assist/finding", code=code, finding=described(found), opinion=finding.opinion)


@dataclass
class Author:
    models: Models
    snapshot: Snapshot
    material: str
    readings: list[tuple[str, str]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.route = route_or_default(self.models.settings)
        self._tools: list[Tool] = reading_tools(Symbols(self.snapshot), self.models.settings.deny_tools)

    async def write(
        self, brief: str, result: ResultTool[Result], objection: Callable[[Result], Awaitable[str | None]] | None = None
    ) -> Result:
        task = Task(
            route=self.route,
            system=prompts.verbatim("assist/system"),
            shared=self.material,
            brief=brief,
            result=result,
            max_tokens=Reviewer().max_tokens,
            tools=self._tools,
            max_turns=MAX_TURNS,
            objection=objection,
        )
        outcome = await self.models.run(task)
        self.readings += outcome.readings
        return outcome.result

    async def edit(self, brief: str, accept: Callable[[str, Sequence[Edit]], Work]) -> Work:
        """`accept` raises RefusedError for edits that will not do. The model hears of the first refusal."""

        async def accepted(reply: Edited) -> Work:
            if not reply.edits:
                raise RefusedError(f"The model made no edit. {clean_text(reply.text or '')}".strip())
            return await asyncio.to_thread(accept, reply.text or "", reply.edits)

        async def objection(reply: Edited) -> str | None:
            try:
                await accepted(reply)
            except RefusedError as error:
                return prompts.render("assist/refused", reason=str(error) if reply.edits else None)
            return None

        return await accepted(await self.write(brief, SUBMIT_EDITS, objection))

    async def subject(self, name: str, request: str, text: str) -> Subject:
        """Its work for a critic, who sees what it saw."""
        shown = await replay(self._tools, list(dict.fromkeys(self.readings))[-MAX_READINGS:])
        read = (prompts.render("assist/reading", reading=each) for each in shown)
        return Subject(name, text, (self.material, *read), request)
