"""A hook runner's stash of unstaged edits, which a kill would strand in the runner's cache."""

import os
import re
import shlex
import time
from pathlib import Path

from hill_climb.core.paths import is_cache
from hill_climb.core.text import listing
from hill_climb.git import pins
from hill_climb.git.repo import GitFailed, Repo
from hill_climb.git.stage import Stage
from hill_climb.system.writes import write_whole

OLDEST = 3600  # seconds; an older patch is that of another process with the same id
PINS = "unstaged"


def keep(repo: Repo, tree: str) -> bool:
    """Copy the stash of the runner that called us, which applies to `tree`. False if none."""
    patch = _of_our_runner()
    if not patch:
        return False
    pins.of_worktree(repo, PINS).add_tree(tree)
    # `git apply` skips whatever comes before the first diff.
    write_whole(_copy(repo), f"tree {tree}\n".encode() + patch.read_bytes(), durable=True)
    return True


def forget(repo: Repo) -> None:
    _copy(repo).unlink(missing_ok=True)
    pins.of_worktree(repo, PINS).release()


def is_stranded(repo: Repo) -> bool:
    return _copy(repo).exists()


def give_back(repo: Repo) -> list[str]:
    """Bring the stranded edits back into the work tree, and say what was done."""
    if not is_stranded(repo):
        return []
    from hill_climb.git.patch import Patch

    try:
        old, new = _trees(repo)
    except GitFailed:
        return [_retire(repo)]
    patch = Patch(repo, old, new, is_cache)
    paths = list(patch.writes)
    save = patch.apply("your version from before the hook runner's stash came back")
    news = []
    if paths:
        news.append(f"Gave back your unstaged edits to {listing(paths)}, stranded by a kill.")
    if save:
        news.append(save.sentence())
    if _will_be_rolled_back(repo):
        news.append("The hook runner is about to take them out again. Run `climb doctor` then.")
    else:
        forget(repo)
    return news


def _trees(repo: Repo) -> tuple[str, str]:
    """The tree that was staged when the stash was made, and that tree with the stashed edits."""
    stage = Stage(repo, name="unstaged-index")
    named = re.match(rb"tree ([0-9a-f]+)\n", _copy(repo).read_bytes())
    if named:
        stage.git("read-tree", named[1].decode())
    old = stage.tree()
    stage.git("apply", "--cached", "--whitespace=nowarn", str(_copy(repo)))
    return old, stage.tree()


def _retire(repo: Repo) -> str:
    kept = _copy(repo).rename(repo.private / f"unstaged-{time.time_ns()}.patch")
    forget(repo)
    return (
        "A hook runner was killed while it had your unstaged edits, and our copy of them does not "
        f"apply: {shlex.quote(str(kept))}. The runner has the same patch in its cache."
    )


def _will_be_rolled_back(repo: Repo) -> bool:
    """Whether our runner has a new stash that no longer applies. It then resets every file."""
    patch = _of_our_runner()
    if not patch:
        return False
    try:
        repo.git("apply", "--check", "--whitespace=nowarn", str(patch))
    except GitFailed:
        return True
    return False


def _copy(repo: Repo) -> Path:
    return repo.work / "unstaged.patch"


def _of_our_runner() -> Path | None:
    """The stash of our parent process, after which both pre-commit and prek name it."""
    runner = os.getppid()
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    pre_commit = Path(os.environ.get("PRE_COMMIT_HOME") or cache / "pre-commit")
    prek = Path(os.environ.get("PREK_HOME") or cache / "prek")
    patches = [*pre_commit.glob(f"patch*-{runner}"), *prek.glob(f"patches/*-{runner}.patch")]
    recent = [patch for patch in patches if time.time() - patch.stat().st_mtime < OLDEST]
    return max(recent, default=None)
