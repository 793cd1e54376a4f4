"""Carry the difference between two trees into the work tree for good: undo, restore and revert."""

import shutil
from pathlib import Path

from hill_climb.core.paths import is_cache
from hill_climb.git import files, saved, versions
from hill_climb.git.permissions import Permissions
from hill_climb.git.repo import Change, Entry, Repo
from hill_climb.git.saved import Saved
from hill_climb.git.stage import FEW_PATHS, IsUnmanaged, Stage


class Patch:
    """A plan that touches only the paths that differ. Making it changes nothing.

    A file that holds other edits too is merged. Where that fails, the path is in `collisions`.
    Applying a patch twice does no harm, so a killed one can be completed.
    """

    def __init__(self, repo: Repo, old: str, new: str, is_unmanaged: IsUnmanaged) -> None:
        self.repo = repo
        self.folder = repo.work / "patch"
        self.changes = repo.diff(old, new)
        self.writes: dict[str, Path | None] = {}  # None removes the file
        self.irreplaceable: list[str] = []  # about to change, and not stored byte for byte in git
        self.collisions: list[str] = []
        self.discard()
        files.make_private_folder(self.folder)
        on_disk = [change for change in self.changes if _reaches_disk(change, is_unmanaged)]
        self._export("old", {change.path: change.old for change in on_disk})
        self._export("new", {change.path: change.new for change in on_disk})
        self.leaving = {change.path.casefold() for change in on_disk if not change.new}
        for change in on_disk:
            self._plan(change)
        self._make_room()
        self.collisions += [path for path in self.writes if not files.can_replace(repo.root, path)]

    def _export(self, side: str, entries: dict[str, Entry | None]) -> None:
        present = {path: entry for path, entry in entries.items() if entry}
        versions.export(self.repo, present, self.folder / side)

    def _exported(self, side: str, path: str, entry: Entry | None) -> Path | None:
        if entry is None:
            return None
        return self.folder / side / path

    def _on_disk(self, change: Change) -> Path | None:
        if not self.repo.has_file(change.path):
            return None
        is_respelled = change.new and change.path.casefold() in self.leaving
        if is_respelled and self.repo.flag("core.ignorecase"):
            return None  # a rename that changes only case: what is there is about to go
        return self.repo.root / change.path

    def _plan(self, change: Change) -> None:
        path = change.path
        found = self._on_disk(change)
        old = self._exported("old", path, change.old)
        new = self._exported("new", path, change.new)
        if files.same(found, new):
            return
        self.writes[path] = new
        if files.same(found, old) or is_cache(path):
            return
        if found:
            self.irreplaceable.append(path)
        if found and change.old and self._stages_as(path, change.old):
            return
        merged = self.folder / "merged" / path
        if versions.merge(self.repo, found, old, new, merged):
            self.writes[path] = merged
        else:
            self.collisions.append(path)

    def _stages_as(self, path: str, entry: Entry) -> bool:
        """Whether the file differs only in what git drops on staging, such as line endings."""
        if not (self.repo.root / path).is_file():
            return False
        return self.repo.git("hash-object", "--", path).strip() == entry.id

    def _make_room(self) -> None:
        incoming = [path for path, source in self.writes.items() if source]
        for path in files.obstacles(self.repo.root, incoming):
            if path not in self.writes:
                self.writes[path] = None
                if not is_cache(path):
                    self.irreplaceable.append(path)
                    self.collisions.append(path)

    def apply(self, why: str, spare: Path | None = None) -> Saved | None:
        """Write the files, collisions included. Returns the edits that were saved first."""
        root = self.repo.root
        save = saved.save(self.repo, {path: root / path for path in self.irreplaceable}, why)
        removals = [path for path, source in self.writes.items() if not source]
        permissions = Permissions(self.repo)
        permissions.remember(removals)
        self._remember_renames(permissions)
        for path in removals:
            (root / path).unlink(missing_ok=True)
        incoming = {path: source for path, source in self.writes.items() if source}
        missing = [path for path in incoming if not self.repo.has_file(path)]
        permissions.remember_deleted({path: incoming[path] for path in missing})
        # Git writes a file as the attributes on disk say, so with new ones the rest is redone.
        rules = [path for path in self.writes if path.rpartition("/")[2] == ".gitattributes"]
        if rules:
            for path in incoming.keys() & rules:
                permissions.install(incoming.pop(path), path)
            self._export("new", {c.path: c.new for c in self.changes if c.path in incoming})
        for path, source in incoming.items():
            permissions.install(source, path)
        files.freshen(root, self.writes)
        files.prune(root, removals, spare)
        self.discard()
        return save

    def _remember_renames(self, permissions: Permissions) -> None:
        """Make a private file stay private under another name."""
        leaving = {change.old: change.path for change in self.changes if not change.new}
        for change in self.changes:
            if not change.old and change.new in leaving:
                file = files.find(self.repo.root, leaving[change.new])
                if file:
                    permissions.remember_file(change.path, file)

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def update_index(self) -> None:
        """Give the patch's own paths their new entries. Everything else stays staged as it is."""
        stage = Stage(self.repo)
        present = {change.path: change.new for change in self.changes if change.new}
        is_small_edit = len(present) == len(self.changes) <= FEW_PATHS
        if is_small_edit and versions.are_checked_out(self.repo, present):
            stage.put_verbatim(present)
        else:
            stage.put(self.changes)
        stage.publish()


def _reaches_disk(change: Change, is_unmanaged: IsUnmanaged) -> bool:
    if change.is_submodule:
        return False
    if change.new or is_cache(change.path):
        return True
    # What was here before the climb stays, even if the user staged it.
    return not is_unmanaged(change.path)
