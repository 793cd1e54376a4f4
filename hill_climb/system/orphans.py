"""A process that outlives ours, to end the programs that we had running if we are killed."""

import atexit
import os
import subprocess
import threading
from contextlib import suppress

MARK_VARIABLE = "HILL_CLIMB_RUN"  # it finds the descendants that have left the process group

# Each line lists all that runs, as MARK:GROUP. The input ends when we do, even by SIGKILL.
_SCRIPT = f"""
trap '' HUP INT TERM
while read -r line; do running=$line; done
for run in $running; do
    for file in $(grep -lsF "{MARK_VARIABLE}=${{run%:*}}" /proc/[0-9]*/environ); do
        file=${{file#/proc/}}; kill -KILL "${{file%/*}}"
    done
    [ -z "${{run#*:}}" ] || kill -s KILL -- "-${{run#*:}}"
done
"""


class _OrphanKiller:
    """One serves all the programs that this process runs."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.groups: dict[str, int | None] = {}  # by mark
        self.process: subprocess.Popen[bytes] | None = None

    def watch(self, mark: str, group: int | None = None) -> None:
        """Called before the program starts, and again once its process group is known."""
        with self.lock:
            self.groups[mark] = group
            self._tell()

    def forget(self, mark: str) -> None:
        with self.lock:
            if mark in self.groups:
                del self.groups[mark]
                self._tell()

    def _tell(self) -> None:
        if not self.process or self.process.poll() is not None:
            self.process = _start()
        assert self.process.stdin
        running = " ".join(f"{mark}:{group or ''}" for mark, group in self.groups.items())
        with suppress(BrokenPipeError):  # it was killed just now, and the next call replaces it
            self.process.stdin.write(f"{running}\n".encode())

    def end(self) -> None:
        if self.process:
            self.process.communicate()

    def leave_to_parent(self) -> None:
        """A forked child that kept the pipe open would hide its parent's death."""
        if self.process and self.process.stdin:
            self.process.stdin.close()
            self.process.returncode = 0  # it is not this process's to wait for
        self.lock = threading.Lock()
        self.groups = {}
        self.process = None


def _start() -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        ["/bin/sh", "-c", _SCRIPT],
        bufsize=0,
        cwd="/",
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


ORPHAN_KILLER = _OrphanKiller()
atexit.register(ORPHAN_KILLER.end)
os.register_at_fork(after_in_child=ORPHAN_KILLER.leave_to_parent)
