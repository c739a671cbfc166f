"""A brief list of a whole change's files and symbols, for a reviewer that is shown only one part of it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from review_squad import prompts
from review_squad.domain.text import one_line, shorten
from review_squad.review.plan.batches import UnitWithEvidence, quoted
from review_squad.review.plan.planning import ReviewPlan
from review_squad.review.plan.units.unit import Unit

MAX_MAP_CHARS = 1800
_MAX_SYMBOLS = 6  # named in one list
_MAX_SYMBOL_CHARS = 60
_MARKUP_CHARS = 20  # in a file's line


@dataclass(frozen=True)
class _Entry:
    """One file of the map. `here` names symbols in the part at hand, and `elsewhere` those in other parts."""

    path: str
    status: str
    is_here: bool
    here: list[str]
    here_count: int
    is_elsewhere: bool
    elsewhere: list[str]
    elsewhere_count: int

    @property
    def size(self) -> int:
        return len(self.path) + sum(len(name) + 2 for name in (*self.here, *self.elsewhere)) + _MARKUP_CHARS


class ChangeMap:
    """Only the files that a map names are cut into units, so its cost grows with the part and not with the change."""

    def __init__(self, plan: ReviewPlan) -> None:
        self._plan = plan
        self._files = {file.new.path: file for file in plan.files}

    def is_whole(self, batch: Sequence[UnitWithEvidence]) -> bool:
        """Whether these are all the units of the change."""
        counts = Counter(item.unit.path for item in batch if item.unit.file)
        return all(counts[path] == len(self._units_in(path)) for path in self._files)

    def render(self, batch: Sequence[UnitWithEvidence], most_chars: int) -> str:
        """Returns the map for one part, or nothing if the part holds all of the change or none of it."""
        here: dict[str, list[Unit]] = defaultdict(list)
        for unit in (item.unit for item in batch if item.unit.file):
            here[unit.path].append(unit)
        if not here or self.is_whole(batch):
            return ""
        related = (excerpt.source.path for item in batch for excerpt in item.evidence.core.excerpts)
        divided = [path for path in here if len(here[path]) < len(self._units_in(path))]
        # Where room is short, the files that this part shows in full matter least.
        near = self._plan.sections[next(iter(here))]
        others = (path for path in chain(related, near, self._files) if path in self._files and path not in here)
        entries: dict[str, _Entry] = {}
        only_layout = set()
        for path in chain(divided, others, here):
            if not self._units_in(path):
                only_layout.add(path)
            if path in entries or path in only_layout:
                continue
            entry = self._entry(path, here.get(path, []))
            most_chars -= entry.size
            if most_chars < 0:
                break
            entries[path] = entry
        files = [entries[path] for path in sorted(entries)]
        return prompts.render("review/map", files=files, more=len(self._files) - len(only_layout) - len(entries))

    def _units_in(self, path: str) -> list[Unit]:
        return self._plan.units_in(self._files[path])

    def _entry(self, path: str, units_here: Sequence[Unit]) -> _Entry:
        units = self._units_in(path)
        symbols, here = _symbols_of(units), _symbols_of(units_here)
        only_here = {symbol for symbol in here if here[symbol] == symbols[symbol]}
        return _Entry(
            quoted(path),
            _status(units[0]),
            is_here=bool(units_here),
            here=_first_few(here),
            here_count=len(here),
            is_elsewhere=len(units_here) < len(units),
            elsewhere=_first_few(symbol for symbol in symbols if symbol not in only_here),
            elsewhere_count=len(symbols) - len(only_here),
        )


def _symbols_of(units: Iterable[Unit]) -> Counter[str]:
    """Counts the units of each symbol. A unit of top-level statements goes by the first name that it defines."""
    names = (unit.symbol or (unit.defines[0][1] if unit.defines else "") for unit in units)
    return Counter(filter(None, names))


def _first_few(symbols: Iterable[str]) -> list[str]:
    return [shorten(one_line(symbol), _MAX_SYMBOL_CHARS) for symbol in islice(symbols, _MAX_SYMBOLS)]


def _status(unit: Unit) -> str:
    if unit.file and unit.file.deleted:
        return "deleted"
    if unit.file and unit.file.added:
        return "new"
    return "renamed" if unit.file and unit.file.renamed else ""
