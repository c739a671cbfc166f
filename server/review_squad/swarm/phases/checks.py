"""What is asked of a mission's commit: do the tests pass, what do the reviewers find, and does it meet the brief."""

import asyncio
from dataclasses import replace
from pathlib import Path

from review_squad.critique.gate import SubmittedAudit, audit_of, unexplained_failure
from review_squad.domain.errors import SquadError
from review_squad.domain.json import Json
from review_squad.domain.request import ReviewRequest
from review_squad.domain.scope import Scope
from review_squad.models.task import ModelError
from review_squad.prompts import render
from review_squad.repo.repository import Repository
from review_squad.repo.snapshot import Snapshot
from review_squad.review.pipeline import Listener, Pipeline
from review_squad.review.tools import reading_tools
from review_squad.sandbox.commands import abridged
from review_squad.sandbox.counts import counts_in
from review_squad.store.repository import Store
from review_squad.swarm.agent.commands import OUTPUT_CHARS, run_tests
from review_squad.swarm.agent.diffs import ShownDiff
from review_squad.swarm.agent.models import MissionModels
from review_squad.swarm.agent.tasks import task_for
from review_squad.swarm.run import MissionRun
from review_squad.swarm.store.mission import FindingSummary, IntegrationResult, SuiteResult
from review_squad.syntax.symbols import Symbols

_BRIEF_CHARS = 8000  # for reviewers; more would crowd the evidence out of their requests


async def test_start(run: MissionRun) -> None:
    """Runs the tests on the starting commit, unless the mission has their result."""
    if run.mission.before or not run.spec.test_command:
        return
    before = SuiteResult.model_validate(await run.unless_stopped(test(run, run.spec.base)))

    def save() -> None:
        with run.store.changing() as mission:
            mission.before = before

    await run.io(save)
    await run.refresh()


async def test(run: MissionRun, commit: str) -> Json:
    """Returns the fields of a SuiteResult."""
    command = run.spec.test_command
    if not command:
        return {"tests": "not run"}
    try:
        ran = await run_tests(run, command, commit, run.settings.swarm.deadline_seconds.integration)
    except SquadError as error:
        return {"tests": "not run", "test_output": str(error)}
    counts = counts_in(ran.output)
    found = SuiteResult(tests="passed" if ran.passed else "failed")
    if counts:
        found.counts = {"passed": counts.passed, "failed": counts.failed, "skipped": counts.skipped}
        found.failures = sorted(counts.failures) if counts.failed else []
    before = run.mission.before
    ended_early = not counts and before and before.counts
    if ran.passed and (ended_early or (counts and not counts.passed) or found.new_skips(before)):
        found.tests = "incomplete"
    if found.tests != "passed":
        found.test_output = abridged(ran.output, OUTPUT_CHARS)
    if ran.stopped:
        found.test_output += "\n" + render("swarm/tests_stopped", stopped=ran.stopped)
    return found.model_dump()


async def review(run: MissionRun, commit: str, worktree: Path) -> Json:
    """Has the reviewers read all that the mission has changed, and returns the review's fields of the result."""
    whole = await asyncio.to_thread(run.repo.squashed, commit)
    snapshot = Snapshot(await asyncio.to_thread(Repository.find, worktree), run.gate)
    models = MissionModels(run, "review", f"reviewers/{commit}", several=True)
    store = Store(run.folder)  # not the user's store, whose findings are about the user's code
    try:
        request = ReviewRequest(
            Scope("commit", whole), intent=run.spec.brief, intent_chars=_BRIEF_CHARS, repeatable=True
        )
        reviewed = await Pipeline(snapshot, store, run.settings, models, request, Listener()).run()
    except SquadError as error:
        return {"review": "partial", "review_errors": [str(error)]}
    errors = [f"{each.key}: {each.error}" for each in reviewed.reviewers if each.error]
    errors += [f"{each.path}: {each.reason}" for each in reviewed.skipped if each.unread]
    errors += [f"Not placed in {each.path}: {each.title}" for each in reviewed.unplaced]
    return {
        "review": reviewed.status,
        "review_errors": errors,
        "findings": [FindingSummary.of(each).model_dump() for each in reviewed.open],
    }


async def audit(run: MissionRun, result: IntegrationResult, shared: str, diff: ShownDiff) -> Json:
    """Holds the work against the brief, and returns the audit's field of the result.

    The auditor is shown no agent's summary, so it cannot take a claim for the work.
    """
    tools = reading_tools(Symbols(run.snapshot(result.commit)), run.settings.deny_tools)
    facts = {"result": result, "before": run.mission.before, "diff": diff}
    task = task_for(run, "audit", shared, ("submit_audit", SubmittedAudit), tools, **facts)
    try:
        models = MissionModels(run, "planner", f"audit/{result.commit}")
        submitted = (await models.run(replace(task, objection=unexplained_failure))).result
    except ModelError as error:
        return {"audit": {"state": "unaudited", "error": str(error)}}
    if any(each.aspect == "completeness" and each.text.strip() for each in submitted.problems or ()):
        submitted.verdict = "fail"  # a part that is missing is not done, whatever the verdict
    found = audit_of(submitted, task.route)
    return {"audit": {"state": found.state, "problems": [each.text for each in found.problems], "error": found.error}}
