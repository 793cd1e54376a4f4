"""Run a program so that it cannot hang us, flood us or outlive us."""

import os
import select
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Literal

from hill_climb.core.tuples import NamedTuple
from hill_climb.system import preload
from hill_climb.system.orphans import MARK_VARIABLE, ORPHAN_KILLER
from hill_climb.system.process_table import process_ids, stat_fields
from hill_climb.system.run_queue import Queueing, QueueWatch

if TYPE_CHECKING:
    from hill_climb.system.cap_watch import CapWatch
    from hill_climb.system.caps import Caps

OUTPUT_LIMIT = 1 << 30
LOG_HEAD = 256 << 10
LOG_TAIL = 768 << 10
GRACE_SECONDS = 1.0
POLL_SECONDS = 0.1

Stop = Literal["timeout", "flood", "cancelled", "cap"]


class Job(NamedTuple):
    argv: Sequence[str]
    cwd: Path
    env: Mapping[str, str]
    folder: Path  # an existing folder that receives the files `stdout` and `stderr`
    timeout: float | None
    stdin: Path | None = None
    contained: bool = False  # in a process namespace that ends with us: it leaves no orphan
    watches_queue: bool = False  # to learn how long it waits for a CPU
    caps: "Caps | None" = None


class Finished(NamedTuple):
    exit_code: int  # negative after a signal
    stopped: Stop | None  # why we ended it, if we did
    seconds: float
    peak_mb: float
    stdout: Path
    stderr: Path
    log: bytes  # both streams as they arrived, with the middle cut out of a long output
    cpu_seconds: float = 0.0
    queueing: Queueing | None = None
    over_cap: str = ""  # in words, if it was stopped at a cap


def run(
    job: Job,
    cancel: threading.Event | None = None,
    tick: Callable[[], None] | None = None,
) -> Finished:
    """Run the job to its end. Whatever it started is dead when this returns or raises."""
    stdout = job.folder / "stdout"
    stderr = job.folder / "stderr"
    with stdout.open("wb") as out, stderr.open("wb") as err:
        child = _Child(job, out, err)
        try:
            if not job.watches_queue:  # a timed program has the machine to itself
                preload.until(lambda: child.process.returncode is not None)
            stopped = child.follow(job.timeout, cancel, tick)
        finally:
            child.end()
    queueing = None
    if child.queue_watch:
        queueing = child.queue_watch.result(child.seconds, child.cpu_seconds)
    return Finished(
        child.process.returncode,
        stopped,
        child.seconds,
        child.peak_mb,
        stdout,
        stderr,
        child.log(),
        child.cpu_seconds,
        queueing,
        child.over_cap,
    )


class _Child:
    def __init__(self, job: Job, out: BinaryIO, err: BinaryIO) -> None:
        self.mark = os.urandom(8).hex()
        self.earlier_processes: set[int] | None = None
        self.head = bytearray()
        self.tail = bytearray()
        self.size = 0
        self.seconds = 0.0
        self.peak_mb = 0.0
        self.cpu_seconds = 0.0
        self.queue_watch: QueueWatch | None = None
        if job.watches_queue and sys.platform == "linux":
            self.queue_watch = QueueWatch()
        self.cap_watch: CapWatch | None = None
        self.over_cap = ""
        if job.caps:
            from hill_climb.system import cap_watch

            self.cap_watch = cap_watch.CapWatch(job.caps, (job.cwd, job.folder), self._is_marked)
        self.group: int | None = None
        try:
            self._start(job, out, err)
        except BaseException:  # Ctrl-C, for one
            self._kill()
            raise

    def _start(self, job: Job, out: BinaryIO, err: BinaryIO) -> None:
        if not job.contained:
            ORPHAN_KILLER.watch(self.mark)
            self.earlier_processes = process_ids()
        with open(job.stdin or os.devnull, "rb", buffering=0) as stdin:
            self.started = time.perf_counter()
            self.process = subprocess.Popen(
                job.argv,
                cwd=job.cwd,
                env={**job.env, MARK_VARIABLE: self.mark},
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        self.group = self.process.pid
        if not job.contained:
            ORPHAN_KILLER.watch(self.mark, self.group)
        assert self.process.stdout and self.process.stderr
        self.sinks = {self.process.stdout.fileno(): out, self.process.stderr.fileno(): err}
        self.exit_signal, exit_sender = os.pipe()
        self.exited = False
        self.poller = select.poll()
        for descriptor in (*self.sinks, self.exit_signal):
            self.poller.register(descriptor, select.POLLIN)
        if self.queue_watch:
            self.queue_watch.start(self.process.pid)
        self.waiter = threading.Thread(target=self._wait, args=(exit_sender,), daemon=True)
        self.waiter.start()

    def _wait(self, exit_sender: int) -> None:
        _, status, usage = os.wait4(self.process.pid, 0)
        self.seconds = time.perf_counter() - self.started
        self.peak_mb = _megabytes(usage.ru_maxrss)
        self.cpu_seconds = usage.ru_utime + usage.ru_stime
        self.process.returncode = os.waitstatus_to_exitcode(status)
        if self.queue_watch:
            self.queue_watch.stop()
        os.close(exit_sender)

    def follow(
        self, timeout: float | None, cancel: threading.Event | None, tick: Callable[[], None] | None
    ) -> Stop | None:
        while not self.exited:
            if timeout is not None and time.perf_counter() - self.started > timeout:
                return "timeout"
            if self.size > OUTPUT_LIMIT:
                return "flood"
            if cancel and cancel.is_set():
                return "cancelled"
            if self._is_over_a_cap():
                self._signal(signal.SIGKILL)  # a second of grace could take the machine
                return "cap"
            if tick:
                tick()
            self._pump()
        return None

    def _is_over_a_cap(self) -> bool:
        if not self.cap_watch:
            return False
        resource = self.cap_watch.exceeded(self.process.pid)
        if resource:
            self.over_cap = self.cap_watch.caps.describe(resource)
        return resource is not None

    def _pump(self) -> None:
        for descriptor, _ in self.poller.poll(POLL_SECONDS * 1000):
            chunk = os.read(descriptor, 1 << 16)
            if chunk:
                self._keep(chunk, self.sinks[descriptor])
                continue
            self.poller.unregister(descriptor)
            self.sinks.pop(descriptor, None)
            if descriptor == self.exit_signal:
                self.exited = True

    def _keep(self, chunk: bytes, sink: BinaryIO) -> None:
        sink.write(chunk)
        self.size += len(chunk)
        room = LOG_HEAD - len(self.head)
        self.head += chunk[:room]
        self.tail += chunk[room:]
        del self.tail[:-LOG_TAIL]

    def log(self) -> bytes:
        cut = self.size - len(self.head) - len(self.tail)
        gap = b""
        if cut:
            gap = f"\n[... {cut} bytes left out ...]\n".encode()
        return bytes(self.head + gap + self.tail)

    def end(self) -> None:
        try:
            if not self.exited:
                self._signal(signal.SIGTERM)
                self._pump_while(lambda: not self.exited)
        finally:
            self._kill()
        self._pump_while(lambda: bool(self.sinks))
        self.waiter.join()
        os.close(self.exit_signal)
        for pipe in (self.process.stdout, self.process.stderr):
            if pipe:
                pipe.close()

    def _pump_while(self, condition: Callable[[], bool]) -> None:
        deadline = time.perf_counter() + GRACE_SECONDS
        while condition() and time.perf_counter() < deadline:
            self._pump()

    def _kill(self) -> None:
        self._signal(signal.SIGKILL)
        ORPHAN_KILLER.forget(self.mark)

    def _signal(self, number: int) -> None:
        if self.group:
            # macOS answers EPERM for a group that holds only zombies.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.group, number)
        if self.earlier_processes is None:
            return
        for pid in process_ids() - self.earlier_processes:
            with suppress(OSError):
                if os.getsid(pid) == self.group or self._is_marked(pid):
                    os.kill(pid, number)

    def _is_marked(self, pid: int) -> bool:
        variables = Path(f"/proc/{pid}/environ").read_bytes()
        return f"{MARK_VARIABLE}={self.mark}".encode() in variables


def _megabytes(maxrss: int) -> float:
    """A peak of memory, which macOS reports in bytes and Linux in kilobytes."""
    if sys.platform == "darwin":
        return maxrss / 1e6
    return maxrss * 1024 / 1e6


def is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except (ProcessLookupError, OverflowError):
        return False
    except PermissionError:
        return True
    try:
        fields = stat_fields(str(pid))
    except OSError:
        return not Path("/proc/self").exists()
    is_zombie = fields[:1] == [b"Z"]
    return not is_zombie
