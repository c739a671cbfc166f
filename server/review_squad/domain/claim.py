"""What one reviewer says of one place, before we know which finding that is."""

from dataclasses import dataclass

from review_squad.domain.finding import Finding, Place, Severity, at_least


@dataclass(frozen=True)
class Claim:
    reviewer: str
    place: Place
    severity: Severity
    title: str = ""
    why: str = ""
    kind: str | None = None
    replacement: str | None = None
    same_as: str | None = None  # the id of an earlier finding that it repeats, according to the reviewer
    route: str | None = None
    token: str = ""  # for a check: what tells it from another of its kind at the same place
    unit: str | None = None  # the key of the changed unit that holds it, if that unit's review is cached
    causes: tuple[str, ...] = ()  # the changed symbols that led to it, if it lies outside them
    finding: str | None = None  # for a cached claim: the id that it was given


def repeated(finding: Finding, reviewer: str, route: str) -> Claim:
    """The claim that an earlier finding holds as it stands, with the severity that reviewers are shown."""
    severity = capped(reviewer, finding.kind, finding.severity)
    words = finding.title, finding.why, finding.kind, finding.replacement
    return Claim(reviewer, finding.place, severity, *words, same_as=finding.id, route=route)


def capped(reviewer: str, kind: str | None, severity: Severity) -> Severity:
    """Lowers a severity to the most that such a report may have: low for style, and medium for a missing test."""
    if reviewer == "style":
        return "low" if at_least(severity, "low") else severity
    if kind == "untested" or (reviewer == "tests" and kind is None):
        return "medium" if at_least(severity, "medium") else severity
    return severity
