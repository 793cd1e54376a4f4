"""New repositories, and trees that travel between repositories as packs, with no history."""

from collections.abc import Iterable
from pathlib import Path

from hill_climb.git import hooks, store
from hill_climb.git.repo import Repo, exchange, start_git


def create(folder: Path) -> Repo:
    """An empty repository of a format that we support, whatever the user's defaults are."""
    formats = {"GIT_DEFAULT_HASH": "sha1", "GIT_DEFAULT_REF_FORMAT": "files"}
    init = ("init", "--quiet", "--template=", "--initial-branch=main", "--", str(folder))
    exchange(start_git(Path(), init, formats), b"")
    return Repo(folder)


def pack(repo: Repo, trees: Iterable[str], without: Iterable[str] = ()) -> bytes:
    """All that these trees need, less what the receiver has in the others."""
    wanted = "".join(f"{tree}\n" for tree in trees)
    wanted += "".join(f"^{tree}\n" for tree in without)
    return exchange(repo.start("pack-objects", "--revs", "--stdout", "-q"), wanted.encode())


def unpack(repo: Repo, packed: bytes) -> None:
    exchange(repo.start("unpack-objects", "-q"), packed)


def clone(packed: bytes, tree: str, folder: Path) -> Repo:
    """A repository whose only commit has this tree, checked out."""
    repo = create(folder)
    exchange(repo.start("index-pack", "--stdin"), packed)
    store.write_commit(repo, tree, [], "The start of the search", "refs/heads/main")
    repo.git(*hooks.all_off(repo), "reset", "--hard", "--quiet")
    return repo
