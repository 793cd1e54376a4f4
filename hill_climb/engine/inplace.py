"""Run checks in the user's own checkout: editable installs and build caches make a copy wrong."""

import os
import shutil
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Protocol

from hill_climb.core.errors import Refused
from hill_climb.core.records import Ids
from hill_climb.core.text import listing
from hill_climb.engine.checkout_files import CheckoutFiles
from hill_climb.engine.staged_tree import StagedTree
from hill_climb.engine.state import mutex
from hill_climb.engine.state.unmanaged_files import UnmanagedFiles
from hill_climb.git import files, packed_copies, pins, set_aside
from hill_climb.git.borrow import Borrow
from hill_climb.git.repo import Repo
from hill_climb.git.saved import Saved
from hill_climb.scoring import walkers
from hill_climb.system import file_locks, notices, processes, signals
from hill_climb.system.processes import Finished, Job

BACKDATED_SECONDS = 0.05


class Progress(Protocol):
    def show(self, label: str, detail: str = "") -> None:
        """Called many times a second while a command runs."""

    def clear(self) -> None: ...


class Checkouts:
    """The work trees of a climb's repositories, while they are borrowed."""

    def __init__(
        self,
        works: Sequence[StagedTree],
        progress: Progress | None,
        data_changed: Callable[[], list[str]],
        new_check: bool,
    ) -> None:
        self.root = works[0].repo.root
        self.mounted_from = None
        self.scratch = works[0].repo.work / "runs"
        self.repos = [work.repo for work in works]
        self.borrows = [Borrow(w.stage, w.tree, w.unstaged, w.unmanaged.includes) for w in works]
        self.uncommitted_files = CheckoutFiles(self.borrows, learns=new_check)
        self.packing = threading.Lock()
        self.walking = 0  # how many commands that walk are running
        self.progress = progress
        self.data_changed = data_changed
        self.saved: list[Saved] = []  # filled in when the work trees have been given back

    def show(self, trees: Ids) -> None:
        for member, tree in zip(self.uncommitted_files.members, trees, strict=True):
            if tree != member.borrow.shown:
                member.outwait_build()
            member.borrow.show(tree)

    def run(self, job: Job, label: str, cancel: threading.Event) -> Finished:
        with ExitStack() as stack:
            if not self.uncommitted_files.is_running:
                stack.enter_context(self.uncommitted_files.setting_up())
            if walkers.may_walk(job.argv, job.cwd):
                stack.enter_context(self._copies_packed())
            return processes.run(job, cancel, partial(self.announce, label))

    @contextmanager
    def _copies_packed(self) -> Iterator[None]:
        """Several checks may run at once. The first packs, and the last unpacks."""
        with self.packing:
            if not self.walking:
                for repo in self.repos:
                    packed_copies.pack(repo)
            self.walking += 1
        try:
            yield
        finally:
            with self.packing:
                self.walking -= 1
                if not self.walking:
                    for repo in self.repos:
                        packed_copies.unpack(repo)

    def keep(self, trees: Ids) -> None:
        """Leave what the last run of these trees wrote, and not what was there before."""
        self.uncommitted_files.kept = trees

    def announce(self, label: str) -> None:
        if self.progress:
            self.progress.show(label)

    def disturbed(self) -> list[str]:
        changed = []
        for borrow in self.borrows:
            borrow.inspect()
            for path in sorted(borrow.disturbed):
                changed.append(os.path.relpath(borrow.repo.root / path, self.root))
        return changed + self.data_changed()


@contextmanager
def borrowed(
    works: Sequence[StagedTree],
    progress: Progress | None = None,
    data_changed: Callable[[], list[str]] = list,
    new_code: bool = False,
    new_check: bool = False,
) -> Iterator[Checkouts]:
    """Lend the work trees to an evaluation. The caller holds each checkout's lock.

    A file that appears meanwhile stays, unless the check is known to write it. With `new_code`
    the check may write anything, and none of that may reach a later step, so all are removed.
    A `new_check` accepts the ignored files as they are.
    """
    for work in works:
        if work.unstaged.submodules:
            raise Refused(
                "submodule",
                f"the submodule {listing(work.unstaged.submodules)} differs from what is committed",
                "`git submodule foreach git stash` sets the edits inside it aside, "
                "and `git submodule update` puts it back on its commit",
            )
        pins.of_command(work.repo).add_tree(work.tree)
    workspace = Checkouts(works, progress, data_changed, new_check)
    waiting = partial(workspace.announce, "waiting for another worktree's check")
    with ExitStack() as stack:
        stack.callback(_clear_progress, progress)
        stack.enter_context(file_locks.held(mutex.measuring_lock(works[0].repo), waiting=waiting))
        stack.callback(shutil.rmtree, workspace.scratch, ignore_errors=True)
        for work, borrow in zip(works, workspace.borrows, strict=True):
            stack.callback(_give_back, workspace, borrow, work.unmanaged, new_code)
        workspace.scratch.mkdir(parents=True, exist_ok=True)
        yield workspace


def _give_back(
    workspace: Checkouts, borrow: Borrow, unmanaged: UnmanagedFiles, new_code: bool
) -> None:
    """End one loan, and name every file that left the work tree, however the command ends."""
    _clear_progress(workspace.progress)
    with signals.deferred():
        try:
            notices.tell(workspace.uncommitted_files.finish(borrow))
            swept = borrow.sweep(unmanaged.is_product, new_code)
            workspace.saved += swept
            notices.tell(save.sentence() for save in swept)
        finally:
            returned = set_aside.put_back(borrow.repo, unmanaged.is_product)
            workspace.saved += returned.saved
            notices.tell(returned.sentences())
    stayed = [path for path in borrow.appeared if borrow.repo.has_file(path)]
    if stayed and not borrow.disturbed:
        notices.tell([f"Appeared during the check, and left in place: {listing(stayed)}."])


def _clear_progress(progress: Progress | None) -> None:
    if progress:
        progress.clear()


def announce_edits(repo: Repo, paths: Sequence[str]) -> None:
    """Make sure that the code which runs is the code on disk, whatever its timestamps say."""
    backdated: list[str] = []
    for path in paths:
        with suppress(OSError):
            status = Path(repo.root, path).lstat()
            # `mv old.c main.c` and `cp -p` leave a changed file looking older than its build.
            if status.st_ctime - status.st_mtime > BACKDATED_SECONDS:
                backdated.append(path)
    files.freshen(repo.root, backdated)
    files.drop_bytecode(repo.root, paths)
