"""The files and folders that a text may refer to, as far as its words show."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from hill_climb.core.moved_code import EditedFile
from hill_climb.core.text import word_set
from hill_climb.core.tuples import NamedTuple
from hill_climb.scoring.workspace import OUTWARD_PATH

MAX_TEXT_BYTES = 1 << 20
MAX_VARIABLE = 2  # a word as short as `e` or `os` names a file only in a string or a path

# How programs in the usual languages spell these folders, in lower case.
HOME_SPELLINGS = (
    *("~/", "$home", "${home", '"home"', "'home'", ".home", "homedir", "home_dir", "expanduser"),
    *("cachedir", "cache_dir", "xdg_", "platformdirs", "appdirs", "/home/", "/root/", "/users/"),
)
TEMP_SPELLINGS = ("tmpdir", "tempdir", "temp_dir")

# The lookbehinds pass over the `t` of `can't` and the `a` of `</a>`.
_LITERAL_NAME = r"""(?:["'`](?<!\w\w.)|/(?<!</)|=)([\w.-]+)"""

PROSE = (".md", ".rst")
_READING_WORDS = word_set("open fopen isfile is_file isdir stat statsync glob listdir cat source")
_READING_PREFIXES = ("read", "load", "exist", "cache", "memo", "use_cache")


class Mentions(NamedTuple):
    names: frozenset[str] = frozenset()
    paths: frozenset[str] = frozenset()  # those that leave the work tree, as they are written
    home: bool = False  # whether it refers to the home folder, or to a user's cache folder
    temp: bool = False  # whether it asks where the folder for temporary files is


def mentions_in(text: str) -> Mentions:
    paths = paths_in(text)
    rest = text
    for path in sorted(paths, reverse=True):
        rest = rest.replace(path, " ")
    names = names_in(rest)
    short = {name for name in names if len(name) <= MAX_VARIABLE}
    if short:
        names -= short - literal_names_in(rest)
    lower = text.lower()
    return Mentions(
        frozenset(names),
        paths,
        home=any(spelling in lower for spelling in HOME_SPELLINGS),
        temp=any(spelling in lower for spelling in TEMP_SPELLINGS),
    )


def paths_in(text: str) -> frozenset[str]:
    return frozenset(filter(_is_whole, set(re.findall(OUTWARD_PATH, text))))


def _is_whole(path: str) -> bool:
    """`/.cache/app` is only the end of a path, to which a program adds the home folder."""
    return not path.startswith("/") or os.path.isdir("/" + path.split("/")[1])


def names_in(text: str) -> set[str]:
    """Its words, and the names with dots and hyphens that they form."""
    return {*re.findall(r"\w+", text), *re.findall(r"[\w.-]+", text)}


def literal_names_in(text: str) -> set[str]:
    """The names that begin a string, a shell variable's value, or a part of a path."""
    return set(re.findall(_LITERAL_NAME, text))


def spellings_of(name: str) -> set[str]:
    """How a program may write a file's name: whole, or up to an ending or a computed part."""
    bare = name.lstrip(".")
    found = {name, bare, bare.partition(".")[0]}
    for boundary in re.finditer(r"(?<=[_-])|\d", bare):
        found.add(bare[: boundary.start()])
    return found - {"", "tmp", "temp"}


def text_of(file: str) -> str:
    with suppress(OSError), open(file, errors="replace") as stream:
        return stream.read(MAX_TEXT_BYTES)
    return ""


class StepText:
    """The text of the files that a step changes."""

    def __init__(self, files: Sequence[EditedFile]) -> None:
        self.old: dict[str, str] = {}
        self.new: dict[str, str] = {}
        for file in files:
            if file.new and len(file.new) <= MAX_TEXT_BYTES and not file.path.endswith(PROSE):
                self.old[file.path] = os.fsdecode(file.old or b"")
                self.new[file.path] = os.fsdecode(file.new)

    def added_to(self, path: str) -> str:
        before = set(self.old[path].splitlines())
        return "\n".join(row for row in self.new[path].splitlines() if row not in before)

    @cached_property
    def added(self) -> str:
        return "\n".join(map(self.added_to, self.new))

    @cached_property
    def whole(self) -> str:
        return "\n".join(self.new.values())

    @cached_property
    def new_names(self) -> set[str]:
        """The names that one of the files is the first to hold. A number is no name."""
        names: set[str] = set()
        for path, old in self.old.items():
            names |= names_in(self.added_to(path)) - names_in(old)
        return {name for name in names if not name.isdigit()}

    def begins_to_name(self, file_name: str) -> bool:
        return not self.new_names.isdisjoint(spellings_of(file_name))

    @cached_property
    def reads_files(self) -> bool:
        """Whether a line that it adds seems to read a file, to look for one, or to use a cache."""
        for word in names_in(self.added.lower()):
            if word in _READING_WORDS or word.startswith(_READING_PREFIXES):
                return True
        return "[ -" in self.added or "$(<" in self.added
