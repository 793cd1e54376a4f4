"""Look for files that were written after some moment, without walking what is large."""

import os
import stat
from collections.abc import Collection
from contextlib import suppress
from itertools import islice

from hill_climb.core import file_kinds
from hill_climb.core.paths import CACHES

MAX_ENTRIES = 2000  # below any one place
_BARE_REPOSITORY = frozenset(("HEAD", "objects", "refs"))


def written_at(path: str) -> int:
    """In nanoseconds, or 0 if it is missing. A file's own date may lie in the future."""
    try:
        status = os.lstat(path)
    except (OSError, ValueError):
        return 0
    if not (stat.S_ISREG(status.st_mode) or is_folder(path) or stat.S_ISLNK(status.st_mode)):
        return 0
    return min(status.st_mtime_ns, status.st_ctime_ns)


def is_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def names_in_folder(folder: str, most: int | None = None) -> list[str]:
    with suppress(OSError, ValueError), os.scandir(folder) as entries:
        return [entry.name for entry in islice(entries, most)]
    return []


def belongs_to_a_tool(folder: str, names: Collection[str]) -> bool:
    """Whether a folder with these entries is an environment, a repository or a tool's cache."""
    name = os.path.basename(folder)
    if name in CACHES or file_kinds.is_install_folder(name):
        return True
    return _BARE_REPOSITORY.issubset(names) or not file_kinds.TOOL_MARKERS.isdisjoint(names)


def files_since(place: str, moment: int, guesses: Collection[str] = ()) -> list[str]:
    """The files at or below a place that were written after the moment.

    In a tool's folder, and in one that is too large to list, it tries only the guessed names.
    """
    found = []
    pending = [(place, False)]
    room = MAX_ENTRIES
    while pending:
        path, is_guessed = pending.pop(0)
        if not is_folder(path):
            if written_at(path) > moment:
                found.append(path)
            continue
        names = names_in_folder(path, room + 1)
        if len(names) > room:
            pending += [(guessed, True) for guessed in _existing(path, guesses)]
        elif is_guessed or belongs_to_a_tool(path, names):
            pending += [(f"{path}/{name}", True) for name in names if name in guesses]
        else:
            room -= len(names)
            pending += [(f"{path}/{name}", False) for name in names]
    return found


def is_all_since(path: str, moment: int) -> bool:
    """Whether a file, or a folder with all that we see in it, was written after the moment."""
    pending = [path]
    for _ in range(MAX_ENTRIES):
        if not pending:
            break
        current = pending.pop()
        if written_at(current) <= moment:
            return False
        if is_folder(current):
            pending += [f"{current}/{name}" for name in names_in_folder(current, MAX_ENTRIES)]
    return True


def _existing(folder: str, names: Collection[str]) -> list[str]:
    paths = [f"{folder}/{name}" for name in islice(names, MAX_ENTRIES) if name.strip(".")]
    return [path for path in paths if os.path.lexists(path)]
