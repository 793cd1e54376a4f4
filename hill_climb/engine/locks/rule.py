"""The one rule for what a change does to the locked check."""

import os
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from pathlib import Path

from hill_climb.core import file_kinds, globs
from hill_climb.core.card import COVERAGE, Card
from hill_climb.core.found_locks import FoundLocks, names_for
from hill_climb.core.globs import Globs
from hill_climb.core.paths import ancestors, is_cache, lies_in
from hill_climb.core.records import Ids
from hill_climb.core.tuples import NamedTuple
from hill_climb.git import store
from hill_climb.git.repo import Change, Entry, Repo

MAX_PATHSPECS = 300
MAX_NAMED = 50
SNAPSHOTS = (".snap", ".ambr")


class Touch(NamedTuple):
    """A change to something that is locked."""

    path: str
    part: str = ""  # which part of the file, if the rest is free

    def __str__(self) -> str:
        if self.part:
            return f"{self.path} [{self.part}]"
        return self.path


class LockedChanges(NamedTuple):
    """What some changes do to the check, in one repository."""

    touched: list[Touch]
    new_tests: dict[str, Entry | None]  # each file that gains tests, as it is without them
    unlocked: list[str]  # files of the check that changed, which only `--unlock` allows

    @property
    def touched_paths(self) -> list[str]:
        return [touch.path for touch in self.touched]

    @property
    def paths(self) -> list[str]:
        """The files in which the locked check is not what it was."""
        return sorted([*self.touched_paths, *self.new_tests])


class _NewTests(NamedTuple):
    without_them: Entry | None


class _Choice(Enum):
    """What the user said about a path."""

    LOCK = auto()
    UNLOCK = auto()


class Locks:
    """The locks of a card, in one of its repositories. Paths are relative to that one's root."""

    def __init__(self, card: Card, repos: Sequence[Repo], member: int = 0) -> None:
        self.repo = repos[member]
        self.found = card.found
        self._tests_are_the_work = card.metric == COVERAGE
        self._home = repos[0].root
        self._prefix = prefix(repos, member)
        self.named = self._inside([lock for lock in card.lock if lock not in card.found.globs])
        self._named = frozenset(self.named)
        freed = [path for path in card.unlock if path not in card.found.globs]
        self._freed = frozenset(self._inside(freed))
        self._named_globs = Globs(lock for lock in card.lock if lock in card.found.globs)
        self._freed_globs = Globs(path for path in card.unlock if path in card.found.globs)
        self._test_paths = frozenset(self._inside(card.found.test_paths))
        self._fixed_paths = frozenset(self._inside(card.found.fixed_paths))
        self._source = frozenset(self._inside(card.found.source))
        self._test_globs = Globs(card.found.test_globs)
        self._fixed_globs = Globs(card.found.fixed_globs)
        self._shared_files = Globs(dict.fromkeys(table.file for table in card.found.tables))
        self._files_with_tests = Globs(part.file for part in card.found.inline_tests)

    def examine(self, tree: str, changes: Sequence[Change]) -> LockedChanges:
        """What these changes to `tree` do to the check."""
        result = LockedChanges([], {}, [])
        for change in changes:
            if is_cache(change.path):
                continue
            choice = self._choice(change.path)
            if choice is _Choice.LOCK:
                result.touched.append(Touch(change.path))
                continue
            effect = self._default_effect(tree, changes, change)
            if choice is _Choice.UNLOCK:
                if effect or self._lies_in_a_lock(change.path):
                    result.unlocked.append(change.path)
            elif isinstance(effect, Touch):
                result.touched.append(effect)
            elif effect and self.found.times_tests:
                result.touched.append(Touch(change.path))
            elif effect:
                result.new_tests[change.path] = effect.without_them
        return result

    def between(self, old: str, new: str) -> LockedChanges:
        return self.examine(old, self.repo.diff(old, new))

    def touched_by_revert(self, old: str, new: str) -> list[Touch]:
        """A revert may take away the tests that came with its step: seen backwards, it is one."""
        return self.between(new, old).touched

    def is_named(self, path: str) -> bool:
        """Whether `--lock` covers the path."""
        return self._choice(path) is _Choice.LOCK

    @property
    def has_named_globs(self) -> bool:
        return bool(self._named_globs.patterns)

    def covers(self, path: str) -> bool:
        """Whether the whole of an existing file is locked, to judge by its path."""
        if is_cache(path):
            return False
        if choice := self._choice(path):
            return choice is _Choice.LOCK
        return self._is_fixed(path) or lies_in(path, self._test_paths) or self._has_test_name(path)

    def covered_among(self, paths: Sequence[str]) -> list[str]:
        """Those that it `covers`, of the first repository's paths. This is quick for many."""
        if self.has_named_globs:
            return list(filter(self.covers, paths))
        places = set(self.places)
        folders = {path.rpartition("/")[0] for path in paths}
        inside = {folder for folder in folders if lies_in(folder, places)}
        likely = places.union(self._test_globs.among(paths), self._fixed_globs.among(paths))
        candidates = (path for path in paths if path in likely or path.rpartition("/")[0] in inside)
        return list(filter(self.covers, candidates))

    def covers_part(self, path: str) -> bool:
        """Whether the file may hold locked settings or tests beside what is free."""
        from_home = self._prefix + path
        return from_home in self._shared_files or from_home in self._files_with_tests

    def takes_new_tests_beside(self, path: str) -> bool:
        if self.is_named(path) or self._is_fixed(path) or self.found.times_tests:
            return False
        return self.covers(path)

    def place_of(self, path: str) -> str:
        """The locked folder that holds a path, or else the path."""
        places = self._named | self._test_paths | self._fixed_paths
        return next((folder for folder in ancestors(path) if folder in places), path)

    @property
    def places(self) -> list[str]:
        """The files and folders that are locked by their own path."""
        return [*self.named, *sorted(self._test_paths | self._fixed_paths)]

    def pathspecs(self) -> list[str]:
        """For git: where a change may touch a lock. Source files with tests inside are left out."""
        patterns = [*self._named_globs.patterns, *self.found.fixed_globs, *self.found.test_globs]
        patterns += self._shared_files.patterns
        found = [f":(literal){place}" for place in self.places]
        for pattern in patterns:
            found += self._glob_pathspecs(pattern)
        return found[:MAX_PATHSPECS]

    def _glob_pathspecs(self, pattern: str) -> Iterator[str]:
        for spelling in globs.spellings(pattern):
            from_home = spelling.removeprefix("./")
            if "/" not in spelling:
                yield f":(glob)**/{spelling}"
            elif from_home.startswith((self._prefix, "**/")):
                inside = from_home.removeprefix(self._prefix)
                if not inside.startswith(("../", "/")):
                    yield f":(glob){inside}"

    def _inside(self, paths: Sequence[str]) -> list[str]:
        """Those of the card's paths that lie in this repository, relative to its root."""
        root = self.repo.root
        places = (Path(os.path.normpath(self._home / path)) for path in paths)
        return [str(place.relative_to(root)) for place in places if place.is_relative_to(root)]

    def _choice(self, path: str) -> _Choice | None:
        """The nearest choice counts, and a literal path comes before a glob."""
        for place in (path, *ancestors(path), "."):
            if place in self._named:
                return _Choice.LOCK
            if place in self._freed:
                return _Choice.UNLOCK
            if place == ".":
                break
            if self._prefix + place in self._named_globs:
                return _Choice.LOCK
            if self._prefix + place in self._freed_globs:
                return _Choice.UNLOCK
        return None

    def _lies_in_a_lock(self, path: str) -> bool:
        return lies_in(path, self._named) or lies_in(self._prefix + path, self._named_globs)

    def _is_fixed(self, path: str) -> bool:
        return lies_in(path, self._fixed_paths) or self._prefix + path in self._fixed_globs

    def _has_test_name(self, path: str) -> bool:
        return path not in self._source and self._prefix + path in self._test_globs

    def _default_effect(
        self, tree: str, changes: Sequence[Change], change: Change
    ) -> Touch | _NewTests | None:
        path = change.path
        in_test_folder = lies_in(path, self._test_paths)
        if in_test_folder and not change.old and self._is_in_new_subfolder(tree, path):
            return _NewTests(None)  # settings in there reach no old test
        if self._only_adds_fixtures(change):
            return _NewTests(change.old)
        if self._is_fixed(path):
            return Touch(path)
        if table := self._changed_table(change):
            return Touch(path, table)
        if in_test_folder or self._is_test_by_name(tree, changes, change):
            if change.old and not self._only_adds_tests(change):
                return Touch(path)
            return _NewTests(change.old)
        return self._inline_effect(change)

    def _only_adds_fixtures(self, change: Change) -> bool:
        if os.path.basename(change.path) != "conftest.py" or not self._is_fixed(change.path):
            return False
        if lies_in(change.path, self._fixed_paths):
            return False
        from hill_climb.engine.locks import python_additions

        return python_additions.only_adds_fixtures(self._text(change.old), self._text(change.new))

    def _only_adds_tests(self, change: Change) -> bool:
        """Expected values are edited as often as added to, unless new tests are the work."""
        is_code = file_kinds.is_source(change.path) or change.path.endswith(SNAPSHOTS)
        if not is_code and not self._tests_are_the_work:
            return False
        if not change.old or not change.new or change.old.mode != change.new.mode:
            return False
        old = self._text(change.old)
        new = self._text(change.new)
        if not new or "\0" in new:  # a link or a submodule has no text
            return False
        from hill_climb.engine.locks import additions

        return additions.only_adds(change.path, old, new)

    def _is_in_new_subfolder(self, tree: str, path: str) -> bool:
        folder = os.path.dirname(path)
        return lies_in(folder, self._test_paths) and not self.repo.entry(tree, folder)

    def _changed_table(self, change: Change) -> str:
        from_home = self._prefix + change.path
        if from_home not in self._shared_files or change.is_submodule:
            return ""
        if change.new and change.new.mode == store.LINK:
            return "settings"  # they would come from a file that is not locked
        from hill_climb.engine.locks import tables

        names = names_for(self.found.tables, from_home)
        return tables.changed(change.path, names, self._text(change.old), self._text(change.new))

    def _is_test_by_name(self, tree: str, changes: Sequence[Change], change: Change) -> bool:
        if not self._has_test_name(change.path):
            return False
        from hill_climb.engine.locks import lookalikes
        from hill_climb.engine.locks.project_files import ProjectFiles

        if not lookalikes.may_be_source(change.path, self._text(change.old or change.new)):
            return True
        importers = lookalikes.importers(ProjectFiles(self.repo, tree), [change.path])[change.path]
        if not change.old:
            texts = {other.path: self._text(other.new) for other in changes}
            importers |= {p for p, text in texts.items() if lookalikes.imports(text, change.path)}
        if any(lookalikes.is_test_of(importer, change.path) for importer in importers):
            return False
        return all(lies_in(p, self._test_paths) or self._has_test_name(p) for p in importers)

    def _inline_effect(self, change: Change) -> Touch | _NewTests | None:
        from_home = self._prefix + change.path
        if from_home not in self._files_with_tests:
            return None
        from hill_climb.engine.locks import inline_tests

        kinds = names_for(self.found.inline_tests, from_home)
        new = self._text(change.new)
        edit = inline_tests.compare(kinds, self._text(change.old), new)
        if edit.changed:
            return Touch(change.path, edit.changed)
        if not change.new or edit.without_new == new:
            return None
        blob = store.write_blob(self.repo, os.fsencode(edit.without_new))
        return _NewTests(blob._replace(mode=change.new.mode))

    def _text(self, entry: Entry | None) -> str:
        if not entry or entry.mode not in (store.FILE, store.PROGRAM):
            return ""
        return os.fsdecode(self.repo.content(entry.id))


def prefix(repos: Sequence[Repo], member: int) -> str:
    """What turns a path in one repository into a path from the first one's root."""
    if member == 0:
        return ""
    return os.path.relpath(repos[member].root, repos[0].root) + "/"


def of_members(card: Card, repos: Sequence[Repo]) -> list[Locks]:
    return [Locks(card, repos, member) for member in range(len(repos))]


def locked_files(card: Card, repo: Repo, tree: str) -> list[str]:
    """The files of a tree that are locked as a whole. This lists the tree, so no step calls it."""
    from hill_climb.engine.locks.project_files import ProjectFiles

    if not card.lock and card.found == FoundLocks():
        return []
    return Locks(card, [repo]).covered_among(ProjectFiles(repo, tree).paths)


def without_new_tests(card: Card, repos: Sequence[Repo], old: Ids, new: Ids) -> Ids:
    """The new trees, less the tests that they add."""
    trees = []
    for locks, old_tree, tree in zip(of_members(card, repos), old, new, strict=True):
        if edits := locks.between(old_tree, tree).new_tests:
            tree = store.write_tree(locks.repo, tree, edits)
        trees.append(tree)
    return tuple(trees)


def with_check_of(card: Card, repos: Sequence[Repo], old: Ids, new: Ids) -> Ids:
    """The old trees with the locked files of the new ones. Added tests are left out."""
    trees = []
    for locks, tree, new_tree in zip(of_members(card, repos), old, new, strict=True):
        changes = locks.repo.diff(tree, new_tree)
        touched = set(locks.examine(tree, changes).touched_paths)
        edits = {change.path: change.new for change in changes if change.path in touched}
        trees.append(store.write_tree(locks.repo, tree, edits))
    return tuple(trees)


def unlocked_edits(card: Card, repos: Sequence[Repo], old: Ids, new: Ids) -> tuple[str, ...]:
    """The files of the check that only `--unlock` let change, from the first repository's root."""
    if not card.unlock:
        return ()
    found = []
    for member, locks in enumerate(of_members(card, repos)):
        paths = locks.between(old[member], new[member]).unlocked
        found += [prefix(repos, member) + path for path in paths]
    return tuple(found[:MAX_NAMED])
