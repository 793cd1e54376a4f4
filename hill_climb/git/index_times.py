"""Bring the index's record of some files' times up to date, after we have swapped those files.

Otherwise `git apply --index`, for one, would take them for edited.
"""

import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from hill_climb.git.repo import Change, Repo, start_git
from hill_climb.git.stage import refresh_command


@contextmanager
def refreshing(repo: Repo, changes: Sequence[Change]) -> Iterator[None]:
    """Git does it while the block runs. It is given up if the index stays locked."""
    paths = [change.path for change in changes if change.new]
    if not paths:
        yield
        return
    with _start(repo, paths) as git:
        yield
        git.communicate()
    if git.returncode:
        with _start(repo, paths) as again:
            again.communicate()


def _start(repo: Repo, paths: Sequence[str]) -> "subprocess.Popen[bytes]":
    # A kill of our process group would leave its lock on the index behind.
    return start_git(repo.root, refresh_command(paths), {}, new_session=True)
