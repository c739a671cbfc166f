"""A coding agent wants to end its turn: audit it, review its change, and ask for a second opinion."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from uuid import uuid4

from review_squad import prompts
from review_squad.critique.gate import audit
from review_squad.critique.opinion import Subject
from review_squad.critique.records import OpinionRecord, OpinionRecords
from review_squad.critique.turn import change_evidence, turn_subject
from review_squad.domain.audit import Audit
from review_squad.domain.conversation import MARK, Message, Response, TurnEvent
from review_squad.domain.errors import SquadError
from review_squad.domain.finding import Finding
from review_squad.domain.request import ReviewRequest
from review_squad.domain.result import Unplaced
from review_squad.domain.scope import Scope
from review_squad.domain.text import count, digest
from review_squad.models.client import Models
from review_squad.repo.commits import snapshot_tree
from review_squad.review.plan.planning import plan_review
from review_squad.review.plan.second_process.control import begin_ahead
from review_squad.review.plan.units.unit import Unit
from review_squad.service.opinions.records import judged_reply
from review_squad.service.reviews.review import NO_MODEL
from review_squad.service.setup import consent
from review_squad.service.turns.hand_back import message_for_agent, take_hand_backs
from review_squad.service.turns.review import TurnReview
from review_squad.service.turns.tracking import AgentTurn, StopRecord, ending_turn, turns
from review_squad.service.workspace import Workspace

MAX_FINDINGS = 6  # in one request to the agent
_POLL_SECONDS = 0.05


class TurnGate:
    """Decides whether an agent may end its turn.

    `respond` returns by `deadline`, in seconds since the epoch. Call `finish` once the agent has the response.
    """

    def __init__(self, workspace: Workspace, event: TurnEvent, messages: Sequence[Message], deadline: float) -> None:
        self._workspace, self._store = workspace, workspace.store
        self._event, self._messages, self._deadline = event, messages, deadline
        loaded = workspace.load()
        self._settings, self._snapshot = loaded.settings, workspace.snapshot(loaded)
        self._models = Models(self._settings, automatic=True)
        self._notices: list[str] = []
        self._review: TurnReview | None = None
        self._opinion: asyncio.Task[OpinionRecord] | None = None

    async def respond(self) -> Response:
        """Checks the turn. A hook that is set up twice fires twice: the second waits, and repeats the response."""
        lock, holder, asked_at = [f"turn {self._event.conversation}"], uuid4().hex, time.time()
        while not self._store.lease(lock, holder, self._seconds_left()):
            if not self._seconds_left():
                return Response(notices=("This turn was not checked: an earlier check is still running.",))
            await asyncio.sleep(_POLL_SECONDS)
        try:
            return await self._respond(asked_at)
        finally:
            self._store.release(lock, holder)

    async def finish(self) -> None:
        """Waits for the work that goes on after the response. Its results still show in the editor."""
        if self._review:
            with suppress(SquadError):
                await self._review.finish()
        if self._opinion:
            await self._opinion

    async def _respond(self, asked_at: float) -> Response:
        event, table = self._event, turns(self._store)
        stored = table.get(event.conversation)
        begin_ahead(self._snapshot, Scope("diff", stored.tree if stored else None))
        request = next((each.text for each in reversed(self._messages) if each.role == "user"), "")
        reply = self._reply(stored)
        if reply:
            self._load_sdks_for_audit()
        tree = self._tree()
        key = digest(*map(str, (event, request, reply, len(self._messages), tree, self._settings)))
        last = stored.last if stored and stored.last and stored.last.key == key else None
        # An agent that does not count its attempts may repeat itself, and that must count as a round.
        if stored and last and (last.at > asked_at or (last.complete and event.attempt is not None)):
            turn, text, complete = stored, last.response.request, last.complete
            self._notices = list(last.response.notices)
        else:
            turn = stored if stored and last else ending_turn(stored, event, request)
            turn, text, complete = await self._judge(turn, reply, tree)
        with self._store.transaction():
            latest = table.get(event.conversation)
            if latest and (not stored or latest.began_at != stored.began_at):
                return Response(notices=tuple(self._notices))  # the user has moved on to a newer task
            if handed := take_hand_backs(self._store, event.conversation):
                turn, text = replace(turn, advised=True), f"{handed}\n\n{text}".strip()
            response = Response(text, tuple(self._notices))
            table.put(event.conversation, replace(turn, last=StopRecord(key, time.time(), response, complete)))
        return response

    async def _judge(self, turn: AgentTurn, reply: str, tree: str | None) -> tuple[AgentTurn, str, bool]:
        """Returns the updated turn, the request for the agent if any, and whether every check has run."""
        allowed = self._may_ask_models()
        units = self._units(turn, tree)
        if units:
            self._review = TurnReview(self._workspace, turn, units, checks_only=not allowed)
        subject = self._subject(turn, reply, units) if allowed else None
        verdict = await self._audit(subject)
        if self._review:
            await self._review.wait_for_squad(self._seconds_left())
            if allowed and self._settings.prove_for_agents:
                await self._review.prove(self._models, self._seconds_left())
            self._notices += self._review.notices()
        findings = self._review.blocking() if self._review else []
        unplaced = self._review.blocking_unplaced() if self._review else []
        if verdict.problems or findings or unplaced:
            if turn.rounds < self._settings.quality_gate.max_rounds:
                return replace(turn, rounds=turn.rounds + 1), _keep_working(verdict, findings, unplaced), True
            left = [*map(str, verdict.problems), *(f"{each.place}: {each.title}." for each in findings)]
            left += [f"{each.path}: {each.title}." for each in unplaced]
            self._notices.append(f"This turn still fails after {count(turn.rounds, 'revision')}. {' '.join(left)}")
        advice = await self._second_opinion(turn, subject) if subject and not turn.advised else ""
        return replace(turn, advised=turn.advised or bool(advice)), advice, allowed and verdict.state != "unaudited"

    def _load_sdks_for_audit(self) -> None:
        """They then load while git works."""
        settings = self._settings
        if settings.quality_gate.audited and all(consent.turn_consents(self._workspace, settings).values()):
            self._models.load_sdks(consent.turn_routes(settings))

    def _reply(self, stored: AgentTurn | None) -> str:
        noted = stored.reply[1] if stored and stored.reply[0] == self._event.step else ""
        spoken = [each for each in self._messages if each.role != "tool"]
        in_transcript = spoken[-1].text if spoken and spoken[-1].role == "assistant" else ""
        return self._event.text or noted or in_transcript

    def _tree(self) -> str | None:
        try:
            return snapshot_tree(self._workspace.repository, self._snapshot.gate)
        except SquadError as error:
            self._notices.append(f"No change was reviewed: {error}")
            return None

    def _units(self, turn: AgentTurn, tree: str | None) -> list[Unit] | None:
        """What the turn has changed; None if that cannot be known."""
        if tree is None:
            return None
        if tree == turn.tree:
            return []
        try:
            plan = plan_review(self._snapshot, ReviewRequest(Scope("diff", turn.tree)))
        except SquadError as error:
            self._notices.append(f"No change was reviewed: {error}")
            return None
        if not plan.units:  # or else the review names them
            self._notices += [f"{each.path} was not reviewed: {each.reason}." for each in plan.skipped if each.unread]
        return plan.units

    def _may_ask_models(self) -> bool:
        if not consent.turn_routes(self._settings):
            self._notices.append(NO_MODEL)
            return False
        answers = consent.turn_consents(self._workspace, self._settings)
        if unasked := [name for name, answer in answers.items() if answer is None]:
            self._notices.append(
                f"No model checked this turn: you have not agreed to send turns in {self._workspace.root.name} to "
                f"{' and '.join(unasked)}. Run `review-squad hook allow` there, or add --no to end this notice."
            )
        return all(answers.values())

    def _subject(self, turn: AgentTurn, reply: str, units: list[Unit] | None) -> Subject | None:
        settings = self._settings
        if not settings.quality_gate.audited and settings.second_opinion.mode == "off":
            return None
        if not reply:
            self._notices.append("The reply was not checked: the agent gave neither its text nor a transcript of it.")
            return None
        # Without the turn's start, a clean working tree may only mean that the agent has committed.
        change = None
        if units or (units is not None and turn.tree):
            change = change_evidence(units, own=bool(turn.tree))
        name = digest(self._event.conversation, str(turn.began_at), reply)[:6]
        return turn_subject(
            name,
            self._snapshot,
            settings.second_opinion,
            messages=self._messages,
            change=change,
            request=turn.request,
            reply=reply,
        )

    async def _audit(self, subject: Subject | None) -> Audit:
        if not subject or not self._settings.quality_gate.audited:
            return Audit("off")
        verdict = Audit("unaudited", error="Set `quality_gate.model` or `model`.")
        if route := self._settings.quality_gate.model or self._settings.model:
            try:
                verdict = await asyncio.wait_for(audit(self._models, route, subject), self._seconds_left())
            except TimeoutError:
                verdict = Audit("unaudited", error=f"{route} was too slow. Set a faster `quality_gate.model`.")
        if verdict.error:
            self._notices.append(f"The reply was not audited. {verdict.error}")
        return verdict

    async def _second_opinion(self, turn: AgentTurn, subject: Subject) -> str:
        """Asks for one, and returns what `auto` hands back. `auto` waits, as nothing can wake an agent later."""
        settings, records = self._settings.second_opinion, OpinionRecords(self._store)
        if settings.mode == "off":
            return ""
        record = records.add("turn", self._event.conversation, self._event.agent, turn.request, subject)
        if not record:
            return ""  # this reply has been judged before
        self._opinion = asyncio.create_task(records.judge(self._models, record))
        if settings.mode != "auto" or not settings.auto_revisions:
            return ""
        await asyncio.wait([self._opinion], timeout=self._seconds_left())
        if self._opinion.done() and self._opinion.result().opinion.verdict in ("concern", "disagree"):
            return message_for_agent(judged_reply(self._opinion.result()), automatic=True)
        return ""

    def _seconds_left(self) -> float:
        return max(0.0, self._deadline - time.time())


def _keep_working(verdict: Audit, findings: Sequence[Finding], unplaced: Sequence[Unplaced]) -> str:
    return prompts.render(
        "agents/keep_working",
        mark=MARK,
        problems=verdict.problems,
        findings=findings[:MAX_FINDINGS],
        unplaced=unplaced[:MAX_FINDINGS],
    )
