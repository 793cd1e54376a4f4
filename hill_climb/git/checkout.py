"""Trees as files in a folder outside the repository, and back. The folder gets no `.git`."""

import hashlib
import os
import shutil
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from hill_climb.core.paths import is_cache
from hill_climb.git import files, hooks, lfs, store
from hill_climb.git.libgit2 import pygit2
from hill_climb.git.repo import Entry, GitFailed, Repo, joined, split
from hill_climb.git.sweeper import Sweeper, remove

# Whatever the user's own checkout does for speed or size would be wrong for another folder.
# The index is ours alone, and its checksum takes longer than all else in a small change.
_SETTINGS = (
    "core.splitIndex=false",
    "core.sparseCheckout=false",
    "core.fsmonitor=false",
    "core.untrackedCache=false",
    "core.ignoreStat=false",
    "core.trustCtime=true",
    "core.checkStat=default",
    "diff.autoRefreshIndex=true",
    "index.skipHash=true",
)
_FROM_STDIN = ("--pathspec-from-file=-", "--pathspec-file-nul")
_MOST_NAMED = 50  # git compares each path that it is given with every file's


class Checkout:
    """A folder that git itself fills, with filters and line endings, from an index of its own."""

    def __init__(self, repo: Repo, folder: Path) -> None:
        self.repo = repo
        self.folder = folder
        self.tree = ""  # the one that the index holds, once we have put it there
        self._sweeper = Sweeper(repo)
        folder.mkdir(parents=True, exist_ok=True)

    @property
    def index(self) -> Path:
        return self.folder.with_name(f"{self.folder.name}.index")

    @property
    def _digest_file(self) -> Path:
        return self.index.with_suffix(".digest")

    def _index_digest(self) -> bytes:
        return hashlib.sha256(self.index.read_bytes()).digest()

    def _git(self, *args: str, stdin: str = "", index: Path | None = None) -> str:
        options = ["-C", str(self.folder), f"--git-dir={self.repo.git_dir}", "--work-tree=."]
        for setting in _SETTINGS:
            options += ["-c", setting]
        options += ["--literal-pathspecs", *hooks.all_off(self.repo)]
        return self.repo.git(*options, *args, stdin=stdin, index=index or self.index)

    def move_to(self, folder: Path) -> None:
        """Take the files and the index to a new or empty folder, and nothing that lay by them."""
        if os.path.realpath(self.folder) != str(self.folder):
            raise NotADirectoryError(f"{self.folder} has been replaced by a link")
        index = self.index
        digest_file = self._digest_file
        folder.parent.mkdir(parents=True, exist_ok=True)
        self.folder = self.folder.rename(folder)
        with suppress(FileNotFoundError):
            index.rename(self.index)
            digest_file.rename(self._digest_file)

    def show(self, tree: str) -> None:
        """Make the tracked files equal to the tree."""
        lfs.bring_back_all(self.repo, lfs.ATTEMPTS)
        self._git("read-tree", "-u", "--reset", "--no-recurse-submodules", tree)
        self.tree = tree

    def renew(
        self, tree: str, spared: Collection[str] = (), touched: list[str] | None = None
    ) -> set[str]:
        """Show the tree, and nothing that the folder's last user left but the `spared` paths.

        `touched` saves a scan. It is what `touched()` said, if nothing has run here since.
        Returns the tracked paths that may have been written.
        """
        old = self.tree
        if not old:
            old = self._inherited_tree()
            spared = ()  # whatever is there is another search's
        if not old:
            return self._write_all(tree, spared)
        met_closed_folder = self._sweep(tree, spared)
        if touched is None or met_closed_folder:  # git says nothing of what it cannot reach
            touched = self.touched()
        changes = self.repo.diff(old, tree)
        stale = {*touched, *(change.path for change in changes)}
        if any(os.path.basename(path) == ".gitattributes" for path in stale):
            return self._write_all(tree, spared)
        self._write_only(tree, stale, {change.path for change in changes if not change.new})
        return stale

    def _inherited_tree(self) -> str:
        """The tree in an index that came with the folder, unless that is damaged or pruned."""
        with suppress(OSError, GitFailed):
            if self._digest_file.read_bytes() == self._index_digest():
                return self._git("write-tree").strip()
        return ""

    def _write_all(self, tree: str, spared: Collection[str]) -> set[str]:
        self.index.unlink(missing_ok=True)
        self._sweep(tree, spared)
        self.show(tree)
        return set(self._tracked())

    def _tracked(self) -> list[str]:
        return split(self._git("ls-files", "-z"))

    def _write_only(self, tree: str, stale: set[str], gone: set[str]) -> None:
        # Git would leave a file alone whose edit a filter hides, or that has other permissions.
        for path in stale:
            if files.find(self.folder, path):
                remove(self.folder / path)
        wanted = stale - gone
        if len(wanted) > _MOST_NAMED:
            self.show(tree)
            return
        if gone:
            self._git("update-index", "--force-remove", "-z", "--stdin", stdin=joined(gone))
        if wanted:
            lfs.bring_back_all(self.repo, lfs.ATTEMPTS)
            restore = ("restore", f"--source={tree}", "--staged", "--worktree")
            self._git(*restore, "--no-recurse-submodules", *_FROM_STDIN, stdin=joined(wanted))
        self.tree = tree

    def prepare_for_storage(self) -> None:
        """Remove every untracked file, ignored or not, and note the digest of the index.

        A crash of the machine may damage the index while it is stored, and git would not notice.
        """
        self._sweep(self.tree, ())
        self._digest_file.write_bytes(self._index_digest())

    def _sweep(self, tree: str, spared: Collection[str]) -> bool:
        past = 0
        with suppress(FileNotFoundError):
            past = self.index.stat().st_ctime_ns
        return self._sweeper.sweep(self.folder, tree, spared, past)

    def freshen(self, built_at: int) -> None:
        """Make every tracked file newer than a build of this time, as a new checkout's are."""
        statuses = files.statuses(self.folder, self._tracked())
        older = [path for path, status in statuses if status.st_mtime_ns <= built_at]
        if older:
            files.freshen(self.folder, older)
            self._git("update-index", "-q", "--refresh")

    def touched(self) -> list[str]:
        """The tracked files that have been written, replaced or removed. This looks at each."""
        return split(self._git("diff-files", "--name-only", "-z", "--ignore-submodules=dirty"))

    def edited(self, touched: list[str]) -> list[str]:
        """Those of the touched files that git would stage."""
        if not touched:
            return []
        named = []
        if len(touched) <= _MOST_NAMED:
            named = touched
        diff = ("diff", "--name-only", "-z", "--no-renames", "--ignore-submodules")
        listed = self._git(*diff, "--", *named, index=self._draft_index())
        return [path for path in split(listed) if not is_cache(path)]

    def changed(self) -> list[str]:
        """The paths that `git add -A` would look at."""
        with ThreadPoolExecutor(1) as pool:
            others = pool.submit(self._git, "ls-files", "-z", "--others", "--exclude-standard")
            edited = self.edited(self.touched())
        added = [path for path in split(others.result()) if not is_cache(path)]
        return added + edited

    def tree_with(self, paths: list[str]) -> str:
        """The tree that was shown, with these paths as they are now."""
        if not paths:
            return self.tree
        draft = self._draft_index()
        self._git("add", "-Af", *_FROM_STDIN, stdin=joined(paths), index=draft)
        return self._git("write-tree", index=draft).strip()

    def _draft_index(self) -> Path:
        """A copy for git to refresh or add to, so that the index still tells what was touched."""
        draft = self.index.with_suffix(".draft")
        remove(draft)
        shutil.copy2(self.index, draft)
        return draft


def entries(repo: Repo, tree: str) -> dict[str, Entry]:
    items = repo.objects[tree].peel(pygit2.Tree)
    return {str(item.name): Entry(int(item.filemode or 0), str(item.id)) for item in items}


def walk(repo: Repo, tree: str, folder: str = "") -> Iterator[tuple[str, Entry]]:
    """Every file, link and submodule in a tree."""
    for name, entry in entries(repo, tree).items():
        if entry.mode == store.FOLDER:
            yield from walk(repo, entry.id, f"{folder}{name}/")
        else:
            yield folder + name, entry
