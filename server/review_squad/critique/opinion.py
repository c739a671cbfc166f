"""The second opinion: a critic judges findings, answers or turns from their evidence, with no reading tools."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import BaseModel, BeforeValidator

from review_squad import prompts
from review_squad.domain.finding import Comment, Finding, Opinion, Verdict
from review_squad.models.client import Models
from review_squad.models.task import ModelError, ResultTool, Task
from review_squad.privacy.cleaning import clean_text
from review_squad.review.reply import AnyCase, ReportedFinding, at_most

MAX_COMMENTS = 10


@dataclass(frozen=True)
class Subject:
    """Something to be judged. All its text must have passed the privacy gate."""

    id: str
    text: str
    evidence: tuple[str, ...] = ()  # a block that several subjects share is sent once
    request: str = ""  # what its author was asked for


@dataclass
class Judgement:
    opinions: dict[str, Opinion]  # one for each subject, completed or failed
    missed: list[ReportedFinding] = field(default_factory=list)
    error: ModelError | None = None


class Remark(BaseModel):
    quote: str | None = at_most(300, default=None)
    text: str = at_most(600)


class SubjectOpinion(BaseModel):
    id: Annotated[str, AnyCase] = at_most(40)
    verdict: Annotated[Verdict, AnyCase]
    comments: list[Remark] = []
    same_as: Annotated[str | None, BeforeValidator(lambda name: name and str(name).strip().lower())] = at_most(
        40, default=None
    )


class SubmittedOpinions(BaseModel):
    opinions: list[SubjectOpinion]
    missed: list[ReportedFinding] | None = None


SUBMIT_OPINION = ResultTool("submit_opinion", prompts.verbatim("critique/submit"), SubmittedOpinions)


async def second_opinion(
    models: Models, author_route: str, subjects: Sequence[Subject], others: Sequence[Finding] = ()
) -> Judgement:
    """Asks once for an opinion on each subject. `others` are findings that a subject may share its cause with.

    A failure comes back as failed opinions, as it must never cost the user the original.
    """
    settings = models.settings.second_opinion
    route = settings.model or author_route

    async def objection(submitted: SubmittedOpinions) -> str | None:
        judged = {said.id for said in submitted.opinions}
        earlier.extend(submitted.opinions)
        left = [subject.id for subject in subjects if subject.id.lower() not in judged]
        return prompts.render("critique/unjudged", ids=left) if left else None

    earlier: list[SubjectOpinion] = []
    role = prompts.render("critique/opinion_role", language=models.settings.language)
    task = Task(
        route=route,
        system=prompts.verbatim("critique/opinion_system"),
        shared="",  # no other request starts like this one, and writing to a provider's cache costs extra
        brief=f"{render_subjects(subjects, others)}\n\n{role}",
        result=SUBMIT_OPINION,
        max_tokens=settings.max_tokens * len(subjects),
        effort=settings.effort,
        room_to_think=True,
        fall_back=False,
        objection=objection,
    )
    try:
        submitted = (await models.run(task)).result
    except ModelError as error:
        return Judgement({each.id: Opinion("failed", route=route, error=str(error)) for each in subjects}, error=error)
    by_id = {said.id: said for said in (*earlier, *submitted.opinions)}
    opinions = {each.id: _opinion(each, by_id.get(each.id.lower()), route) for each in subjects}
    return Judgement(opinions, submitted.missed or [])


def render_subjects(subjects: Sequence[Subject], others: Sequence[Finding] = ()) -> str:
    evidence = dict.fromkeys(block for subject in subjects for block in subject.evidence)
    return prompts.render("critique/subjects", evidence=evidence, subjects=subjects, others=others)


def _opinion(subject: Subject, said: SubjectOpinion | None, route: str) -> Opinion:
    if not said:
        return Opinion("failed", route=route, error=f"{route} gave no verdict on it.")
    shown = "\n".join([subject.text, *subject.evidence])
    quotable = ["".join(text.split()) for text in (shown, re.sub(r"(?m)^([+-]| *\d+:)", "", shown))]

    def anchored(quote: str | None) -> str | None:
        """Returns a comment's quote, or None if the critic was not shown those words."""
        wanted = "".join((quote or "").split())
        return clean_text(quote) if quote and wanted and any(wanted in text for text in quotable) else None

    remarks = [remark for remark in said.comments if remark.text.strip()][:MAX_COMMENTS]
    comments = tuple(Comment(clean_text(remark.text), anchored(remark.quote)) for remark in remarks)
    same_as = said.same_as if said.same_as != subject.id.lower() else None
    return Opinion("completed", said.verdict, comments, route, same_as=same_as or None)
