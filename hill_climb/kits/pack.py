"""Make a kit of a climb. Only what git tracks goes in, so no ignored data and no hidden case."""

import os
import time

from hill_climb.core import story
from hill_climb.core.card import Card
from hill_climb.core.found_locks import FoundLocks
from hill_climb.core.paths import is_cache
from hill_climb.core.text import listing
from hill_climb.engine.locks.data import fixtures_among
from hill_climb.engine.locks.rule import Locks, locked_files
from hill_climb.engine.state.climb import Climb
from hill_climb.git import files, secret_changes, store, versions
from hill_climb.git.originals import redactor_of
from hill_climb.git.repo import Change, Entry, Repo
from hill_climb.kits import archive
from hill_climb.kits.archive import Kit, Label
from hill_climb.system.redaction import Redactor
from hill_climb.system.secret_patterns import Certainty


def pack(climb: Climb) -> tuple[Kit, dict[str, bytes]]:
    """The kit and its files as they were last scored, whatever the work tree holds now."""
    redactor = redactor_of(climb.home)
    entries, left_out = _choose(climb, redactor)
    card = _without_secrets(climb.card, redactor)
    masked = [role for role, text in card.commands() if (role, text) not in climb.card.commands()]
    left_out += [f"the secret in its {role}" for role in masked]
    label = Label(
        origin=str(climb.home.root),
        saved=time.time(),
        outcome=story.outcome(climb.card, climb.summary),
        files=tuple(entries),
        programs=tuple(path for path, entry in entries.items() if entry.mode == store.PROGRAM),
        left_out=tuple(left_out),
    )
    card = card._replace(found=FoundLocks())  # they are found anew where the kit is used
    notes = redactor.text(climb.snapshot.climber_notes)
    return Kit(label, card, notes), versions.contents(climb.home, entries)


def _without_secrets(card: Card, redactor: Redactor) -> Card:
    def masked(command: str) -> str:
        if redactor.secrets(command, Certainty.LIKELY):
            return redactor.text(command)
        return command

    return card._replace(
        goal=redactor.text(card.goal),
        check=tuple(map(masked, card.check)),
        guard=tuple(map(masked, card.guard)),
        holdout=masked(card.holdout),
        setup=masked(card.setup),
        profile=masked(card.profile),
    )


def _choose(climb: Climb, redactor: Redactor) -> tuple[dict[str, Entry], list[str]]:
    """The locked files that go in the kit, and the paths that do not.

    A lock that does not fit is left out whole: part of a test suite is a different check.
    """
    chosen: dict[str, Entry] = {}
    left_out: list[str] = []
    room = archive.MAX_BYTES
    for lock, tracked in _by_lock(climb).items():
        new = {
            path: entry
            for path, entry in tracked.items()
            if _is_plain(path, entry) and path not in chosen
        }
        size = _size(climb.home, new)
        if tracked and size <= room and len(chosen) + len(new) <= archive.MAX_FILES:
            chosen |= _without_secret_files(climb.home, new, redactor)
            room -= size
            left_out += [path for path in tracked if path not in chosen]
        else:
            left_out.append(lock)
    return chosen, left_out + fixtures_among(climb.card, climb.snapshot.best_so_far.data)


def _without_secret_files(
    repo: Repo, entries: dict[str, Entry], redactor: Redactor
) -> dict[str, Entry]:
    encrypted = secret_changes.encrypted(repo, entries)
    harmless = {}
    for path, entry in entries.items():
        if path in encrypted:
            continue
        if not secret_changes.adds_real_secret(repo, Change(path, None, entry), redactor):
            harmless[path] = entry
    return harmless


def _by_lock(climb: Climb) -> dict[str, dict[str, Entry]]:
    """The whole files that are locked at the tip. Those without a named path form one lock."""
    card = climb.card
    literal = [lock for lock in card.lock if lock not in card.found.globs]
    found = {lock: _tracked(climb, lock) for lock in literal}
    if card.found == FoundLocks():
        return found
    repo = climb.home
    tree = repo.tree_of(climb.summary.tips[0])
    named = {path for tracked in found.values() for path in tracked}
    others = {}
    for path in locked_files(card, repo, tree):
        if path not in named and (entry := repo.entry(tree, path)):
            others[path] = entry
    if others:
        found[listing([lock for lock in card.locked if lock not in literal])] = others
    return found


def _tracked(climb: Climb, lock: str) -> dict[str, Entry]:
    """What the tip holds under one lock. Nothing, for data or for another repository's files."""
    repo = climb.home
    tree = repo.tree_of(climb.summary.tips[0])
    places = Locks(climb.card._replace(lock=(lock,)), [repo]).named
    if not places or lock in climb.snapshot.best_so_far.data:
        return {}
    place = places[0]
    if place == ".":
        return _files_in(repo, tree, place)
    entry = repo.entry(tree, place)
    if entry is None:
        return {}
    if entry.mode == store.FOLDER:
        return _files_in(repo, entry.id, place)
    return {place: entry}


def _files_in(repo: Repo, tree: str, folder: str) -> dict[str, Entry]:
    """The files in a folder's tree, by their paths from the root. Caches are left out."""
    empty_tree = store.write_tree(repo, None, {})
    found = {}
    for change in repo.diff(empty_tree, tree):
        path = os.path.normpath(f"{folder}/{change.path}")
        if change.new and not is_cache(path):
            found[path] = change.new
    return found


def _is_plain(path: str, entry: Entry) -> bool:
    return entry.mode in (store.FILE, store.PROGRAM) and archive.is_safe(path)


def _size(repo: Repo, entries: dict[str, Entry]) -> int:
    """The files' size. Under LFS a blob is only a pointer, so the file on disk counts too."""
    sizes = {path: repo.size(entry.id) for path, entry in entries.items()}
    for path, status in files.statuses(repo.root, entries):
        sizes[path] = max(sizes[path], status.st_size)
    return sum(sizes.values())
