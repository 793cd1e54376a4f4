"""Stay behind after commit-msg, so that post-commit need not start Python a second time.

This is only a shortcut. If it fails, the shim starts Python, and failing that the next command
finishes the job.
"""

import os
import select
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from hill_climb.display import exits
from hill_climb.engine.state import committer
from hill_climb.engine.state.ticket import COMMIT_SECONDS
from hill_climb.system import processes

POLL_SECONDS = 0.1
_FROM_POST_COMMIT = b"\n"


def until_committed(state: Path, then: Callable[[], int]) -> None:
    """Fork a child that calls `then` once a shim says that the branch has moved.

    The parent returns.
    """
    git = committer.process_id()
    try:
        wake = _open_pipe(state / "wake")
        done = _open_pipe(state / "done")
    except OSError:
        return  # a file system without named pipes
    sys.stdout.flush()
    sys.stderr.flush()
    if os.fork():
        return
    try:
        # Whoever reads git's output waits until every writer has closed it.
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in (0, 1, 2):
            os.dup2(nowhere, stream)
        heard = _listen(wake, git)
        if heard:
            # The post-commit shim prints what arrives there, so the pipe has to last until it asks.
            sys.stderr = os.fdopen(done, "w", buffering=1, errors="replace")
            exits.guarded(then)
        while heard and _FROM_POST_COMMIT not in heard:
            heard = _listen(wake, git)
    finally:
        with suppress(OSError):
            (state / "wake").unlink()
            (state / "done").unlink()
            os.close(done)  # the shim goes on at once, and does not wait for our exit
        os._exit(0)


def _open_pipe(file: Path) -> int:
    file.unlink(missing_ok=True)
    os.mkfifo(file)
    return os.open(file, os.O_RDWR)


def _listen(wake: int, git: int) -> bytes:
    """What the shims write next. Nothing, if git has gone."""
    for _ in range(int(COMMIT_SECONDS / POLL_SECONDS)):
        if select.select([wake], [], [], POLL_SECONDS)[0]:
            return os.read(wake, select.PIPE_BUF)
        if not processes.is_alive(git):
            break
    return b""
