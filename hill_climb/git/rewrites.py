"""Notice tracked files that were written during a run, though their content is as it was."""

import os
import re
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hill_climb.git.files import statuses
from hill_climb.git.repo import exchange, finish, split
from hill_climb.git.stage import Stage

POLL_SECONDS = 0.0002
_STRICT = ("-c", "core.trustCtime=true", "-c", "core.checkStat=default", "-c", "core.fsmonitor=")
_LIST_TOUCHED = ("diff-files", "--name-only", "-z", "--ignore-submodules=none")
_DEBUG_LINES = 5  # that follow each path, before the next
_PATH_OFFSET = 62  # from an entry's change time, in the usual layout of the index


def now(folder: Path) -> int:
    """The time by the clock that stamps files, which lags behind the system's."""
    mark = folder / "clock"
    mark.touch()
    return mark.stat().st_ctime_ns


def touched(stage: Stage, meanwhile: Callable[[], None]) -> set[str]:
    """The tracked files whose `lstat` is not what the stage has recorded, or whose content is not.

    Git looks at them on several threads, and meanwhile we do something else.
    """
    with stage.repo.start(*_STRICT, *_LIST_TOUCHED, index=stage.file) as git:
        meanwhile()
        return set(split(finish(git)))


def changed_in_second_of(stage: Stage, moment: int, known: Iterable[str]) -> list[str]:
    """The files that `touched` can miss, because git compares only whole seconds.

    The `known` ones may be left out.
    """
    second = moment // 10**9
    if not _may_record(stage, second, known):
        return []
    listing = exchange(stage.repo.start("ls-files", "-z", "--debug", index=stage.file), b"")
    paths = []
    for found in re.finditer(rb"\0  ctime: %d:" % second, listing):
        start = listing.rfind(b"\0", 0, found.start())
        path = listing[start + 1 : found.start()]
        if start >= 0:
            path = path.split(b"\n", _DEBUG_LINES)[-1]
        paths.append(os.fsdecode(path))
    return paths


def _may_record(stage: Stage, second: int, known: Iterable[str]) -> bool:
    """Whether the stage may have this time for any other file. Git takes long to list them all.

    In an entry of any other layout no known path stands at the offset, so it counts as another's.
    """
    if any(name.startswith("sharedindex.") for name in os.listdir(stage.repo.git_dir)):
        return True  # a split index has entries elsewhere
    index = stage.file.read_bytes()
    time_bytes = second.to_bytes(4)
    paths = {os.fsencode(path) for path in known if len(path) > 1}  # flags may look like one letter
    found = index.find(time_bytes)
    while found >= 0:
        start = found + _PATH_OFFSET
        end = index.find(b"\0", start)
        if index[start:end] not in paths:
            return True
        found = index.find(time_bytes, end)
    return False


def written_since(root: Path, paths: Iterable[str], moment: int) -> set[str]:
    return {path for path, status in statuses(root, paths) if status.st_ctime_ns > moment}


@contextmanager
def watching(files: dict[str, Path]) -> Iterator[set[str]]:
    """Yields the names of those that are seen with other content, which is whole at the end."""
    contents = {name: _read(file) for name, file in files.items()}
    altered: set[str] = set()
    done = threading.Event()

    def watch() -> None:
        while not done.wait(POLL_SECONDS):
            for name, file in files.items():
                # A file that is being written again holds only the start of its content.
                if not contents[name].startswith(_read(file)):
                    altered.add(name)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield altered
    finally:
        done.set()
        watcher.join()


def _read(file: Path) -> bytes:
    with suppress(OSError):
        return file.read_bytes()
    return b""
