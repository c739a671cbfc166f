"""Who may write where. Each path has one owner at most: the one with the narrowest claim, and of equals the first."""

import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from pathspec import GitIgnoreSpec

EVERYTHING = "."
_WILDCARD = re.compile(r"[*?]")


class Regions:
    def __init__(self, claims: Mapping[str, Sequence[str]]) -> None:
        self._owners: dict[str, str] = {}
        for name, paths in claims.items():
            for path in paths:
                self._owners.setdefault(path, name)

    def owner(self, path: str) -> str | None:
        holding = [claim for claim in self._owners if _covers(claim, path)]
        return self._owners[max(holding, key=_narrowness)] if holding else None

    def paths(self, name: str) -> list[str]:
        return sorted(path for path, owner in self._owners.items() if owner == name)


def contains(region: str, path: str) -> bool:
    return region in (EVERYTHING, path) or path.startswith(f"{region}/")


def is_pattern(claim: str) -> bool:
    return bool(_WILDCARD.search(claim))


def place_of(claim: str) -> str:
    """The file or folder that holds all of the claim."""
    return (posixpath.dirname(_WILDCARD.split(claim)[0]) or EVERYTHING) if is_pattern(claim) else claim


def normal(path: str) -> str | None:
    """As git names it; None if it lies outside the repository."""
    path = posixpath.normpath(path.strip().replace("\\", "/"))
    return None if path.partition("/")[0] in ("", "..", "~") or path[1:3] == ":/" else path


def claimed(written: Iterable[str]) -> list[str]:
    """Files, folders and patterns, from what a model wrote. It may name a place outside the repository."""
    paths = filter(None, map(normal, filter(str.strip, written)))
    return list(dict.fromkeys(posixpath.normpath(f"./{each}".removesuffix("/*").removesuffix("/**")) for each in paths))


def overlaps(claims: Sequence[Sequence[str]]) -> list[str]:
    """The paths that lie within another's claim."""
    holders: dict[str, set[int]] = {}
    for number, paths in enumerate(claims):
        for path in paths:
            holders.setdefault(path, set()).add(number)
    return sorted(
        path
        for path in holders
        if len({number for region, numbers in holders.items() if _covers(region, path) for number in numbers}) > 1
    )


def _covers(claim: str, path: str) -> bool:
    return contains(claim, path) or (is_pattern(claim) and _pattern(claim).match_file(path))


@cache
def _pattern(claim: str) -> GitIgnoreSpec:
    """Brackets are part of a name, as in `app/[id]/*.tsx`."""
    return GitIgnoreSpec.from_lines([("/" if "/" in claim else "**/") + claim.replace("[", r"\[")])


def _narrowness(claim: str) -> int:
    return -1 if claim == EVERYTHING else len(_WILDCARD.split(claim)[0])
