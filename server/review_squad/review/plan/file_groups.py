"""Groups a change's files by their dependencies before they are parsed, so that a few groups can be planned first."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from review_squad.languages.table import is_test
from review_squad.repo.change import FileChange
from review_squad.review.plan.sketch import Sketch

FEW = 4  # a symbol with more changed users than this is a common helper, and one with more definitions is ambiguous
_LARGE_GROUP_CHARS = 100_000  # of units: about five batches


def file_groups(files: Sequence[FileChange], sketches: Mapping[str, Sketch]) -> list[list[FileChange]]:
    """Joins each file with those that use what it changes. `sketches` are by path.

    The groups that are quickest to plan come first: the small ones, and of those the most changed for their length.
    """
    group_of = {file.new.path: [file] for file in files}
    for one, other in _links({path: sketches[path] for path in group_of}):
        smaller, larger = sorted((group_of[one], group_of[other]), key=len)
        if smaller is not larger:
            larger += smaller
            group_of |= dict.fromkeys((file.new.path for file in smaller), larger)

    def rank(group: list[FileChange]) -> tuple[bool, float]:
        size = sum(sketches[file.new.path].size for file in group)
        return size > _LARGE_GROUP_CHARS, sum(len(file.old.data) + len(file.new.data) for file in group) / (1 + size)

    return sorted({id(group): group for group in group_of.values()}.values(), key=rank)


def _links(sketches: Mapping[str, Sketch]) -> Iterator[tuple[str, str]]:
    """Yields the paths of a name's only definer and of a user. A test follows one name, so that it joins no groups."""
    definers = defaultdict(list)
    for path in (path for path in sketches if not is_test(path)):
        for name in sketches[path].defines:
            definers[name].append(path)
    definer = {name: paths[0] for name, paths in definers.items() if len(paths) == 1}
    users = defaultdict(list)
    for path, sketch in sketches.items():
        used = [name for name in sketch.uses & definer.keys() if definer[name] != path]
        if not is_test(path):
            for name in used:
                users[name].append(path)
        elif used:
            yield definer[max(sorted(used), key=len)], path  # a long name is seldom there by chance
    for name, paths in users.items():
        if len(paths) <= FEW:
            yield from ((definer[name], path) for path in paths)
