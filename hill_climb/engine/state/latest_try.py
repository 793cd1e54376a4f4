"""How far the latest try has got, or how it ended, for a command that looks on from outside.

The journal has the verdict. This has the rest: a refusal, a signal, what became of the files.
"""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hill_climb.core import codec
from hill_climb.core.errors import ClimbError, RefusalCode, Refused
from hill_climb.core.events import Free
from hill_climb.core.noise import Side
from hill_climb.core.tuples import NamedTuple
from hill_climb.engine.state.climb import Climb
from hill_climb.git.saved import Saved
from hill_climb.system import file_locks
from hill_climb.system.writes import write_whole


class StepFiles(NamedTuple):
    """What a verdict says about the work tree."""

    set_aside: tuple[str, ...] = ()
    saved: tuple[Saved, ...] = ()  # during the check
    collisions: tuple[str, ...] = ()  # why a losing step is still in the work tree
    loose: tuple[str, ...] = ()  # unmanaged files that were edited since the last event
    saved_by_undo: tuple[Saved, ...] = ()
    secrets: tuple[str, ...] = ()  # files that were not staged, because they look like secrets
    prose: tuple[str, ...] = ()  # the files of a step that changes only what looks like docs


class Refusal(NamedTuple):
    code: RefusalCode
    reason: str
    advice: str


class LatestTry(NamedTuple):
    process: int
    started: float
    step: int
    idea: str = ""  # empty until its secrets are masked
    is_detached: bool = False
    run: int = 0
    side: Side | None = None
    ends_by: float | None = None  # if it takes all the runs that it may
    files: StepFiles | None = None  # once it has a verdict
    free: Free | None = None
    free_paths: tuple[str, ...] = ()
    refusal: Refusal | None = None
    error: str = ""
    signal: int = 0

    @property
    def seconds_left(self) -> float | None:
        if self.ends_by is None or self.ends_by < time.time():
            return None
        return self.ends_by - time.time()


class TryRecorder:
    """Keeps the record of the try that this process makes."""

    def __init__(self, climb: Climb) -> None:
        self.climb = climb
        self.record = LatestTry(os.getpid(), time.time(), climb.summary.steps + 1)

    def write(self, record: LatestTry) -> None:
        """Each state is a line, since replacing a file costs ten times as much."""
        self.record = record
        # A step does not fail for the sake of an onlooker.
        with suppress(OSError), _file(self.climb).open("ab") as file:
            file.write(codec.dump(record))

    @contextmanager
    def running(self) -> Iterator[None]:
        with file_locks.held(_lock(self.climb)):
            with suppress(OSError):
                write_whole(_file(self.climb), codec.dump(self.record))
            try:
                yield
            except Refused as refused:
                refusal = Refusal(refused.code, refused.reason, refused.advice)
                self.write(self.record._replace(refusal=refusal))
                raise
            except Exception as error:
                self.write(self.record._replace(error=str(error) or repr(error)))
                raise
            except KeyboardInterrupt as interrupt:
                number = next(iter(interrupt.args), signal.SIGINT)
                self.write(self.record._replace(signal=int(number)))
                raise


def read(climb: Climb) -> LatestTry | None:
    try:
        *whole_lines, _ = _file(climb).read_bytes().split(b"\n")
        return codec.load(LatestTry, whole_lines[-1], "The latest try")
    except (FileNotFoundError, IndexError, ClimbError):
        return None


def is_running(climb: Climb) -> bool:
    """Told by a lock, since a process id may be reused, or belong to another sandbox."""
    return bool(file_locks.is_held(_lock(climb)))


def running(climb: Climb) -> LatestTry | None:
    if is_running(climb):
        return read(climb)
    return None


def remarks_file(climb: Climb) -> Path:
    """What a detached step would have said on stderr."""
    return climb.private / "detached.log"


def _file(climb: Climb) -> Path:
    return climb.private / "latest-try.json"


def _lock(climb: Climb) -> Path:
    return climb.private / "trying"
