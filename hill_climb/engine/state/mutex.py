"""One command at a time changes a climb in a checkout."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hill_climb.core import codec
from hill_climb.core.errors import ClimbError, Refused
from hill_climb.core.text import line
from hill_climb.core.tuples import NamedTuple
from hill_climb.git import pins
from hill_climb.git.repo import Repo
from hill_climb.system import file_locks

# Long enough for a `status` to finish tidying up, and too short to feel like waiting.
COURTESY_SECONDS = 0.25


class Busy(Refused):
    """Another command is changing a climb in this checkout."""

    def __init__(self, holder: str) -> None:
        self.cause = f"{holder} is running here"
        super().__init__("busy", f"busy: {self.cause}", "wait for it to end, then try again")


class Holder(NamedTuple):
    """The command that took a checkout last. It may have ended since."""

    doing: str
    process: int
    since: float

    def __str__(self) -> str:
        since = time.strftime("%X", time.localtime(self.since))
        return f"`{line(self.doing, 100)}` (process {self.process}, since {since})"


def last_holder(repo: Repo) -> Holder | None:
    """None if there has been none, or if it has not yet written who it is."""
    try:
        return codec.load(Holder, (repo.work / "holder").read_bytes(), "The checkout's holder")
    except (FileNotFoundError, ClimbError):
        return None


@contextmanager
def checkout(repo: Repo, doing: str) -> Iterator[None]:
    """Be the one command that changes a climb in this checkout, or be refused."""
    repo.work.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(repo.work / "holder", os.O_WRONLY | os.O_CREAT, 0o666)
    with open(descriptor, "w", encoding="utf-8") as file:
        deadline = time.monotonic() + COURTESY_SECONDS
        while not file_locks.try_lock(file, fcntl.LOCK_EX):
            if time.monotonic() > deadline:
                raise Busy(str(last_holder(repo) or "another command"))
            time.sleep(0.01)
        holder = Holder(line(doing, 100), os.getpid(), time.time())
        file.write(codec.dump(holder).decode())
        file.truncate()
        try:
            yield
        finally:
            pins.of_command(repo).release()


def measuring_lock(repo: Repo) -> Path:
    """The lock that any worktree holds while checks run, so that no timing disturbs another."""
    return repo.private / "measuring"
