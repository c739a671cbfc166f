"""Chooses, from all that a review has judged, the findings that belong in its report."""

from collections.abc import Collection, Iterable

from review_squad.domain.finding import CHECKS, SECOND_OPINION, Finding
from review_squad.review.plan.batches import UnitWithEvidence
from review_squad.review.plan.planning import ReviewPlan
from review_squad.review.reviewers import Reviewer
from review_squad.review.run.reconciler import Reconciler

OUTSIDE_SCOPE = "A reviewer also reported code outside this scope. `review-squad findings` has it."


def findings_in_scope(
    findings: Iterable[Finding],
    from_change: Collection[str],
    plan: ReviewPlan,
    items: set[UnitWithEvidence],
    reviewers: Iterable[Reviewer],
    reconciler: Reconciler,
) -> list[Finding]:
    """Returns what the change raised, whose ids are `from_change`, and what is still open in its units."""
    keys = {*(each.key for each in reviewers), SECOND_OPINION}
    chosen = []
    for finding in findings:
        is_in_change = not items.isdisjoint(reconciler.covering_units(finding))
        is_still_open = finding.state == "open" and finding.reviewer in keys and is_in_change
        if is_still_open or (finding.id in from_change and _concerns_the_change(finding, plan, items)):
            chosen.append(finding)
    return chosen


def _concerns_the_change(finding: Finding, plan: ReviewPlan, items: Iterable[UnitWithEvidence]) -> bool:
    """Whether it is in a changed file or one that uses the change, or a reviewer was shown it or looked it up."""
    place = finding.place
    if finding.reviewer == CHECKS:  # they only report changed lines, also of files that are withheld
        return True
    if finding.tool_results or any(file.new.path == place.path for file in plan.files):
        return True
    text = plan.snapshot.read(place.path).text
    return any(item.shows(place) or any(name in text for _, name in item.unit.defines) for item in items)
