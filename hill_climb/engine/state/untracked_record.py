"""What a work tree's ignored and untracked files were at the baseline, and who writes which."""

import json
import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Literal

from hill_climb.core import file_kinds
from hill_climb.git import files
from hill_climb.git.repo import Repo
from hill_climb.git.stamps import FOLDER, Stamp
from hill_climb.system.secret_files import has_private_name
from hill_climb.system.writes import write_whole

MAX_OUTSIDE_INPUTS = 1000
_FOLDER = "untracked"

MAX_COPIED = 1 << 20

Role = Literal[
    "output",  # the check makes it afresh, so each run starts without it
    "state",  # the check rewrites it and may need it, so each run starts with the same copy
    "made",  # as "state", until a second run shows which it is
    "left",  # a tree that was not kept made it
    "free",  # a log or a part of a build: never moved
]


class UntrackedRecord:
    """A file with neither a role nor its accepted stamp is new or edited since the baseline."""

    def __init__(self, repo: Repo) -> None:
        self.root = repo.root
        self.folder = repo.work / _FOLDER
        self.accepted: dict[str, Stamp] = {}
        self.roles: dict[str, Role] = {}
        self.large: set[str] = set()
        self.rewritten: set[str] = set()  # tracked files that the baseline's runs wrote again
        self.stored = b""
        with suppress(OSError, ValueError, TypeError, RecursionError):
            self._load((self.folder / "record.json").read_bytes())

    def _load(self, stored: bytes) -> None:
        accepted, roles, large, rewritten = json.loads(stored)
        self.accepted = {path: Stamp(*stamp) for path, stamp in dict(accepted).items()}
        self.roles = dict(roles)
        self.large = set(large)
        self.rewritten = set(rewritten)
        self.stored = stored

    def save(self) -> None:
        parts = (self.accepted, self.roles, sorted(self.large), sorted(self.rewritten))
        content = json.dumps(parts, sort_keys=True).encode()
        if content != self.stored:
            files.make_private_folder(self.folder)
            write_whole(self.folder / "record.json", content)
            self.stored = content

    def reset(self) -> None:
        self.accepted = {}
        self.roles = {}
        self.large = set()
        self.rewritten = set()
        shutil.rmtree(self.folder / "copies", ignore_errors=True)

    def accept(self, path: str, stamp: Stamp) -> None:
        """Accept a file, as it is now, as one that the check may read."""
        self.accepted[path] = stamp
        self.roles.pop(path, None)
        if stamp == FOLDER or not can_hold_work(path, stamp):
            return
        files.make_private_folder(self.folder)
        copies = self.folder / "copies"
        with suppress(OSError):
            for obstacle in files.obstacles(copies, [path]):
                files.remove(copies / obstacle)
            (copies / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(self.root / path, copies / path, follow_symlinks=False)

    def copy_of(self, path: str) -> Path | None:
        """The file as it was accepted."""
        copy = self.folder / "copies" / path
        if os.path.lexists(copy) and not files.is_folder(copy):
            return copy
        return None


def can_hold_work(path: str, stamp: Stamp) -> bool:
    """Whether it may be source or settings, and is no data, secret or compiled file."""
    if file_kinds.is_compiled(path) or file_kinds.is_data(path) or has_private_name(path):
        return False
    return stamp.size <= MAX_COPIED


def outside_inputs(repo: Repo) -> list[str]:
    """The paths outside the repository at which a change makes the score to beat stale."""
    try:
        content = (repo.work / _FOLDER / "inputs").read_bytes()
    except OSError:
        return []
    return os.fsdecode(content).split("\0")[:-1]


def save_outside_inputs(repo: Repo, paths: list[str]) -> None:
    kept = list(dict.fromkeys(paths))[:MAX_OUTSIDE_INPUTS]
    if kept != outside_inputs(repo):
        files.make_private_folder(repo.work / _FOLDER)
        content = os.fsencode("".join(f"{path}\0" for path in kept))
        write_whole(repo.work / _FOLDER / "inputs", content)
