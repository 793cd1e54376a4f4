"""Commits on the user's branch, which git itself makes so that identity and signing apply."""

import os
import re

from hill_climb.core.errors import ClimbError
from hill_climb.core.text import line, listing
from hill_climb.git import hooks, store
from hill_climb.git.libgit2 import pygit2
from hill_climb.git.repo import GitFailed, Repo, split

OLDEST_GIT = [2, 39]
OPERATIONS = {
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
}


def operation_in_progress(repo: Repo) -> str | None:
    for file, name in OPERATIONS.items():
        if (repo.git_dir / file).exists():
            return name
    return None


def check_version(repo: Repo) -> None:
    version = repo.git("version").strip()
    numbers = [int(part) for part in re.findall(r"\d+", version)]
    if numbers[:2] < OLDEST_GIT:
        raise ClimbError(f"Hill Climb needs git 2.39 or later, and this is {version}.")


def check_identity(repo: Repo) -> None:
    try:
        repo.git("var", "GIT_AUTHOR_IDENT")
        repo.git("var", "GIT_COMMITTER_IDENT")
    except GitFailed:
        raise ClimbError(
            "Git has no identity to commit with. Run `git config user.name NAME` and "
            "`git config user.email ADDRESS`."
        ) from None


def create(repo: Repo, tree: str, parent: str, message: str, author_of: str | None = None) -> str:
    """A commit that no branch has yet. `author_of` names a commit whose authorship it keeps."""
    signing = []
    if repo.flag("commit.gpgsign"):
        signing.append("-S")
    env = {}
    if author_of:
        fields = repo.git("show", "-s", "--no-show-signature", "--format=%an%n%ae%n%aI", author_of)
        names = ("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE")
        env = dict(zip(names, fields.split("\n"), strict=False))
    text = message.rstrip() + "\n"
    return repo.git("commit-tree", *signing, tree, "-p", parent, stdin=text, env=env).strip()


def move_branch(repo: Repo, branch: str, new: str, old: str, reason: str) -> None:
    """Move the branch, provided that it still stands on `old`, which is "" for a new one."""
    ref = f"refs/heads/{branch}"
    if not old or hooks.user_has(repo, "reference-transaction"):
        repo.git("update-ref", "-m", reason, ref, new, old, env=hooks.STAND_DOWN)
        return
    try:
        found = repo.objects.lookup_reference(ref)
        if str(found.target) != old:
            raise GitFailed(f"{branch} has moved meanwhile.")
        found.set_target(new, line(reason))  # fails if it has moved since it was read
    except (KeyError, OSError, pygit2.GitError) as error:
        raise GitFailed(f"Cannot move {branch}: {error}") from None


def point_head(repo: Repo, branch: str) -> None:
    """Switch branches without touching a file, leaving the trace that `git switch -` follows."""
    reason = f"checkout: moving from {repo.branch()} to {branch}"
    repo.git(*hooks.all_off(repo), "symbolic-ref", "-m", reason, "HEAD", f"refs/heads/{branch}")
    repo.forget_settings()  # some depend on the branch


def forget_pick(repo: Repo) -> None:
    """End a pick whose change is gone, or the next commit would take its author."""
    if operation_in_progress(repo) in ("cherry-pick", "revert"):
        for name in ("CHERRY_PICK_HEAD", "REVERT_HEAD", "MERGE_MSG"):
            (repo.git_dir / name).unlink(missing_ok=True)


def merge_trees(repo: Repo, base: str, ours: str, theirs: str) -> str:
    """`ours` with the change from `base` to `theirs`, made without touching the work tree.

    Git does it, because libgit2 knows neither merge drivers nor partial clones.
    """
    fork = store.write_commit(repo, base, [], "base")
    sides = (store.write_commit(repo, tree, [fork], "side") for tree in (ours, theirs))
    merge = ("merge-tree", "--write-tree", "--name-only", "--no-messages", "-z")
    with repo.start(*merge, *sides) as git:
        output, errors = map(os.fsdecode, git.communicate())
    if not output:
        raise GitFailed(f"git failed: {errors.strip()}")
    tree, *conflicts = split(output)
    if git.returncode:
        raise Conflict(tuple(conflicts))
    return tree


class Conflict(ClimbError):
    """Two changes cannot be combined. The message names the files."""

    def __init__(self, paths: tuple[str, ...]) -> None:
        super().__init__(f"the changes conflict in {listing(paths)}")
        self.paths = paths
