"""What a reviewer ends its turn with."""

import re
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BaseModel, BeforeValidator, Field, model_validator

from review_squad import prompts
from review_squad.domain.claim import Claim, capped
from review_squad.domain.finding import Severity
from review_squad.domain.result import Unplaced
from review_squad.findings.anchors import Anchor
from review_squad.models.task import ResultTool
from review_squad.privacy.cleaning import clean_text, clean_title

Kind = Literal[
    "injection", "access", "secret", "crypto", "logic", "null", "errors", "resource", "race", "memory", "contract",
    "speed",
    "untested", "weak-test", "naming", "comment", "duplicate", "dead-code", "convention",
]  # fmt: skip

# What a model writes when it fills in the form without having a finding.
_FILLER = re.compile(r"\W*((placeholder|dummy|todo|tbd|n/a|none|null|string|title|why|reason|text|here)\W*){0,3}", re.I)

AnyCase = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)


def at_most(characters: int, **field: Any) -> Any:
    """Bounds a text for servers that hold a model to the schema. A longer one from any other server is accepted."""
    return Field(json_schema_extra={"maxLength": characters}, **field)


class ReportedFinding(BaseModel):
    """The fields are in the order that lets a finding be shown soonest. An invalid optional one is left out."""

    path: str = at_most(300)
    quote: str = at_most(600)
    line: Annotated[int | None, BeforeValidator(lambda line: line if str(line).isdecimal() else None)] = None
    severity: Annotated[Severity, AnyCase]
    title: str = at_most(120)
    why: str = at_most(800)
    replacement: str | None = at_most(1500, default=None)
    kind: Annotated[Kind | None, BeforeValidator(lambda kind: kind if kind in get_args(Kind) else None), AnyCase] = None
    same_as: Annotated[str | None, BeforeValidator(lambda name: name and str(name))] = at_most(12, default=None)

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if _FILLER.fullmatch(self.title) and _FILLER.fullmatch(self.why):
            raise ValueError(prompts.verbatim("review/placeholder"))
        return self

    def as_claim(self, reviewer: str, anchor: Anchor, route: str) -> Claim:
        """Cleans and bounds the model's text, once for every interface."""
        severity = capped(reviewer, self.kind, self.severity)
        title, why = clean_title(self.title or self.why), clean_text(self.why)
        return Claim(reviewer, anchor.place, severity, title, why, self.kind, anchor.replacement, self.same_as, route)

    def as_unplaced(self, reviewer: str, *, deleted: bool) -> Unplaced:
        path, quote, title = clean_title(self.path), clean_text(self.quote), clean_title(self.title or self.why)
        severity = capped(reviewer, self.kind, self.severity)
        return Unplaced(path, quote, title, severity, clean_text(self.why), reviewer, deleted)


class Submission(BaseModel):
    findings: list[ReportedFinding]
    still_open: list[Annotated[str, BeforeValidator(str)]] | None = None  # ids of earlier findings, as they stand
    verdict: str = at_most(300, default="")


SUBMIT_REVIEW = ResultTool("submit_review", prompts.verbatim("review/submit"), Submission)
