"""What someone needs to judge a finding: its code, the change, and the definitions that it names."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from review_squad import prompts
from review_squad.domain.errors import SquadError
from review_squad.domain.finding import Finding, Origin
from review_squad.domain.request import ReviewRequest
from review_squad.domain.scope import Scope
from review_squad.findings.events import Moved
from review_squad.findings.lifecycle import apply
from review_squad.findings.places import follow
from review_squad.findings.sources import source_for_findings
from review_squad.findings.wording import texts_agree
from review_squad.languages.table import is_test
from review_squad.repo.snapshot import INDEX, Snapshot
from review_squad.review.fingerprints import cited_definitions, cited_names
from review_squad.review.plan.batches import UnitWithEvidence, evidence_lines, render_batch
from review_squad.review.plan.evidence.excerpts import definition_excerpt
from review_squad.review.plan.evidence.ranking import Evidence
from review_squad.review.plan.planning import plan_review, with_evidence
from review_squad.review.plan.units.cutting import row_size
from review_squad.review.plan.units.unit import Unit, unit_around
from review_squad.review.tools.read_file import trimmed
from review_squad.syntax.imports import is_compound
from review_squad.syntax.symbols import Symbols

CITED_BUDGET = 1500
MAX_CHANGED_TESTS = 8  # units that are shown with a finding about tests
MAX_NAMED_CHANGES = 3  # further changed units, for each finding
NAMED_CHANGES_CHARS = 6000
_SAME_WORDS = 0.8  # the share of words above which a report only repeats another


def version_with(working: Snapshot, finding: Finding) -> tuple[Snapshot, Finding]:
    """Finds a group's code in the working tree, the index or its own commit. Returns that version, and the group."""
    for snapshot in (working, working.at(INDEX), *([working.at(finding.origin.revision)] if finding.origin else [])):
        placed = [_placed(member, snapshot) for member in finding.members]
        if placed[0]:
            return snapshot, replace(placed[0], also=tuple(filter(None, placed[1:])))
    if not working.get(finding.place.path) and source_for_findings(working, finding.place.path):
        raise SquadError(f"Finding {finding.id} is in {finding.place.path}, which is private: no model may read it.")
    raise SquadError(f"The code of finding {finding.id} is no longer in {finding.place.path}. Review it again.")


def _placed(finding: Finding, snapshot: Snapshot) -> Finding | None:
    source = snapshot.get(finding.place.path)
    place = source and follow(finding.place, source)
    return apply(finding, Moved(place)) if place else None


def changed_units(snapshot: Snapshot, path: str, origin: Origin | None = None) -> list[Unit]:
    """Returns what this version changes in a file, for when the review that made a finding is over.

    In the working tree, a finding from a commit's review is shown with that commit's change as well.
    """
    if snapshot.revision is None:
        commit = snapshot.repository.commit(origin.revision) if origin and origin.revision else None
        scope = Scope("diff", commit and snapshot.repository.parent(commit), (path,))
    else:
        scope = Scope("commit", snapshot.revision) if snapshot.revision else Scope("staged")
    return [unit for unit in plan_review(snapshot.at(None), ReviewRequest(scope)).units if unit.path == path]


def finding_context(symbols: Symbols, findings: Sequence[Finding], changed: Sequence[Unit]) -> str:
    """Writes out the code of findings that are placed in the snapshot of `symbols`. Reads that snapshot."""
    units: dict[tuple[str, int], Unit] = {}
    cited = []
    for finding in (member for group in findings for member in group.members):
        around = unit_around(symbols.snapshot.read(finding.place.path), finding.place)
        covering = [unit for unit in changed if unit.holds(finding.place)]
        causes = [unit for unit in changed if any(name in finding.cites for _, name in unit.defines)][:3]
        units |= {(unit.path, -unit.line): unit for unit in (*covering, *causes)} | {(around.path, around.line): around}
        wording = _wording(finding)
        # Prose may name a symbol with nothing to mark it as one, as in "normalise does not exist".
        used = [
            use.name
            for each in around.statements
            for use in each.uses
            if re.search(rf"\b{re.escape(use.name)}\b", wording)
        ]
        definitions = cited_definitions(symbols, around, dict.fromkeys([*cited_names(wording), *used, *finding.cites]))
        cited += [definition_excerpt(each, CITED_BUDGET) for each in definitions[:8]]
    about_tests = [finding.place for finding in findings if finding.reviewer == "tests"]
    if about_tests:
        changed_tests = [unit for unit in changed if is_test(unit.path)]
        units |= {(unit.path, -unit.line): unit for unit in changed_tests[:MAX_CHANGED_TESTS]}
    items = with_evidence(symbols, sorted(units.values(), key=lambda unit: (unit.path, unit.line)))
    items = [replace(item, evidence=item.evidence.core) for item in items]  # what a verdict on a finding rests on
    cited += [test for item in items if any(map(item.unit.holds, about_tests)) for test in item.evidence.tests]
    items[-1].evidence.excerpts += cited
    items += [UnitWithEvidence(unit, Evidence(), ()) for unit in _changes_in_evidence(items, changed)]
    whole = {item.unit for item in items}
    named = (trimmed(unit) for unit in changes_named_by(findings, changed) if unit not in whole)
    return render_batch([*items, *(UnitWithEvidence(unit, Evidence(), ()) for unit in _that_fit(named))])


def changes_named_by(findings: Sequence[Finding], changed: Sequence[Unit]) -> list[Unit]:
    """Returns the changed units that define, add or remove a name which the findings cite or quote, nearest first."""
    members = [member for group in findings for member in group.members]
    names = {name for each in members for text in (_wording(each), each.place.quote) for name in cited_names(text)}
    wording, paths = " ".join(map(_wording, members)), {each.place.path for each in members}

    def shared_names(unit: Unit) -> int:
        used = {use.name for each in (*unit.changed, *unit.removed) for use in each.uses if is_compound(use.name)}
        is_file_named = unit.path not in paths and posixpath.basename(unit.path) in wording
        return len(names & used) + 2 * len(names & {name for _, name in unit.defines}) + is_file_named

    counts = {unit: count for unit in changed if (count := shared_names(unit))}
    ranked = sorted(counts, key=lambda unit: (is_test(unit.path), -counts[unit], unit.path not in paths))
    return ranked[: MAX_NAMED_CHANGES * len(findings)]


def _that_fit(units: Iterable[Unit]) -> Iterator[Unit]:
    room = NAMED_CHANGES_CHARS
    for unit in units:
        if (size := sum(map(row_size, unit.rows))) <= room:
            room -= size
            yield unit


def _changes_in_evidence(items: Sequence[UnitWithEvidence], changed: Sequence[Unit]) -> list[Unit]:
    """Returns the other changed units that the evidence shows lines of. As mere context they would pass for old."""
    shown = evidence_lines(items)
    own = {item.unit for item in items}
    others = (unit for unit in changed if unit not in own)
    return [unit for unit in others if any((unit.path, row.line) in shown for row in unit.rows if row.sign != " ")]


def render_finding(finding: Finding) -> str:
    """Writes out a group. A member whose words add nothing to the lead's is only named."""
    also = [(each, texts_agree(_wording(each), _wording(finding), _SAME_WORDS)) for each in finding.also]
    return prompts.render("critique/finding", finding=finding, also=also)


def _wording(finding: Finding) -> str:
    return f"{finding.title} {finding.why}"
