"""What a score depends on besides the tree, as far as that can be seen without running anything."""

import os
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from hill_climb.core.card import Card
from hill_climb.scoring import shell

# These differ from one shell, terminal or git command to the next.
_PASSING_NAMES = frozenset(
    ("_", "PWD", "OLDPWD", "SHLVL", "COLUMNS", "LINES", "LC_CTYPE", "PYTEST_CURRENT_TEST")
)
_PASSING_PREFIXES = (
    "GIT_",
    "PRE_COMMIT",
    "PREK",
    "HILL_CLIMB_",
    "TERM",
    "SSH_",
    "TMUX",
    "STARSHIP_",
    "VSCODE_",
    "CLAUDE",
    "CODEX_",
)
# A package manager replaces a program, which changes its folder. A person may write over one.
_SYSTEM_FOLDERS = ("/bin", "/sbin", "/usr/bin", "/usr/sbin")
_SMALL_FOLDER = 200  # on the PATH, it is a project's or a user's own


def digest(card: Card, root: Path, files: Iterable[str] = ()) -> str:
    """Changes when a variable, a tool or one of these files does.

    It only decides whether the old tree is measured again, so a miss never keeps a step.
    """
    environment = shell.user_environment()
    variables = sorted(item for item in environment.items() if _is_lasting(item[0]))
    folders = set(filter(os.path.isabs, environment["PATH"].split(os.pathsep)))
    places = {*_named_programs(card, root, folders), *(os.path.join(root, path) for path in files)}
    stamps = {}
    for folder in folders:
        stamps[folder] = _changed_at(folder)
        stamps |= _stamps_in(folder, stamps[folder])
    stamps |= {place: _changed_at(place) for place in places}
    return f"{zlib.crc32(ascii((variables, sorted(stamps.items()))).encode()):08x}"


def _is_lasting(name: str) -> bool:
    return name not in _PASSING_NAMES and not name.startswith(_PASSING_PREFIXES)


def _named_programs(card: Card, root: Path, folders: Iterable[str]) -> Iterator[str]:
    """Where a word of the commands may be a program: outside the tree, or on the PATH."""
    commands = " ".join(text for _, text in card.commands())
    words = set(map(os.path.expanduser, re.findall(r"[\w./+~-]+", os.path.expandvars(commands))))
    for word in words:
        is_outside = word.startswith(("/", "../")) and not word.startswith(f"{root}/")
        if is_outside and os.path.isfile(root / word) and os.access(root / word, os.X_OK):
            yield str(root / word)
        elif "/" not in word and word.strip("."):
            yield from (f"{folder}/{word}" for folder in folders)


@cache
def _stamps_in(folder: str, changed_at: int) -> dict[str, int]:
    """Of all in a small folder on the PATH. A command looks again only if the folder changes."""
    if folder not in _SYSTEM_FOLDERS:
        with suppress(OSError):
            names = os.listdir(folder)
            if len(names) < _SMALL_FOLDER:
                return {f"{folder}/{name}": _changed_at(f"{folder}/{name}") for name in names}
    return {}


def _changed_at(place: str) -> int:
    try:
        return os.stat(place).st_ctime_ns
    except OSError:
        return 0
