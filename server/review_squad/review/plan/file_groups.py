"""Groups a change's files by their dependencies before they are parsed, so that a few groups can be planned first."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from review_squad.languages.table import is_test
from review_squad.repo.change import FileChange
from review_squad.review.plan.sketch import Sketch

MAX_GROUP_CHARS = 100_000  # about five batches. A larger group keeps more links, but delays its first batch.
FEW = 4  # a symbol with more changed users than this is a common helper, and one with more definitions is ambiguous


def file_groups(files: Sequence[FileChange], sketches: Sequence[Sketch]) -> list[list[FileChange]]:
    """Joins each file with those that use what it changes, while they fit. Groups are in the order of their files."""
    group_at = [[position] for position in range(len(files))]
    for one, other in _links(files, sketches):
        smaller, larger = sorted((group_at[one], group_at[other]), key=len)
        if smaller is not larger and sum(sketches[at].size for at in (*smaller, *larger)) <= MAX_GROUP_CHARS:
            larger += smaller
            for position in smaller:
                group_at[position] = larger
    return [[files[at] for at in group] for group in dict.fromkeys(tuple(sorted(group)) for group in group_at)]


def _links(files: Sequence[FileChange], sketches: Sequence[Sketch]) -> Iterator[tuple[int, int]]:
    """Yields the positions of a name's only definer and of a user. Code comes before tests, and rare names first."""
    definers = defaultdict(list)
    for position, sketch in enumerate(sketches):
        for name in sketch.defines:
            definers[name].append(position)
    names = {name for name, found in definers.items() if len(found) == 1}
    users = defaultdict(list)
    for position, sketch in enumerate(sketches):
        for name in (sketch.uses & names) - sketch.defines:
            users[is_test(files[position].new.path), name].append(position)
    ranked = sorted((in_tests, len(found), name, found) for (in_tests, name), found in users.items())
    for _, count, name, found in ranked:
        if count <= FEW:
            yield from ((definers[name][0], user) for user in found)
