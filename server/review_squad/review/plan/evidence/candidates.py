"""Code that may be shown with a unit, and the weight of each relation: how often it decides a review."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from review_squad.review.plan.evidence.excerpts import (
    DEFINITION_BUDGET,
    REFERENCE_BUDGET,
    Excerpt,
    definition_excerpt,
    reference_excerpt,
)
from review_squad.syntax.extents import Definition
from review_squad.syntax.symbols import Reference

# The weight of each relation. Where there are several of a kind, the later ones weigh less.
ENCLOSING_CLASS = 1.0
CALLEE = 1.0  # of a changed or removed line
CALLER = 0.95  # or whatever assigns over the changed symbol
REST_OF_FUNCTION = 0.9
LACKS_NEW_FIELD = 0.85
FIELD_USER = 0.8
CONSTANT = 0.8
OVERRIDDEN = 0.75
ENUM_CASE_USER = 0.75
STRING_KEY = 0.7
IMPORT_USER = 0.7
RARE_WORD = 0.6
OTHER_IMPLEMENTATION = 0.55
SIBLING = 0.55  # of a new function
TYPE = 0.4
REPEAT = 0.44  # of a statement in or beside the change
NAMESAKE = 0.44
OTHER_CALLER = 0.35  # of a function that the change starts to call
FURTHER_CALLER = 0.28  # beyond the nearest files
SIBLING_OF_OLD = 0.25
# Factors.
IN_BOTH_VERSIONS = 0.7  # a name that the changed statement had before too
SHARES_DATA = 0.6  # a call in an unchanged line that takes or gives a variable of the change
TIED_LINE = 0.5  # an unchanged one that is next to the change, or shares a variable with it
UNCHANGED_CALL = 0.33  # any other call in the changed function
UNCHANGED_LINE = 0.25
BOTH_READ = 0.55  # another reader of a field that the change only reads
ONLY_RECEIVER = 0.5  # a field that only leads to another member, as `bus` in `this.bus.send()`
THROUGH_WRAPPER = 0.75
SECOND_HOP = 0.35
IN_OWN_FILE = 1.5  # of a second hop
ONLY_NAMED = 0.25  # a type that is not made, or a function that is not called
COMMONPLACE = 0.5
OVERRIDE_OF_CALLEE = 0.5
BEYOND_CALLER = 0.7  # a second hop upwards, as against one downwards
REST_OF_CALLEE = 0.6  # of a function whose start is shown first
NEAR_CALL = 0.75  # the code around a call, beyond its nearest statements
WIDER = 0.4  # still more of that, or more of a class

SHORT_BUDGET = 270  # for one of many uses of a name
_WHOLE_BUDGET = 3200
_DIRECT_WEIGHT = 0.7


@dataclass(frozen=True)
class Candidate:
    """Its code is not read yet, as most candidates are never shown."""

    weight: float
    excerpt: Callable[[], Excerpt]
    on_data_path: bool = False  # the change's values go to it, or come from it

    @property
    def is_direct(self) -> bool:
        """Whether the relation alone makes it relevant, whatever its code says."""
        return self.on_data_path or self.weight >= _DIRECT_WEIGHT


def of_definition(
    definition: Definition, weight: float, budget: int = DEFINITION_BUDGET, *, on_data_path: bool = False
) -> Candidate:
    return Candidate(weight, partial(definition_excerpt, definition, budget), on_data_path)


def of_function(function: Definition, weight: float, *, on_data_path: bool = False) -> Iterator[Candidate]:
    """Its start, and with less weight its rest."""
    yield of_definition(function, weight, on_data_path=on_data_path)
    yield of_definition(function, weight * REST_OF_CALLEE, _WHOLE_BUDGET)


def of_use(
    reference: Reference, weight: float, budget: int = REFERENCE_BUDGET, *, on_data_path: bool = False
) -> Candidate:
    return Candidate(weight, partial(reference_excerpt, reference, budget), on_data_path)


def fading(count: int, half_at: int) -> float:
    """1 for the first, and a half after `half_at` others."""
    return half_at / (half_at + count)
