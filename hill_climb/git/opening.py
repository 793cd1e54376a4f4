"""Open a repository with libgit2, if git trusts it and its format is one that we support."""

import os
import re
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from hill_climb.core.errors import ClimbError
from hill_climb.core.tuples import NamedTuple
from hill_climb.git.libgit2 import pygit2, switched

_ID_BYTES = {"sha1": 20}  # by object format
_OPEN_ERRORS = (pygit2.GitError, ValueError, OSError)
# Our files that git's configuration includes, in the private folder. Each includes the next.
INCLUDED = "config"
RELATIVE = "config.relative"
ABSOLUTE = "config.absolute"
_OUR_SECTIONS = rb'(?:\[(?:core|include|(?:includeIf|hook) ".*")\]\n\t\w+ = ".*"\n)*'


class Objects(pygit2.Repository):
    """A repository's objects, by id, and its refs."""

    def __init__(self, git_dir: str) -> None:
        super().__init__(pygit2.init_file_backend(git_dir, 0))

    def __getitem__(self, object_id: str) -> pygit2.Object:
        found = self.git_object_lookup_prefix(object_id)
        if found is None:
            raise KeyError(object_id)
        return found

    def __contains__(self, object_id: str) -> bool:
        return self.git_object_lookup_prefix(object_id) is not None


class OpenedRepository(NamedTuple):
    objects: Objects
    common_dir: Path
    id_bytes: int


def open_repository(inside: Path, git_env: Mapping[str, str]) -> OpenedRepository:
    try:
        found = pygit2.discover_repository(inside, True)
        if not found:
            raise ClimbError(f"{inside} is not in a git repository. Run `git init` and commit.")
        common_dir = _common_dir(Path(found))
        _remove_damaged_includes(common_dir / "climb")
        object_format = _supported_format(inside, common_dir)
        objects = _open_as_git_would(found, inside, git_env)
    except _OPEN_ERRORS as error:
        raise _cannot_open(inside, str(error)) from None
    if objects.is_bare:
        raise ClimbError(f"{found} is a bare repository. A climb needs a work tree.")
    return OpenedRepository(objects, common_dir, _ID_BYTES[object_format])


def _common_dir(git_dir: Path) -> Path:
    pointer = git_dir / "commondir"
    if not pointer.exists():
        return git_dir.resolve()
    return (git_dir / pointer.read_text().rstrip("\n")).resolve()


def _remove_damaged_includes(private: Path) -> None:
    """One would stop every git command. They are written again when the hooks are mended."""
    for name in (INCLUDED, RELATIVE, ABSOLUTE):
        with suppress(OSError):
            if not re.fullmatch(_OUR_SECTIONS, (private / name).read_bytes()):
                (private / name).unlink()


def _supported_format(inside: Path, common_dir: Path) -> str:
    """The object format. We ask first, since a later libgit2 may open what we have never tried."""
    config = common_dir / "config"
    if _extension(config, "refstorage", "files") != "files":
        advice = "Run `git refs migrate --ref-format=files`."
        raise _cannot_open(inside, f"reftable storage is not supported. {advice}")
    object_format = _extension(config, "objectformat", "sha1")
    if object_format not in _ID_BYTES:
        name = object_format.upper().replace("SHA", "SHA-")
        advice = "Climb in a SHA-1 copy of the project."
        raise _cannot_open(inside, f"{name} repositories are not supported. {advice}")
    return object_format


def _extension(config: Path, name: str, usual: str) -> str:
    if not config.exists() or name.encode() not in config.read_bytes().lower():
        return usual
    command = ["git", "config", "--file", str(config), f"extensions.{name}"]
    asked = subprocess.run(command, cwd="/", capture_output=True, check=False)
    return os.fsdecode(asked.stdout).strip() or usual


def _open_as_git_would(found: str, inside: Path, git_env: Mapping[str, str]) -> Objects:
    """Git has the last word on someone else's repository.

    libgit2 misses a `safe.directory` that comes from the environment or from `git -c`.
    """
    try:
        return Objects(found)
    except _OPEN_ERRORS:
        command = ["git", "rev-parse", "--absolute-git-dir"]
        asked = subprocess.run(command, cwd=inside, env=git_env, capture_output=True, check=False)
        if asked.returncode:
            raise _cannot_open(inside, os.fsdecode(asked.stderr).strip()) from None
        if not os.path.samefile(asked.stdout.removesuffix(b"\n"), found):
            raise
    with switched("SET_OWNER_VALIDATION", to=False):
        return Objects(found)


def _cannot_open(inside: Path, why: str) -> ClimbError:
    return ClimbError(f"Cannot open the repository at {inside}: {why}")
