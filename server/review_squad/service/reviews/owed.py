"""Keeps the stored list of owed files in step with reviews and with the working tree."""

import os
import time
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace

from review_squad.domain.errors import IncompleteError, SquadError
from review_squad.domain.request import ReviewRequest
from review_squad.domain.result import Review
from review_squad.domain.scope import Scope
from review_squad.domain.text import shorten
from review_squad.findings.owed import WHOLE_SCOPE, OwedFile, OwedFiles
from review_squad.repo.change import read_change
from review_squad.repo.snapshot import Snapshot
from review_squad.service.workspace import Workspace

STOPPED = "its review was stopped"
FAILED = "its review failed"
# Commits and whole files have no change that could go away, so they are owed until another commit is checked out.
_TIED_TO_HEAD = ("commit", "range", "path")


class OwedTracker:
    """Records what one review reads and leaves unread. The files of a save must have been promised before."""

    def __init__(self, workspace: Workspace, request: ReviewRequest) -> None:
        self._workspace, self._request = workspace, request
        self._began = time.time()
        self._promised = set(request.scope.paths if request.automatic else ())
        # A coding agent's turn is neither a save nor a command. Its hook reports what went unread.
        self._tracked = not request.automatic or bool(request.scope.paths)

    def sending(self, paths: Collection[str]) -> None:
        """Marks the files that a command is about to send, so that they stay owed if the process dies."""
        if not self._request.automatic and (new := set(paths) - self._promised):
            self._promised |= new
            self._owed.promise(self._request, sorted(new), self._began, self._head())

    def ended(self, review: Review, *, declined: bool) -> None:
        if not self._tracked:
            return
        if not self._request.automatic:
            forget_declined(self._workspace)
        cause = review.cause
        unread = {each.path: each.reason for each in review.skipped if each.unread}
        if declined:
            self._record(dict.fromkeys(self._promised or [WHOLE_SCOPE], "not reviewed"), cause, declined=True)
        elif review.incomplete and not unread:
            self.failed(FAILED, cause)
        else:
            if self._request.automatic and unread.keys() - self._promised:
                # The save should also have had findings in other files read again. Repeating it does that.
                unread = dict.fromkeys(self._promised, "code that depends on it was not read") | unread
            self._owed.mark_read(self._request, self._began, unread)
            self._record(unread, cause)

    def failed(self, reason: str, cause: str = "") -> None:
        """Records a failed review. It cannot say which files it read, so all of them stay owed."""
        if self._tracked:
            self._record(dict.fromkeys(self._promised or [WHOLE_SCOPE], reason), cause)

    @property
    def _owed(self) -> OwedFiles:
        return OwedFiles(self._workspace.store)

    def _record(self, reasons: dict[str, str], cause: str, *, declined: bool = False) -> None:
        if reasons:
            self._owed.record(self._request, reasons, self._began, cause=cause, head=self._head(), declined=declined)

    def _head(self) -> str | None:
        return self._workspace.repository.commit("HEAD") if self._request.scope.kind in _TIED_TO_HEAD else None


def forget_declined(workspace: Workspace) -> bool:
    """Stops owing the reviews whose price the user refused, at their next command. Returns whether there were any."""
    owed = OwedFiles(workspace.store)
    declined = [each for each in owed.all() if each.declined]
    owed.remove(declined)
    return bool(declined)


def owed_files(workspace: Workspace) -> list[OwedFile]:
    """Lists what is owed, after dropping the files whose change is gone. Asks no model."""
    owed = OwedFiles(workspace.store)
    groups = defaultdict(list)
    for each in owed.all():
        groups[each.request.scope, each.request.automatic].append(each)
    for (scope, saved), entries in groups.items():
        working = workspace.snapshot()
        if saved:  # what counts is the file on the disk, whatever has been typed since
            working = Snapshot(working.repository, working.gate)
        try:
            if scope.kind in _TIED_TO_HEAD:
                owed.remove(each for each in entries if _has_lapsed(working, each))
            else:
                _drop_unchanged(owed, working, scope, entries)
        except IncompleteError:
            pass  # git or the store has failed, which says nothing about the change
        except SquadError:
            owed.remove(entries)  # the scope no longer exists, as when its base was deleted
    return owed.all()


def owed_lines(owed: Iterable[OwedFile]) -> list[str]:
    """One line for each file, with the latest reason. The files of stopped reviews share a line."""
    latest = {each.name: each for each in sorted(owed, key=lambda each: each.since)}
    lines = [str(each) for each in latest.values() if each.reason != STOPPED]
    if stopped := [name for name, each in latest.items() if each.reason == STOPPED]:
        lines.insert(0, f"The review was stopped. Unread: {shorten(', '.join(stopped), 200)}.")
    return lines


def commands_for(owed: Iterable[OwedFile]) -> list[ReviewRequest]:
    """The review commands that would read these files."""
    paths: dict[ReviewRequest, set[str]] = defaultdict(set)
    for each in owed:
        paths[replace(each.request, automatic=False)].add(each.path)
    return [replace(request, scope=_narrowed(request.scope, own)) for request, own in paths.items()]


def _narrowed(scope: Scope, paths: Collection[str]) -> Scope:
    """Narrows a `diff` or `path` scope to `paths`. Others stay whole, but what was read of them is cached."""
    if scope.kind in ("diff", "path") and WHOLE_SCOPE not in paths:
        return replace(scope, paths=tuple(sorted(paths)))
    return scope


def _has_lapsed(working: Snapshot, entry: OwedFile) -> bool:
    if entry.head != working.repository.commit("HEAD"):
        return True
    if entry.request.scope.kind != "path":
        return False
    return not all(_exists(working, path) for path in entry.request.scope.paths or [entry.path])


def _drop_unchanged(owed: OwedFiles, working: Snapshot, scope: Scope, entries: list[OwedFile]) -> None:
    paths = {each.path for each in entries}
    # A file that is missing may have been renamed, which only the whole change shows.
    if not working.repository.versioned or all(_exists(working, path) for path in paths):
        scope = _narrowed(scope, paths)
    # An unsaved buffer may hide a change that is on the disk, or hold one that is not.
    versions = [working, Snapshot(working.repository, working.gate)] if working.buffers else [working]
    changed: set[str] = set()
    new_names: dict[str, str] = {}
    for version in versions:
        change = read_change(version, scope)
        changed |= {file.new.path for file in change.files}
        changed |= {each.path for each in change.skipped if each.unread}
        new_names |= {file.old.path: file.new.path for file in change.files if file.renamed}
    gone = []
    for entry in entries:
        if entry.path in new_names:
            owed.move(entry, new_names[entry.path])
        elif not changed or (entry.path != WHOLE_SCOPE and entry.path not in changed):
            gone.append(entry)
    owed.remove(gone)


def _exists(working: Snapshot, path: str) -> bool:
    return path in working.buffers or os.path.lexists(working.repository.root / path)
