"""Who may write where. Each path has one owner at most: the one with the narrowest claim, and of equals the first."""

import posixpath
from collections.abc import Collection, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase

EVERYTHING = "."


class Regions:
    def __init__(self, claims: Mapping[str, Sequence[str]]) -> None:
        self._owners = {path: name for name, paths in reversed(list(claims.items())) for path in paths}

    def owner(self, path: str) -> str | None:
        while path not in self._owners and path != EVERYTHING:
            path = posixpath.dirname(path) or EVERYTHING
        return self._owners.get(path)

    def paths(self, name: str) -> list[str]:
        return sorted(path for path, owner in self._owners.items() if owner == name)


def contains(region: str, path: str) -> bool:
    return region in (EVERYTHING, path) or path.startswith(f"{region}/")


def normal(path: str) -> str | None:
    """As git names it; None if it lies outside the repository."""
    path = posixpath.normpath(path.strip().replace("\\", "/"))
    return None if path.partition("/")[0] in ("", "..", "~") or path[1:3] == ":/" else path


def claimed(written: Iterable[str], files: Collection[str]) -> list[str]:
    """Files and folders, from what a model wrote: it may use patterns, or name a place outside the repository."""
    paths = []
    for path in filter(None, map(normal, filter(str.strip, written))):
        path = posixpath.normpath(f"./{path}".removesuffix("/*").removesuffix("/**"))
        paths += [each for each in files if fnmatchcase(each, path.replace("**/", "*"))] if "*" in path else [path]
    return list(dict.fromkeys(paths))


def overlaps(claims: Sequence[Sequence[str]]) -> list[str]:
    """The paths that lie within another's claim."""
    holders: dict[str, set[int]] = {}
    for number, paths in enumerate(claims):
        for path in paths:
            holders.setdefault(path, set()).add(number)
    return sorted(
        path
        for path in holders
        if len({number for region, numbers in holders.items() if contains(region, path) for number in numbers}) > 1
    )
