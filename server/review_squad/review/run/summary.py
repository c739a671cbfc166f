"""Sums up each reviewer's work, and names whatever went unread."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from review_squad.domain.result import Review, ReviewerOutcome, Skipped
from review_squad.domain.text import shorten
from review_squad.repo.change import FileChange
from review_squad.review.plan.batches import UnitWithEvidence
from review_squad.review.reviewers import Reviewer
from review_squad.review.run.cache import Assignment
from review_squad.review.run.squad import Squad

_MAX_VERDICT_CHARS = 400


def summarize(
    review: Review,
    squad: Squad,
    reviewers: Sequence[Reviewer],
    assignments: Sequence[Assignment],
    in_scope: Collection[UnitWithEvidence],
    refused: str | None,
    uncut: Sequence[FileChange],
) -> None:
    """Writes into `review` how each reviewer ended, the unplaced findings and the unread files.

    `uncut` are the files that the review was stopped before. They have no assignments.
    """
    unread = defaultdict(list)
    for reviewer, outcome in zip(reviewers, review.reviewers, strict=False):
        own = [each for each in assignments if each[1] is reviewer and each[0] not in squad.abandoned]
        missing = [each for each in own if each not in squad.reviews]
        answered = [each for each in own if each in squad.reviews and each[0] in in_scope]
        is_complete = not missing and not uncut
        _set_state(outcome, squad, missing, refused, is_complete=is_complete)
        outcome.verdict = _verdict(squad, answered, is_complete=is_complete)
        if reviewer.paths and is_complete and not own:
            outcome.verdict = "Nothing changed in its paths."
        review.unplaced += [unplaced for each in answered for unplaced in squad.reviews[each].unplaced]
        cached = (squad.reviews[each] for each in own if each in squad.reviews and each not in squad.asked)
        for route in {each.route for each in cached if each.route}:
            review.notice(f"{reviewer.route} was rejected, so {reviewer.key} fell back to {route}.")
        for path in dict.fromkeys(item.unit.path for item, _ in missing):
            unread[path].append(reviewer.key)
    review.unplaced = list({(each.reviewer, each.path, each.title): each for each in review.unplaced}.values())
    review.skipped += [Skipped(path, f"not read by {', '.join(keys)}", unread=True) for path, keys in unread.items()]
    review.skipped += [Skipped(file.new.path, "the review was stopped before it", unread=True) for file in uncut]
    for notice in squad.notices:
        review.notice(notice)


def _set_state(
    outcome: ReviewerOutcome, squad: Squad, missing: Sequence[Assignment], refused: str | None, *, is_complete: bool
) -> None:
    failure = next((squad.failures[each] for each in missing if each in squad.failures), None)
    if failure:
        outcome.state, outcome.error, outcome.trouble = "failed", str(failure), failure.trouble
    elif not is_complete:
        outcome.error = refused or outcome.error
    else:
        outcome.state, outcome.error = "done", None


def _verdict(squad: Squad, answered: Sequence[Assignment], *, is_complete: bool) -> str | None:
    """Joins the verdicts that came with findings. Beside those, another batch's "nothing here" would only confuse."""
    chosen = [each for each in answered if squad.reviews[each].claims]
    if not chosen and is_complete:
        chosen = sorted(answered, key=lambda each: (squad.reviews[each].left_out, each not in squad.asked))[:1]
    verdicts = dict.fromkeys(squad.reviews[each].verdict for each in chosen)
    return shorten(" ".join(verdicts), _MAX_VERDICT_CHARS).strip() or None
