"""Find the files whose bytes on disk may not be those that a checkout of the commit would give."""

import os
from collections.abc import Iterable
from pathlib import Path

from hill_climb.git import files
from hill_climb.git.repo import Repo, joined, split
from hill_climb.git.stage import Stage

_LFS_POINTER = b"version https://git-lfs."


def drivers_of(repo: Repo, paths: Iterable[str], index: Path | None = None) -> dict[str, str]:
    """The filter that the attributes name, for each path that has one."""
    listed = joined(paths)
    fields = split(repo.git("check-attr", "-z", "--stdin", "filter", stdin=listed, index=index))
    rows = zip(fields[0::3], fields[2::3], strict=True)
    return {path: driver for path, driver in rows if driver != "unspecified"}


def converted(stage: Stage, tree: str) -> list[str]:
    """The files of `tree` that git changed on their way in. LFS gives back what it was given."""
    repo = stage.repo
    head = repo.resolve("HEAD")
    paths = set(_with_clean_filter(stage))
    if head:
        paths.update(change.path for change in repo.diff(repo.tree_of(head), tree) if change.new)
    return sorted(path for path in paths if _differs_from_blob(repo, tree, path))


def _with_clean_filter(stage: Stage) -> list[str]:
    """Git sees no edit to such a file if the filter strips it, so each one has to be looked at."""
    drivers = set()
    for key, _ in stage.repo.settings:
        if key.startswith("filter.") and key.endswith((".clean", ".process")):
            drivers.add(key.partition(".")[2].rpartition(".")[0])
    if not drivers - {"lfs"}:
        return []
    attributed = split(stage.git("ls-files", "-z", "--", ".", ":(exclude,attr:!filter)"))
    rows = drivers_of(stage.repo, attributed, stage.file).items()
    return [path for path, driver in rows if driver.lower() in drivers - {"lfs"}]


def _differs_from_blob(repo: Repo, tree: str, path: str) -> bool:
    file = files.find(repo.root, path)
    if not file or not files.is_regular(file) or not os.access(file, os.R_OK):
        return False
    stored = repo.read(tree, path)
    if stored is None or stored.startswith(_LFS_POINTER):
        return False
    return file.stat().st_size != len(stored) or file.read_bytes() != stored
