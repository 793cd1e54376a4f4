"""Tell whether a work tree may have gained a file, in a fraction of the time of `git status`."""

import os
import stat
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from hill_climb.core.paths import is_cache

# Some file systems keep time in steps of two seconds, and would hide a second change in one.
SETTLED_NANOSECONDS = 2 * 10**9
_LINKS_OF_A_LEAF = 2  # on most file systems, each subfolder adds one to a folder's links


class Listings:
    """What git does not track in a work tree's folders. Only a changed one is listed again."""

    def __init__(self, root: Path, tracked: list[str], surveyed_at: int = 0) -> None:
        """`surveyed_at` is when a `git status` began, whose findings the caller knows."""
        self.root = root
        self.tracked = set(tracked)
        self._settled: dict[str, tuple[int, list[str]]] = {}  # the change time, and the paths
        self._with_files = {path.rpartition("/")[0] for path in tracked}
        counts_subfolders = os.lstat(root).st_nlink > _LINKS_OF_A_LEAF
        for folder in self._with_files:
            with suppress(OSError):
                status = os.lstat(f"{root}/{folder}")
                is_leaf = counts_subfolders and status.st_nlink == _LINKS_OF_A_LEAF
                # Of such a folder, `git status` has said all. It is silent about empty subfolders.
                if is_leaf and surveyed_at - status.st_ctime_ns > SETTLED_NANOSECONDS:
                    self._settled[folder] = (status.st_ctime_ns, [])
                else:
                    self._untracked_in(folder)

    def update(self, is_tracked: Mapping[str, bool]) -> None:
        """Follow a change of the index."""
        for path, tracked in is_tracked.items():
            folder = path.rpartition("/")[0]
            self._settled.pop(folder, None)
            if tracked:
                self._with_files.add(folder)
                self.tracked.add(path)
            else:
                self.tracked.discard(path)

    def has_other_than(self, known: set[str]) -> bool:
        """Whether there is anything but the tracked files, these, and the folders above them.

        It reads no ignore rule and opens no submodule, so it errs toward yes.
        """
        if ".gitmodules" in self.tracked:
            return True
        pending = [""]
        while pending:
            folder = pending.pop()
            try:
                paths = self._untracked_in(folder)
            except OSError:
                return True  # it is a file, or a link
            if not paths and folder not in self._with_files:
                return True  # an empty folder counts where it is ignored
            for path in paths:
                if path not in known and path != ".git" and not is_cache(path):
                    pending.append(path)
        return False

    def _untracked_in(self, folder: str) -> list[str]:
        place = f"{self.root}/{folder}"
        status = os.lstat(place)
        changed, paths = self._settled.get(folder, (None, []))
        if changed == status.st_ctime_ns:
            return paths
        if not stat.S_ISDIR(status.st_mode):
            raise NotADirectoryError(place)
        is_settled = time.time_ns() - status.st_ctime_ns > SETTLED_NANOSECONDS
        prefix = os.path.join(folder, "")
        paths = [prefix + name for name in os.listdir(place) if prefix + name not in self.tracked]
        if is_settled:
            self._settled[folder] = (status.st_ctime_ns, paths)
        return paths
