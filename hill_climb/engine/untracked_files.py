"""Give every run of a check the same ignored and untracked files, and leave the winner's behind."""

import os
import re
import shutil
import sys
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from hill_climb.core import file_kinds
from hill_climb.core.paths import is_cache
from hill_climb.core.tuples import NamedTuple
from hill_climb.engine.state.untracked_record import UntrackedRecord
from hill_climb.engine.untracked_roles import RoleLearner
from hill_climb.git import files, set_aside
from hill_climb.git.borrow import Borrow
from hill_climb.git.stamps import FOLDER, Scanner, Stamp
from hill_climb.scoring.edit import Edit

MAX_HELD_EQUAL = 2 << 30
EARLIER_RUNS = "earlier"  # in place of a tree, for the files of runs that were not its last
_MOVED_ROLES = ("output", "state", "made")


class Hidden(NamedTuple):
    """What `reveal` needs in order to undo `hide`."""

    written_by_tree: dict[str, dict[str, int]]
    stand_ins: dict[str, Path]
    numbers: dict[str, int]  # of the hidden files, in the version store


class UntrackedFiles:
    """Those of one borrowed work tree. A new baseline `learns`: it moves nothing, and takes notes.

    What a run writes is stored away before the next run of the check, and comes back for a
    guard of the same tree, or for good if that tree is kept.
    """

    def __init__(self, borrow: Borrow, learns: bool) -> None:
        self.borrow = borrow
        self.repo = borrow.repo
        self.root = borrow.repo.root
        self.learns = learns
        self.record = UntrackedRecord(self.repo)
        self.is_first = learns or not self.record.stored
        if self.is_first:
            self.record.reset()
        self.scanner = Scanner(self.root, self.record.large)
        self.version_store = set_aside.version_store(self.repo)
        self.places = {*borrow.unstaged.unmanaged, *borrow.unstaged.new}
        self.seen: dict[str, Stamp] = {}
        self.start: dict[str, Stamp] | None = None
        self.originals: dict[str, int] = {}  # stored for as long as the tree is borrowed
        self.stand_ins: dict[str, Path] = {}  # what each run gets a copy of, in their place
        self.in_place: set[str] = set()  # what the runs of `owner` have written
        self.owner = ""
        self.written_by_tree: dict[str, dict[str, int]] = {}  # by each other tree's last run
        self.learner = RoleLearner(self.record, learns)
        self.writers = self.learner.writers
        self.new_folders: set[str] = set()
        self.revealed: set[str] = set()  # back in place after `hide`
        self.newly_named: set[str] = set()  # source from before the climb that the step names
        self.has_run = False
        self.has_checked = False
        self.has_moved = False

    def before_run(self, tree: str, is_check: bool) -> None:
        """A check starts afresh. A guard or a holdout finds what its tree's last check wrote."""
        if self.start is None:
            self._begin()
        if self.learns or self.borrow.disturbed:
            return
        if is_check:
            self._store_known()
        if is_check or tree != self.owner:
            self._clear()
            if is_check:
                self._merge(self.written_by_tree.pop(tree, {}), into=EARLIER_RUNS)
            else:
                self._bring_back(tree)
            self._place_stand_ins()
        self.owner = tree
        self.seen = self._scan()

    def after_run(self, tree: str, is_check: bool) -> None:
        # A check that writes nothing in its first run is not worth a walk of the tree after each.
        if self.writers or not self.has_run:
            self._find_places()
        self.has_run = True
        self.has_checked |= is_check
        self._note_writes(tree, is_check)

    def before_setup(self) -> None:
        if self.start is None:
            self._begin()

    def after_setup(self) -> None:
        """What a card's setup writes is the environment."""
        self._find_places()
        before = self.seen
        self.seen = self._scan()
        for path, stamp in self.seen.items() - before.items():
            self.record.accept(path, stamp)

    def outwait_build(self) -> None:
        """setuptools, and the make of macOS, compare the times of files in whole seconds."""
        times = [
            stamp.modified for path, stamp in self.seen.items() if file_kinds.is_compiled(path)
        ]
        is_coarse = sys.platform == "darwin" or (self.root / "setup.py").exists()
        if times and is_coarse:
            from hill_climb.scoring.coarse_caches import outwait_build

            outwait_build(max(times) / 1e9)

    def _begin(self) -> None:
        self.seen = self._scan()
        self.start = dict(self.seen)
        for path, stamp in self.start.items():
            if self.is_first:
                self.record.accept(path, stamp)
            elif self.record.roles.get(path) == "left":
                self.learner.remember_tail(path, stamp.size)

    def _find_places(self) -> None:
        self.borrow.find_new()
        self.places.update(self.borrow.unmanaged, self.borrow.appeared)

    def _scan(self) -> dict[str, Stamp]:
        found = self.scanner.scan(self.places)
        for path in self.borrow.placed.keys() & found.keys():
            if self.borrow.placed[path] or path not in self.borrow.unstaged.new:
                del found[path]
        return found

    def _note_writes(self, tree: str, is_check: bool) -> None:
        before = self.seen
        self.seen = self._scan()
        for path, stamp in self.seen.items() - before.items():
            if stamp == FOLDER:
                self.new_folders.add(path)
            elif self.record.roles.get(path) != "free":
                self._note_write(tree, path, before.get(path), stamp)
                if not is_check:
                    self.learner.note_guard_write(path)

    def _note_write(self, tree: str, path: str, before: Stamp | None, now: Stamp) -> None:
        self.learner.note_write(path, tree, before, now)
        role = self.record.roles.get(path)
        is_ours = not before or path in self.stand_ins or role == "left"
        if role == "free":
            self._set_free(path)
        elif is_ours and not self.learns:
            self.in_place.add(path)

    def _set_free(self, path: str) -> None:
        self.in_place.discard(path)
        self.stand_ins.pop(path, None)
        if path in self.originals:
            self.version_store.supersede(self.version_store.file(self.originals.pop(path)), path)

    def _store_known(self) -> None:
        """Take away what the check is known to write, the first time that it runs."""
        roles = self.record.roles
        known = []
        for path, stamp in self.seen.items():
            is_due = roles.get(path) in _MOVED_ROLES and stamp != FOLDER
            if is_due and path not in self.originals and path not in self.writers:
                known.append(path)
        copyable = [p for p in known if roles[p] == "output" or self.seen[p].size < MAX_HELD_EQUAL]
        for path, number in self._take(copyable).items():
            self.originals[path] = number
            if roles[path] != "output":
                self.stand_ins[path] = self.version_store.file(number)

    def _take(self, paths: Iterable[str]) -> dict[str, int]:
        taken = self.version_store.take(sorted(paths))
        if taken:
            self.has_moved = True
            set_aside.lock_worktree(self.repo)
            files.drop_bytecode(self.root, taken)
        return taken

    def _clear(self) -> None:
        """Store away what the last runs wrote. A check may take an empty folder for a full one."""
        self._merge(self._take(self.in_place), into=self.owner)
        self.in_place = set()
        outputs = {path for path, role in self.record.roles.items() if role == "output"}
        for folder in sorted((self.new_folders | outputs) & self.seen.keys(), reverse=True):
            with suppress(OSError):
                (self.root / folder).rmdir()

    def _merge(self, numbers: dict[str, int], into: str) -> None:
        """File these versions under a tree. Each supersedes the one that was there."""
        filed = self.written_by_tree.setdefault(into, {})
        for path, number in numbers.items():
            if path in filed:
                self.version_store.supersede(self.version_store.file(filed[path]), path)
            filed[path] = number

    def _bring_back(self, tree: str) -> None:
        for path, number in self.written_by_tree.pop(tree, {}).items():
            self._remove_stand_in(path)
            self.version_store.give_back(path, number)
            self.in_place.add(path)

    def _place_stand_ins(self) -> None:
        for path, source in self.stand_ins.items():
            if not os.path.lexists(self.root / path):
                incoming = set_aside.folder(self.repo) / "incoming"
                shutil.copy2(source, incoming, follow_symlinks=False)
                files.move(incoming, self.root / path)
                self.learner.remember_tail(path, source.lstat().st_size)

    def _remove_stand_in(self, path: str) -> None:
        found = files.find(self.root, path)
        if found and path in self.stand_ins and files.same(found, self.stand_ins[path]):
            found.unlink()

    def suspects(self, old: str, new: str) -> list[str]:
        """The files that the new tree may owe its score to, though no commit holds them."""
        edited = [change.path for change in self.repo.diff(old, new)]
        found = []
        for path, stamp in (self.start or {}).items():
            if stamp == FOLDER or self.borrow.placed.get(path):
                continue
            if self.learner.is_suspect(path, self.seen.get(path, stamp), edited):
                found.append(path)
        for path in self.stand_ins:
            # The old tree makes this file, and the new one only finds it there.
            if self.writers.get(path) == {old}:
                found.append(path)
        self.newly_named = self._newly_named(old, new).difference(found)
        return sorted(self.newly_named.union(found))

    def _newly_named(self, old: str, new: str) -> set[str]:
        """The untracked source files that the step begins to use, as far as its words show.

        An ignored one from before the climb is generated or installed: it is the environment.
        """
        unknown = (self.start or {}).keys() - self.record.roles.keys() - self.borrow.placed.keys()
        sources = [path for path in unknown if file_kinds.is_source(path)]
        if not sources:
            return set()
        words: set[bytes] = set()
        for file in Edit([self.repo], (old,), (new,)).files:
            words |= _words(file.new) - _words(file.old)
        named = [path for path in sources if _module_name(path) in words]
        return {path for path in named if not self.repo.is_ignored(path)}

    def hide(self, paths: Collection[str], replacements: Mapping[str, Path] = {}) -> Hidden:
        """Put these files back as they were accepted, or take them away if they are new."""
        self._clear()
        hidden = Hidden(self.written_by_tree, dict(self.stand_ins), {})
        self.written_by_tree = {}
        for path in paths:
            self._remove_stand_in(path)
            self.stand_ins.pop(path, None)
        hidden.numbers.update(self._take(path for path in paths if path not in self.originals))
        for path in hidden.numbers:
            copy = self.record.copy_of(path)
            if path in replacements:
                self.stand_ins[path] = replacements[path]
            elif copy and path not in self.record.roles and path not in self.newly_named:
                self.stand_ins[path] = copy
        self._place_stand_ins()
        files.freshen(self.root, hidden.numbers)
        return hidden

    def reveal(self, hidden: Hidden) -> None:
        self._clear()
        written_meanwhile = self.written_by_tree
        self.written_by_tree = hidden.written_by_tree
        for written in written_meanwhile.values():
            for path, number in written.items():
                self._retire(path, number, hidden.numbers)
        for path, number in hidden.numbers.items():
            self._remove_stand_in(path)
            if is_cache(path) and (rewritten := files.find(self.root, path)):
                self.version_store.supersede(rewritten, path)  # no scan sees a tool's cache
            self.version_store.give_back(path, number)
        files.freshen(self.root, filter(file_kinds.is_source, hidden.numbers))
        self.revealed.update(hidden.numbers)
        self.stand_ins = hidden.stand_ins
        self.owner = ""
        self.seen = self._scan()

    def _retire(self, path: str, number: int, users: Collection[str]) -> None:
        """A source file that was saved while its original was away is no product of the check."""
        if path in users and file_kinds.is_source(path):
            self.version_store.rescue(self.version_store.file(number), path)
        else:
            self._merge({path: number}, into=EARLIER_RUNS)

    def accept(self, paths: Iterable[str]) -> None:
        for path in self.seen.keys() & set(paths):
            self.record.accept(path, self.seen[path])

    def written_only_by(self, tree: str) -> list[str]:
        """The files that this tree's runs are the first to make.

        One more of a kind that its folder already holds is only this run's log.
        """
        usual = {_family(path) for path in self.start or {}}
        first = [path for path, trees in self.writers.items() if trees == {tree}]
        unknown = [path for path in first if path not in self.record.roles]
        return sorted(path for path in unknown if _family(path) not in usual)

    def finish(self, kept: str | None) -> None:
        """Leave the kept tree's files, or else those from before. Others fill the free paths."""
        if self.start is None:
            return
        self.outwait_build()
        if self.has_moved:
            self._return_files(kept)
            self.borrow.expect_changes()
        self._give_roles(kept)
        self.record.large = self.scanner.large
        self.record.save()

    def _return_files(self, kept: str | None) -> None:
        if kept != self.owner:
            self._clear()
        for path in self.stand_ins.keys() - self.in_place:
            self._remove_stand_in(path)
        versions = [
            self.written_by_tree.pop(kept or "", {}),
            self.originals,
            *self.written_by_tree.values(),
        ]
        filled = self.in_place | set(filter(self.repo.has_file, self.revealed))
        for numbers in versions:
            for path, number in numbers.items():
                if path in filled:
                    self.version_store.supersede(self.version_store.file(number), path)
                else:
                    self.version_store.give_back(path, number)
                    filled.add(path)

    def _give_roles(self, kept: str | None) -> None:
        roles = self.record.roles
        now = self._scan()
        for path, stamp in now.items():
            if self.learns:
                self.learner.settle_baseline(path, stamp)
            elif self.has_checked:
                self.learner.settle(path, stamp, path in (self.start or {}), kept)
        for folder in self.new_folders:
            if file_kinds.is_named_cache(folder):
                roles[folder] = "output"
        for path in [path for path in roles if path not in now]:
            del roles[path]


def _words(content: bytes | None) -> set[bytes]:
    return set(re.findall(rb"[\w-]+", content or b""))


def _module_name(path: str) -> bytes:
    file = Path(path)
    if file.stem in ("__init__", "index", "mod"):
        return os.fsencode(file.parent.name)
    return os.fsencode(file.stem)


def _family(path: str) -> tuple[str, str]:
    """The outermost folder and the suffix. A file at the root stands alone."""
    return path.partition("/")[0], os.path.splitext(path)[1]
