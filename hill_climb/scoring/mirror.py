"""A stand-in for the file system that lacks some files, so that those never have to be moved.

A run that misses a file may rebuild others. So what the project names is copied, and so are the
small files of the home folder, which tools rewrite. The rest is links.
"""

import os
import shutil
import stat
import tempfile
from collections.abc import Collection, Iterator
from contextlib import suppress

from hill_climb.core import file_kinds
from hill_climb.core.paths import ancestors, lies_in
from hill_climb.system.secret_files import has_secret_name

MAX_COPIES = 5000
MAX_COPIED_BYTES = 100 << 20
MAX_SETTINGS_BYTES = 1 << 20

# A clone holds someone's work. Any other folder with a tool's marker can be made again.
_DISPOSABLE_MARKERS = file_kinds.TOOL_MARKERS - {".git"}


class Mirror:
    """Each absolute path is also found below `folder`, except for the hidden ones."""

    def __init__(
        self, holder: str, roots: Collection[str], hidden: Collection[str], named: Collection[str]
    ) -> None:
        self.holder = holder
        self.folder = f"{holder}/m"
        self.roots = set(roots)
        self.home = os.path.normpath(os.path.expanduser("~"))
        self.hidden = set(hidden)
        self.above_hidden = _folders_above(hidden)
        # `/media` or `/app` is more often the start of a URL.
        self.named = {path for path in named if path.count("/") > 1 or path in self.above_hidden}
        self.named = set(filter(self._is_copied, self.named))
        above = self.above_hidden | _folders_above(self.named)
        self.opened = {folder for folder in above if not lies_in(folder, self.hidden)}
        self.originals: set[tuple[int, int]] = set()  # the size and date of each copy
        self.built_at = 0
        self.as_built: dict[str, int] = {}
        os.symlink("/", f"{holder}/real")

    def build(self, is_whole: bool) -> None:
        self._clear()
        if not self.hidden:
            return
        left_out = {*self.opened, self.holder}
        if not is_whole:
            left_out |= self.hidden
        folders = sorted({"", *self.opened})
        files: list[str] = []
        for folder in folders:  # it grows, so that the places nearest the top come first
            os.mkdir(self.folder + folder, 0o700)
            for path in _paths_in(folder):
                if path in left_out or self._is_pytests(path):
                    continue
                if len(folders) + len(files) >= MAX_COPIES or not self._is_copied(path):
                    self._link(path)
                elif os.path.isdir(path):
                    folders.append(path)
                else:
                    files.append(path)
        self._copy_smallest_first(files)
        for folder in folders:
            self._copy_date_and_mode(folder)
        self.built_at = os.stat(self.folder).st_ctime_ns
        self.as_built = self._change_times()

    def was_written(self) -> bool:
        """Whether it holds something that a run would otherwise have left in the real folders."""
        return self._change_times() != self.as_built

    def remove(self) -> None:
        self._clear()
        shutil.rmtree(self.holder, ignore_errors=True)

    def _is_pytests(self, path: str) -> bool:
        """pytest refuses a link in place of its temp folder, and makes one that is missing."""
        return os.path.basename(path).startswith("pytest-of-") and path not in self.opened

    def _is_copied(self, path: str) -> bool:
        is_named = lies_in(path, self.named)
        is_in_home = os.path.dirname(path) == self.home
        if not (is_named or is_in_home) or lies_in(path, self.roots):
            return False
        try:
            if os.path.islink(path) and not self._leads_to_users_file(path):
                return False
            status = os.stat(path)
            if stat.S_ISDIR(status.st_mode):
                return is_named and _DISPOSABLE_MARKERS.isdisjoint(os.listdir(path))
        except OSError:
            return False
        is_settings = status.st_size <= MAX_SETTINGS_BYTES and not has_secret_name(path)
        return stat.S_ISREG(status.st_mode) and (is_named or is_settings)

    def _leads_to_users_file(self, link: str) -> bool:
        """A program is left out, because it finds its own parts by following the link."""
        target = os.path.realpath(link)
        if os.path.isfile(target) and os.access(target, os.X_OK):
            return False
        for place in (*self.roots, self.holder, link):
            if lies_in(place, {target}) or lies_in(target, {place}):
                return False
        return lies_in(target, {os.path.realpath(self.home), *self.named})

    def _copy_smallest_first(self, files: list[str]) -> None:
        room = MAX_COPIED_BYTES
        for size, path in sorted((_size(path), path) for path in files):
            room -= size
            if room < 0 or not self._copy(path):
                self._link(path)

    def _copy(self, path: str) -> bool:
        copy = self.folder + path
        try:
            shutil.copy2(path, copy)
        except OSError:
            with suppress(OSError):
                os.remove(copy)
            return False
        self.originals.add(_size_and_date(os.stat(copy)))
        return True

    def _copy_date_and_mode(self, folder: str) -> None:
        """A folder with a new date would make what was built from it look stale."""
        with suppress(OSError):
            status = os.stat(f"{folder}/")
            os.utime(self.folder + folder, ns=(status.st_atime_ns, status.st_mtime_ns))
            os.chmod(self.folder + folder, status.st_mode | stat.S_IRWXU)

    def _link(self, path: str) -> None:
        """`cp -r` copies a link as a link. Such a copy of a relative one leads to no real file."""
        with suppress(OSError):
            os.symlink("../" * path.count("/") + f"real{path}", self.folder + path)

    def _change_times(self) -> dict[str, int]:
        """Those of the files, except for what a run litters the temp folder with."""
        temp = os.path.normpath(os.environ.get("TMPDIR") or "/tmp")
        times = {}
        for path, status in self._files():
            if not self._is_litter(path, temp):
                times[path] = status.st_ctime_ns
        return times

    def _is_litter(self, path: str, temp: str) -> bool:
        """Whether it lies under a name that the runs in the real temp folder did not use."""
        if not path.startswith(f"{temp}/"):
            return False
        name = path.removeprefix(f"{temp}/").partition("/")[0]
        top = f"{temp}/{name}"
        return self._is_pytests(top) or not os.path.lexists(top)

    def _files(self) -> Iterator[tuple[str, os.stat_result]]:
        """Its files and links, by their real paths. Each folder is made writable on the way."""
        pending = [self.folder]
        while pending:
            folder = pending.pop()
            with suppress(OSError):
                if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
                    os.chmod(folder, stat.S_IRWXU)
                for entry in list(os.scandir(folder)):
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
                    else:
                        yield entry.path.removeprefix(self.folder), os.lstat(entry)

    def _clear(self) -> None:
        """What a run wrote goes. A file that is older than the run may have been moved here."""
        left = ""
        for path, status in self._files():
            is_older = stat.S_ISREG(status.st_mode) and status.st_mtime_ns < self.built_at
            if not is_older or _size_and_date(status) in self.originals:
                continue
            if not _leave_at(path, self.folder + path):
                left = left or tempfile.mkdtemp(prefix="hill-climb-left-")
                _leave_at(left + path, self.folder + path)
        shutil.rmtree(self.folder, ignore_errors=True)
        if os.path.lexists(self.folder):  # another user's files, such as a container's
            os.rename(self.folder, tempfile.mkdtemp(dir=self.holder))


def _leave_at(path: str, file: str) -> bool:
    """Whether the file is now at this path, where it replaces nothing."""
    try:
        if os.path.lexists(path):
            return _size_and_date(os.stat(path)) == _size_and_date(os.stat(file))
        for folder in sorted(ancestors(path)):
            if not os.path.isdir(folder):
                os.mkdir(folder, 0o700)
        shutil.move(file, path)
    except OSError:
        return False
    return True


def _folders_above(paths: Collection[str]) -> set[str]:
    return {folder for path in paths for folder in ancestors(path)}


def _paths_in(folder: str) -> list[str]:
    with suppress(OSError):
        return [f"{folder}/{name}" for name in os.listdir(f"{folder}/")]
    return []


def _size(path: str) -> int:
    with suppress(OSError):
        return os.path.getsize(path)
    return 0


def _size_and_date(status: os.stat_result) -> tuple[int, int]:
    return status.st_size, status.st_mtime_ns
