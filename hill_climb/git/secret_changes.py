"""Which changes to a repository's files would bring in a secret."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from hill_climb.git import filters, lfs, originals
from hill_climb.git.repo import FOLDER, SUBMODULE, Change, Entry, Repo
from hill_climb.system import secret_files
from hill_climb.system.redaction import Redactor
from hill_climb.system.secret_patterns import Certainty

_TEST_FOLDERS = frozenset(
    ("test", "tests", "__tests__", "spec", "testdata", "fixtures", "__fixtures__", "examples")
)


def on_disk(
    repo: Repo, tree: str, folder: Path, paths: Iterable[str], redactor: Redactor
) -> list[str]:
    """The files in `folder` that would add a secret to `tree`."""
    found = []
    for path in paths:
        new = secret_files.read(folder / path)
        # Most files hold none, which is known without looking for their old version.
        if not secret_files.adds_secret(redactor, path, None, new):
            continue
        if secret_files.adds_secret(redactor, path, content(repo, repo.entry(tree, path)), new):
            found.append(path)
    return found


def confidential(repo: Repo, copies: Mapping[str, Path]) -> list[str]:
    """The paths that git keeps encrypted, or whose copy looks like a secret."""
    redactor = originals.redactor_of(repo)
    in_cipher = encrypted(repo, copies)
    found = []
    for path, copy in copies.items():
        is_secret = secret_files.adds_secret(redactor, path, None, secret_files.read(copy))
        if is_secret or path in in_cipher:
            found.append(path)
    return found


def encrypted(repo: Repo, paths: Iterable[str]) -> set[str]:
    """git-crypt and transcrypt keep a file encrypted in git, and check it out in the clear."""
    drivers = filters.drivers_of(repo, paths)
    return {path for path, driver in drivers.items() if "crypt" in driver}


def adds_secret(repo: Repo, change: Change, redactor: Redactor, least: Certainty) -> bool:
    if change.old and change.new and change.old.id == change.new.id:
        return False
    old = _parts(repo, change.old)
    new = _parts(repo, change.new)
    return secret_files.parts_add_secret(redactor, change.path, old, new, least)


def _parts(repo: Repo, entry: Entry | None) -> Iterator[bytes]:
    """What a push would send of a file: for a pointer of git-lfs, the content."""
    if not entry:
        return
    large_file = lfs.file_of(repo, entry)
    if large_file:
        yield from secret_files.read_in_parts(large_file)
    else:
        yield content(repo, entry)


def adds_real_secret(repo: Repo, change: Change, redactor: Redactor) -> bool:
    """One that was committed among the tests is taken as made up, unless this machine has it."""
    is_among_tests = not _TEST_FOLDERS.isdisjoint(change.path.split("/")[:-1])
    if is_among_tests and not _holds_known_secret(repo, change.new, redactor):
        return False
    return adds_secret(repo, change, redactor, Certainty.SURE)


def _holds_known_secret(repo: Repo, entry: Entry | None, redactor: Redactor) -> bool:
    if not redactor.values:
        return False
    texts = (part.decode(errors="replace") for part in _parts(repo, entry))
    return any(redactor.known_secrets(text, Certainty.SURE) for text in texts)


def remember(home: Repo, repo: Repo, changes: Iterable[Change], redactor: Redactor) -> None:
    """Note which of this machine's secrets the changes to one of a climb's repositories hold."""
    starts = (next(_parts(repo, change.new), b"") for change in changes)
    texts = (start.decode(errors="replace") for start in starts)
    originals.remember_secrets(home, texts, redactor)


def content(repo: Repo, entry: Entry | None) -> bytes:
    """A file's bytes. Anything else has none, and nor has a file that the repository lacks."""
    if not entry or entry.mode in (FOLDER, SUBMODULE) or not repo.has(entry.id):
        return b""
    return repo.content(entry.id)
