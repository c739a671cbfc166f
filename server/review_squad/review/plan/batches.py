"""Writes a batch of units out for a model. `packing` decides which units share one."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, zip_longest

from review_squad import prompts
from review_squad.domain.finding import Finding, Place
from review_squad.domain.text import one_line, shorten
from review_squad.repo.source import Source
from review_squad.review.plan.evidence.excerpts import Excerpt
from review_squad.review.plan.evidence.ranking import Evidence
from review_squad.review.plan.rules.selection import Rule, merged
from review_squad.review.plan.units.cutting import ROW_OVERHEAD, in_order
from review_squad.review.plan.units.unit import Row, Unit, context_rows
from review_squad.syntax.extents import enclosing_extent

MAX_EARLIER_FINDINGS = 100  # listed in one request
MAX_TEST_CHARS = 3600  # of the nearest tests, in one request
_MAX_SEARCHED_NAMES = 12  # whose test files one request names
_TAG_CHARS = 30  # around a file's lines, besides its path
_GAP_CHARS = 8  # an excerpt's blank lines and `@@`

PathAndLine = tuple[str, int]
ContextLines = dict[Source, list[int]]  # lines of context, in the order in which they are shown


@dataclass(eq=False)
class UnitWithEvidence:
    """A unit with all that is sent along with it."""

    unit: Unit
    evidence: Evidence
    rules: tuple[Rule, ...]

    @cached_property
    def shown_lines(self) -> set[PathAndLine]:
        """The path and number of each line in its rows and its evidence."""
        rows = {(self.unit.path, row.line) for row in self.unit.rows}
        return rows | evidence_lines([self])

    def shows(self, place: Place) -> bool:
        return self.unit.holds(place) or (place.path, place.line) in self.shown_lines


def render_batch(batch: Sequence[UnitWithEvidence]) -> str:
    """Writes out units with their rules and evidence.

    Every line of the user's text starts with a number or a space, so none can pass for our markup.
    """
    parts = render_background(batch), *map(render_context, context_sections(batch)), render_change(batch)
    return "\n".join(filter(None, parts))


def render_background(batch: Sequence[UnitWithEvidence], dismissals: Sequence[Finding] = ()) -> str:
    """The rules, and what the user has dismissed."""
    return prompts.render(
        "review/background",
        rules={quoted(rule.path): rule for rule in merged(each for item in batch for each in item.rules)},
        dismissals=[_dismissal(finding) for finding in dismissals],
    )


def context_sections(batch: Sequence[UnitWithEvidence]) -> tuple[ContextLines, ContextLines]:
    """The evidence from other files, and that from the units' own files, which an edit may renumber."""
    changed = {item.unit.path for item in batch}
    shown = _row_lines(batch) | {(path, line) for path, lines in _evidence_inside(batch).items() for line in lines}
    elsewhere = (each for each in _excerpts(batch) if each.source.path not in changed)
    own = (each for each in _excerpts(batch) if each.source.path in changed)
    return _section(elsewhere, shown), _section(own, shown)


def render_context(section: ContextLines) -> str:
    return prompts.render("review/context", context=_by_quoted_path(section))


def render_change(batch: Sequence[UnitWithEvidence], earlier: Sequence[Finding] = ()) -> str:
    """The units' lines, and the earlier findings."""
    by_path = defaultdict(list)
    for item in batch:
        by_path[item.unit.path].append(item.unit)
    inside = _evidence_inside(batch)
    return prompts.render(
        "review/change",
        files=[_file(units, inside[path]) for path, units in by_path.items()],
        all_uses=list(dict.fromkeys(name for item in batch for name in item.evidence.all_uses)),
        earlier=earlier[:MAX_EARLIER_FINDINGS],
    )


def render_tests(batch: Sequence[UnitWithEvidence]) -> str:
    """Which test files name the changed code, and the nearest tests that `render_batch` does not show.

    Each unit gets one test before any gets a second.
    """
    shown = _row_lines(batch) | evidence_lines(batch)
    tests = filter(None, chain(*zip_longest(*(item.evidence.tests for item in batch))))
    context = context_of(_that_fit(tests, shown, MAX_TEST_CHARS), shown)
    searched = {name: paths for item in batch for name, paths in item.evidence.searched_tests.items()}
    listed = dict(islice(searched.items(), _MAX_SEARCHED_NAMES))
    found = {name: (quoted(paths[0]), len(paths) - 1) for name, paths in listed.items() if paths}
    absent = [name for name, paths in listed.items() if not paths]
    return prompts.render("review/tests", context=context, found=found, absent=absent) if context or listed else ""


def evidence_cutoff(batch: Sequence[UnitWithEvidence], chars: int) -> float:
    """The least worth down to which the batch's evidence fits in `chars`."""
    ranked = sorted((each for item in batch for each in item.evidence.excerpts), key=lambda each: -each.worth)
    count = len(list(_that_fit(ranked, _row_lines(batch), chars)))
    if count == len(ranked):
        return 0
    refused = ranked[count].worth
    # Halfway, so that a slight change in an excerpt's worth seldom takes it across.
    return (refused + min((each.worth for each in ranked if each.worth > refused), default=2)) / 2


def _that_fit(excerpts: Iterable[Excerpt], shown: set[PathAndLine], chars: int) -> Iterator[Excerpt]:
    """Yields excerpts in order until they pass `chars` characters. Lines that are in `shown` cost nothing."""
    shown, paths = set(shown), set()
    for excerpt in excerpts:
        path = excerpt.source.path
        if lines := {line for line in excerpt.lines if (path, line) not in shown}:
            chars -= sum(len(row.text) + ROW_OVERHEAD for row in context_rows(excerpt.source, lines))
            chars -= _GAP_CHARS if path in paths else len(path) + _TAG_CHARS
            shown.update((path, line) for line in lines)
            paths.add(path)
        if chars < 0:
            return
        yield excerpt


def _excerpts(batch: Sequence[UnitWithEvidence]) -> list[Excerpt]:
    """By path, as the order of worth shifts with every edit."""
    return sorted((each for item in batch for each in item.evidence.excerpts), key=lambda each: each.source.path)


def evidence_lines(batch: Sequence[UnitWithEvidence]) -> set[PathAndLine]:
    return {(each.source.path, line) for item in batch for each in item.evidence.excerpts for line in each.lines}


def _row_lines(batch: Sequence[UnitWithEvidence]) -> set[PathAndLine]:
    return {(item.unit.path, row.line) for item in batch for row in item.unit.rows if row.sign != "-"}


def quoted(text: str) -> str:
    """A path as a string of one line."""
    return json.dumps(one_line(text) if "\n" in text else text.encode(errors="replace").decode(), ensure_ascii=False)


def context_of(excerpts: Iterable[Excerpt], shown: set[PathAndLine]) -> Mapping[str, str]:
    """By quoted path, the lines of `excerpts` that are not shown already."""
    return _by_quoted_path(_section(excerpts, shown))


def _section(excerpts: Iterable[Excerpt], shown: set[PathAndLine]) -> ContextLines:
    lines: dict[Source, set[int]] = defaultdict(set)
    for excerpt in excerpts:
        lines[excerpt.source] |= {line for line in excerpt.lines if (excerpt.source.path, line) not in shown}
    return {source: sorted(numbers) for source, numbers in lines.items() if numbers}


def _by_quoted_path(section: ContextLines) -> dict[str, str]:
    return {quoted(source.path): hunks(context_rows(source, lines), source) for source, lines in section.items()}


def hunks(rows: Iterable[Row], source: Source) -> str:
    """Each row as its number, its sign and its text. A removed row has no number, and `@@` marks a gap."""
    lines: list[str] = []
    expected = None
    for row in rows:
        if expected is not None and row.line > expected:
            is_blank = row.line - expected < 3 and not source.lines(expected, row.line - 1).strip()
            lines += [""] if is_blank else ["@@"]
        number = " " * len(str(row.line)) if row.sign == "-" else str(row.line)
        # White space at the end of a changed line may be the very change.
        lines.append(f"{number} {row.sign}{row.text}" if row.sign != " " else f"{number}  {row.text}".rstrip())
        expected = row.line if row.sign == "-" else row.line + 1
    return "\n".join(lines)


def _evidence_inside(batch: Sequence[UnitWithEvidence]) -> dict[str, set[int]]:
    """By path, the lines of evidence in a function or record that the change shows in part. They go with the change."""
    units = (item.unit for item in batch if item.unit.source.language)
    extents = {(unit.path, enclosing_extent(unit.source, unit.line)) for unit in units}
    lines = {(path, line) for path, extent in extents for line in extent} - _row_lines(batch)
    inside = defaultdict(set)
    for path, line in lines.intersection(chain(*(item.shown_lines for item in batch))):
        inside[path].add(line)
    return inside


def _file(units: Sequence[Unit], further_lines: Iterable[int]) -> dict[str, object]:
    """The units of one file, with each line once."""
    source = units[0].source
    change = next((unit.file for unit in units if unit.file), None)
    rows = [row for unit in units for row in unit.rows] + context_rows(source, further_lines)
    added = {row.line for row in rows if row.sign == "+"}
    distinct = dict.fromkeys(row for row in rows if row.sign != " " or row.line not in added)
    return {
        "path": quoted(source.path),
        "renamed_from": quoted(change.old.path) if change and change.renamed else None,
        "deleted": bool(change and change.deleted),
        "is_utf8": source.is_utf8,
        "notes": list(dict.fromkeys(note for unit in units for note in unit.notes)),
        "text": hunks(in_order(distinct), source),
    }


def _dismissal(finding: Finding) -> tuple[str, str, str]:
    reason = next((event.reason for event in reversed(finding.history) if event.kind == "dismissed"), "")
    return finding.kind or finding.reviewer, shorten(finding.title, 80), shorten(one_line(reason), 160)
