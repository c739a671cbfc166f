"""Divides a change's units into batches, each the size of one request, and keeps together those that belong together.

Every unit starts as a cluster of its own. Links between units, the strongest first, join two clusters whenever both
fit in one request. The clusters are then put into batches whole.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from review_squad.domain.text import CHARS_PER_TOKEN
from review_squad.languages.table import is_test
from review_squad.review.plan.batches import UnitWithEvidence
from review_squad.review.plan.file_groups import FEW
from review_squad.review.plan.units.cutting import row_size

BATCH_TOKENS = 8000  # of the change itself. Smaller batches see less of a change; larger ones delay the first finding.
_MARKUP_CHARS = 30  # around a unit, or in one of its notes
_OPEN_BATCHES = 8  # the latest batches, in which a cluster may still find room
_MAX_EVENED_BATCHES = 10

_Link = tuple[int, int]  # two units, by their positions
_Line = tuple[str, int]  # a path and a line number; a removed line has its old number, negated


@dataclass(eq=False)
class _Cluster:
    """Units that are sent together. A line that several of them show is sent, and counted, once."""

    positions: list[int] = field(default_factory=list)
    line_sizes: dict[_Line, int] = field(default_factory=dict)
    size: int = 0

    def size_with(self, other: "_Cluster") -> int:
        fewer, more = sorted((self.line_sizes, other.line_sizes), key=len)
        shared = sum(size for line, size in fewer.items() if line in more)
        return self.size + other.size - shared

    def absorb(self, other: "_Cluster") -> None:
        self.size = self.size_with(other)
        self.positions += other.positions
        self.line_sizes |= other.line_sizes


def pack(items: Sequence[UnitWithEvidence], tokens: int = BATCH_TOKENS) -> list[list[UnitWithEvidence]]:
    """Returns batches of up to `tokens`, each in the order of `items`. A unit is never cut, even if it is larger."""
    most = tokens * CHARS_PER_TOKEN
    singles = [_cluster_of(item, position) for position, item in enumerate(items)]
    if _fit_together(singles, most):
        return [list(items)] if items else []
    clusters = _joined(singles, _links(items), most)
    batches = _evened(clusters, most)
    return [[items[position] for position in sorted(batch.positions)] for batch in batches]


def _cluster_of(item: UnitWithEvidence, position: int) -> _Cluster:
    sizes: dict[_Line, int] = {}
    for row in item.unit.rows:
        sizes[item.unit.path, -row.old_line if row.sign == "-" else row.line] = row_size(row)
    markup = _MARKUP_CHARS * (1 + len(item.unit.notes))
    return _Cluster([position], sizes, sum(sizes.values()) + markup)


def _fit_together(clusters: Iterable[_Cluster], most: int) -> bool:
    whole = _Cluster()
    for cluster in clusters:
        whole.absorb(cluster)
        if whole.size > most:
            return False
    return True


def _links(items: Sequence[UnitWithEvidence]) -> list[_Link]:
    """Returns the pairs of units that are better read together, the strongest first."""
    by_path = defaultdict(list)
    for position, item in enumerate(items):
        by_path[item.unit.path].append(position)
    same_symbol: list[_Link] = []
    same_file: list[_Link] = []
    for positions in by_path.values():
        for one, other in pairwise(positions):
            symbol = items[one].unit.symbol
            # Top-level lines, such as imports, say little apart from the code below them.
            is_same_symbol = symbol in ("", items[other].unit.symbol)
            (same_symbol if is_same_symbol else same_file).append((one, other))
    calls: list[_Link] = []
    tests: list[_Link] = []
    common: list[_Link] = []
    for definer, users in _users_by_definer(items).items():
        in_tests = [user for user in users if is_test(items[user].unit.path)]
        in_code = [user for user in users if not is_test(items[user].unit.path)]
        tests += [(definer, user) for user in in_tests]
        (calls if len(in_code) <= FEW else common).extend((definer, user) for user in in_code)
    return [*same_symbol, *calls, *same_file, *tests, *common]


def _users_by_definer(items: Sequence[UnitWithEvidence]) -> dict[int, list[int]]:
    """For each unit, the others that use a symbol which it defines, or did define before the change."""
    definers: dict[str, list[int]] = defaultdict(list)
    for position, item in enumerate(items):
        for name in dict.fromkeys(name for _, name in item.unit.defines):
            definers[name].append(position)
    users = defaultdict(list)
    for position, item in enumerate(items):
        uses = (use for statement in (*item.unit.statements, *item.unit.removed) for use in statement.uses)
        candidates = [definers.get(name, []) for name in dict.fromkeys(use.name for use in uses)]
        # The evidence is resolved by import and type, so it tells which of several definitions is meant.
        resolved = {item.unit.path, *(excerpt.source.path for excerpt in item.evidence.core.excerpts)}
        for found in candidates:
            if len(found) > FEW:
                continue
            for definer in found:
                if definer != position and (len(found) == 1 or items[definer].unit.path in resolved):
                    users[definer].append(position)
    return {definer: list(dict.fromkeys(found)) for definer, found in users.items()}


def _joined(singles: Sequence[_Cluster], links: Iterable[_Link], most: int) -> list[_Cluster]:
    """Joins linked clusters while they fit in `most` characters. Returns them in the order of their first units."""
    cluster_at = list(singles)
    too_large: set[tuple[_Cluster, _Cluster]] = set()  # clusters only grow, so these never fit
    for one, other in links:
        smaller, larger = sorted((cluster_at[one], cluster_at[other]), key=lambda each: len(each.positions))
        if smaller is larger or (smaller, larger) in too_large:
            continue
        if larger.size_with(smaller) > most:
            too_large.add((smaller, larger))
            continue
        larger.absorb(smaller)
        for position in smaller.positions:
            cluster_at[position] = larger
    return list(dict.fromkeys(cluster_at))


def _evened(clusters: Sequence[_Cluster], most: int) -> list[_Cluster]:
    """Fills as few batches as it can. A few are made about equal, as the review waits for the largest."""
    batches = list(_filled(clusters, most))
    if len(batches) < _MAX_EVENED_BATCHES:
        for percent in range(60, 100, 10):
            smaller = list(_filled(clusters, most * percent // 100))
            if len(smaller) <= len(batches):
                return smaller
    return batches


def _filled(clusters: Iterable[_Cluster], most: int) -> Iterator[_Cluster]:
    """Puts each cluster into the first open batch that has room for it."""
    batches: list[_Cluster] = []
    for cluster in clusters:
        batch = next((each for each in batches if each.size_with(cluster) <= most), None)
        if batch is None:
            batch = _Cluster()
            batches.append(batch)
        batch.absorb(cluster)
        if len(batches) > _OPEN_BATCHES:
            yield batches.pop(0)
    yield from batches
