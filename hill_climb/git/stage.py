"""A private copy of the index: what a step holds, and how the work tree differs from it."""

import os
import re
import shutil
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import filterfalse
from pathlib import Path

from hill_climb.core.errors import Refused
from hill_climb.core.paths import is_cache
from hill_climb.core.tuples import NamedTuple
from hill_climb.git.files import has_folder
from hill_climb.git.listings import Listings
from hill_climb.git.repo import Change, Entry, GitFailed, Repo, finish, joined, split

STATUS = (
    "status",
    "--porcelain=v2",
    "-z",
    "--no-renames",
    "--untracked-files=normal",
    "--ignore-submodules=none",
    "--ignored=matching",
)
LIST_TAGGED = ("ls-files", "-v", "-z", "--sparse")
LIST_UNTRACKED = ("ls-files", "-z", "--others", "--exclude-standard")
IsUnmanaged = Callable[[str], bool]
LARGE_FOLDER = 500
PATHS_PER_COMMAND = 500
FEW_PATHS = 50  # git matches each against every file, which beats an `lstat` only for a few
PATIENCE_SECONDS = 2.0


class IndexBusy(Refused):
    """Another git command holds the lock on the index."""


class UnstagedChanges(NamedTuple):
    """What is in the work tree but not in the index."""

    edited: tuple[str, ...] = ()  # tracked files, changed or deleted
    new: tuple[str, ...] = ()  # untracked files, or nested repositories, that are not unmanaged
    promised: tuple[str, ...] = ()  # `git add -N`
    submodules: tuple[str, ...] = ()  # those that are not at their commit, or have edits
    strays: tuple[str, ...] = ()  # new files inside submodules, which we cannot stage
    unmanaged: tuple[str, ...] = ()  # the files and folders that are ignored, or unmanaged

    @property
    def paths(self) -> tuple[str, ...]:
        return (*self.edited, *self.new, *self.promised, *self.strays)


class _StatusRow(NamedTuple):
    """A tracked path in the output of `git status --porcelain=v2`."""

    path: str
    change: str  # the letter for the work tree against the index; "." if they agree
    submodule: str  # "N..." for a file, else "S" and a letter each for commit, edits and new files

    @classmethod
    def parse(cls, record: str) -> "_StatusRow":
        fields = record.split(" ", 8)
        return cls(path=fields[8], change=fields[1][1], submodule=fields[2])

    @property
    def is_submodule(self) -> bool:
        return self.submodule.startswith("S")

    @property
    def has_strays(self) -> bool:
        return self.is_submodule and self.submodule.endswith("U")

    @property
    def has_only_strays(self) -> bool:
        return self.change == "M" and self.submodule.startswith("S..")


class Stage:
    def __init__(self, repo: Repo, source: Path | None = None, name: str = "index") -> None:
        self.repo = repo
        self.file = repo.work / name
        self._listings: Listings | None = None
        for stale in (self.file, self.file.with_suffix(".lock")):
            stale.unlink(missing_ok=True)
        if source is None:
            source = repo.index
        if source.exists():
            # Git re-reads a file that is as new as the index, so the copy must keep its time.
            shutil.copy2(source, self.file)

    def git(self, *args: str, stdin: str = "") -> str:
        return self.repo.git(*args, stdin=stdin, index=self.file)

    def tree(self) -> str:
        try:
            return self.git("write-tree").strip()
        except GitFailed:
            self.survey(is_cache)  # names the conflict, if that is the cause
            raise

    def add(self, paths: Iterable[str]) -> None:
        """Stage these paths as they are on disk. `git add` would walk the tree to match them."""
        present = {path: self.repo.has_file(path) for path in paths}
        if self._listings:
            self._listings.update(present)
        gone = joined(path for path, there in present.items() if not there)
        if gone:
            self.git("update-index", "--force-remove", "-z", "--stdin", stdin=gone)
        listed = joined(path for path, there in present.items() if there)
        if listed:
            self.git("update-index", "--add", "--replace", "-z", "--stdin", stdin=listed)

    def set(self, entries: Mapping[str, Entry | None]) -> None:
        self._listings = None
        if entries:
            self.git("update-index", "-z", "--index-info", stdin=index_info(self.repo, entries))

    def reset_to(self, tree: str) -> None:
        self.set({change.path: change.new for change in self.repo.diff(self.tree(), tree)})

    def untracked(self) -> tuple[list[str], list[str]]:
        """What git does not track: the unignored paths, and the ignored ones.

        A folder is one path if it is ignored, or if it is too large to be work in progress.
        """
        records = split(self.git(*STATUS))
        unignored = self._inside_submodules(records)
        for path in _paths_marked("?", records):
            unignored += self._files_or_whole(path)
        ignored = [path.rstrip("/") for path in _paths_marked("!", records)]
        return unignored, ignored

    def _files_or_whole(self, path: str) -> list[str]:
        whole = [path.rstrip("/")]
        if is_cache(path) or is_equipment(self.repo.root / path):
            return whole
        inside = self._files_among([path])
        if 0 < len(inside) <= LARGE_FOLDER:
            return inside
        return whole

    def untracked_and_ignored(self) -> list[str]:
        unignored, ignored = self.untracked()
        return unignored + ignored

    def put(self, changes: Iterable[Change]) -> None:
        """Give these paths their new entries, and let git see which files on disk match them."""
        entries = {change.path: change.new for change in changes}
        self.set(entries)
        present = [path for path, entry in entries.items() if entry]
        if present:
            self.git(*refresh_command(present))

    def put_verbatim(self, entries: Mapping[str, Entry]) -> None:
        """As `put`, for a few files whose very bytes are on disk. It writes the index only once."""
        self._listings = None
        options = []
        for path, entry in entries.items():
            options += ["--cacheinfo", f"{entry.mode:o},{entry.id},{path}"]
        self.git("update-index", "--add", "--replace", *options, "--", *entries)

    def survey(self, is_unmanaged: IsUnmanaged) -> UnstagedChanges:
        """How the work tree differs."""
        # Git would write the whole index again for the sake of one file that was swapped.
        return self._read_status(self.git("--no-optional-locks", *STATUS), is_unmanaged)

    def survey_with_flags(self, is_unmanaged: IsUnmanaged) -> tuple[UnstagedChanges, list[str]]:
        """The survey, and the files whose edits git has been told not to notice.

        This one also refreshes the stage, so that later surveys need not read unchanged files.
        """
        surveyed_at = time.time_ns()
        with self.repo.start(*STATUS, index=self.file) as status:
            tagged = self._list_tagged(surveyed_at)
            unstaged = self._read_status(finish(status), is_unmanaged)
        # In a sparse checkout git itself clears the flag of a file that is present.
        if self.repo.flag("core.sparsecheckout"):
            tags = "a-z"
        else:
            tags = "a-zS"
        flagged = re.findall(rf"\0[{tags}] ([^\0]+)", "\0" + tagged)
        return unstaged, [path for path in flagged if os.path.lexists(self.repo.root / path)]

    def listings(self) -> Listings:
        """The last survey with flags has made them, while git was busy."""
        if not self._listings:
            self._list_tagged()
        assert self._listings
        return self._listings

    def _list_tagged(self, surveyed_at: int = 0) -> str:
        tagged = self.git(*LIST_TAGGED)
        self._listings = Listings(self.repo.root, [row[2:] for row in split(tagged)], surveyed_at)
        return tagged

    def reveal(self, flagged: list[str]) -> None:
        for option in ("--no-assume-unchanged", "--no-skip-worktree"):
            self.git("update-index", option, "-z", "--stdin", stdin=joined(flagged))

    def publish(self) -> None:
        """Make this the real index. Under `git commit -a` the lock is our parent's, to discard."""
        lock = index_lock(self.repo)
        if self.repo.parent_holds_index:
            lock = self.repo.work / "index.next"
            lock.unlink(missing_ok=True)
        outgoing = outgoing_index(self.repo)
        outgoing.unlink(missing_ok=True)
        shutil.copy2(self.file, outgoing)
        # Editors and prompts run `git status`, which takes the lock, just when files change.
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not self._take(lock, outgoing):
            if time.monotonic() > deadline:
                raise IndexBusy(
                    "index_busy",
                    "another git command is using the index",
                    f"wait for it; if none is running, remove {lock}",
                )
            time.sleep(0.02)
        os.replace(lock, self.repo.index)
        outgoing.unlink()

    def _take(self, lock: Path, outgoing: Path) -> bool:
        """Take the lock, as a hard link: it is whole at once, and after a kill plainly ours."""
        with suppress(FileExistsError):
            try:
                os.link(outgoing, lock)
            except OSError:
                lock.touch(exist_ok=False)  # a file system without hard links
                shutil.copy2(outgoing, lock)
            return True
        return False

    def _inside_submodules(self, records: list[str]) -> list[str]:
        """Their untracked files, which a check can read though no commit holds them."""
        strays = []
        for row in _tracked_rows(records):
            if row.has_strays:
                inside = split(self.repo.git("-C", row.path, *LIST_UNTRACKED))
                strays += [f"{row.path}/{path.rstrip('/')}" for path in inside]
        return strays

    def _read_status(self, output: str, is_unmanaged: IsUnmanaged) -> UnstagedChanges:
        records = split(output)
        _refuse_conflicts(records)
        untracked = _paths_marked("?", records)
        edited = []
        promised = []
        submodules = []
        for row in _tracked_rows(records):
            if row.change == "." or row.has_only_strays:
                continue
            if row.is_submodule:
                submodules.append(row.path)
            elif row.change == "A":
                promised.append(row.path)
            elif not is_cache(row.path):
                edited.append(row.path)
            # Git does not list a new folder that stands where a tracked file was.
            if row.change == "D" and has_folder(self.repo.root, row.path):
                untracked.append(f"{row.path}/")
        new = self._files_among([p for p in untracked if not is_unmanaged(p.rstrip("/"))])
        places = [path.rstrip("/") for path in (*untracked, *new)]
        ignored = [path.rstrip("/") for path in _paths_marked("!", records)]
        return UnstagedChanges(
            edited=tuple(edited),
            new=tuple(filterfalse(is_unmanaged, new)),
            promised=tuple(promised),
            submodules=tuple(submodules),
            strays=tuple(filterfalse(is_unmanaged, self._inside_submodules(records))),
            unmanaged=(*ignored, *filter(is_unmanaged, places)),
        )

    def _files_among(self, untracked: list[str]) -> list[str]:
        """Open up new folders, because they may hold ignored files too."""
        folders = [path for path in untracked if path.endswith("/")]
        files = [path for path in untracked if not path.endswith("/")]
        for first in range(0, len(folders), PATHS_PER_COMMAND):
            batch = folders[first : first + PATHS_PER_COMMAND]
            files += split(self.git("--literal-pathspecs", *LIST_UNTRACKED, "--", *batch))
        return [path.rstrip("/") for path in files]


def refresh_command(paths: Sequence[str]) -> list[str]:
    """It records the times of those of these files that are as the index has them."""
    if len(paths) > FEW_PATHS:
        return ["update-index", "-q", "--unmerged", "--refresh"]
    return ["--literal-pathspecs", "add", "--refresh", "--sparse", "--", *paths]


def _paths_marked(mark: str, records: list[str]) -> list[str]:
    return [record[2:] for record in records if record.startswith(mark)]


def _tracked_rows(records: list[str]) -> list[_StatusRow]:
    return [_StatusRow.parse(record) for record in records if record.startswith("1")]


def _refuse_conflicts(records: list[str]) -> None:
    for record in records:
        if record.startswith("u"):
            path = record.split(" ", 10)[-1]
            raise Refused("conflict", f"{path} has a conflict", "resolve it, and `git add PATH`")


def is_equipment(folder: Path) -> bool:
    """Whether this is a virtual environment or a `node_modules`."""
    return folder.name == "node_modules" or (folder / "pyvenv.cfg").exists()


def index_lock(repo: Repo) -> Path:
    return repo.index.with_name("index.lock")


def outgoing_index(repo: Repo) -> Path:
    """A second name of the lock on the index, for as long as that lock is ours."""
    return repo.work / "index.outgoing"


def index_info(repo: Repo, entries: Mapping[str, Entry | None]) -> str:
    """Input for `update-index --index-info`. Removals go first, to make room."""
    removals = [f"0 {'00' * repo.id_bytes}\t{path}" for path, entry in entries.items() if not entry]
    others = [f"{entry.mode:o} {entry.id}\t{path}" for path, entry in entries.items() if entry]
    return joined(removals + others)
