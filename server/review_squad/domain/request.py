"""What a review is asked to do."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from review_squad.domain.scope import Scope


@dataclass(frozen=True)
class ReviewRequest:
    scope: Scope = field(default_factory=Scope)
    only: tuple[str, ...] = ()
    skip: tuple[str, ...] = ()
    focus: str = ""
    fresh: bool = False  # ignore cached reviews
    repeatable: bool = False  # take no context or lookups from earlier reviews, as a journal replays its requests
    automatic: bool = False  # a save asked, not a person
    checks_only: bool = False  # ask no model, even if one is set
    evidence: bool = True  # off only to measure what it is worth
    intent: str = ""  # why the change was made, such as an agent's request; by default, its commit messages
    intent_chars: int | None = None  # how much of `intent` reviewers are shown, if not the usual amount
    is_gate: bool = False  # its result decides whether the change may pass, so the change may not weaken it
    prove: bool = False  # then have its high and critical findings proved
    untrusted: bool = False  # its author may not dismiss findings, so the dismissals that it adds do not hold


def reviewer_keys(given: str | Sequence[str]) -> tuple[str, ...]:
    """Splits one or several texts such as `security,tests` into keys."""
    text = given if isinstance(given, str) else ",".join(given)
    return tuple(text.replace(",", " ").split())


def split_reviewers(given: str | Sequence[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Those to run and those to skip, from `security,tests` or `--style`."""
    keys = reviewer_keys(given)
    return tuple(key for key in keys if key[0] != "-"), tuple(key.lstrip("-") for key in keys if key[0] == "-")
