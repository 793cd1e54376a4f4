"""One checkout: where it is, its objects and refs through pygit2, and the git command."""

import os
import re
import select
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from hill_climb.core.errors import ClimbError
from hill_climb.core.tuples import NamedTuple
from hill_climb.git.files import find, is_folder
from hill_climb.git.libgit2 import pygit2
from hill_climb.git.opening import open_repository
from hill_climb.system import preload

# What `git rev-parse --local-env-vars` lists, less the configuration. In a hook these point at the
# commit in progress, and they would redirect any other git command to it.
LOCATION_VARIABLES = frozenset(
    {
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_COMMON_DIR",
        "GIT_CONFIG",
        "GIT_DIR",
        "GIT_GRAFT_FILE",
        "GIT_IMPLICIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_INTERNAL_SUPER_PREFIX",
        "GIT_NO_REPLACE_OBJECTS",
        "GIT_OBJECT_DIRECTORY",
        "GIT_PREFIX",
        "GIT_REPLACE_REF_BASE",
        "GIT_SHALLOW_FILE",
        "GIT_WORK_TREE",
    }
)
FOLDER = 0o040000
SUBMODULE = 0o160000


class GitFailed(ClimbError):
    """A git command failed. The message holds what it said."""


class Entry(NamedTuple):
    mode: int
    id: str


class Change(NamedTuple):
    path: str
    old: Entry | None
    new: Entry | None

    @property
    def is_submodule(self) -> bool:
        return any(side and side.mode == SUBMODULE for side in (self.old, self.new))

    @property
    def blobs(self) -> list[str]:
        return [side.id for side in (self.old, self.new) if side and side.mode != SUBMODULE]


class Repo:
    def __init__(self, inside: Path) -> None:
        opened = open_repository(inside, _environment())
        self.objects = opened.objects
        self.id_bytes = opened.id_bytes
        self.id_pattern = f"[0-9a-f]{{{2 * self.id_bytes}}}"
        self.root = Path(self.objects.workdir or "")
        self.git_dir = Path(self.objects.path or "")
        self.common_dir = opened.common_dir
        self.index = self.git_dir / "index"
        self.private = self.common_dir / "climb"  # never pushed; shared by linked worktrees
        self.work = self.git_dir / "climb" / "work"  # what is in progress in this worktree
        self.commit_index: Path | None = None  # in a hook: the index of the commit in progress

    def start(
        self, *args: str, index: Path | None = None, env: Mapping[str, str] | None = None
    ) -> "subprocess.Popen[bytes]":
        variables = dict(env or {})
        if index:
            variables["GIT_INDEX_FILE"] = str(index)
        return start_git(self.root, args, variables)

    def git(
        self,
        *args: str,
        stdin: str = "",
        index: Path | None = None,
        env: Mapping[str, str] | None = None,
    ) -> str:
        """Run git at the root, and return what it printed."""
        return finish(self.start(*args, index=index, env=env), stdin)

    @cached_property
    def settings(self) -> list[tuple[str, str]]:
        """The configuration, with lower-case keys. libgit2 would miss `git -c` and includes."""
        found = []
        for item in split(self.git("config", "-z", "--list")):
            key, has_value, value = item.partition("\n")
            if not has_value:
                value = "true"
            found.append((key.lower(), value))
        return found

    @cached_property
    def config(self) -> Mapping[str, str]:
        """The value that counts for each key."""
        return dict(self.settings)

    def forget_settings(self) -> None:
        vars(self).pop("settings", None)
        vars(self).pop("config", None)

    def flag(self, key: str) -> bool:
        return self.config.get(key, "").lower() in ("true", "yes", "on", "1")

    @property
    def parent_holds_index(self) -> bool:
        """Whether git has the index locked, as it does in the hooks of `commit -a` and PATH."""
        return self.commit_index is not None and self.commit_index.suffix == ".lock"

    @cached_property
    def is_linked(self) -> bool:
        """Whether `git worktree add` made this checkout."""
        return self.git_dir.resolve() != self.common_dir

    def head(self) -> tuple[str | None, str | None]:
        """The branch and the commit that are checked out."""
        return self.branch(), self.resolve("HEAD")

    def is_ignored(self, path: str) -> bool:
        return self.objects.path_is_ignored(path)

    def has_file(self, path: str) -> bool:
        """Whether git would find a file or a link at this path of the work tree."""
        found = find(self.root, path)
        return found is not None and not is_folder(found)

    def branch(self) -> str | None:
        """The branch that is checked out; None on a detached HEAD."""
        target = self.objects.lookup_reference("HEAD").target
        if not isinstance(target, str):
            return None
        return target.removeprefix("refs/heads/")

    def resolve(self, ref: str) -> str | None:
        """Where a ref, given in full, points."""
        try:
            return str(self.objects.lookup_reference(ref).resolve().target)
        except (KeyError, pygit2.InvalidSpecError):
            return None

    def tip(self, branch: str) -> str | None:
        return self.resolve(f"refs/heads/{branch}")

    def refs(self, prefix: str) -> list[str]:
        names = map(os.fsdecode, self.objects.raw_listall_references())
        return sorted(name for name in names if name.startswith(prefix))

    def commit(self, commit: str) -> pygit2.Commit:
        try:
            return self.objects[commit].peel(pygit2.Commit)
        except (KeyError, ValueError):
            raise ClimbError(f"The commit {commit:.12} is missing from {self.root}.") from None

    def tree_of(self, commit: str) -> str:
        tree = str(self.commit(commit).tree_id)
        self.fetch_missing([tree])  # a clone with --filter=tree:0 has only commits
        return tree

    def parents(self, commit: str) -> tuple[str, ...]:
        return tuple(str(parent) for parent in self.commit(commit).parent_ids)

    def descends(self, commit: str, ancestor: str) -> bool:
        return commit == ancestor or self.objects.descendant_of(commit, ancestor)

    def message(self, commit: str) -> str:
        return os.fsdecode(self.commit(commit).raw_message)

    def entry(self, tree: str, path: str) -> Entry | None:
        """The file, link, submodule or folder at a path."""
        try:
            found = self.objects[tree].peel(pygit2.Tree)[path]
        except KeyError:
            return None
        return Entry(int(found.filemode or 0), str(found.id))

    def names(self, tree: str) -> list[str]:
        return [str(item.name) for item in self.objects[tree].peel(pygit2.Tree)]

    def read(self, tree: str, path: str) -> bytes | None:
        entry = self.entry(tree, path)
        if not entry:
            return None
        return self.content(entry.id)

    def content(self, blob: str) -> bytes:
        with suppress(KeyError):
            return self.objects[blob].read_raw()
        self._require(blob)
        return self.objects[blob].read_raw()

    def size(self, blob: str) -> int:
        self._require(blob)
        return int(self.objects.odb.read_header(blob)[1])

    def has(self, object_id: str) -> bool:
        """Whether the object is here, or is one that a partial clone has now fetched."""
        self.fetch_missing([object_id])
        return self.objects.odb.exists(object_id)

    def fetch_missing(self, ids: Iterable[str]) -> None:
        """Get what a partial clone has left out of these, in one request. libgit2 never does."""
        missing = {one for one in ids if not self.objects.odb.exists(one)}
        if missing:
            from hill_climb.git import partial_clones

            partial_clones.fetch(self, missing)

    def _require(self, object_id: str) -> None:
        if not self.has(object_id):
            raise ClimbError(f"The object {object_id:.12} is missing from {self.root}.")

    def is_checked_out(self, branch: str) -> bool:
        """Whether any worktree is on the branch."""
        fields = split(self.git("worktree", "list", "--porcelain", "-z"))
        return f"branch refs/heads/{branch}" in fields

    def uncommitted(self) -> set[str]:
        """The tracked paths that differ from HEAD, staged or not."""
        status = ("--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "-uno")
        return {record[3:] for record in split(self.git(*status))}

    def maintain(self) -> None:
        """Let git pack our loose objects, as `git commit` does after each commit."""
        if self.config.get("maintenance.auto") != "false":
            with suppress(GitFailed):
                self.git("maintenance", "run", "--auto", "--quiet")

    def patch_text(self, old: str, new: str, folder: str = "") -> str:
        """The change between two commits, with paths shown below `folder`."""
        below = os.path.join(folder, "")
        prefixes = (f"--src-prefix=a/{below}", f"--dst-prefix=b/{below}")
        return self.git("diff-tree", "-p", "-M", *prefixes, old, new)

    def staged_tree(self) -> str:
        """The tree of the commit in progress."""
        return self.git("write-tree", index=self.commit_index).strip()

    def diff(self, old: str, new: str) -> list[Change]:
        """The files that differ between two trees. Equal folders are not opened."""
        return list(self._compare(old, new, ""))

    def _compare(self, old: str | None, new: str | None, folder: str) -> Iterator[Change]:
        before = self._rows(old)
        after = self._rows(new)
        gone = _by_name(before - after, self.id_bytes)
        come = _by_name(after - before, self.id_bytes)
        for name in sorted(gone.keys() | come.keys()):
            old_file, old_folder = _file_or_folder(gone.get(name))
            new_file, new_folder = _file_or_folder(come.get(name))
            if old_file != new_file:
                yield Change(folder + name, old_file, new_file)
            if old_folder != new_folder:
                yield from self._compare(old_folder, new_folder, f"{folder}{name}/")

    def _rows(self, tree: str | None) -> set[bytes]:
        """A tree's entries as git stores them: for a large folder, far faster than objects."""
        if not tree:
            return set()
        return set(re.findall(rb"(?s)[^\0]+\0.{%d}" % self.id_bytes, self.objects[tree].read_raw()))


def _by_name(rows: Iterable[bytes], id_bytes: int) -> dict[str, Entry]:
    entries = {}
    for row in rows:
        mode, name = row[: -id_bytes - 1].split(b" ", 1)
        entries[os.fsdecode(name)] = Entry(int(mode, 8), row[-id_bytes:].hex())
    return entries


def _file_or_folder(entry: Entry | None) -> tuple[Entry | None, str | None]:
    """The entry if it is a file, and its tree if it is a folder."""
    if entry and entry.mode == FOLDER:
        return None, entry.id
    return entry, None


def _environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in LOCATION_VARIABLES}


def start_git(
    folder: Path, args: Iterable[str], variables: Mapping[str, str], new_session: bool = False
) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        ["git", *args],
        cwd=folder,
        env={**_environment(), **variables},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=new_session,
    )


def finish(process: "subprocess.Popen[bytes]", stdin: str = "") -> str:
    return os.fsdecode(exchange(process, os.fsencode(stdin)))


def exchange(process: "subprocess.Popen[bytes]", given: bytes) -> bytes:
    with process:
        if len(given) <= select.PIPE_BUF:  # so little that writing it cannot block
            _hand_over(process, given)
            given = b""
            preload.until(lambda: process.poll() is not None)
        output, errors = process.communicate(given)
    if process.returncode:
        raise GitFailed(f"git failed: {os.fsdecode(errors or output).strip()}")
    return output


def _hand_over(process: "subprocess.Popen[bytes]", given: bytes) -> None:
    assert process.stdin
    with suppress(BrokenPipeError), process.stdin:  # its status says why it did not listen
        process.stdin.write(given)
    process.stdin = None


def split(output: str) -> list[str]:
    return output.split("\0")[:-1]


def joined(items: Iterable[str]) -> str:
    return "".join(f"{item}\0" for item in items)
