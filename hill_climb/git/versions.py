"""Versions of a file outside the work tree: as a checkout would write them, and merged."""

import os
import shutil
from collections.abc import Collection, Mapping
from pathlib import Path

from hill_climb.core.paths import ancestors
from hill_climb.git import files, lfs, store
from hill_climb.git.repo import SUBMODULE, Entry, GitFailed, Repo
from hill_climb.git.stage import index_info

_PLAIN_INDEX = ("-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false")
_SYSTEM_RULES = "/etc/gitattributes"


def export(repo: Repo, entries: Mapping[str, Entry], folder: Path) -> None:
    """Write files under `folder` as a checkout would: filters, line endings, modes and links."""
    if not entries:
        return
    repo.fetch_missing(entry.id for entry in entries.values() if entry.mode != SUBMODULE)
    if not is_plain(repo, entries):
        _check_out(repo, entries, folder)
        return
    for path, entry in entries.items():
        _write_plain(repo, entry, folder / path)


def contents(repo: Repo, entries: Mapping[str, Entry]) -> dict[str, bytes]:
    """The bytes that a checkout would write for these files."""
    if is_plain(repo, entries):
        return {path: repo.content(entry.id) for path, entry in entries.items()}
    import tempfile

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "files")
        export(repo, entries, folder)
        return {path: (folder / path).read_bytes() for path in entries}


def is_verbatim(repo: Repo, entry: Entry, file: Path | None) -> bool:
    """Whether this is a regular file with the entry's mode, and the very bytes that git stores."""
    if not file or not files.is_regular(file) or not os.access(file, os.R_OK):
        return False
    mode = store.FILE
    if files.is_program(file):
        mode = store.PROGRAM
    if entry.mode != mode or repo.size(entry.id) != file.stat().st_size:
        return False
    return repo.content(entry.id) == file.read_bytes()


def are_checked_out(repo: Repo, entries: Mapping[str, Entry]) -> bool:
    """Whether the work tree has these files verbatim, with no filter that git would apply."""
    if not is_plain(repo, entries):
        return False
    return all(is_verbatim(repo, entries[path], files.find(repo.root, path)) for path in entries)


def is_plain(repo: Repo, entries: Mapping[str, Entry]) -> bool:
    """Whether a checkout writes these blobs as they are, so that git need not be started."""
    for entry in entries.values():
        if entry.mode not in (store.FILE, store.PROGRAM) or entry.id not in repo.objects:
            return False
    config = repo.config
    if config.get("core.autocrlf", "false").lower() not in ("false", "input"):
        return False
    if "core.attributesfile" in config or "attr.tree" in config or "GIT_ATTR_SOURCE" in os.environ:
        return False
    return not _has_attributes(repo, entries)


def _has_attributes(repo: Repo, paths: Collection[str]) -> bool:
    folders = {""}
    for path in paths:
        folders.update(ancestors(path))
    in_tree = [os.path.join(folder, ".gitattributes") for folder in folders]
    if any(path in paths or os.path.lexists(repo.root / path) for path in in_tree):
        return True
    head = repo.resolve("HEAD")  # git falls back on the staged rules for those that were deleted
    if head and any(repo.entry(repo.tree_of(head), path) for path in in_tree):
        return True
    settings = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    shared = (f"{repo.common_dir}/info/attributes", f"{settings}/git/attributes", _SYSTEM_RULES)
    return any(map(os.path.exists, shared))


def _write_plain(repo: Repo, entry: Entry, file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    files.remove(file)
    if entry.mode == store.PROGRAM:
        file.touch(0o777)
    file.write_bytes(repo.content(entry.id))


def _check_out(repo: Repo, entries: Mapping[str, Entry], folder: Path) -> None:
    lfs.bring_back(repo, entries.values())
    folder.mkdir(parents=True, exist_ok=True)
    index = folder.with_name(f"{folder.name}.index")
    index.unlink(missing_ok=True)
    listed = index_info(repo, entries)
    repo.git(*_PLAIN_INDEX, "update-index", "-z", "--index-info", stdin=listed, index=index)
    repo.git(*_PLAIN_INDEX, "checkout-index", "-a", "-f", f"--prefix={folder}/", index=index)


def merge(repo: Repo, mine: Path | None, base: Path | None, other: Path | None, to: Path) -> bool:
    """Write to `to` the file that has both sides' edits, if they do not collide."""
    if not (mine and base and other):
        return False
    if not all(map(files.is_regular, (mine, base, other))):
        return False
    to.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(mine, to)
    try:
        repo.git("merge-file", "--quiet", str(to), str(base), str(other))
    except GitFailed:
        return False
    shutil.copymode(mine, to)
    if files.is_program(base) != files.is_program(other):
        files.set_program(to, files.is_program(other))
    return True
