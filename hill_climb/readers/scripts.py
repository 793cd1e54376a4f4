"""Plant the probes for Python and Node scripts, and read what they saw."""

import json
import os
from pathlib import Path
from typing import NamedTuple

from hill_climb.readers import probing
from hill_climb.readers.contract import Invocation

FOLDER = "scripts"
NODE_FOLDER = "HILL_CLIMB_NODE_SCRIPTS"
NODE_UNREACHED = "HILL_CLIMB_NODE_UNREACHED"
CUT_MARK = b"\0"
# What may end a script or print for it, besides a file of the project.
LIBRARY = "library"
UNKNOWN = "unknown"


class AuthorOutput(NamedTuple):
    """The end of what one file printed."""

    stdout: Path
    stderr: Path

    def is_cut(self) -> bool:
        return any(file.read_bytes().startswith(CUT_MARK) for file in self)


class ScriptRun(NamedTuple):
    """One start of a script. Its files are named from `cwd`."""

    script: str  # empty if Python exited before the script began
    checksum: str
    ended_by: str  # the script itself if it reached its end, or else what called for the exit
    cwd: Path
    printed: dict[str, AuthorOutput]
    is_python: bool


class Assertion(NamedTuple):
    script: str  # from the root
    line: int


def prepare(invocation: Invocation, with_authors: bool) -> Invocation:
    """Noting who printed takes a little time for each line, so a timed check goes without."""
    folder = invocation.folder / FOLDER
    folder.mkdir()
    if with_authors:
        (folder / "authors").touch()
    invocation = invocation._replace(env={**invocation.env, NODE_FOLDER: str(folder)})
    invocation = probing.with_node_probe(invocation, probing.SHARED_PROBES / "script.cjs")
    probing.copy_probe(invocation, probing.SHARED_PROBES / "unreached.cjs")
    probe = probing.SHARED_PROBES / "hill_climb_script.py"
    return probing.with_python_probe(invocation, probe, "__main__")


def read(invocation: Invocation) -> list[ScriptRun]:
    return read_folder(invocation.folder)


def read_unreached(folder: Path, root: Path) -> set[Assertion]:
    """The assertions that Node scripts still waited for when they ended."""
    found = set()
    for report in folder.glob("*.unreached"):
        for script, line in map(json.loads, report.read_bytes().splitlines()):
            found.add(Assertion(os.path.relpath(script, root.resolve()), line))
    return found


def read_folder(folder: Path) -> list[ScriptRun]:
    """The scripts of the command that last ran with this folder."""
    runs = []
    for report in sorted((folder / FOLDER).glob("*.ending")):
        fields = report.read_text(errors="replace").split("\0")
        if len(fields) < 4:
            continue
        script, checksum, ended_by, cwd, *authors = fields
        printed = {}
        for number, author in enumerate(authors):
            stdout = report.with_suffix(f".{number}.stdout")
            printed[author] = AuthorOutput(stdout, stdout.with_suffix(".stderr"))
        is_python = not report.name.startswith("node-")
        runs.append(ScriptRun(script, checksum, ended_by, Path(cwd), printed, is_python))
    return runs
