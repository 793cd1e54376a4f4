"""A step's trees with the random seeds that it changes put back."""

from collections.abc import Iterator, Sequence

from hill_climb.core import seeds
from hill_climb.core.records import Ids
from hill_climb.git import store
from hill_climb.git.repo import Change, Entry, Repo

MAX_SOURCE_BYTES = 1 << 20
MAX_CHANGED_NUMBERS = 10  # in one file: each costs a search of the tree


def put_back(repos: Sequence[Repo], old: Ids, new: Ids) -> Ids:
    return tuple(map(_put_back, repos, old, new))


def _put_back(repo: Repo, old: str, new: str) -> str:
    edits = {}
    for change in repo.diff(old, new):
        if entry := _with_old_seeds(repo, change, new):
            edits[change.path] = entry
    return store.write_tree(repo, new, edits) if edits else new


def _with_old_seeds(repo: Repo, change: Change, tree: str) -> Entry | None:
    """None if the change leaves the file's seeds as they were."""
    if not change.old or not change.new or change.is_submodule:
        return None
    if max(repo.size(change.old.id), repo.size(change.new.id)) > MAX_SOURCE_BYTES:
        return None
    new = repo.content(change.new.id)
    if _is_seed_file(change.path, new):
        return change.old
    old = repo.content(change.old.id)
    restored = new
    if seeds.may_change_a_named_number(old, new) and b"\0" not in new:
        restored = _with_old_named_seeds(repo, tree, old, new)
    if seeds.may_hold_seeds(new):
        from hill_climb.core import seed_edits

        restored = seed_edits.with_old_seeds(old, restored)
    if restored == new:
        return None
    return store.write_blob(repo, restored)._replace(mode=change.new.mode)


def _with_old_named_seeds(repo: Repo, tree: str, old: bytes, new: bytes) -> bytes:
    """Any file of the tree may be the one that passes a number on to a generator."""
    from hill_climb.core import file_kinds, seed_names
    from hill_climb.git.grep import grep

    def rows_with(word: str) -> Iterator[str]:
        for found in grep(repo, [word], "-w", "-z", tree).splitlines():
            path, _, row = found.partition("\0")
            if file_kinds.is_source(path):
                yield row

    names = seed_names.changed_numbers(old, new)[:MAX_CHANGED_NUMBERS]
    chosen = [name for name in names if seed_names.only_seeds(name, rows_with)]
    return seed_names.with_old_numbers(old, new, chosen)


def _is_seed_file(path: str, content: bytes) -> bool:
    """Whether it is a file such as `seed.txt`, which holds one number."""
    return "seed" in path.rpartition("/")[2].lower() and content.strip().isdigit()
