"""Prices a review of which only the first parts are planned, by taking those as a sample of the rest."""

from collections.abc import Mapping, Sequence
from statistics import fmean, median_high

from review_squad.domain.text import CHARS_PER_TOKEN
from review_squad.review.plan.units.cutting import size_of
from review_squad.review.reviewers import Reviewer
from review_squad.review.run.cache import Assignment
from review_squad.review.run.prompt_builder import Batch, PromptBuilder


class Forecast:
    def __init__(self, prompts: PromptBuilder) -> None:
        self._prompts = prompts
        self._sized: list[tuple[Batch, int]] = []  # the batches of the parts so far, with the tokens of a request
        self._sized_parts = 0

    def price(
        self,
        parts: Sequence[Sequence[Assignment]],
        unpacked: Sequence[Assignment],
        waiting: Sequence[Batch],
        uncut: Mapping[tuple[Reviewer, ...], int],
    ) -> float | None:
        """Returns USD, or None if no route has a known price.

        `parts` only grows from call to call, and is not empty. It and `unpacked` have their evidence, and `waiting`
        lacks it. `uncut` has, by their readers, the characters that the units of the other files are likely to have.
        """
        for part in parts[self._sized_parts :]:
            self._sized += self._with_sizes(part)
        self._sized_parts = len(parts)
        known = [*self._sized, *self._with_sizes(unpacked)]
        requests: list[tuple[Sequence[Reviewer], int, float]] = [(each.readers, size, 1) for each, size in known]
        if waiting or uncut:
            beside_lines = int(fmean(size - _tokens_of_lines(batch) for batch, size in known))
            requests += [(batch.readers, _tokens_of_lines(batch) + beside_lines, 1) for batch in waiting]
            full = max(1, median_high(map(_tokens_of_lines, [*(batch for batch, _ in known), *waiting])))
            requests += [(each, full + beside_lines, chars / CHARS_PER_TOKEN / full) for each, chars in uncut.items()]
        prices = [(self._prompts.price([(readers, size)]), count) for readers, size, count in requests if readers]
        priced = [usd * count for usd, count in prices if usd is not None]
        return sum(priced) if priced or not prices else None

    def _with_sizes(self, assignments: Sequence[Assignment]) -> list[tuple[Batch, int]]:
        return [(batch, self._prompts.tokens(batch)) for batch in self._prompts.batches(assignments)]


def _tokens_of_lines(batch: Batch) -> int:
    return size_of(item.unit for item in batch.items) // CHARS_PER_TOKEN
