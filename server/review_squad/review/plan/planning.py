"""Turns a scope into the units that are to be read, and names what is not. No model is involved."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from review_squad.domain.request import ReviewRequest
from review_squad.domain.result import Skipped
from review_squad.repo.change import Change, FileChange, read_change
from review_squad.repo.snapshot import Snapshot
from review_squad.review.plan.batches import UnitWithEvidence, render_batch
from review_squad.review.plan.evidence.importers import importers_of
from review_squad.review.plan.evidence.ranking import Evidence, gather
from review_squad.review.plan.rules.selection import rules_for
from review_squad.review.plan.units.cutting import units_of
from review_squad.review.plan.units.long_lines import MAX_LINE_CHARS
from review_squad.review.plan.units.unit import Unit
from review_squad.syntax.outline import syntax_errors
from review_squad.syntax.symbols import Symbols
from review_squad.syntax.word_index import Vocabulary

WARM_FILES = 60
SYNTAX_ERROR = "has a new syntax error, and waits for the next save"

# Returns a unit's evidence if another process has gathered it. It also takes the number of units in the change.
ReadyEvidence = Callable[[Unit, int], Evidence | None]


class ReviewPlan:
    """A change, and the units of the files that have been added so far."""

    def __init__(self, change: Change, *, automatic: bool = False) -> None:
        self.snapshot, self.files, self.notices = change.snapshot, change.files, change.notices
        self.base = change.base  # the revision that the change is compared with
        self.units: list[Unit] = []
        self.held_back: list[Unit] = []  # half-written, so only the built-in checks read them
        self.skipped = list(change.skipped)
        self.sections: dict[str, list[str]] = {}  # by path, the paths that were added together with it
        self._automatic = automatic
        self._cut: dict[str, _CutFile] = {}  # by path

    def units_in(self, file: FileChange) -> list[Unit]:
        """Those that reviewers are to read, whether or not the file has been added. The first call parses it."""
        return self._cut_file(file).units

    def has_units(self, keys: Iterable[str]) -> bool:
        """Whether the change has a unit for each of these keys. It parses files until they are all found."""
        missing = set(keys)
        for file in sorted(self.files, key=lambda each: each.new.path not in self._cut):
            if missing:
                missing -= {unit.key for unit in self.units_in(file)}
        return not missing

    def add(self, section: Sequence[FileChange]) -> None:
        paths = [file.new.path for file in section]
        self.sections |= dict.fromkeys(paths, paths)
        for file in section:
            cut = self._cut_file(file)
            self.units += cut.units
            self.held_back += cut.held_back
            self.skipped += _left_out(file, [*cut.units, *cut.held_back])

    def _cut_file(self, file: FileChange) -> "_CutFile":
        if cut := self._cut.get(file.new.path):
            return cut
        units = units_of(file)
        waiting = _half_written(file, units) if self._automatic else set()
        cut = _CutFile([each for each in units if each not in waiting], [each for each in units if each in waiting])
        return self._cut.setdefault(file.new.path, cut)  # another thread may have been quicker


@dataclass(frozen=True)
class _CutFile:
    units: list[Unit]
    held_back: list[Unit]


def plan_review(working: Snapshot, request: ReviewRequest, change: Change | None = None) -> ReviewPlan:
    """Plans the whole change at once."""
    plan = ReviewPlan(change or read_change(working, request.scope), automatic=request.automatic)
    plan.add(plan.files)
    return plan


def _left_out(file: FileChange, units: Sequence[Unit]) -> Iterator[Skipped]:
    """Names what reviewers are not shown of a file's change."""
    path = file.new.path
    if not units:
        yield Skipped(path, "only its layout changed", layout=True)
    notes = [note for unit in units for note in unit.notes]
    data = [note.values[0] for note in notes if note.kind in ("data", "removed data", "long data")]
    cut = [note.values[0] for note in notes if note.kind == "long code"]
    if cut:
        yield Skipped(path, f"code beyond the first {MAX_LINE_CHARS:,} characters of {_lines(cut)}", unread=True)
    elif data:
        yield Skipped(path, f"embedded data at {_lines(data)}")


def _lines(numbers: Sequence[object]) -> str:
    first, *others = dict.fromkeys(numbers)
    return f"line {first} and {len(others):,} more" if others else f"line {first}"


def _half_written(file: FileChange, units: Sequence[Unit]) -> set[Unit]:
    """The units that a new syntax error may have caused.

    An open bracket can swallow the functions after it, which then look removed, and no layout is proved beside it.
    """
    if not any(unit.newly_broken for unit in units) or syntax_errors(file.new) <= syntax_errors(file.old):
        return set()
    return {unit for unit in units if unit.newly_broken or unit.may_be_layout or not unit.blocks}


def with_evidence(symbols: Symbols, units: Sequence[Unit], *, evidence: bool = True) -> list[UnitWithEvidence]:
    """Adds related code and the project's rules to each unit, unless `evidence` is off."""
    rules = rules_for(symbols.snapshot, {unit.path for unit in units}) if evidence else {}
    items = [UnitWithEvidence(unit, Evidence(), rules.get(unit.path, ())) for unit in units]
    if evidence:
        add_evidence(symbols, items, len(items))
    return items


def add_evidence(
    symbols: Symbols, items: Sequence[UnitWithEvidence], in_change: int, ready: ReadyEvidence = lambda *_: None
) -> None:
    """Gives some units their related code. `in_change` counts the units of the whole change."""
    for item in items:
        unit = item.unit
        evidence = ready(unit, in_change) or gather(symbols, [unit], in_change)[unit]
        if unit.file and any(note.kind == "renamed" for note in unit.notes):
            evidence.excerpts[:0] = importers_of(symbols.snapshot, unit.file)
        item.evidence = evidence


def warm_up(working: Snapshot, request: ReviewRequest) -> None:
    """Parses what a review would, so that the real one finds it parsed. A very large change is left alone."""
    change = read_change(working, request.scope, most_files=WARM_FILES)
    items = with_evidence(Symbols(change.snapshot), plan_review(working, request, change).units)
    render_batch(items[:1])  # compiles the template
    sources = filter(None, map(working.get, request.scope.paths))
    for language in {source.language for source in sources if source.language}:
        Vocabulary(working, language)
