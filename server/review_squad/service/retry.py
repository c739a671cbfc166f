"""The retry operation: reads the files that are owed, and asks again for the second opinions that failed."""

import asyncio
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

from review_squad.critique.finding_context import changed_units, version_with
from review_squad.critique.findings import Critic
from review_squad.domain.assist import AnswerThread
from review_squad.domain.errors import SquadError
from review_squad.domain.events import Confirm, EventHandler, FindingChanged
from review_squad.domain.finding import Finding
from review_squad.domain.opinions import JudgedReply
from review_squad.domain.result import Review
from review_squad.findings.locate import refreshed
from review_squad.models.client import Models
from review_squad.service.assist.answers import revise_for_opinions
from review_squad.service.operations import Operation
from review_squad.service.opinions.records import judged_reply, retry_records
from review_squad.service.reviews.findings import open_findings
from review_squad.service.reviews.owed import commands_for, forget_declined, owed_files, owed_lines
from review_squad.service.reviews.review import ReviewRun
from review_squad.service.setup.consent import save_consents
from review_squad.service.workspace import Workspace
from review_squad.syntax.symbols import Symbols

_MAX_FILES_NAMED = 5


@dataclass
class RetryResult:
    reviews: list[Review] = field(default_factory=list)  # of the files that were owed
    findings: list[Finding] = field(default_factory=list)  # that were judged again
    replies: list[JudgedReply] = field(default_factory=list)  # answers and agents' turns that were judged again
    answers: list[AnswerThread] = field(default_factory=list)  # the answers among them, after any revision
    errors: list[str] = field(default_factory=list)
    dropped_declined: bool = False  # a review whose price the user refused is no longer owed

    @property
    def had_nothing_to_do(self) -> bool:
        return not (self.reviews or self.findings or self.replies or self.errors)


def retry(workspace: Workspace, confirm: Confirm = None) -> Operation[RetryResult]:
    async def work(emit: EventHandler) -> RetryResult:
        result = RetryResult()
        await _read_owed_files(workspace, confirm, emit, result)
        await _judge_findings(workspace, emit, result)
        records = await retry_records(workspace)
        result.replies = [judged_reply(each) for each in records]
        result.answers = await revise_for_opinions(workspace, records, emit)
        failed = (each for each in result.replies if each.opinion.error)
        result.errors += [f"The second opinion {each.id} failed again: {each.opinion.error}" for each in failed]
        return result

    return Operation(work)


async def _read_owed_files(workspace: Workspace, confirm: Confirm, emit: EventHandler, result: RetryResult) -> None:
    result.dropped_declined = forget_declined(workspace)
    owed = await asyncio.to_thread(owed_files, workspace)
    if not owed:
        return
    # Asking for another try is no consent to send saves that the user has kept from a hosted model.
    may_send_saves = all(save_consents(workspace, workspace.load().settings).values())
    for request in commands_for(each for each in owed if may_send_saves or not each.request.automatic):
        try:
            run = ReviewRun(workspace, request, confirm=confirm, only_owed=bool(request.scope.paths))
            result.reviews.append(await run.run(emit))
        except SquadError as error:
            result.errors.append(f"{request.scope} was not reviewed: {error}")
    unread = owed_lines(await asyncio.to_thread(owed_files, workspace))
    result.errors += [f"Still unread: {line}" for line in unread[:_MAX_FILES_NAMED]]
    if len(unread) > _MAX_FILES_NAMED:
        result.errors.append(f"Still unread: {len(unread) - _MAX_FILES_NAMED:,} more.")


async def _judge_findings(workspace: Workspace, emit: EventHandler, result: RetryResult) -> None:
    """Asks for each second opinion that failed or was never asked for, in the version that holds its finding."""
    loaded = workspace.load()
    models, working = Models(loaded.settings, notify=result.errors.append), workspace.snapshot(loaded)
    by_revision = defaultdict(list)
    for finding in open_findings(workspace):
        if not finding.opinion or finding.opinion.state == "failed":
            with suppress(SquadError):  # its code is gone
                snapshot, placed = version_with(working, finding)
                by_revision[snapshot.revision].append(placed)

    async def judge(revision: str | None, findings: list[Finding]) -> list[Finding]:
        snapshot = working if revision is None else working.at(revision)
        changed = []
        for path in {each.place.path for each in findings}:
            changed += await asyncio.to_thread(changed_units, snapshot, path)
        critic = Critic(
            workspace.store,
            models,
            Symbols(snapshot),
            changed,
            lambda: workspace.snapshot().at(revision),
            lambda finding: emit(FindingChanged(finding)),
        )
        taken = critic.take(findings, retry=True)
        added = await critic.judge(taken, findings)
        return refreshed(workspace.store, [*taken, *added])

    for revision, findings in by_revision.items():
        result.findings += await judge(revision, findings)
