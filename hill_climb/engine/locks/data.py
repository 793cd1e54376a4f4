"""Locks on what git does not hold: ignored or outside data, by its content."""

import json
import os
import re
import time
from collections.abc import Container, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from hill_climb.core import codec, globs
from hill_climb.core.card import Card
from hill_climb.core.errors import ClimbError
from hill_climb.core.paths import CACHES, is_cache, lies_in
from hill_climb.core.records import Ids
from hill_climb.engine.locks import rule
from hill_climb.git.repo import Repo
from hill_climb.git.stage import Stage, is_equipment
from hill_climb.git.store import FOLDER, LINK
from hill_climb.system.writes import write_whole

if TYPE_CHECKING:
    from hill_climb.engine.staged_tree import StagedTree

MAX_DATA_FILES = 500_000
HIDDEN = "the holdout's files"  # stands in for their path, and for each of their names
_BUILT = (
    r"(?i)(?:\.(?:[oad]|so|dylib|class|pyc|log|gc[dn][ao]|sw[op]|tmp|egg-info|tsbuildinfo)|~"
    r"|(?:^|/)(?:\.[^/]*|build|target|dist|bin|obj|out(?:put)?s?|te?mp|logs?|results?|coverage))$"
)


def data_locks(card: Card, repos: Sequence[Repo], trees: Ids) -> list[str]:
    """The locks whose content git does not hold."""
    tracked: set[Path] = set()
    for locks, tree in zip(rule.of_members(card, repos), trees, strict=True):
        held = (path for path in locks.named if _holds_content(locks.repo, tree, path))
        tracked.update(locks.repo.root / path for path in held)
    literal = [lock for lock in card.lock if lock not in card.found.globs]
    places = {lock: Path(os.path.normpath(repos[0].root / lock)) for lock in literal}
    data = [lock for lock, place in places.items() if place not in tracked]
    if missing := [lock for lock in data if not places[lock].exists()]:
        raise ClimbError(f"Cannot lock {missing[0]}: there is no such file or folder.")
    if card.holdout:
        data.append(HIDDEN)
    return data


def fixtures(card: Card, works: Sequence["StagedTree"], data: Container[str]) -> list[str]:
    """The ignored files and folders that `--lock` covers, but for what tools usually make."""
    repos = [work.repo for work in works]
    stages = [work.stage for work in works]
    found = []
    for member, (locks, work) in enumerate(zip(rule.of_members(card, repos), works, strict=True)):
        # The survey has listed all that is ignored, so git seldom has to walk the tree again.
        if _fixtures_of(locks, work.unstaged.unmanaged):
            prefix = rule.prefix(repos, member)
            found += [prefix + path for path in _fixtures_of(locks, work.stage.untracked()[1])]
    for pattern in card.lock:
        if pattern in card.found.globs:
            found += _untracked_matches(pattern, repos, stages)
    return [path for path in dict.fromkeys(found) if not lies_in(path, data)]


def _fixtures_of(locks: rule.Locks, ignored: Iterable[str]) -> list[str]:
    return [path for path in ignored if locks.is_named(path) and _is_fixture(locks.repo.root, path)]


def _is_fixture(root: Path, path: str) -> bool:
    file = root / path
    is_program = file.is_file() and os.access(file, os.X_OK)
    return not (is_program or looks_built(path) or is_cache(path) or is_equipment(file))


def looks_built(path: str) -> bool:
    """Whether a file or a folder has a name that tools give to what they make."""
    return bool(re.search(_BUILT, path))


def _untracked_matches(pattern: str, repos: Sequence[Repo], stages: Sequence[Stage]) -> list[str]:
    """What a glob matches in a folder that is ignored as a whole, or that lies outside."""
    folder = globs.fixed_folder(pattern)
    place = Path(os.path.normpath(repos[0].root / folder))
    if not folder:
        return []
    for repo, stage in zip(repos, stages, strict=True):
        if place.is_relative_to(repo.root):
            inside = str(place.relative_to(repo.root))
            if inside == "." or repo.entry(stage.tree(), inside):
                return []
    matches = globs.Globs([pattern])
    paths = (f"{folder}/{name}" for name in _walk(place, pattern))
    return [path for path in paths if lies_in(path, matches)]


def fixtures_among(card: Card, data: Iterable[str]) -> list[str]:
    return [lock for lock in data if lock != HIDDEN and lock not in card.lock]


def _holds_content(repo: Repo, tree: str, path: str) -> bool:
    """Not so for a link, or for a folder of ignored data that tracks only a placeholder."""
    if path == ".":
        raise ClimbError(f"A lock on all of {repo.root} would leave a step nothing to change.")
    entry = repo.entry(tree, path)
    if not entry or entry.mode != FOLDER:
        return bool(entry and entry.mode != LINK)
    return not all(
        name.lower().startswith((".git", ".keep", "readme")) for name in repo.names(entry.id)
    )


def digest_of(value: object) -> str:
    import hashlib  # OpenSSL is slow to load, and most steps have no data lock

    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


class DataLocks:
    """Digests of data outside git. A file is read again only when its status has changed."""

    def __init__(self, root: Path, holdout_home: Path, cache: Path) -> None:
        self.root = root
        self.holdout_home = holdout_home
        self.cache = cache

    def digests(self, locks: Sequence[str]) -> dict[str, str]:
        """The digest of each lock, remembering its files so that a change can be named later."""
        found = {}
        for lock in locks:
            hashes = self._hashes(lock)
            found[lock] = digest_of(hashes)
            write_whole(self.cache / f"{found[lock]}.json", json.dumps(hashes).encode())
        return found

    def written(self, locks: Sequence[str]) -> dict[str, tuple[int, ...]]:
        """When each of a lock's files was last written."""
        places = {lock: self.root / lock for lock in locks}
        return {
            lock: tuple((place / name).stat().st_ctime_ns for name in _walk(place, lock))
            for lock, place in places.items()
        }

    def changed(self, expected: dict[str, str]) -> list[str]:
        names = []
        for lock, digest in expected.items():
            now = self._hashes(lock)
            if digest_of(now) == digest:
                continue
            listed = self.cache / f"{digest}.json"
            if lock == HIDDEN or not listed.exists():
                names.append(lock)
                continue
            differing = {name for name, _ in now.items() ^ _cached(listed).items()}
            names += sorted(os.path.normpath(f"{lock}/{name}") for name in differing)
        return names

    def _hashes(self, lock: str) -> dict[str, str]:
        """The hash of each file under a lock, by its name."""
        place = self.root / lock
        if lock == HIDDEN:
            place = self.holdout_home
        memory = self.cache / f"status-{digest_of(str(place))[:16]}.json"
        known = _cached(memory)
        hashes = {}
        settled = {}
        # A file could change again within the same clock tick, so a fresh one is not remembered.
        recent = time.time_ns() - 2 * 10**9
        for name in _walk(place, lock):
            file = os.path.normpath(f"{place}/{name}")
            status = os.stat(file)
            key = (
                f"{name} {status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
            )
            hashes[name] = known.get(key) or _hash_file(file)
            if status.st_ctime_ns < recent:
                settled[key] = hashes[name]
        if settled != known:
            write_whole(memory, json.dumps(settled).encode())
        return hashes


def _cached(file: Path) -> dict[str, str]:
    """A table that can be worked out again, so that a missing or damaged one is just empty."""
    try:
        table: dict[str, str] = codec.from_data(dict[str, str], json.loads(file.read_bytes()))
    except (FileNotFoundError, ValueError, RecursionError):
        return {}
    return table


def _walk(place: Path, lock: str) -> list[str]:
    """The names of the files in a place. A file's own name is `.`."""
    if place.is_file():
        return ["."]
    found: list[str] = []
    visited = set()
    for folder, folders, names in os.walk(place, followlinks=True):
        real = os.path.realpath(folder)
        if real in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(set(folders) - CACHES - {".git"})
        paths = (os.path.join(folder, name) for name in names if name not in CACHES)
        found += [path[len(str(place)) + 1 :] for path in paths if os.path.isfile(path)]
        if len(found) > MAX_DATA_FILES:
            raise ClimbError(f"Cannot lock {lock}: it holds more than {MAX_DATA_FILES} files.")
    return sorted(found)


def _hash_file(file: str) -> str:
    import hashlib

    with open(file, "rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
