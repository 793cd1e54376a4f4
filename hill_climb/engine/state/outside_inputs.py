"""The paths outside the repository at which a change makes the score to beat stale."""

import os
from collections.abc import Sequence

from hill_climb.git import files
from hill_climb.git.repo import Repo
from hill_climb.system.writes import write_whole

MAX_PATHS = 1000


def load(repo: Repo) -> list[str]:
    try:
        content = (repo.work / "untracked" / "inputs").read_bytes()
    except OSError:
        return []
    return os.fsdecode(content).split("\0")[:-1]


def save(repo: Repo, paths: Sequence[str]) -> None:
    kept = list(dict.fromkeys(paths))[:MAX_PATHS]
    if kept != load(repo):
        folder = repo.work / "untracked"
        files.make_private_folder(folder)
        write_whole(folder / "inputs", os.fsencode("".join(f"{path}\0" for path in kept)))
