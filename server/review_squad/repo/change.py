"""Turns a scope into a `Change`, in which each changed path is either to be read, or skipped with a reason."""

import os
import random
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from review_squad.domain.errors import SquadError
from review_squad.domain.result import Skipped
from review_squad.domain.scope import Scope
from review_squad.domain.text import digest
from review_squad.privacy.paths import WithheldError
from review_squad.privacy.secrets import Finder, distinctive_values
from review_squad.repo.attributes import Attributes, read_attributes
from review_squad.repo.blobs import read_blobs
from review_squad.repo.exclusions import Exclusions
from review_squad.repo.git import NotFetchedError
from review_squad.repo.hiding import RuleChanges
from review_squad.repo.listing import (
    POINTERS,
    REGULAR,
    SUBMODULE,
    ListedPath,
    changed_paths,
    deleted_paths,
    edit_stamp,
    is_under,
    recorded_stamps,
    submodule_git,
)
from review_squad.repo.renames import find_origins
from review_squad.repo.snapshot import INDEX, MISSING, Snapshot
from review_squad.repo.source import Source, also_masking, source_of

MAX_FILES = 10_000


@dataclass(frozen=True)
class FileChange:
    """One file before and after the change. Its bytes, its mode or its path differ.

    The text of a symbolic link is its target, and that of a submodule is the id of its commit.
    """

    old: Source  # empty for a new file; under another path for a renamed one
    new: Source  # empty for a deleted file
    old_mode: str | None = REGULAR  # None if the file did not exist, which an empty file does
    new_mode: str | None = REGULAR
    converted_line_ends: bool = False  # git or the editor converts them, so a difference in them is not the user's

    def __post_init__(self) -> None:
        # A value may be given a telling name only now. Its removed line must not show what its added line hides.
        object.__setattr__(self, "old", also_masking(self.old, self.new, Finder(self.new.secret_values)))

    @property
    def added(self) -> bool:
        return self.old_mode is None

    @property
    def deleted(self) -> bool:
        return self.new_mode is None

    @property
    def renamed(self) -> bool:
        return self.old.path != self.new.path

    @property
    def mode_changed(self) -> bool:
        """Also true for a change of type, such as a file that became a symbolic link."""
        return not self.added and not self.deleted and self.old_mode != self.new_mode

    @property
    def is_pointer(self) -> bool:
        """The latest version is a symbolic link or a submodule, so its text is not code."""
        return (self.new_mode or self.old_mode) in POINTERS


@dataclass
class Change:
    """Every changed path is in `files`, under its old or new name, in `skipped`, or counted in `left_out`."""

    snapshot: Snapshot
    base: str | None
    files: list[FileChange] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    left_out: int = 0  # how many changed paths lie outside the scope's `within`
    paths: Sequence[str] = ()  # all that were listed as changed, also outside `within`

    @property
    def fingerprint(self) -> str:
        """A digest of the base and of what changed. If the scope has no paths, that identifies the whole snapshot."""
        parts = [str(self.base), str(self.snapshot.revision)]
        for skipped in self.skipped:
            file = self.snapshot.repository.root / skipped.path
            changed_at = file.lstat().st_ctime_ns if os.path.lexists(file) else None
            parts.append(f"{skipped} {changed_at}")
        for each in self.files:
            parts += [each.old.path, each.new.path, each.new.digest, str(each.new_mode)]
        return digest(*parts)

    @property
    def notices(self) -> list[str]:
        """Names the files that are read although they did not decode."""
        paths = [file.new.path for file in self.files if not file.new.is_utf8]
        return [f"{path} is not UTF-8, so some of its characters are read as U+FFFD." for path in paths]


def read_change(working: Snapshot, scope: Scope, most_files: int | None = None) -> Change:
    """Reads the change that `scope` names. `working` is the working tree, even if the scope is staged or a commit."""
    if scope.kind in ("diff", "branch"):
        working.list_ahead()
    snapshot, base = compared_versions(working, scope)
    try:
        return _ChangeReader(snapshot, base, scope).read(most_files or MAX_FILES)
    except NotFetchedError:
        if not base:
            raise
        # git's own diff fetches just the files that differ.
        other = "--cached" if snapshot.revision == INDEX else (snapshot.revision or "")[:12]
        raise NotFetchedError(f"git diff --shortstat {base[:12]} {other}".strip()) from None


def compared_versions(working: Snapshot, scope: Scope) -> tuple[Snapshot, str | None]:
    """The new version, and the id of the commit or tree that it is compared with."""
    repository = working.repository
    if scope.kind == "path":
        for path in scope.paths:
            if path not in working.buffers and not os.path.lexists(repository.root / path):
                raise SquadError(f"{path} does not exist in {repository.root}.")
        return working, None
    if not repository.versioned and not scope.paths:
        raise SquadError(f"{repository.root} is not in a git repository. To review its files, use: review path .")
    if scope.kind == "commit":
        commit = repository.known_commit(scope.revision or "HEAD")
        return working.at(commit), repository.parent(commit)
    if scope.kind == "range":
        start, end, from_merge_base = scope.commits
        base = repository.fork_point(start, end) if from_merge_base else repository.known_commit(start)
        return working.at(repository.known_commit(end)), base
    if scope.kind == "branch":
        return working, repository.merge_base(scope.revision)
    snapshot = working.at(INDEX) if scope.kind == "staged" else working
    return snapshot, scope.revision or working.private_files.head


class _ChangeReader:
    """Leaves out what it can by name, reads the rest, pairs renames, and then leaves out more by content."""

    def __init__(self, snapshot: Snapshot, base: str | None, scope: Scope) -> None:
        self._snapshot = snapshot
        self._base = base
        # Made before any read, as what is private in the base is then private in `snapshot` too.
        self._before = snapshot.at(base) if base else None
        self._scope = scope
        self._skipped: dict[str, Skipped] = {}  # by path, so that none is named twice
        self._attributes: dict[str, Attributes] = {}

    def read(self, most_files: int) -> Change:
        listed = changed_paths(self._snapshot, self._base, self._scope.paths)
        if self._scope.kind == "diff" and self._scope.revision:
            listed = self._changed_since(self._scope.revision, listed)
        exclusions = Exclusions(self._snapshot, self._before, self._scope)
        self._skip(*exclusions.hidden_untracked_code(listed))
        paths = [each.path for each in listed]
        outside = {path for path in paths if not self._is_within(path)}
        listed = self._narrowed(listed, most_files)
        listed = self._without(listed, exclusions.by_name(listed))
        if len(listed) > most_files:
            raise SquadError(
                f"{self._scope} has {len(listed):,} files, more than the limit of {most_files:,}. "
                "Review it in parts with `--in PATH`, or add to `ignore`."
            )
        self._attributes = self._read_attributes([each.path for each in listed])
        listed = self._without(listed, exclusions.by_attributes(self._attributes))
        listed = self._without(listed, exclusions.ignored_deletions(listed))

        files, errors = self._load(listed)
        self._skip(*exclusions.unreadable(errors).values())
        kept = []
        for file in _with_moved_secrets_masked(self._with_renames(files)):
            if not self._is_within(file.new.path) and not self._is_within(file.old.path):
                continue
            skipped = _reason_to_skip(file, exclusions)
            if not skipped:
                kept.append(file)
                outside -= {file.old.path, file.new.path}
                continue
            self._skip(skipped)
            if file.renamed:
                self._skip(replace(skipped, path=file.old.path))
        named = [self._skipped[path] for path in sorted(self._skipped) if self._is_within(path)]
        return Change(self._snapshot, self._base, kept, named, len(outside), paths)

    def _read_attributes(self, paths: Sequence[str]) -> dict[str, Attributes]:
        if self._scope.kind == "range":  # the working tree may be of another branch, or empty
            return RuleChanges(self._snapshot, self._base).attributes(paths)
        return read_attributes(self._snapshot.git, paths)

    def _is_within(self, path: str) -> bool:
        return is_under(path, self._scope.within)

    def _narrowed(self, listed: list[ListedPath], most_files: int) -> list[ListedPath]:
        """The paths within the scope, and those outside it that may be the other half of a rename."""
        if not self._scope.within:
            return listed
        for name in self._scope.within:
            is_changed = any(is_under(each.path, [name]) for each in listed)
            if not is_changed and not self._snapshot.files([name]):
                raise SquadError(f"--in {name} matches no file, before or after the change. Check the path.")
        inside = [each for each in listed if self._is_within(each.path)]
        outside = [each for each in listed if not self._is_within(each.path)]
        halves = []
        if any(not each.old_mode for each in inside):
            halves += [each for each in outside if each.old_mode and not each.new_mode]
        if any(not each.new_mode for each in inside):
            halves += [each for each in outside if each.new_mode and not each.old_mode]
        return inside + halves if len(inside) + len(halves) <= most_files else inside

    def _changed_since(self, recording: str, listed: Sequence[ListedPath]) -> list[ListedPath]:
        """Leaves out what git lists although it is as it was when the working tree was recorded.

        The recording holds untracked files, which the index lacks. It has only a stamp of huge files and submodules.
        """
        root, stamps = self._snapshot.repository.root, recorded_stamps(self._snapshot.git, recording)
        tracked = [each for each in listed if each.obstacle != "only untracked"]
        return [each for each in tracked if not stamps or edit_stamp(root, each.path) not in stamps]

    def _skip(self, *skipped: Skipped) -> None:
        self._skipped |= {each.path: each for each in skipped}

    def _without(self, listed: Sequence[ListedPath], skipped: dict[str, Skipped]) -> list[ListedPath]:
        self._skip(*skipped.values())
        return [each for each in listed if each.path not in skipped]

    def _load(self, listed: Sequence[ListedPath]) -> tuple[list[FileChange], dict[str, WithheldError]]:
        """The files that really differ, and by path why the others cannot be read."""
        self._snapshot.load_from_index([each.path for each in listed if each.sparse and _is_file(each.new_mode)])
        self._snapshot.load(each.path for each in listed if _is_file(each.new_mode))
        if self._before:
            self._before.load(each.path for each in listed if _is_file(each.old_mode))
        self._scan([each.path for each in listed if _is_file(each.new_mode)])
        files, errors = [], {}
        for each in listed:
            try:
                file = self._file_change(each)
            except WithheldError as error:
                errors[each.path] = error
                continue
            if _differs(file):
                files.append(file)
            elif file.is_pointer:
                self._skip(Skipped(each.path, "submodule" if file.new_mode == SUBMODULE else "symbolic link"))
        return files, errors

    def _scan(self, paths: Sequence[str]) -> None:
        """Looks for secrets in a random order, so that two processes which read one change share that work."""
        for source in filter(None, map(self._snapshot.get, random.sample(paths, len(paths)))):
            source.secrets  # noqa: B018 (it fills the parse cache)

    def _file_change(self, listed: ListedPath) -> FileChange:
        """Raises WithheldError if the latest version of the file cannot be read."""
        empty = source_of(listed.path, "")
        new = self._read(self._snapshot, listed.path, listed.new_mode, listed.new_id) if listed.new_mode else empty
        if not listed.old_mode or not self._before:
            return FileChange(empty, new, None, listed.new_mode)
        try:
            old = self._read(self._before, listed.path, listed.old_mode, listed.old_id)
        except WithheldError:
            if not listed.new_mode:
                raise
            return FileChange(empty, new, None, listed.new_mode)  # all of it is new to a reviewer
        return FileChange(old, new, listed.old_mode, listed.new_mode, self._line_ends_are_converted(old, new))

    def _read(self, snapshot: Snapshot, path: str, mode: str | None, object_id: str | None) -> Source:
        if mode in POINTERS:
            return source_of(path, self._target(path, mode, object_id) + b"\n")
        try:
            return snapshot.read(path)
        except WithheldError as error:
            if error.reason != MISSING:
                raise
            if snapshot.revision is not None:
                raise NotFetchedError from None  # git has listed it, so only its content is missing
            raise WithheldError(path, "it went away while it was being read", unread=True) from None

    def _target(self, path: str, mode: str | None, object_id: str | None) -> bytes:
        """Where a symbolic link or a submodule points. Nothing is read from there."""
        file = self._snapshot.repository.root / path
        if mode == SUBMODULE:
            return (object_id or submodule_git(file).text("rev-parse", "HEAD")).encode()
        if object_id:
            target = next(read_blobs(self._snapshot.git, [object_id]))
            if target is None:
                raise NotFetchedError
            return target
        if file.is_symlink():
            return os.fsencode(os.readlink(file))  # noqa: PTH115 (a Path would tidy the target)
        return self._snapshot.read(path).data  # without core.symlinks, git checks a link out as a small file

    def _line_ends_are_converted(self, old: Source, new: Source) -> bool:
        if self._snapshot.revision is not None:
            return False
        if new.path in self._snapshot.buffers:
            return True
        if b"\r\n" in old.data or b"\r\n" not in new.data:
            return False
        normalized = self._attributes[new.path].normalized
        return self._snapshot.git.is_on("core.autocrlf", default=False) if normalized is None else normalized

    def _with_renames(self, files: list[FileChange]) -> list[FileChange]:
        added = [file.new for file in files if file.added and not file.is_pointer]
        if not added or not self._before:
            return files
        deleted = {file.old.path: file for file in files if file.deleted and not file.is_pointer}
        if self._scope.paths:
            deleted = self._deleted_elsewhere(self._before) | deleted
        origins = find_origins(added, [file.old for file in deleted.values()])
        moved = set(origins.values())
        paired = []
        for file in files:
            if file.new.path in origins:
                origin = deleted[origins[file.new.path]]
                converted = self._line_ends_are_converted(origin.old, file.new)
                paired.append(replace(file, old=origin.old, old_mode=origin.old_mode, converted_line_ends=converted))
            elif file.new.path not in moved:
                paired.append(file)
        return paired

    def _deleted_elsewhere(self, before: Snapshot) -> dict[str, FileChange]:
        """Files outside the scope's paths that a new file may have come from."""
        modes = {each.path: each.old_mode for each in deleted_paths(self._snapshot.git, str(before.revision))}
        gone = {path for path in modes if _is_file(modes[path]) and not self._is_on_disk(path)}
        gone -= self._snapshot.ignored(gone)
        before.load(gone)
        sources = filter(None, map(before.get, sorted(gone)))
        return {old.path: FileChange(old, source_of(old.path, ""), modes[old.path], None) for old in sources}

    def _is_on_disk(self, path: str) -> bool:
        return os.path.isfile(self._snapshot.repository.root / path)  # noqa: PTH113 (Path.is_file can raise)


def _with_moved_secrets_masked(files: Sequence[FileChange]) -> list[FileChange]:
    """Masks, in each old version, the values that the change has moved to a telling name in another file."""
    secrets = Finder(value for file in files for value in distinctive_values(file.new.unmasked, file.new.secrets))
    return [replace(file, old=also_masking(file.old, file.new, secrets)) for file in files]


def _is_file(mode: str | None) -> bool:
    return mode is not None and mode not in POINTERS


def _differs(file: FileChange) -> bool:
    if file.old_mode != file.new_mode:
        return True
    if file.converted_line_ends:
        return file.old.unmasked != file.new.unmasked
    return file.old.digest != file.new.digest


def _reason_to_skip(file: FileChange, exclusions: Exclusions) -> Skipped | None:
    """Why a file is left out, for the reasons that only its content shows."""
    if file.is_pointer:
        return None
    same_file = not file.renamed and file.old_mode == file.new_mode
    if file.new.notebook and same_file and file.old.unmasked == file.new.unmasked:
        return Skipped(file.new.path, "only its outputs or metadata changed")
    old = None if file.added else file.old
    new = None if file.deleted else file.new
    return exclusions.by_content(old, new) or _invisible_edit(file)


def _invisible_edit(file: FileChange) -> Skipped | None:
    """Names a file as unread if an edit to bytes that are not UTF-8 leaves a line's decoded text the same."""
    if file.old.is_utf8 and file.new.is_utf8:
        return None
    old, new = file.old.data.splitlines(), file.new.data.splitlines()
    if len(old) == len(new):
        edited = ((before, after) for before, after in zip(old, new, strict=True) if before != after)
        invisible = any(_decoded([before]) == _decoded([after]) for before, after in edited)
    else:
        invisible = not _decoded({*old} - {*new}).isdisjoint(_decoded({*new} - {*old}))
    if not invisible:
        return None
    return Skipped(file.new.path, "characters that are not UTF-8 changed; save it as UTF-8", unread=True)


def _decoded(lines: Collection[bytes]) -> set[str]:
    return {line.decode(errors="replace") for line in lines}
