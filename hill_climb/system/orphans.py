"""A process that outlives ours, to end the programs that we had running if we are killed."""

import os
import subprocess
import threading

MARK_VARIABLE = "HILL_CLIMB_RUN"  # it finds the descendants that have left the process group

# Each line lists all that runs, as MARK:GROUP. The input ends when we do, even by SIGKILL.
# The work is done in the background, so that it is spared when all our descendants are killed.
_SCRIPT = f"""
trap '' HUP INT TERM
exec 3<&0
{{
    while read -r line; do running=$line; done <&3
    for run in $running; do
        for file in $(grep -lsF "{MARK_VARIABLE}=${{run%:*}}" /proc/[0-9]*/environ); do
            file=${{file#/proc/}}; kill -KILL "${{file%/*}}"
        done
        [ -z "${{run#*:}}" ] || kill -s KILL -- "-${{run#*:}}"
    done
}} &
"""


class _OrphanKiller:
    """One serves all the programs that this process runs."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.groups: dict[str, int | None] = {}  # by mark
        self.pipe: int | None = None
        self.starter: subprocess.Popen[bytes] | None = None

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
            if self.starter:
                self.starter.wait()

    def leave_to_parent(self) -> None:
        """A forked child that kept the pipe open would hide its parent's death."""
        self._close()
        self.lock = threading.Lock()
        self.groups = {}

    def _tell(self) -> None:
        running = " ".join(f"{mark}:{group or ''}" for mark, group in self.groups.items())
        try:
            os.write(self._opened(), f"{running}\n".encode())
        except BrokenPipeError:  # someone has killed it
            self._close()
            os.write(self._opened(), f"{running}\n".encode())

    def _opened(self) -> int:
        if self.pipe is None:
            reader, self.pipe = os.pipe()
            with open(reader, "rb", buffering=0) as lines:
                self.starter = subprocess.Popen(
                    ["/bin/sh", "-c", _SCRIPT],
                    cwd="/",
                    stdin=lines,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    start_new_session=True,
                )
        return self.pipe

    def _close(self) -> None:
        if self.pipe is not None:
            os.close(self.pipe)
            self.pipe = None


ORPHAN_KILLER = _OrphanKiller()
os.register_at_fork(after_in_child=ORPHAN_KILLER.leave_to_parent)
