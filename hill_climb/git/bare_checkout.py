"""A checkout of a few files, which is quicker to fill and read back without git's help."""

import os
import stat
from collections.abc import Collection, Iterator

from hill_climb.core.errors import ClimbError
from hill_climb.core.paths import is_cache
from hill_climb.git import store
from hill_climb.git.checkout import Checkout, walk
from hill_climb.git.libgit2 import pygit2
from hill_climb.git.repo import SUBMODULE, Entry
from hill_climb.git.sweeper import remove

_LARGEST_KEPT = 32 << 20


class BareCheckout(Checkout):
    """A folder for the few files of a problem, filled byte for byte with no process started."""

    def show(self, tree: str) -> None:
        """Leave only this tree in the folder. Reading a file costs less than making it again."""
        self.tree = tree
        self.shown = dict(walk(self.repo, tree))
        wanted = self.shown.copy()
        self.folder.chmod(0o700)
        for item in list(os.scandir(self.folder)):
            if item.name in wanted and _holds(item.path, wanted[item.name]):
                del wanted[item.name]
            else:
                remove(item.path)
        for path, entry in wanted.items():
            if entry.mode != SUBMODULE:
                self._write(path, entry)

    def renew(
        self, tree: str, spared: Collection[str] = (), touched: list[str] | None = None
    ) -> set[str]:
        self.show(tree)
        return set(self.shown)

    def _write(self, path: str, entry: Entry) -> None:
        file = f"{self.folder}/{path}"
        content = self.repo.content(entry.id)
        if "/" in path:
            os.makedirs(os.path.dirname(file), exist_ok=True)
        if entry.mode == store.LINK:
            os.symlink(content, file)
            return
        with open(file, "xb") as stream:
            stream.write(content)
        if entry.mode == store.PROGRAM:
            os.chmod(file, 0o755)

    def changed(self) -> list[str]:
        return list(self._files(""))

    def _files(self, folder: str) -> Iterator[str]:
        for item in list(os.scandir(f"{self.folder}/{folder}")):
            path = folder + item.name
            is_folder = item.is_dir(follow_symlinks=False)
            if item.name == ".git" or not self._counts(path, is_folder):
                continue
            if is_folder:
                yield from self._files(f"{path}/")
            elif item.is_file() or item.is_symlink():
                yield path

    def _counts(self, path: str, is_folder: bool) -> bool:
        if path in self.shown or self.repo.entry(self.tree, path):
            return True
        if is_cache(path):
            return False
        if is_folder:
            path += "/"
        return not self.repo.is_ignored(path)

    def tree_with(self, paths: list[str]) -> str:
        try:
            return store.write_tree(self.repo, None, {path: self._store(path) for path in paths})
        except (pygit2.GitError, ValueError) as error:
            raise ClimbError(f"git cannot hold one of its files: {error}") from None

    def _store(self, path: str) -> Entry:
        file = f"{self.folder}/{path}"
        if path in self.shown and _holds(file, self.shown[path]):
            return self.shown[path]
        mode = os.lstat(file).st_mode
        if stat.S_ISLNK(mode):
            target = os.fsencode(os.readlink(file))
            return store.write_blob(self.repo, target)._replace(mode=store.LINK)
        with open(file, "rb") as stream:
            entry = store.write_blob(self.repo, stream.read())
        if mode & stat.S_IXUSR:
            return entry._replace(mode=store.PROGRAM)
        return entry


def _holds(file: str, entry: Entry) -> bool:
    """Whether this is an ordinary file, under one name only, with the entry's mode and content."""
    found = os.lstat(file)
    as_made = found.st_mode & ~0o077 == entry.mode & ~0o077 and stat.S_ISREG(found.st_mode)
    if not as_made or found.st_nlink > 1 or found.st_size > _LARGEST_KEPT:
        return False
    return str(pygit2.hashfile(file)) == entry.id
