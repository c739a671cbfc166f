"""Second opinions on published findings, and what the `auto` mode does with them."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from review_squad.critique.finding_context import changes_named_by, finding_context, render_finding
from review_squad.critique.opinion import Judgement, Subject, render_subjects, second_opinion
from review_squad.critique.reconsider import author_of, reconsider
from review_squad.domain.errors import SquadError
from review_squad.domain.finding import CHECKS, SECOND_OPINION, Finding, Opinion
from review_squad.domain.result import Unplaced
from review_squad.domain.text import digest
from review_squad.findings.anchors import anchors_for
from review_squad.findings.events import OpinionEnded, OpinionGiven, Upheld
from review_squad.findings.grouping import have_one_cause
from review_squad.findings.locate import locate, refreshed
from review_squad.findings.opinions import belongs_to, end_abandoned, request_opinion
from review_squad.findings.store import FindingWriter
from review_squad.models.client import Models
from review_squad.repo.snapshot import Snapshot
from review_squad.review.fingerprints import Fingerprints, cited_names
from review_squad.review.intent import recall_intent
from review_squad.review.plan.units.unit import Unit
from review_squad.review.reply import ReportedFinding
from review_squad.review.run.collector import FindingCollector
from review_squad.review.tools import replay
from review_squad.review.tools.shown_results import render_tool_results
from review_squad.store.repository import Store
from review_squad.syntax.symbols import Symbols

SUBJECTS_PER_REQUEST = 20
MAX_OTHERS = 150  # findings that are only listed, so that a subject can name one as its cause
MAX_TOOL_RESULTS = 12  # in one request, the latest
MAX_EVIDENCE_CHARS = 160_000
MAX_MISSED = 20


def end_abandoned_opinions(store: Store) -> None:
    end_abandoned(FindingWriter(store))


@dataclass
class Critic:
    store: Store
    models: Models
    symbols: Symbols  # of the version that the findings are placed in
    changed: Sequence[Unit]
    current: Callable[[], Snapshot]  # that version as it is by now
    on_finding: Callable[[Finding], None]
    quiet: bool = False
    unplaced: list[Unplaced] = field(default_factory=list)  # what it added with a quote that is nowhere in the code
    _broken_routes: dict[str, str] = field(default_factory=dict)  # those that will fail again, and why

    def __post_init__(self) -> None:
        self._writer = FindingWriter(self.store)
        self._fingerprints = Fingerprints(self.symbols)

    def take(self, groups: Sequence[Finding], *, retry: bool = False) -> list[Finding]:
        """Reserves, and returns, the groups that nobody has judged or is judging.

        Their opinions are pending from now on, so a call of `judge` or `end` must follow.
        """
        settings = self.models.settings
        if settings.second_opinion.mode == "off":
            return []
        wanted = [each for each in groups if each.state == "open" and each.reviewer not in (CHECKS, SECOND_OPINION)]
        # Each request may be followed by a reconsideration.
        seconds = 2 * settings.timeout_seconds * (2 + len(wanted) // SUBJECTS_PER_REQUEST)
        taken = []
        with self.store.transaction():
            for group in wanted:
                request = request_opinion(seconds, retry=retry, fingerprint=next(reversed(group.fingerprints), None))
                stored = self._writer.record(group.id, request)
                if stored and belongs_to(stored.opinion, request):
                    taken.append(replace(group, opinion=stored.opinion))
        for group in taken:
            self.on_finding(group)
        return taken

    async def judge(self, taken: Sequence[Finding], everything: Sequence[Finding] = ()) -> list[Finding]:
        """Asks for an opinion on each group that `take` returned, and returns the findings that the critic added.

        `everything` is all of the review's groups, which these may share a cause with. None is left pending.
        """
        added: list[Finding] = []
        reason = "It was stopped."
        try:
            for route, groups in self._requests(taken):
                judgement = await self._ask(route, groups, [*everything, *taken])
                opinions = await asyncio.to_thread(self._with_fingerprints, groups, judgement)
                for group in groups:
                    assert group.opinion
                    self._writer.record(group.id, OpinionGiven(group.opinion, opinions[group.id]))
                    self.on_finding(group)
                added += await self._add_missed(judgement.missed, route)
                await asyncio.gather(*(self._send_back(group, opinions[group.id]) for group in groups))
        except SquadError as error:
            reason = str(error)
            self.models.notify(f"The second opinion failed: {reason}")
        finally:
            self.end(taken, reason)
        return added

    def end(self, taken: Sequence[Finding], reason: str = "It was stopped.") -> None:
        """Gives up what `take` returned, so that other processes stop waiting. What is still pending has failed."""
        with self.store.transaction():
            for group in taken:
                assert group.opinion
                self._writer.record(group.id, OpinionEnded(group.opinion, reason))
        for group in taken:
            self.on_finding(group)

    def _requests(self, groups: Sequence[Finding]) -> Iterator[tuple[str, list[Finding]]]:
        """Shares the groups out among requests, each with its route."""
        settings = self.models.settings
        by_route = defaultdict(list)
        for group in groups:
            # A reviewer whose own route was rejected has fallen back to the default one.
            fell_back = group.route is not None and group.route == settings.model
            author = group.route if group.route and fell_back else author_of(settings, group).route
            by_route[settings.second_opinion.model or author].append(group)
        for route, own in by_route.items():
            yield from ((route, own[at : at + SUBJECTS_PER_REQUEST]) for at in range(0, len(own), SUBJECTS_PER_REQUEST))

    async def _ask(self, route: str, groups: list[Finding], everything: Sequence[Finding]) -> Judgement:
        if route in self._broken_routes:
            failed = Opinion("failed", route=route, error=self._broken_routes[route])
            return Judgement(dict.fromkeys((each.id for each in groups), failed))
        evidence = await self._evidence(groups)
        if sum(map(len, evidence)) > MAX_EVIDENCE_CHARS and len(groups) > 1:
            return await self._ask_in_halves(route, groups, everything)
        subjects = [Subject(each.id, render_finding(each), evidence) for each in groups]
        others = {each.id: each for each in everything if each.state == "open" and each.reviewer != CHECKS}
        for group in groups:
            others.pop(group.id, None)
        listed = list(others.values())[:MAX_OTHERS]
        request = digest(route, render_subjects(subjects, listed))
        if agreed := _agreed_before(groups, request):
            return Judgement(agreed)
        judgement = await second_opinion(self.models, route, subjects, listed)
        judgement.opinions = {name: replace(each, request=request) for name, each in judgement.opinions.items()}
        trouble = judgement.error.trouble if judgement.error else None
        if trouble == "overflow" and len(groups) > 1:
            return await self._ask_in_halves(route, groups, everything)
        if trouble not in (None, "invalid", "overflow"):
            self._broken_routes[route] = str(judgement.error)
        if error := next((each.error for each in judgement.opinions.values() if each.error), None):
            self.models.notify(f"The second opinion failed, so findings are unchecked: {error} `retry` asks again.")
        return judgement

    async def _ask_in_halves(self, route: str, groups: list[Finding], everything: Sequence[Finding]) -> Judgement:
        first = await self._ask(route, groups[: len(groups) // 2], everything)
        second = await self._ask(route, groups[len(groups) // 2 :], everything)
        return Judgement(first.opinions | second.opinions, first.missed + second.missed)

    async def _evidence(self, groups: Sequence[Finding]) -> tuple[str, ...]:
        """Returns the groups' code and their reviewers' tool results, as the critic has no tools of its own."""
        code = await asyncio.to_thread(finding_context, self.symbols, groups, self.changed)
        calls = dict.fromkeys(each.call for group in groups for each in group.tool_results)
        results = await replay(self.symbols, list(calls)[-MAX_TOOL_RESULTS:], self.models.settings.deny_tools)
        intent = recall_intent(self.store, groups)
        evidence = (code, *render_tool_results(results, shown=code))
        return (intent, *evidence) if intent else evidence

    def _with_fingerprints(self, groups: Sequence[Finding], judgement: Judgement) -> dict[str, Opinion]:
        """Adds to each opinion what it rests on, with the symbols that its comments name and the changes shown."""
        opinions = {}
        for group in groups:
            opinion = judgement.opinions[group.id]
            commented = cited_names(" ".join(each.text for each in opinion.comments))
            changes = (name for unit in changes_named_by([group], self.changed) for _, name in unit.defines[:1])
            cites = dict.fromkeys([*group.cites, *commented, *changes])
            fingerprint = self._fingerprints.take(group.place, list(cites), group.tool_results)
            opinions[group.id] = replace(opinion, fingerprint=fingerprint)
        return opinions

    async def _add_missed(self, missed: Sequence[ReportedFinding], route: str) -> list[Finding]:
        snapshot, language = self.symbols.snapshot, self.models.settings.language
        collector = FindingCollector(
            self.store, snapshot, quiet=self.quiet, on_finding=self.on_finding, language=language
        )
        for reported in missed[:MAX_MISSED]:
            where = reported.path, reported.quote, reported.line, reported.replacement, reported.title
            anchors = anchors_for(snapshot, self.changed, *where)
            if not anchors:
                self.unplaced.append(reported.as_unplaced(SECOND_OPINION, deleted=False))
            if not anchors or anchors[0].is_outdated:
                continue
            claim = reported.as_claim(SECOND_OPINION, anchors[0], route)
            known = [each for each in collector.known(claim.place.path) if each.state == "open"]
            if not any(claim.place.overlaps(each.place) and have_one_cause(claim, each) for each in known):
                collector.add([claim])
        added = []
        for finding in collector.findings.values():
            cites = cited_names(f"{finding.title} {finding.why}")
            fingerprint = await asyncio.to_thread(self._fingerprints.take, finding.place, cites)
            added.append(collector.record(finding, Upheld(fingerprint)) or finding)
        return added

    async def _send_back(self, group: Finding, opinion: Opinion) -> None:
        """In `auto`, has a doubted finding reconsidered. The outcome gets no new opinion, so this cannot loop."""
        settings = self.models.settings.second_opinion
        if settings.mode != "auto" or opinion.verdict not in ("concern", "disagree"):
            return
        latest = next((each for each in refreshed(self.store, [group]) if each.id == group.id), None)
        if not latest or latest.is_closed or sum(each.automatic for each in latest.history) >= settings.auto_revisions:
            return
        if not await asyncio.to_thread(_is_unchanged, self.current(), group, opinion):
            return
        try:
            decided = await reconsider(
                self.store, self.models, self.symbols, latest, self.changed, comments=opinion.comments, automatic=True
            )
            self.on_finding(decided)
        except SquadError as error:
            self.models.notify(f"A finding could not be reconsidered: {error}")


def _agreed_before(groups: Sequence[Finding], request: str) -> dict[str, Opinion] | None:
    """Returns the groups' lapsed opinions, if all answered this very request and have no comment that may be stale.

    An opinion lapses with more code than the critic is shown, such as the rest of a long definition.
    """
    lapsed = ((group.id, each) for group in groups for each in group.lapsed_opinions)
    same = {name: each for name, each in lapsed if each.request == request}
    agreed = {name: each for name, each in same.items() if each.verdict == "agree" and not each.comments}
    return agreed if len(agreed) == len(groups) else None


def _is_unchanged(snapshot: Snapshot, finding: Finding, opinion: Opinion) -> bool:
    """Whether `snapshot` still has the code that the opinion is about."""
    source = snapshot.get(finding.place.path)
    located = locate(finding, source) if source else None
    return bool(located and Fingerprints(Symbols(snapshot)).current(located.place, [opinion.fingerprint]))
