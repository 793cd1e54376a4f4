"""Find the files whose bytes on disk may not be those that a checkout of the commit would give."""

import os
from collections.abc import Iterable
from pathlib import Path

from hill_climb.git import files, versions
from hill_climb.git.repo import Entry, Repo, joined, split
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
    paths = {*_with_clean_filter(stage), *_edited(repo, tree)}
    return sorted(path for path in paths if _differs_from_blob(repo, tree, path))


def may_be_expanded(repo: Repo, tree: str) -> list[str]:
    """The edited files that lie on disk as stored, though git may change them on their way out."""
    edited = _edited(repo, tree)
    if versions.is_plain(repo, edited):
        return []
    on_disk = {path: files.find(repo.root, path) for path in edited}
    return [path for path in edited if versions.is_verbatim(repo, edited[path], on_disk[path])]


def _edited(repo: Repo, tree: str) -> dict[str, Entry]:
    head = repo.resolve("HEAD")
    if not head:
        return {}
    changes = repo.diff(repo.tree_of(head), tree)
    return {change.path: change.new for change in changes if change.new and not change.is_submodule}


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
