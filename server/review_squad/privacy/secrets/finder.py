"""Finds where values that are already known to be secret stand in a text."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

_WORD = re.compile(r"[^\W_]+")
_FEW_WORDS = 100  # up to here, a search for each word is quicker than reading every word of the text


class Finder:
    """Finds many values in a text at once, as whole words, in time that does not grow with their number."""

    def __init__(self, values: Iterable[str]) -> None:
        self._values = set(values)
        shapes: dict[str, set[tuple[int, int]]] = defaultdict(set)
        for value in self._values:
            if longest := max(_WORD.finditer(value), key=lambda word: len(word[0]), default=None):
                shapes[longest[0]].add((len(value), longest.start()))
        # By a value's longest word: the value's length, and that word's offset in it. The longest value comes first.
        self._shapes = {word: sorted(each, reverse=True) for word, each in shapes.items()}

    def find(self, text: str) -> Iterator[tuple[int, str]]:
        """Yields the offset of each occurrence, and its value."""
        for offset, word in self._words_in(text):
            for length, offset_in_value in self._shapes[word]:
                start = offset - offset_in_value
                if start >= 0 and (value := text[start : start + length]) in self._values:
                    yield start, value
                    break

    def values_in(self, text: str) -> set[str]:
        return {value for _, value in self.find(text)}

    def _words_in(self, text: str) -> list[tuple[int, str]]:
        """The values' longest words, with their offsets, in order."""
        if len(self._shapes) <= _FEW_WORDS:
            return sorted((offset, word) for word in self._shapes for offset in _offsets(word, text))
        return [(word.start(), word[0]) for word in _WORD.finditer(text) if word[0] in self._shapes]


def _offsets(word: str, text: str) -> Iterator[int]:
    """Where it stands as a whole word."""
    offset = text.find(word)
    while offset >= 0:
        end = offset + len(word)
        if not text[offset - 1 : offset].isalnum() and not text[end : end + 1].isalnum():
            yield offset
        offset = text.find(word, end)
