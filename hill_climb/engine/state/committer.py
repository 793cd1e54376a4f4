"""The `git commit` that called our hook: who it is, and the lock that it leaves if killed."""

import os
import re
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise, takewhile
from pathlib import Path

from hill_climb.git.repo import Repo
from hill_climb.git.stage import index_lock, outgoing_index
from hill_climb.system import processes

_MAX_ANCESTORS = 8
_MESSAGE_OPTION = re.compile(r"-[a-zA-Z]*m|--message")


def process_id() -> int:
    """The id of that git, which the shim looks up past any hook runner where /proc lets it."""
    return int(os.environ.get("HILL_CLIMB_COMMITTER") or os.getppid())


def is_visible() -> bool:
    """Whether /proc shows git's arguments."""
    return "HILL_CLIMB_COMMITTER" in os.environ


def is_amending(repo: Repo) -> bool:
    """Whether git was given --amend, which it tells no hook."""
    if is_visible():
        cmdline = Path(f"/proc/{process_id()}/cmdline")
        with suppress(FileNotFoundError):
            return _has_amend(os.fsdecode(cmdline.read_bytes()).split("\0"))
    words = _words_from_ps()
    if not words:
        return _has_old_authorship(repo) and _was_staged_later(repo)
    if not _has_amend(words):
        return False
    # `ps` does not show where an argument ends, so the word may be part of a message.
    options = takewhile(lambda word: not _MESSAGE_OPTION.match(word), words)
    if _has_amend(list(options)):
        return True
    sets_author = any(word.startswith(("--reset-a", "--date", "--author")) for word in words)
    return sets_author or _has_old_authorship(repo)


def _has_amend(words: Sequence[str]) -> bool:
    for before, word in pairwise(words):
        # Git takes any unambiguous start of an option's name.
        is_option = word.startswith("--am") and "--amend".startswith(word)
        if is_option and not _MESSAGE_OPTION.fullmatch(before):
            return True
    return False


def _words_from_ps() -> list[str]:
    """The command line of the nearest git above us, split at spaces. Empty if `ps` cannot tell."""
    pid = str(os.getppid())
    for _ in range(_MAX_ANCESTORS):
        command = ["ps", "-ww", "-o", "ppid=", "-o", "args=", "-p", pid]
        try:
            shown = subprocess.run(command, capture_output=True, check=True).stdout
            pid, program, *arguments = os.fsdecode(shown).split()
        except (OSError, ValueError, subprocess.CalledProcessError):
            break
        if os.path.basename(program) == "git":
            return [program, *arguments]
    return []


def _has_old_authorship(repo: Repo) -> bool:
    """Whether the commit in progress has the author and the date of HEAD, as an amend has.

    This misses `--amend --reset-author`, which is scored as a step and cannot move the branch.
    """
    head = repo.resolve("HEAD")
    if not head:
        return False
    author = repo.commit(head).author
    date = os.environ.get("GIT_AUTHOR_DATE", "")
    email = os.environb.get(b"GIT_AUTHOR_EMAIL")
    return date.startswith(f"@{author.time} ") and email == author.raw_email


def _was_staged_later(repo: Repo) -> bool:
    """Whether the date is older than the index. A new commit is dated once that is written."""
    if "GIT_COMMITTER_DATE" in os.environ:
        return False  # whoever fixes the dates gives every commit the same
    authored = repo.commit(repo.resolve("HEAD") or "").author.time
    return int((repo.commit_index or repo.index).stat().st_mtime) > authored


def free_index(repo: Repo) -> None:
    """Remove the index lock of a step that was killed, and no other. We hold the checkout."""
    lock = index_lock(repo)
    note = repo.work / "committer"
    with suppress(FileNotFoundError):
        if lock.samefile(outgoing_index(repo)):
            lock.unlink()
    # The shim notes git's process id while git holds the lock, so a newer lock is someone else's.
    with suppress(FileNotFoundError, ValueError):
        held_then = lock.stat().st_mtime_ns <= note.stat().st_mtime_ns
        pid = int(note.read_text().partition("\n")[0])
        if held_then and not processes.is_alive(pid):
            lock.unlink()
            (repo.git_dir / f"next-index-{pid}.lock").unlink()
