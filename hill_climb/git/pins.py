"""Keep trees and commits that no branch has yet through `git gc` and `git lfs prune`."""

import os
from contextlib import suppress

from hill_climb.core.errors import ClimbError
from hill_climb.git import lfs, store
from hill_climb.git.libgit2 import pygit2
from hill_climb.git.repo import FOLDER, Entry, Repo
from hill_climb.git.stage import Stage, index_lock

# Outside refs/climb/, which is what people push.
PREFIX = "refs/climb-private/pins/"


class Pins:
    """What one owner needs later. It is a ref, so it outlasts the process."""

    def __init__(self, repo: Repo, owner: str) -> None:
        self.repo = repo
        self.owner = owner
        self.ref = PREFIX + owner

    def add_tree(self, tree: str, *records: str) -> None:
        """Pin a tree of the project, with its large files, and any trees of our own."""
        if all(map(self._has, (tree, *records))):
            return
        self.add_records(tree, *records)
        head = self.repo.resolve("HEAD")
        if head:
            lfs.keep(self.repo, self.owner, head, tree)

    def add_records(self, *records: str) -> None:
        """Pin trees of our own."""
        # The ref names a tree, so that `git log --all` shows nothing of it.
        entries = {tree: Entry(FOLDER, tree) for tree in records}
        trees = store.write_tree(self.repo, self._target(self.ref), entries)
        store.point(self.repo, self.ref, trees)

    def add_commit(self, commit: str) -> None:
        """Pin a commit and its history."""
        ref = f"{self.ref}.commits"
        earlier = self._target(ref)
        if earlier:
            empty = store.write_tree(self.repo, None, {})
            commit = store.write_commit(self.repo, empty, [earlier, commit], "Pins")
        store.point(self.repo, ref, commit)

    def release(self) -> None:
        lfs.release(self.repo, self.owner)
        for ref in (self.ref, f"{self.ref}.commits"):
            if self._target(ref):
                with suppress(ClimbError):  # the next release removes it
                    store.delete(self.repo, ref)

    def _has(self, tree: str) -> bool:
        trees = self._target(self.ref)
        return trees is not None and self.repo.entry(trees, tree) is not None

    def _target(self, ref: str) -> str | None:
        """Where the ref points. One that a power cut has broken pins nothing, and is removed."""
        with suppress(pygit2.GitError, ValueError):
            target = self.repo.resolve(ref)
            if target is None or target in self.repo.objects:
                return target
        (self.repo.common_dir / ref).unlink(missing_ok=True)
        return None


def of_worktree(repo: Repo, purpose: str) -> Pins:
    """Pins that the repository's other worktrees neither share nor release."""
    if repo.is_linked:
        return Pins(repo, f"{purpose}-{os.fsencode(repo.git_dir.name).hex():.200}")
    return Pins(repo, purpose)


def of_command(repo: Repo) -> Pins:
    """The pins of the command that holds the checkout. They end when it lets go."""
    return of_worktree(repo, "command")


def of_next_commit(repo: Repo) -> Pins:
    """The pins of a commit that git makes after our hook. The next commit replaces them."""
    return of_worktree(repo, "next-commit")


def keep_locked_indexes(repo: Repo, tree: str) -> None:
    """In a hook, pin what `git gc` does not see: the indexes of `git commit -a` and PATH."""
    pins = of_next_commit(repo)
    pins.release()
    if not repo.parent_holds_index:
        return
    pins.add_tree(tree)
    # With PATH, git has a second one, which becomes the real index afterwards.
    if repo.commit_index and repo.commit_index.name != index_lock(repo).name:
        with suppress(ClimbError):  # one with a conflict has no tree
            pins.add_records(Stage(repo, index_lock(repo), name="next-index").tree())
