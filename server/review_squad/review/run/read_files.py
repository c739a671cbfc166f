"""Remembers which files of a large change were read in full, so that the next review can start with the others.

This only orders the work. Whether a unit has to be read is for `ReviewCache` alone to say.
"""

from collections.abc import Iterable, Mapping, Sequence

from review_squad.domain.text import digest
from review_squad.repo.change import FileChange
from review_squad.review.plan.rules.selection import Rule
from review_squad.store.repository import Store


class ReadFiles:
    def __init__(self, store: Store, terms: str) -> None:
        """`terms` is whatever else decides if a review is cached, such as its reviewers."""
        self._store, self._terms = store, terms
        self._table = store.table("read-file", bool)
        self._keys: dict[str, str] = {}  # by path

    def recall(self, files: Sequence[FileChange], rules: Mapping[str, Sequence[Rule]]) -> set[str]:
        """Returns the paths of those that were read with this very text and these rules."""
        for file in files:
            path = file.new.path
            own_rules = (rule.source.digest for rule in rules.get(path, ()))
            self._keys[path] = digest(self._terms, path, file.old.digest, file.new.digest, *own_rules)
        stored = self._table.many(self._keys.values())
        return {path for path, key in self._keys.items() if key in stored}

    def remember(self, paths: Iterable[str]) -> None:
        """Notes that these were read. Only a file that `recall` was asked about is kept."""
        if keys := [self._keys[path] for path in paths if path in self._keys]:
            with self._store.transaction():
                for key in keys:
                    self._table.put(key, True)
