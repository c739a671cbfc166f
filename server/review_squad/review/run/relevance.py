"""Says when a built-in reviewer has nothing to read in some files, so that no request is spent on asking it."""

from collections.abc import Sequence

from review_squad.languages.table import is_code, is_prose, is_test
from review_squad.review.plan.rules.selection import Rule
from review_squad.review.reviewers import CORRECTNESS_REVIEWER, TESTS_REVIEWER, Reviewer


def is_test_code(path: str) -> bool:
    """Settings and workflows, such as .github/workflows/test.yml, are not tests, whatever their names."""
    return is_test(path) and is_code(path)


def with_nothing_to_read(reviewers: Sequence[Reviewer], files: Sequence[tuple[str, Sequence[Rule]]]) -> list[Reviewer]:
    """Takes each file's path and rules. Nobody is left out unless correctness reads them."""
    if not any(each.key == CORRECTNESS_REVIEWER for each in reviewers):
        return []
    return [each for each in reviewers if all(_is_outside_role(path, rules, each) for path, rules in files)]


def _is_outside_role(path: str, rules: Sequence[Rule], reviewer: Reviewer) -> bool:
    """Whether the file is prose for the reviewer of tests, or test code for those of security and style."""
    if not reviewer.may_be_left_out:
        return False
    if reviewer.key == TESTS_REVIEWER:
        return is_prose(path)
    if reviewer.key == "style" and rules:  # the project's rules may be about its tests too
        return False
    return is_test_code(path)
