"""Removes from a folder all that a tree does not name, and lists only the folders that changed.

`git clean` reads every folder each time, and passes over pipes, a `.git` and a submodule's folder.
"""

import os
import shutil
import stat
import subprocess
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hill_climb.core.paths import ancestors
from hill_climb.git.libgit2 import pygit2
from hill_climb.git.repo import Repo

_REMOVING_THREADS = 16

# The subfolders of one folder, each with its tree, or with None if it is to be empty.
_Subfolders = dict[str, str | None]


class _FolderState(NamedTuple):
    """No name can come or go in a folder without a change to this."""

    tree: str | None
    inode: int
    changed_at: int


class _Swept(NamedTuple):
    """A folder as it was when it held nothing but what its tree names."""

    state: _FolderState
    subfolders: _Subfolders


class Sweeper:
    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self._swept: dict[str, _Swept] = {}

    def sweep(self, root: Path, tree: str, spared: Collection[str], past: int) -> bool:
        """Returns whether it met a folder that was closed to its owner, which it has opened.

        `past` is a time in nanoseconds that the file system's clock has reached. That clock is
        coarse, so only an earlier change time proves that no other change came after it.
        """
        above_spared: set[str] = set()
        for path in spared:
            above_spared.update(("", *ancestors(path)))
        met_closed = False
        swept = {}
        pending: list[tuple[str, str | None]] = [("", tree)]
        while pending:
            folder, folder_tree = pending.pop()
            place = f"{root}/{folder}"
            status = os.lstat(place)
            if status.st_mode & stat.S_IRWXU != stat.S_IRWXU:
                os.chmod(place, status.st_mode | stat.S_IRWXU)
                met_closed = True
            state = _FolderState(folder_tree, status.st_ino, status.st_ctime_ns)
            found = self._swept.get(folder)
            if not found or found.state != state:
                subfolders = self._sweep_one(place, folder, folder_tree, spared, above_spared)
                found = _Swept(state, subfolders)
            if state.changed_at < past and folder not in above_spared:
                swept[folder] = found
            pending += found.subfolders.items()
        self._swept = swept
        return met_closed

    def _sweep_one(
        self,
        place: str,
        folder: str,
        tree: str | None,
        spared: Collection[str],
        above_spared: Collection[str],
    ) -> _Subfolders:
        """Returns the subfolders that remain. None of them is a link."""
        file_names, wanted = self._names(tree)
        subfolders: _Subfolders = {}
        for item in list(os.scandir(place)):
            is_folder = item.is_dir(follow_symlinks=False)
            if item.name in file_names and not is_folder:
                continue
            path = os.path.join(folder, item.name)
            if path in spared:
                continue
            if is_folder and (item.name in wanted or path in above_spared):
                subfolders[path] = wanted.get(item.name)
            else:
                remove(item.path)
        return subfolders

    def _names(self, tree: str | None) -> tuple[set[str | None], dict[str | None, str | None]]:
        """The files and the subfolders that a tree names."""
        file_names: set[str | None] = set()
        subfolders: dict[str | None, str | None] = {}
        if tree is None:
            return file_names, subfolders
        for item in self.repo.objects[tree].peel(pygit2.Tree):
            if item.type_str == "tree":
                subfolders[item.name] = str(item.id)
            elif item.type_str == "commit":
                subfolders[item.name] = None
            else:
                file_names.add(item.name)
        return file_names, subfolders


def remove(place: str | Path) -> None:
    """Remove a file or a folder of ours, however deep or read-only a program has made it."""
    if os.path.islink(place) or not os.path.isdir(place):
        with suppress(OSError):
            os.unlink(place)
        return
    with suppress(RecursionError):
        shutil.rmtree(place, ignore_errors=True)
    if os.path.lexists(place):
        subprocess.run(["chmod", "-R", "u+rwx", place], capture_output=True)
        subprocess.run(["rm", "-rf", place], capture_output=True)


def remove_large(folder: Path) -> None:
    """Remove a folder of many files. Some disks take a millisecond for each, and many at once."""
    # The walk may be too deep, or Python may be exiting. Then `remove` does it all.
    with suppress(RuntimeError), ThreadPoolExecutor(_REMOVING_THREADS) as pool:
        if not folder.is_symlink():
            for above, _, names in os.walk(folder):
                pool.submit(_unlink_each, above, names)
    remove(folder)


def _unlink_each(folder: str, names: list[str]) -> None:
    for name in names:
        os.unlink(f"{folder}/{name}")
