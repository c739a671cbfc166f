"""Which stored findings stand in a version of the code, and where."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

from review_squad.code.places import follow
from review_squad.code.snapshot import Snapshot
from review_squad.code.source import Source
from review_squad.domain.finding import Finding
from review_squad.store.repository import Store

_MAX_CANDIDATES = 50


def standing_in(store: Store, snapshot: Snapshot, path: str) -> list[Finding]:
    """In any state, each at its place in this version."""
    findings = store.findings.all(path)
    source = snapshot.get(path) if findings else None
    places = [follow(finding.place, source) if source else None for finding in findings]
    return [
        each if at is each.place else replace(each, place=at) for each, at in zip(findings, places, strict=True) if at
    ]


def standing(store: Store, snapshot: Snapshot) -> list[Finding]:
    paths = store.findings.tags()
    snapshot.load(paths)
    return [finding for path in paths for finding in standing_in(store, snapshot, path)]


def follow_renames(store: Store, snapshot: Snapshot, candidates: Collection[str] | None = None) -> None:
    """Moves the findings of files that are gone to whichever of `candidates` has their code; by default, any file."""
    stored = store.findings.tags()
    if snapshot.revision is None:  # far quicker than reading each
        stored = [path for path in stored if not (snapshot.repository.root / path).exists()]
    snapshot.load(stored)
    for path in (path for path in stored if not snapshot.get(path)):
        findings = store.findings.all(path)
        for source in _candidates(snapshot, findings, candidates):
            sketches = {sketch for sketch in {each.sketch for each in findings} if source.resembles(sketch)}
            for finding in findings:
                if finding.sketch in sketches and (place := follow(finding.place, source)):
                    store.findings.update(finding.id, partial(replace, place=place))


def _candidates(snapshot: Snapshot, findings: list[Finding], paths: Collection[str] | None) -> list[Source]:
    lines = {max(finding.place.quote.split("\n"), key=len).strip() for finding in findings}
    longest = sorted(lines, key=len)[-3:]
    if paths is None:
        paths = {path for line in longest for path in snapshot.containing(line)[:_MAX_CANDIDATES]}
    return [source for source in map(snapshot.get, paths) if source and any(line in source.text for line in longest)]
