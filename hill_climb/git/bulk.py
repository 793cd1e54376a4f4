"""Ask about thousands of objects or paths at once, which git answers faster than pygit2."""

import threading
from collections.abc import Generator, Sequence
from contextlib import suppress
from typing import IO

from hill_climb.git.repo import Repo

_AS_STORED = "--no-replace-objects"  # as pygit2 reads them


def first_parent_trees(repo: Repo, commit: str) -> dict[str, str]:
    """The tree of the commit, of its first parent, and so on, by commit."""
    command = (_AS_STORED, "rev-list", "--first-parent", "--format=%T", commit, "--")
    listed = repo.git(*command, env={"GIT_FLUSH": "0"})  # or it would write line by line
    words = listed.split()  # "commit", the commit and the tree
    return dict(zip(words[1::3], words[2::3], strict=True))


def files(repo: Repo, trees: Sequence[str], path: str, largest: int) -> Generator[bytes]:
    """The file at a path in each tree. It stops short at one that is missing or too large."""
    wanted = "".join(f"{tree}:{path}\n" for tree in trees)
    with repo.start(_AS_STORED, "cat-file", "--batch", "--buffer") as git:
        assert git.stdout
        feeder = threading.Thread(target=_feed, args=(git.stdin, wanted.encode()))
        feeder.start()
        try:
            for header in git.stdout:
                words = header.split()  # the id, the type and the size
                if words[1] != b"blob" or int(words[2]) > largest:
                    return
                content = git.stdout.read(int(words[2]))
                if not git.stdout.read(1):  # the line break after it
                    return
                yield content
        finally:
            git.kill()
            feeder.join()


def _feed(pipe: IO[bytes], content: bytes) -> None:
    with suppress(BrokenPipeError), pipe:
        pipe.write(content)
