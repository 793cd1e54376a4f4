"""Write trees, bookkeeping commits and our own refs, straight into the repository."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from hill_climb.core.errors import ClimbError
from hill_climb.git.libgit2 import pygit2, switched
from hill_climb.git.repo import FOLDER as FOLDER
from hill_climb.git.repo import SUBMODULE, Entry, Repo

FILE = 0o100644
PROGRAM = 0o100755
LINK = 0o120000
PATIENCE_SECONDS = 5.0
STALE_SECONDS = 2.0
Edit = bytes | Entry | None
Edits = Mapping[str, Edit]
Result = TypeVar("Result")


@contextmanager
def flushing(repo: Repo) -> Iterator[Repo]:
    """The same repository, where each object and ref is on the disk once it is written."""
    with switched("ENABLE_FSYNC_GITDIR", to=True):
        yield Repo(repo.root)  # the option counts for refs only in one that is opened after it


def write_blob(repo: Repo, content: bytes) -> Entry:
    return Entry(FILE, str(repo.objects.create_blob(content)))


def write_tree(repo: Repo, tree: str | None, edits: Edits) -> str:
    """`tree` with these paths set or, for None, removed. Only their folders are written again."""
    entries = (edit for edit in edits.values() if isinstance(edit, Entry))
    repo.fetch_missing(entry.id for entry in entries if entry.mode != SUBMODULE)
    if tree:
        builder = repo.objects.TreeBuilder(tree)
    else:
        builder = repo.objects.TreeBuilder()
    here, below = _by_folder(edits)
    for name, inner in below.items():
        old = builder.get(name)
        old_subtree = None
        if isinstance(old, pygit2.Tree):
            old_subtree = str(old.id)
        subtree = write_tree(repo, old_subtree, inner)
        may_be_empty = None in inner.values()
        if not may_be_empty or repo.size(subtree):
            here[name] = Entry(FOLDER, subtree)
        elif old_subtree:
            here.setdefault(name, None)
    for name, content in here.items():
        if isinstance(content, bytes):
            builder.insert(name, write_blob(repo, content).id, FILE)
        elif content:
            builder.insert(name, content.id, content.mode)
        elif builder.get(name) is not None:
            builder.remove(name)
    return str(builder.write())


def _by_folder(edits: Edits) -> tuple[dict[str, Edit], dict[str, dict[str, Edit]]]:
    """The edits at the top, and the others by their first folder."""
    here = {}
    below: dict[str, dict[str, Edit]] = {}
    for path, content in edits.items():
        name, _, rest = path.partition("/")
        if rest:
            below.setdefault(name, {})[rest] = content
        else:
            here[name] = content
    return here, below


def write_commit(
    repo: Repo, tree: str, parents: Sequence[str], message: str, ref: str | None = None
) -> str:
    """An unsigned commit of our own. With `ref`, fails unless that still is the first parent."""
    author = pygit2.Signature("Hill Climb", "hill-climb@localhost")
    text = message.encode(errors="replace").decode().replace("\0", "")
    return str(repo.objects.create_commit(ref, author, author, text, tree, list(parents)))


def fanned(key: str) -> str:
    return f"{key[:2]}/{key[2:]}"


def point(repo: Repo, ref: str, commit: str) -> None:
    if repo.resolve(ref) != commit:
        persist(repo, ref, lambda: repo.objects.create_reference_direct(ref, commit, True))


def delete(repo: Repo, ref: str) -> None:
    if repo.resolve(ref):
        persist(repo, ref, lambda: repo.objects.lookup_reference(ref).delete())


def append(repo: Repo, ref: str, edits: Edits, message: str, pins: Sequence[str] = ()) -> str:
    """Add a commit to a chain. `pins` become further parents, which keeps them through gc."""

    def attempt() -> str:
        head = repo.resolve(ref)
        if not head:
            return write_commit(repo, write_tree(repo, None, edits), pins, message, ref)
        tree = write_tree(repo, repo.tree_of(head), edits)
        return write_commit(repo, tree, [head, *pins], message, ref)

    return persist(repo, ref, attempt)


def persist(repo: Repo, ref: str, write: Callable[[], Result]) -> Result:
    """Repeat a ref write that lost a race, or that met the lock of a writer who was killed."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return write()
        except (OSError, pygit2.GitError) as error:
            if time.monotonic() > deadline:
                raise ClimbError(f"Cannot write {ref}: {error}") from None
        break_stale_lock(repo.common_dir / f"{ref}.lock")
        time.sleep(0.02)


def await_lock(lock: Path) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while lock.exists() and time.monotonic() < deadline:
        break_stale_lock(lock)
        time.sleep(0.02)


def break_stale_lock(lock: Path) -> None:
    """Remove a ref's lock if it is old. Git holds one for milliseconds, so that has no owner."""
    with suppress(FileNotFoundError):
        if time.time() - lock.stat().st_mtime > STALE_SECONDS:
            lock.unlink()
