"""Borrow the work tree: show any tree in place, and notice what others change meanwhile."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from hill_climb.core.errors import Refused
from hill_climb.core.paths import is_cache, is_ignore_file
from hill_climb.core.text import listing
from hill_climb.git import files, filters, pins, rewrites, saved, set_aside, versions
from hill_climb.git.permissions import Permissions
from hill_climb.git.repo import FOLDER, Entry, split
from hill_climb.git.saved import Saved
from hill_climb.git.set_aside import IsProduct
from hill_climb.git.stage import IsUnmanaged, Stage, UnstagedChanges
from hill_climb.system import signals

Entries = dict[str, Entry | None]


class Borrow:
    """The work tree of one repository, whose `stage` holds `tree` and differs by `unstaged`."""

    def __init__(
        self, stage: Stage, tree: str, unstaged: UnstagedChanges, is_unmanaged: IsUnmanaged
    ) -> None:
        self.repo = stage.repo
        self.stage = stage
        self.tree = tree
        self.unstaged = unstaged
        self.is_unmanaged = is_unmanaged
        self.head = self.repo.head()
        self.shown: str | None = None
        self.placed: Entries = {}  # what we have put at each path that had to change
        self.loaned: set[str] = set()  # the paths that the manifest names
        self.views: dict[tuple[str, Entry], Path] = {}
        self.uncovered: set[str] = set()  # ignored files that another tree's rules do not ignore
        self.disturbed: set[str] = set()
        self.appeared: tuple[str, ...] = ()  # new files that are not ignored
        self.unmanaged = unstaged.unmanaged
        self.inspected = True
        self.has_new_names: bool | None = False  # since the survey; None until we have looked
        self.converted: list[str] | None = None  # files that a checkout would write otherwise
        self.has_expanded = False  # one of them has LF on disk, say, where a checkout has CRLF
        self.quiet_since = 0  # when we last wrote to a tracked file
        self.first_shown_at = 0
        self.rewritten: set[str] = set()

    def show(self, tree: str) -> None:
        """Make the tracked part of the work tree equal to `tree`, unless it was disturbed."""
        if tree != self.shown:
            self._pin(tree)
            self._swap(tree)
            self.quiet_since = rewrites.now(self.repo.work)
        if not self.shown:
            self.first_shown_at = self.quiet_since
        self.shown = tree
        self.expect_changes()

    def _pin(self, tree: str) -> None:
        _, commit = self.head
        if not commit or tree != self.repo.tree_of(commit):
            pins.of_command(self.repo).add_tree(tree)

    def expect_changes(self) -> None:
        self.inspected = False
        if not self.has_new_names:
            self.has_new_names = None

    def find_new(self) -> None:
        """Bring `appeared` and `unmanaged` up to date. That seldom takes a whole inspection."""
        self._look_for_names()
        if self.has_new_names:
            self.inspect()

    def inspect(self) -> None:
        """Find out what has changed that we did not change. Tools may rewrite their caches."""
        if self.inspected:
            return
        touched: set[str] = set()
        if not self.has_new_names:
            touched = rewrites.touched(self.stage, meanwhile=self._look_for_names)
        self._inspect(touched)

    def _look_for_names(self) -> None:
        if self.has_new_names is not None:
            return
        if any(map(self._is_folder, self.placed)):
            self.has_new_names = True
        else:
            known = {*self.unmanaged, *self.placed}
            self.has_new_names = self.stage.listings().has_other_than(known)

    def _inspect(self, touched: set[str]) -> None:
        if self.has_new_names or touched - self.placed.keys():
            self._survey()
        self._compare_placed()
        self.inspected = True

    def _survey(self) -> None:
        unstaged = self.stage.survey(self._is_not_ours)
        changed = {*unstaged.edited, *unstaged.promised, *unstaged.submodules}
        self.disturbed |= {path for path in changed - self.placed.keys() if not is_cache(path)}
        new = (*unstaged.new, *unstaged.strays)
        self.appeared = tuple(path for path in new if path not in self.placed)
        self.unmanaged = unstaged.unmanaged
        if self.appeared:
            self.has_new_names = True

    def take_rewritten(self) -> set[str]:
        """The tracked files that others have written since the last call, whatever they wrote."""
        if not self.shown:
            return set()
        suspects: set[str] = set()

        def meanwhile() -> None:
            since = self.first_shown_at
            suspects.update(rewrites.changed_in_second_of(self.stage, since, self.placed))
            self._look_for_names()

        touched = rewrites.touched(self.stage, meanwhile)
        if not self.inspected:
            self._inspect(touched)
        self._note_rewritten(self.placed)
        others = (suspects | touched) - self.placed.keys()
        written = rewrites.written_since(self.repo.root, others, self.first_shown_at)
        written |= self.rewritten
        self.rewritten = set()
        self.quiet_since = rewrites.now(self.repo.work)
        self.first_shown_at = self.quiet_since
        return {path for path in written if not is_cache(path) and not self._is_folder(path)}

    def _is_folder(self, path: str) -> bool:
        return files.has_folder(self.repo.root, path)

    def _note_rewritten(self, paths: Iterable[str]) -> None:
        """Called before we move these files, which leaves the same trace."""
        for path in paths:
            if self.shown and self._entry(self.shown, path):
                since = self.first_shown_at
                if path in self.placed:
                    since = self.quiet_since
                self.rewritten |= rewrites.written_since(self.repo.root, [path], since)

    def sweep(self, is_product: IsProduct, new_code: bool) -> list[Saved]:
        """Save and remove the new files that are the check's, and with `new_code` all the others.

        Those may be the user's, so they are saved apart. Folders stay, even if empty: the check may
        count on one that the user made.
        """
        self.inspect()
        # Once someone else has been at work, a new file may be theirs, or one that was ignored.
        if self.disturbed:
            return []
        suspects = [path for path in self.appeared if new_code or is_product(path)]
        removable = list(filter(self._can_remove, suspects))
        if not removable:
            return []
        staged = set(split(self.repo.git("ls-files", "-z")))
        unclaimed = [path for path in removable if path not in staged]
        why = "removed, as it appeared during the check and is not ignored"
        saves = []
        for are_products in (True, False):
            paths = [path for path in unclaimed if is_product(path) == are_products]
            save = saved.remove(self.repo, paths, why)
            if save:
                saves.append(save._replace(is_product=are_products))
        return saves

    def _can_remove(self, path: str) -> bool:
        return files.can_replace(self.repo.root, path) and saved.can_save(self.repo.root / path)

    def _is_not_ours(self, path: str) -> bool:
        return path in self.uncovered or self.is_unmanaged(path)

    def _compare_placed(self) -> None:
        if self.repo.head() != self.head:
            self.disturbed.add("HEAD")
        for path, entry in self.placed.items():
            if not is_cache(path) and not self._is_as_placed(path, entry):
                self.disturbed.add(path)

    def _is_as_placed(self, path: str, entry: Entry | None) -> bool:
        if entry:
            return files.same(files.find(self.repo.root, path), self.views[path, entry])
        # A check may well write where an untracked file was.
        return not (self.repo.has_file(path) and self._entry(self.tree, path))

    def _entry(self, tree: str, path: str) -> Entry | None:
        entry = self.repo.entry(tree, path)
        if entry and entry.mode == FOLDER:
            return None
        return entry

    def _swap(self, tree: str) -> None:
        wanted = self._wanted(tree)
        self._note_rewritten(wanted)
        self._inspect_before_moving(wanted.keys() - self.placed.keys())
        self._compare_placed()
        todo = dict(sorted(wanted.items() - self.placed.items()))
        if self.disturbed or not todo:
            return
        self._export(todo, tree)
        self._remember_deleted(todo)
        with signals.deferred():
            self._clear(todo)
            self._place(todo)
        if any(map(is_ignore_file, todo)):
            # Under other ignore rules, the user's ignored files would pass for the check's own.
            unignored = self.stage.survey(self._is_not_ours).new
            self.uncovered |= set(unignored) - set(self.appeared)

    def _inspect_before_moving(self, fresh: set[str]) -> None:
        """An edit to a file that we are about to set aside could not be seen afterwards."""
        if not fresh or not self.shown:
            return
        self.find_new()
        if not all(self._is_as_stored(self.shown, path) for path in fresh):
            self.inspect()

    def _is_as_stored(self, tree: str, path: str) -> bool:
        entry = self._entry(tree, path)
        if not entry:
            return not self.repo.has_file(path)
        return versions.is_verbatim(self.repo, entry, files.find(self.repo.root, path))

    def _wanted(self, tree: str) -> Entries:
        """What `tree` has at each path where the work tree may differ from it."""
        changes = self.repo.diff(self.tree, tree)
        moved = [change.path for change in changes if change.is_submodule]
        if moved:
            raise Refused(
                "submodule",
                f"cannot swap the submodule {listing(moved)}",
                "climb inside it instead",
            )
        paths = {change.path for change in changes}
        if self.converted is None:
            self.converted = self._find_converted()
        paths.update(self.placed, self.unstaged.paths, self.converted)
        return {path: self._entry(tree, path) for path in paths}

    def _find_converted(self) -> list[str]:
        """What is scored must be what a clone gets, and git may drop a part of it, or add one."""
        expandable = filters.may_be_expanded(self.repo, self.tree)
        paths = {*filters.converted(self.stage, self.tree), *expandable} - {*self.unstaged.paths}
        entries = {path: self._entry(self.tree, path) for path in paths}
        self._export(entries, self.tree)
        found = [path for path, entry in entries.items() if not self._is_as_placed(path, entry)]
        self.has_expanded = not set(expandable).isdisjoint(found)
        return found

    def _export(self, todo: Entries, tree: str) -> None:
        missing = {}
        for path, entry in todo.items():
            if entry and (path, entry) not in self.views:
                missing[path] = entry
        view = set_aside.view_folder(self.repo, tree)
        versions.export(self.repo, missing, view)
        for path, entry in missing.items():
            self.views[path, entry] = view / path

    def _remember_deleted(self, todo: Entries) -> None:
        deleted = {}
        for path, entry in todo.items():
            if entry and path not in self.loaned and not self.repo.has_file(path):
                deleted[path] = self.views[path, entry]
        Permissions(self.repo).remember_deleted(deleted)

    def _clear(self, todo: Entries) -> None:
        """Take away what stands at these paths: files first, then what blocks a new file."""
        root = self.repo.root
        for path in todo:
            if self.placed.get(path):
                (root / path).unlink(missing_ok=is_cache(path))
                self.placed[path] = None
        untracked = {*self.unstaged.new, *self.unstaged.strays}
        fresh = [path for path in todo if path not in self.loaned]
        self._take([p for p in fresh if p in untracked or not files.has_folder(root, p)])
        incoming = [path for path, entry in todo.items() if entry]
        blockers: set[str] = set()
        for path in incoming:
            blockers.update(files.blockers(root, path))
        self._take(sorted(blockers))
        self._take([p for p in incoming if files.find(root, p) or p not in self.loaned])

    def _take(self, paths: list[str]) -> None:
        set_aside.take(self.repo, paths)
        self.loaned.update(paths)
        self.placed.update(dict.fromkeys(paths))

    def _place(self, todo: Entries) -> None:
        permissions = Permissions(self.repo)
        incoming = set_aside.folder(self.repo) / "incoming"
        for path, entry in todo.items():
            if entry:
                shutil.copy(self.views[path, entry], incoming, follow_symlinks=False)
                permissions.install(incoming, path)
            self.placed[path] = entry
        files.freshen(self.repo.root, todo)
