"""A finding, its place in the code, and what has been said about it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, get_args

from review_squad.domain.cell import CellPlace

Severity = Literal["critical", "high", "medium", "low", "info"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
State = Literal["open", "resolved", "dismissed", "withdrawn"]
Verdict = Literal["agree", "concern", "disagree"]

CHECKS = "checks"  # the reviewer key of the built-in checks
SECOND_OPINION = "second-opinion"  # the reviewer key of what the second opinion adds
SUPPORTING_REVIEWERS = frozenset({"tests", "style"})  # they report on how code is kept, not on bugs in it


def at_least(severity: Severity, floor: Severity) -> bool:
    return SEVERITIES.index(severity) <= SEVERITIES.index(floor)


def worst(severities: Iterable[Severity]) -> Severity:
    return min(severities, key=SEVERITIES.index)


@dataclass(frozen=True)
class Place:
    """Quoted code in one version of a file, with enough around it to find it in another.

    Lines count from 1, as git counts them. Columns count characters from 0, and the end is exclusive.
    """

    path: str
    quote: str
    line: int
    column: int
    end_line: int
    end_column: int
    excerpt: str = ""  # its first few lines, whole
    above: str = ""  # the code just before and after, without white space
    below: str = ""
    twins: int = 1  # how often the quote occurs in the file
    rival: int = -1  # how much of `above` and `below` the most similar other occurrence shares
    cell: CellPlace | None = None  # in a notebook, where the lines above are those of its cells as one script

    @property
    def in_file(self) -> "Place":
        """This place with the lines and columns that its file has on disk. Show this one to people and tools."""
        return self._at(*self.cell.in_file) if self.cell else self

    @property
    def in_cell(self) -> "Place":
        """This place as if its notebook's cell were a file."""
        return replace(self._at(*self.cell.in_cell), cell=None) if self.cell else self

    def _at(self, line: int, column: int, end_line: int, end_column: int) -> "Place":
        return replace(self, line=line, column=column, end_line=end_line, end_column=end_column)

    def overlaps(self, other: "Place") -> bool:
        """Whether the two share a line."""
        return self.path == other.path and self.line <= other.end_line and other.line <= self.end_line

    def touches(self, other: "Place") -> bool:
        """Whether the two share a character."""
        later_start = max((self.line, self.column), (other.line, other.column))
        earlier_end = min((self.end_line, self.end_column), (other.end_line, other.end_column))
        return self.path == other.path and later_start < earlier_end

    def __str__(self) -> str:
        where = f"{self.path}:{self.in_file.line}"
        return f"{where} (cell {self.cell.number}, line {self.cell.in_cell[0]})" if self.cell else where


@dataclass(frozen=True)
class ToolResult:
    """A model's call of a reading tool, with a digest of what it was shown."""

    name: str
    arguments: str  # JSON
    digest: str = ""
    # For part of a file: its first block and their number, which find that part again after it has moved.
    first_block: str = ""
    blocks: int = 0
    old_file: str = ""  # `REVISION:PATH`, if the call read a file's old version or its diff
    files_digest: str = ""  # for a search: its exact output, and the files that it matched

    @property
    def call(self) -> "ToolResult":
        """The call alone, without what it showed."""
        return ToolResult(self.name, self.arguments, old_file=self.old_file)


@dataclass(frozen=True)
class CodeFingerprint:
    """What a verdict rests on. The verdict lapses when the same things no longer give the same digest."""

    digest: str
    # `evidence` is the finding's code and what a reviewer is shown with it; `calls` is that code and all that it
    # runs; `uses` is only the definitions that the quoted statement uses. Each also covers the definitions of `cites`,
    # and `tool_results`.
    covers: Literal["evidence", "calls", "uses"] = "evidence"
    cites: tuple[str, ...] = ()
    tool_results: tuple[ToolResult, ...] = ()
    paths: tuple[str, ...] = ()  # the other files that it draws on
    guards: tuple[str, ...] = ()  # the keys of statements that must still come before the finding, in its function


@dataclass(frozen=True)
class Comment:
    text: str
    quote: str | None = None  # None for a general comment


@dataclass(frozen=True)
class Opinion:
    state: Literal["pending", "completed", "failed"]
    verdict: Verdict | None = None
    comments: tuple[Comment, ...] = ()
    route: str | None = None
    error: str | None = None
    same_as: str | None = None  # the id of the finding that names this one's cause
    fingerprint: CodeFingerprint | None = None
    request: str = ""  # a digest of what the critic was sent
    # The process that is asking for it or acting on it, and the time after which nobody waits for that process.
    owner: str | None = None
    deadline: float = 0


@dataclass(frozen=True)
class HistoryEntry:
    """One thing that a person or a reviewer decided about a finding. A revision keeps the wording that it replaced."""

    kind: Literal["kept", "revised", "withdrawn", "dismissed", "restored"]
    at: float
    reason: str = ""
    note: str = ""  # what the reviewer was asked to weigh
    severity: Severity | None = None
    title: str | None = None
    why: str | None = None
    automatic: bool = False  # the `auto` mode asked, not a person


@dataclass(frozen=True)
class Proof:
    outcome: Literal["reproduced", "not reproduced", "inconclusive"]
    reason: str
    test_path: str
    test: str
    output: str
    passes_with_fix: bool | None = None
    fingerprint: CodeFingerprint | None = None
    proved: bool = False  # the test passes with the fix, and so do the nearest tests that passed before
    fix: str = ""  # the diff that the test was last run with
    runner: str = ""

    @property
    def label(self) -> str:
        return "proved" if self.proved else self.outcome


@dataclass(frozen=True)
class Origin:
    """The version that a finding was made in, if not the working tree."""

    revision: str  # a commit, or "" for the index
    code: str  # a digest of the function or statement that held it there


@dataclass(frozen=True)
class Finding:
    """One reviewer's report of one fault. Only `findings.lifecycle` changes one.

    What is shown to a person is a group: the finding that names a cause, with that cause's other reports in `also`.
    """

    id: str
    reviewer: str
    place: Place
    reported_severity: Severity
    title: str
    why: str
    kind: str | None = None
    replacement: str | None = None  # for `place.quote`
    language: str = "en"  # of its wording
    route: str | None = None
    state: State = "open"
    quiet: bool = False  # only saves have reported it so far
    same_as: str | None = None  # the id of another reviewer's finding that this one's reviewer says has the same cause
    also: tuple["Finding", ...] = ()  # never stored

    # What has been said about it since.
    revised_severity: Severity | None = None
    history: tuple[HistoryEntry, ...] = ()
    opinion: Opinion | None = None
    proof: Proof | None = None
    lapsed_opinions: tuple[Opinion, ...] = ()  # kept so that an undo brings them back
    lapsed_proofs: tuple[Proof, ...] = ()
    withdrawal: CodeFingerprint | None = None  # the grounds on which its reviewer withdrew it
    dismissed_by: tuple[str, ...] = ()  # the keys of the records of its dismissal
    imported: bool = False  # it came with a dismissal that was made in another checkout

    # What it rests on.
    fingerprints: tuple[CodeFingerprint, ...] = ()  # of the versions at which it was upheld, the latest last
    units: tuple[str, ...] = ()  # the keys of the changed units that hold it and whose cached review reports it
    origin: Origin | None = None  # until a review of the working tree has upheld it
    judged_at: float = 0  # when the snapshot that last changed it was taken

    # What identifies it in a later version of the code.
    token: str = ""  # for a check: what tells it from another of its kind at the same place
    symbol: str = ""  # the function or class that holds it
    sketch: tuple[int, ...] = ()  # a sample of its file's words
    head: str | None = None  # the commit that was checked out when it was made
    former_path: str | None = None

    @property
    def members(self) -> tuple["Finding", ...]:
        """The single reports of this group, its lead first."""
        return (replace(self, also=()), *self.also) if self.also else (self,)

    @property
    def reviewers(self) -> list[str]:
        return sorted({self.reviewer, *(each.reviewer for each in self.also)})

    @property
    def severity(self) -> Severity:
        """The severity of the group's worst member."""
        own = self.revised_severity or self.reported_severity
        return worst([own, *(each.severity for each in self.also)]) if self.also else own

    @property
    def is_closed(self) -> bool:
        return self.state in ("dismissed", "withdrawn")

    @property
    def is_hint(self) -> bool:
        """Whether it is shown as a hint: only saves have reported it, and only for tests or style."""
        return all(each.quiet and each.reviewer in SUPPORTING_REVIEWERS for each in (self, *self.also))

    @property
    def is_minor(self) -> bool:
        """Whether a text report only counts it: it is info, or low and only about tests or style."""
        return self.severity == "info" or (self.severity == "low" and SUPPORTING_REVIEWERS.issuperset(self.reviewers))

    @property
    def cites(self) -> tuple[str, ...]:
        """The symbols that its latest report named."""
        return self.fingerprints[-1].cites if self.fingerprints else ()

    @property
    def tool_results(self) -> tuple[ToolResult, ...]:
        """What its reviewer looked up for its latest report."""
        return self.fingerprints[-1].tool_results if self.fingerprints else ()

    @property
    def depends_on(self) -> set[str]:
        """The other files that it, or a verdict on it, rests on."""
        verdicts = [each.fingerprint for each in (self.opinion, self.proof) if each]
        return {path for each in (*self.fingerprints[-1:], *verdicts, self.withdrawal) if each for path in each.paths}

    @property
    def order(self) -> tuple[int, str, int, str]:
        return SEVERITIES.index(self.severity), self.place.path, self.place.line, self.id
