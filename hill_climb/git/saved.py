"""Files that had to leave the work tree, kept byte for byte on a private ref."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

from hill_climb.core.errors import ClimbError
from hill_climb.core.text import listing
from hill_climb.core.tuples import NamedTuple
from hill_climb.git import files, store
from hill_climb.git.libgit2 import pygit2
from hill_climb.git.permissions import Permissions
from hill_climb.git.repo import FOLDER, Entry, Repo, split

# Outside refs/climb/, which is what people push.
REF = "refs/climb-private/saved"
ID_LENGTH = 10
SHORTEST_ID = 4


class Saved(NamedTuple):
    id: str
    why: str
    paths: tuple[str, ...]
    is_product: bool = False  # the check is known to write these files

    def sentence(self) -> str:
        """What was saved, and the way back."""
        return f"Saved {listing(self.paths)} ({self.why}): `climb restore --saved {self.id}`."


def save(repo: Repo, sources: Mapping[str, Path], why: str) -> Saved | None:
    """Store each file under its work-tree path, and flush it. No filter touches the bytes."""
    if not sources:
        return None
    permissions = Permissions(repo)
    permissions.remember(sources)
    entries = {}
    with store.flushing(repo) as durable:
        for path, file in sources.items():
            permissions.remember_file(path, file)
            # One flat folder of quoted paths, as a tree cannot hold every name that a disk can.
            entries["_" + quote(os.fsencode(path), safe="")] = _store(durable, file)
        content = Entry(FOLDER, store.write_tree(durable, None, entries))
        commit = store.append(durable, REF, {"files": content}, why)
    return Saved(commit[:ID_LENGTH], why, tuple(sources))


def remove(repo: Repo, paths: Sequence[str], why: str) -> Saved | None:
    """Take files out of the work tree, once they are saved."""
    # A socket or a pipe has no content to keep.
    with_content = [p for p in paths if (repo.root / p).is_file() or (repo.root / p).is_symlink()]
    made = save(repo, {path: repo.root / path for path in with_content}, why)
    for path in paths:
        (repo.root / path).unlink()
    return made


def can_save(file: Path) -> bool:
    return file.is_symlink() or (file.is_file() and os.access(file, os.R_OK))


def _store(repo: Repo, file: Path) -> Entry:
    if file.is_symlink():
        return store.write_blob(repo, os.fsencode(os.readlink(file)))._replace(mode=store.LINK)
    with file.open("rb") as stream:
        try:
            blob = repo.objects.create_blob_fromiobase(stream)
        except pygit2.GitError as error:
            raise ClimbError(f"Cannot save {file}; is the disk full? {error}") from None
    if files.is_program(file):
        return Entry(store.PROGRAM, str(blob))
    return Entry(store.FILE, str(blob))


def latest(repo: Repo, most: int) -> list[Saved]:
    """The latest saves, newest first."""
    return [_describe(repo, commit) for commit in _commits(repo)[:most]]


def restore(repo: Repo, save_id: str) -> tuple[Saved, Saved | None]:
    """Bring a save back. Files that are in the way are saved in their turn, and returned second."""
    matches = [commit for commit in _commits(repo) if commit.startswith(save_id)]
    if len(save_id) < SHORTEST_ID or not matches:
        raise ClimbError(f"Nothing is saved as {save_id!r:.50}. See `climb restore --saved`.")
    restored = _describe(repo, matches[0])
    entries = _read(repo, matches[0])
    # Read before the next save, which notes the permissions of the files that are there now.
    as_saved = Permissions(repo)
    drafts = repo.work / "incoming"
    files.remove(drafts)
    files.make_private_folder(drafts)
    for number, (path, entry) in enumerate(entries.items()):
        _write(repo, entry, drafts / str(number))
        as_saved.restrict(drafts / str(number), path)
    in_the_way = files.obstacles(repo.root, entries)
    displaced = remove(repo, in_the_way, f"replaced by the save {restored.id}")
    permissions = Permissions(repo)
    for number, path in enumerate(entries):
        permissions.install(drafts / str(number), path)
    drafts.rmdir()
    files.freshen(repo.root, entries)
    return restored, displaced


def _commits(repo: Repo) -> list[str]:
    if not repo.resolve(REF):
        return []
    return repo.git("rev-list", REF).split()


def _describe(repo: Repo, commit: str) -> Saved:
    return Saved(commit[:ID_LENGTH], repo.message(commit).strip(), tuple(_read(repo, commit)))


def _read(repo: Repo, commit: str) -> dict[str, Entry]:
    entries = {}
    for row in split(repo.git("ls-tree", "-rz", f"{commit}:files")):
        description, name = row.split("\t", 1)
        mode, _, blob = description.split()
        path = os.fsdecode(unquote_to_bytes(name.removeprefix("_")))
        entries[path] = Entry(int(mode, 8), blob)
    return entries


def _write(repo: Repo, entry: Entry, file: Path) -> None:
    content = repo.content(entry.id)
    if entry.mode == store.LINK:
        file.symlink_to(os.fsdecode(content))
        return
    if entry.mode == store.PROGRAM:
        file.touch(0o777)
    file.write_bytes(content)
