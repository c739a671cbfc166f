"""Decides, without a model, whether two reports are one finding. In doubt they are two."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from review_squad.code.secrets import masked
from review_squad.domain.finding import Finding, Place, Severity, at_least
from review_squad.domain.text import one_line, plain, shorten
from review_squad.review.anchor import Anchor
from review_squad.review.reply import Reported

_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")  # Chinese and Japanese have no spaces
_FILLER = frozenset(
    re.findall(
        r"\w+",
        """a an and are as at be by can could for from has here in into is it may of on or possible potential so that
        the this through to via when with""",
    )
)


@dataclass(eq=False)
class Claim:
    """One reviewer's report of one finding."""

    reviewer: str
    place: Place
    severity: Severity
    title: str = ""
    why: str = ""
    kind: str | None = None
    replacement: str | None = None
    same_as: str | None = None
    route: str | None = None
    finding: str = ""  # its id, once it has been merged
    unit: str | None = None  # the key of the unit that holds it, if a plain review of that unit reported it
    readings: tuple[tuple[str, str], ...] = ()
    causes: tuple[str, ...] = ()  # the changed symbols that led to it, if it lies outside them


def claim_of(reviewer: str, reported: Reported, anchor: Anchor, route: str) -> Claim:
    """Model text is cleaned and bounded here, once, for every interface."""
    severity = capped(reviewer, reported.severity)
    title, why = clean_title(reported.title or reported.why), clean_text(reported.why)
    return Claim(
        reviewer, anchor.place, severity, title, why, reported.kind, anchor.replacement, reported.same_as, route
    )


def capped(reviewer: str, severity: Severity) -> Severity:
    return "low" if reviewer == "style" and at_least(severity, "low") else severity


def clean_title(text: str) -> str:
    return shorten(masked(one_line(text)), 300)


def clean_text(text: str) -> str:
    return shorten(masked(plain(text.strip())), 10_000)


def same_fault(one: Claim, other: Claim) -> bool:
    """Symmetric. A reviewer that reports two faults of one kind at one place means two."""
    if not one.place.overlaps(other.place) or _twins(one.place, other.place):
        return False
    same_kind = bool(one.kind) and one.kind == other.kind and one.reviewer != other.reviewer
    return same_kind or _shared_wording(one, other.title, other.why, other.kind) > 0


def best_match(claim: Claim, known: Iterable[Finding]) -> Finding | None:
    """The earlier finding that `claim` repeats."""
    scores = {}
    for finding in known:
        if claim.same_as == finding.id:
            return finding
        if claim.place.overlaps(finding.place) and not _twins(claim.place, finding.place):
            wording = shared_wording(claim, finding)
            kinds = {finding.kind, *(kind for *_, kind in finding.also_put_as)}
            same_kind = bool(claim.kind) and claim.kind in kinds and finding.state != "resolved"
            if wording or same_kind:
                scores[wording, claim.place.quote == finding.place.quote, finding.id] = finding
    return scores[max(scores)] if scores else None


def shared_wording(claim: Claim, finding: Finding) -> float:
    """With the closest of the ways in which the finding has been put."""
    replaced = ((event.title, event.why or "", finding.kind) for event in finding.history if event.title)
    wordings = [(finding.title, finding.why, finding.kind), *finding.also_put_as, *replaced]
    return max(_shared_wording(claim, *wording) for wording in wordings)


def _twins(one: Place, other: Place) -> bool:
    """The same words twice on one line."""
    return one.quote == other.quote and (one.line, one.column) != (other.line, other.column)


def _shared_wording(claim: Claim, title: str, why: str, kind: str | None) -> float:
    """How much of the wording is shared, or 0 if it is not most of it."""
    titles = _overlap(claim.title, title)
    whole = _overlap(f"{claim.title} {claim.why}", f"{title} {why}")
    if claim.kind and kind and claim.kind != kind:
        most = titles > 0.8
    else:
        most = titles > 0.7 or (titles > 0.5 and whole > 0.5) or (titles > 0.2 and whole > 0.6)
    return titles + whole if most else 0


def _overlap(one: str, other: str) -> float:
    a, b = ({word[:5] for word in _WORD.findall(text.lower()) if word not in _FILLER} for text in (one, other))
    return 2 * len(a & b) / (len(a) + len(b)) if a and b else float(one == other)
