"""Finds the files that mention a name, or may define it."""

import re
from functools import cache, lru_cache

from review_squad.languages.schema import Language
from review_squad.languages.table import is_test
from review_squad.repo.noise import generated_by_name
from review_squad.repo.snapshot import Snapshot
from review_squad.repo.source import Source
from review_squad.syntax.word_index import Vocabulary

_STAND_IN = re.compile(r"(^|/)(_*(mocks?|fakes?|fixtures|test[-_]?data)_*/|(mock|fake)[-_])")
_VENDORED = re.compile(r"(^|/)(_?vendor(ed)?|third[-_]?party|3rdparty|node_modules|typeshed)/|^deps/")


class FileFinder:
    """Finds, in one snapshot, the files that may be shown and that mention or define a name."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._vocabularies: dict[str, Vocabulary] = {}
        self._is_searchable = cache(snapshot.is_searchable)
        self.mentioning = cache(self._mentioning)
        self.defining = cache(self._defining)
        self.own_code_mentioning = cache(self._own_code_mentioning)

    def read(self, paths: list[str]) -> list[Source]:
        self._snapshot.load(paths)
        return list(filter(None, map(self._snapshot.get, paths)))

    def _mentioning(self, language: Language, name: str) -> list[str]:
        return list(filter(self._is_searchable, self._vocabulary(language).mentioning(name)))

    def _own_code_mentioning(self, language: Language, name: str) -> list[str]:
        """Without tests and mocks, and without vendored or generated files."""
        return [path for path in self.mentioning(language, name) if is_own_code(path)]

    def _defining(self, language: Language, name: str) -> list[str]:
        return list(filter(self._is_searchable, self._vocabulary(language).defining(name)))

    def _vocabulary(self, language: Language) -> Vocabulary:
        if language.names.family not in self._vocabularies:
            self._vocabularies[language.names.family] = Vocabulary(self._snapshot, language)
        return self._vocabularies[language.names.family]


def is_borrowed(path: str) -> bool:
    """Whether a file is vendored or generated."""
    return bool(_VENDORED.search(path) or generated_by_name(path))


@lru_cache(maxsize=65_536)
def is_own_code(path: str) -> bool:
    return not (is_test(path) or is_borrowed(path) or _STAND_IN.search(path))
