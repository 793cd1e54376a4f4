"""A step's trees with the random seeds that it changes put back."""

from collections.abc import Sequence

from hill_climb.core import seeds
from hill_climb.core.records import Ids
from hill_climb.git import store
from hill_climb.git.repo import Change, Entry, Repo

MAX_SOURCE_BYTES = 1 << 20


def put_back(repos: Sequence[Repo], old: Ids, new: Ids) -> Ids:
    return tuple(map(_put_back, repos, old, new))


def _put_back(repo: Repo, old: str, new: str) -> str:
    edits = {}
    for change in repo.diff(old, new):
        if entry := _with_old_seeds(repo, change):
            edits[change.path] = entry
    return store.write_tree(repo, new, edits) if edits else new


def _with_old_seeds(repo: Repo, change: Change) -> Entry | None:
    """None if the change leaves the file's seeds as they were."""
    if not change.old or not change.new or change.is_submodule:
        return None
    if max(repo.size(change.old.id), repo.size(change.new.id)) > MAX_SOURCE_BYTES:
        return None
    new = repo.content(change.new.id)
    if _is_seed_file(change.path, new):
        return change.old
    if not seeds.may_hold_seeds(new):
        return None
    from hill_climb.core import seed_edits

    restored = seed_edits.with_old_seeds(repo.content(change.old.id), new)
    if restored == new:
        return None
    return store.write_blob(repo, restored)._replace(mode=change.new.mode)


def _is_seed_file(path: str, content: bytes) -> bool:
    """Whether it is a file such as `seed.txt`, which holds one number."""
    return "seed" in path.rpartition("/")[2].lower() and content.strip().isdigit()
